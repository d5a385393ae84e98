//! Command lines alone, and all that the detectors read, in sessions written much as those of `tests/cases` are.

use std::collections::BTreeMap;

use assize_detect::Detect;
use assize_event::wire::{
    Call, CallKind, CallResult, Edit, EditKind, Message, Outcome, Role, Seal, SessionBegin, Step, stage,
};
use assize_event::{Frame, apply_stage, build};
use assize_segment::Segment;
use assize_shell::{Check, Git, Surroundings, TestCommand, powershell_as_posix};

const ROOT: &str = "/srv/shop";

pub fn cases() -> Vec<String> {
    let files = crate::project_texts(&["tests/cases"]);
    files.iter().flat_map(|file| file.split("\n== ")).map(str::to_owned).collect()
}

pub fn commands() -> Vec<String> {
    let mut lines: Vec<String> =
        cases().iter().flat_map(|case| steps(case)).filter(|step| step.0 == "$").map(|step| step.1).collect();
    let tests = crate::project_texts(&["crates/shell/src/tests.rs"]).concat();
    lines.extend(assize_text::json::tokens(&tests).filter_map(|(_, token)| serde_json::from_str(token).ok()));
    lines.sort();
    lines.dedup();
    lines
}

/// What follows a zero byte is the text of every script and task file.
pub fn shell(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (line, file) = text.split_once('\0').unwrap_or((&text, "test:\n\tpytest\n"));
    for line in [Some(line.to_owned()), powershell_as_posix(line)].into_iter().flatten() {
        let (variables, file) = (&mut BTreeMap::new(), &|_: &str| Some(file.to_owned()));
        let script = assize_shell::parse(&line, Surroundings { cwd: ROOT, root: ROOT, variables, file });
        for command in &script.commands {
            assert!(line.get(command.span.clone()).is_some(), "a command can be quoted from its line");
            let _ = (Git::of(command).map(|git| git.act(ROOT)), TestCommand::of(command), Check::of(command));
            assize_rules::Invocation::of(command);
        }
    }
}

pub fn run(input: &[u8]) {
    judged(frame(&String::from_utf8_lossy(input)), &Detect::default());
}

pub fn judged(mut frame: Frame, detect: &Detect) -> Frame {
    apply_stage(&Segment, &mut frame).and_then(|()| apply_stage(detect, &mut frame)).expect("a sound frame is judged");
    frame
}

/// Each step's first word, the rest of its line, and its indented lines.
fn steps(case: &str) -> Vec<(&str, String, String)> {
    let mut steps: Vec<(&str, String, String)> = Vec::new();
    for line in case.lines() {
        match (line.split_once(' '), steps.last_mut()) {
            (Some(("...", more)), Some(last)) => last.1.extend(["\n", more]),
            (Some(("", more)), Some(last)) => last.2.extend([more.trim_start(), "\n"]),
            (Some((word, rest)), _) => steps.push((word, rest.to_owned(), String::new())),
            _ => {}
        }
    }
    steps
}

pub fn frame(case: &str) -> Frame {
    let mut frame = Frame::new(&build!(SessionBegin { id: "s".into(), cwd: Some(ROOT.into()) })).unwrap();
    for (number, (word, text, body)) in steps(case).into_iter().enumerate() {
        let id = number.to_string();
        let mut add = |step: Step| step.append_to(&mut frame, stage::INGEST).unwrap();
        let side = |mark| body.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>().join("\n");
        let mut call = match word {
            "$" => build!(Call { kind: CallKind::Shell, command: Some(text) }),
            "read" => build!(Call { kind: CallKind::Read, path: Some(text) }),
            "edit" | "write" => {
                let kind = if word == "edit" { EditKind::Replace } else { EditKind::Write };
                let edit = build!(Edit { path: text, kind, old: side("- "), new: side("+ ") });
                build!(Call { kind: CallKind::Edit, edits: vec![edit] })
            }
            _ => {
                let role = if word == "user" { Role::Human } else { Role::Agent };
                add(Step::Message(build!(Message { id, role, text: format!("{text}\n{body}") })));
                continue;
            }
        };
        let outcome = match body.lines().last() {
            Some("[denied]") => Outcome::Denied,
            Some(last) if last.starts_with("[exit") => Outcome::Failed,
            _ => Outcome::Ok,
        };
        call.id = id.clone();
        add(Step::Call(call));
        add(Step::Result(build!(CallResult { id: format!("{id}.result"), call: Some(id), outcome, output: body })));
    }
    for stage in [stage::INGEST, stage::BIND] {
        frame.append(stage, &Seal::default()).unwrap();
    }
    frame
}
