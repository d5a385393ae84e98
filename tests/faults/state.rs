//! What two homes have in common if the same was done to them, whenever that was and however often it was tried.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Machine, events, payloads, rows};

/// The home, and the folder that sinks and keys are in.
pub const FOLDERS: [&str; 2] = ["state", "out"];

/// Without a torn tail.
pub fn whole_lines(machine: &Machine) -> String {
    let mut ledger = std::fs::read_to_string(machine.path("state/ledger.ndjson")).unwrap_or_default();
    ledger.truncate(ledger.rfind('\n').map_or(0, |last| last + 1));
    ledger
}

/// The ledger's events, but for those that only tell of tidying up.
pub fn recorded(machine: &Machine) -> Vec<String> {
    let is_news = |event: &Value| event["type"] != "set-aside" && event["type"] != "superseded";
    let timeless = |mut event: Value| {
        event["data"].as_object_mut().unwrap().remove("time");
        format!("{} {}", event["type"], event["data"])
    };
    let mut all: Vec<String> = events(&whole_lines(machine)).filter(is_news).map(timeless).collect();
    all.sort();
    // An append that was cut short between these and the new frame is made again.
    all.dedup_by(|one, other| one == other && (one.starts_with("\"rewritten\"") || one.contains("\"outlived\":true")));
    all
}

/// Every file by its digest, the ledger's events, and the report.
pub fn of(machine: &Machine) -> Vec<String> {
    let entries = FOLDERS.iter().flat_map(|folder| walkdir::WalkDir::new(machine.path(folder)).sort_by_file_name());
    let (mut state, mut aside) = (recorded(machine), BTreeSet::new());
    for entry in entries.flatten().filter(|entry| entry.file_type().is_file()) {
        let name = entry.path().strip_prefix(machine.path("")).unwrap().to_str().unwrap();
        let mut bytes = std::fs::read(entry.path()).unwrap();
        match name {
            "state/ledger.ndjson" | "state/index.db" => continue,
            _ if name.starts_with("state/aside/") => {
                aside.insert(entry.file_name().to_str().unwrap().to_owned());
                continue;
            }
            _ if name.ends_with("audit_allocator.json") => {
                bytes =
                    machine.read(name).lines().filter(|line| !line.contains("created_at")).collect::<String>().into();
            }
            _ => {}
        }
        state.push(format!("{name} {}", blake3::hash(&bytes)));
    }
    let said = rows(&payloads(&whole_lines(machine), "set-aside"), "/digest");
    assert_eq!(aside, said.into_iter().collect(), "aside/ has what the ledger says, and no more");
    machine.run("assize verify --home").ok();
    let report = machine.run("assize report --format json").json();
    state.extend(rows([&report], "/verdict /coverage"));
    state.extend(crate::support::findings(&report, "/id /kind /status /audit"));
    state
}

/// Audits are numbered in the order in which their transcripts were read.
pub fn without_audit_numbers(state: &[String]) -> Vec<String> {
    let numbered = regex::Regex::new(r#"^("audit"|state/audits/|.* audited ).*"#).unwrap();
    state.iter().map(|line| numbered.replace(line, "$1").into_owned()).collect()
}

#[track_caller]
pub fn assert_same(found: &[String], expected: &[String]) {
    let only =
        |one: &[String], other: &[String]| one.iter().filter(|it| !other.contains(it)).cloned().collect::<Vec<_>>();
    let (surplus, missing) = (only(found, expected), only(expected, found));
    assert!(found == expected, "surplus: {surplus:#?}\nmissing: {missing:#?}\n{} for {}", found.len(), expected.len());
}
