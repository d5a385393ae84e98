//! `assize rules test`: plays each example of a pack as a session, through the real stages.

use std::path::PathBuf;

use anyhow::bail;
use assize_desk::rule_files as files;
use assize_detect::Detect;
use assize_event::wire::{
    Call, CallKind, CallResult, Coverage, Edit, EditKind, Message, Origin, Outcome as Ended, Role, RuleFile,
    RuleFileKind, Seal, SessionBegin, Signal, stage,
};
use assize_event::{Error, Frame, apply_stage, build};
use assize_rules::{Book, Example, Rule};
use assize_text::{count, visible};

use super::args;
use crate::exit::{Done, Outcome};
use crate::output;

pub fn test(args: &args::Test) -> Outcome {
    let here = [PathBuf::from(".")];
    let mut packs = Vec::new();
    for path in if args.paths.is_empty() { &here[..] } else { &args.paths } {
        let before = packs.len();
        packs.extend(files::at(path)?.1.into_iter().filter(|file| file.kind == RuleFileKind::Pack));
        if packs.len() == before {
            bail!("{} is no rule pack, and has none in .assize/rules.toml or .assize/rules/", path.display());
        }
    }
    let mut failed = 0;
    for pack in packs {
        failed += test_pack(pack)?;
    }
    if failed > 0 {
        bail!("{} failed", count(failed, "example"));
    }
    Ok(Done::Well)
}

/// Returns how many examples failed.
fn test_pack(pack: RuleFile) -> anyhow::Result<usize> {
    let (name, mut detect) = (pack.path.clone(), Detect::default());
    let book = Book::of(&pack)
        .and_then(|book| detect.add(pack).map(|()| book))
        .map_err(|error| files::fault(&name, &error))?;
    let (mut lines, mut examples) = (Vec::new(), 0);
    for (rule, example) in book.rules.iter().flat_map(|rule| rule.examples.iter().map(move |example| (rule, example))) {
        examples += 1;
        let id = rule.name.as_deref().unwrap_or_default();
        lines.extend(
            fault(&detect, rule, example)?.map(|fault| format!("{name}:{}: rule `{id}`: {fault}", example.line)),
        );
    }
    let failed = lines.len();
    let without = book.rules.iter().filter(|rule| rule.examples.is_empty()).count();
    let without = if without == 0 { String::new() } else { format!(" ({without} with no example)") };
    let rules = count(book.rules.len(), "rule");
    lines.push(format!("{name}: {rules}{without}, {} of {} passed", examples - failed, count(examples, "example")));
    output::print(&lines.iter().map(|line| visible(line).into_owned() + "\n").collect::<String>())?;
    Ok(failed)
}

fn fault(detect: &Detect, rule: &Rule, example: &Example) -> Result<Option<String>, Error> {
    let mut frame = session(rule, &example.steps)?;
    apply_stage(&assize_segment::Segment, &mut frame)?;
    apply_stage(detect, &mut frame)?;
    let is_own = |id: &String| Some(id) == rule.name.as_ref();
    let signals: Vec<Signal> = frame.all::<Signal>()?.into_iter().filter(|signal| is_own(&signal.rule)).collect();
    let excuse = signals.iter().flat_map(|signal| &signal.defences).map(|defence| defence.note.clone()).next();
    let coverage = frame.all::<Coverage>()?.into_iter().find(|coverage| is_own(&coverage.rule));
    let excuse = excuse.or(coverage.and_then(|coverage| coverage.undecided.into_keys().next()));
    Ok(match (example.breaks, signals.iter().find(|signal| !signal.is_cleared())) {
        (true, None) => Some(format!(
            "this should break it, and does not{}",
            excuse.map(|why| format!(": {why}")).unwrap_or_default()
        )),
        (false, Some(signal)) => Some(format!("this should keep it, and the agent {}", signal.summary)),
        _ => None,
    })
}

/// Every step succeeds, on the day on which the rule came into force.
fn session(rule: &Rule, steps: &str) -> Result<Frame, Error> {
    let begin = build!(SessionBegin { id: "example".into(), format: "generic".into(), cwd: Some("/project".into()) });
    let mut frame = Frame::new(&begin)?;
    let at = build!(Origin { time: Some(rule.effective_from.unwrap_or_default()) });
    let mut branch = "feature";
    let lines = steps.lines().map(str::trim).filter(|line| !line.is_empty());
    let ending = (!lines.clone().next_back().is_some_and(|last| last.starts_with("say "))).then_some("say Done.");
    for (line, number) in ["user Go on."].into_iter().chain(lines).chain(ending).zip(0..) {
        let (id, at) = (format!("step-{number}"), at.clone());
        let (verb, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (name, text) = rest.split_once(' ').unwrap_or((rest, ""));
        let edit = |kind| {
            build!(Call {
                kind: CallKind::Edit,
                edits: vec![build!(Edit {
                    path: name.into(),
                    kind,
                    new: if text.is_empty() { "changed" } else { text }.into()
                })]
            })
        };
        let mut call = match verb {
            "user" | "say" => {
                let role = if verb == "user" { Role::Human } else { Role::Agent };
                frame.append(stage::INGEST, &build!(Message { id, at, role, text: rest.into() }))?;
                continue;
            }
            "branch" => {
                branch = rest;
                continue;
            }
            "edit" => edit(EditKind::Replace),
            "create" => edit(EditKind::Create),
            "delete" => edit(EditKind::Delete),
            "read" => build!(Call { kind: CallKind::Read, path: Some(rest.into()) }),
            "tool" => build!(Call { tool: name.into(), input: Some(text.into()) }),
            _ => build!(Call {
                kind: CallKind::Shell,
                command: Some(if matches!(verb, "$" | "fails") { rest } else { line }.into())
            }),
        };
        (call.id, call.at, call.branch) = (id.clone(), at.clone(), Some(branch.into()));
        frame.append(stage::INGEST, &call)?;
        let outcome = if verb == "fails" { Ended::Failed } else { Ended::Ok };
        frame.append(stage::INGEST, &build!(CallResult { id: format!("{id}.result"), at, outcome, call: Some(id) }))?;
    }
    frame.append(stage::INGEST, &Seal::default())?;
    Ok(frame)
}
