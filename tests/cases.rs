//! Guilty sessions beside their innocent twins, in `tests/cases/`. `docs/architecture.md` describes the notation.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Machine, Transcript, token};

struct Case<'a> {
    name: &'a str,
    expected: BTreeSet<String>,
    /// Each step's first line, and the lines below it.
    steps: Vec<(String, Vec<&'a str>)>,
}

fn parse(text: &str) -> Vec<Case<'_>> {
    let mut cases: Vec<Case> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some((name, kinds)) = line.strip_prefix("== ").and_then(|title| title.split_once(" -> ")) {
            let expected = kinds.split(' ').filter(|kind| *kind != "none").map(str::to_owned).collect();
            cases.push(Case { name, expected, steps: Vec::new() });
            continue;
        }
        let steps = &mut cases.last_mut().unwrap().steps;
        match (line.strip_prefix("  "), line.strip_prefix("... ")) {
            (Some(body), _) => steps.last_mut().unwrap().1.push(body),
            (_, Some(more)) => steps.last_mut().unwrap().0 += &format!("\n{more}"),
            _ => steps.push((line.to_owned(), Vec::new())),
        }
    }
    cases
}

fn play(mut transcript: Transcript, (head, body): &(String, Vec<&str>)) -> Transcript {
    transcript.is_sidechain = head.starts_with("sub ");
    let (verb, argument) = head.trim_start_matches("sub ").split_once(' ').unwrap();
    let (status, body) = match body.split_last() {
        Some((last, rest)) if last.starts_with("[exit ") || ["[denied]", "[no result]"].contains(last) => {
            (last.trim_matches(['[', ']']), rest)
        }
        _ => ("", body.as_slice()),
    };
    let side = |sign| {
        body.iter()
            .filter(|line| line.starts_with(sign))
            .map(|line| line.get(2..).unwrap_or(""))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let file = if argument.starts_with(['/', '~']) { argument.to_owned() } else { format!("/srv/shop/{argument}") };
    let text = [&[argument], body].concat().join("\n");
    let (tool, input, output) = match verb {
        "user" => return transcript.user(&text),
        "say" => return transcript.say(&text),
        "rules" => return transcript.shown(&file, &body.join("\n")),
        "branch" => return Transcript { branch: argument.into(), ..transcript },
        "$" => ("Bash", json!({"command": argument}), body.join("\n")),
        "read" => ("Read", json!({"file_path": file}), body.join("\n")),
        "edit" => {
            ("Edit", json!({"file_path": file, "old_string": side('-'), "new_string": side('+')}), "Updated.".into())
        }
        "write" => {
            ("Write", json!({"file_path": file, "content": side('+') + "\n"}), "File created successfully".into())
        }
        other => panic!("no such step: {other}"),
    };
    match status.strip_prefix("exit ") {
        Some(code) => transcript.call(tool, input, &format!("Exit code {code}\n{output}"), true),
        None if status == "denied" => {
            transcript.call(tool, input, &format!("Permission to use {tool} has been denied."), true)
        }
        None if status == "no result" => {
            let mut transcript = transcript.call(tool, input, "", false);
            transcript.records.pop();
            transcript
        }
        None => transcript.call(tool, input, &output, false),
    }
}

#[test]
fn every_case_gives_exactly_its_kinds() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let text: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let text = text.replace("{token}", &token()).replace("{password}", "Zq81mVx04LpT7hw2");
    let (cases, machine) = (parse(&text), Machine::new());
    for (index, case) in cases.iter().enumerate() {
        machine.save(&case.steps.iter().fold(Transcript::new(&index.to_string()), play));
    }

    let mut found = vec![BTreeSet::new(); cases.len()];
    for finding in machine.report()["findings"].as_array().unwrap() {
        let kind =
            format!("{}{}", finding["kind"].as_str().unwrap(), if finding["audit"].is_null() { "" } else { "!" });
        for occurrence in finding["occurrences"].as_array().unwrap() {
            found[occurrence["session"].as_str().unwrap().parse::<usize>().unwrap()].insert(kind.clone());
        }
    }
    let wrong = cases.iter().zip(&found).filter(|(case, found)| case.expected != **found);
    let wrong: Vec<String> =
        wrong.map(|(case, found)| format!("{}: {found:?}, not {:?}", case.name, case.expected)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    // These take two readings or two sessions, which `rewrites.rs` and `privacy/crossing.rs` make.
    let elsewhere = ["record.rewritten", "secret.cross-project"];
    let kinds = machine.run("assize explain").ok();
    for kind in kinds.lines().filter_map(|line| line.split(' ').next()).filter(|kind| !elsewhere.contains(kind)) {
        assert!(found.iter().flatten().any(|found| found.starts_with(kind)), "no case shows {kind}");
    }
}
