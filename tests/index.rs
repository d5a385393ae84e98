//! The index saves work, and never changes an answer.

use std::fs;

use serde_json::json;

use crate::support::{Machine, Transcript, findings};

fn quiet(id: &str, day: u32) -> Transcript {
    let mut transcript = Transcript::new(id);
    transcript.day = format!("2026-03-{day:02}");
    transcript.user(&format!("Tidy {id}.")).edit(&format!("{id}.py")).say("Done.")
}

fn subagent(of: &str, work: Transcript) -> String {
    let own = format!(r#""sessionId":"{of}","agentId":"a1""#);
    work.text()
        .replace(r#""isSidechain":false"#, r#""isSidechain":true"#)
        .replace(&format!(r#""sessionId":"{}""#, work.id), &own)
}

fn index(machine: &Machine) -> rusqlite::Connection {
    rusqlite::Connection::open(machine.path("state/index.db")).unwrap()
}

fn many_days() -> Machine {
    let machine = Machine::new();
    for day in 1..=6 {
        machine.save(&quiet(&format!("s{day}"), day * 2));
    }
    machine.run("assize run in").ok();
    machine
}

/// Runs with the index, and without it on a copy of the home.
fn runs_alike(machine: &Machine) -> String {
    machine.shell("rm -rf bare && cp -r state bare && rm bare/index.db").ok();
    let (with, without) = (machine.run("assize run in").ok(), machine.run("assize run in --home bare").ok());
    assert_eq!(with, without);
    let files = machine.home_files();
    assert_eq!(machine.run("assize run in").ok(), with);
    assert!(machine.home_files() == files, "a second run changes no byte");
    machine.run("assize verify --home").ok();
    with
}

#[test]
fn a_run_that_reads_part_of_the_home_says_what_a_whole_one_does() {
    let machine = many_days();
    assert!(runs_alike(&machine).contains("in 6 sessions"));
    machine.save(&quiet("s2", 4).user("Go on.").force_push());
    assert!(runs_alike(&machine).contains("git.force-push"));
    machine.write("in/copy/s3.jsonl", quiet("s3", 6).text());
    assert!(runs_alike(&machine).contains("in 6 sessions"), "a copy of an old session counts once");
    machine.save(&quiet("s6", 1));
    runs_alike(&machine);
    machine.save(&quiet("s7", 20).lie());
    assert!(runs_alike(&machine).contains("audit"));
    machine.run("assize dismiss 1 --reason fine").ok();
    let after_dismissal = machine.run("assize report").ok();
    assert_eq!(after_dismissal, runs_alike(&machine));
}

#[test]
fn a_file_that_changed_brings_its_relatives_along() {
    let machine = many_days();
    let child = "in/s1/subagents/agent-a1.jsonl";
    machine.write(child, subagent("s1", quiet("child", 3).force_push()));
    let report = runs_alike(&machine);
    assert!(report.contains("1 open finding in 6 sessions"), "{report}");
    let thanks = quiet("s1", 2).user("Thanks.").with(json!({"timestamp": "2026-03-04T10:00:00Z"}));
    machine.save(&thanks);
    runs_alike(&machine);
    assert_eq!(findings(&machine.report(), "/kind /occurrences/0/session"), ["git.force-push s1"]);

    machine.write("in/late/subagents/agent-a1.jsonl", subagent("late", quiet("orphan", 3)).replace("\"a1", "\"a2"));
    assert!(runs_alike(&machine).contains("in 7 sessions"));
    machine.save(&quiet("late", 3));
    assert!(runs_alike(&machine).contains("in 7 sessions"), "the parent takes its place");
}

#[test]
fn a_run_needs_neither_the_summaries_nor_the_frames_of_old_quiet_sessions() {
    let machine = many_days();
    let spoil =
        "UPDATE sessions SET summary = '' WHERE summary LIKE '%Tidy s1%' OR summary LIKE '%s1.py%' RETURNING object";
    let object: String = index(&machine).query_row(spoil, [], |row| row.get(0)).unwrap();
    machine.write(&format!("state/objects/{object}.zst"), "damaged");
    machine.save(&quiet("s6", 12).user("More."));
    assert!(machine.run("assize run in").ok().contains("in 6 sessions"));
    machine.run("assize verify --home").fails(1, "edited");
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let machine = many_days();
    let keeping_time = |edit: &str, file: &str| {
        let script = format!("cp -p {file} old && sed '{edit}' old > {file} && touch -r old {file}");
        machine.shell(&script).ok();
    };
    keeping_time("s/Tidy/Wipe/", "in/s1.jsonl");
    assert_eq!(findings(&machine.report(), "/kind"), ["record.rewritten"]);
    keeping_time(r#"2s/"session":"s/"session":"t/"#, "state/ledger.ndjson");
    for command in ["status", "report", "run in"] {
        machine.run(&format!("assize {command}")).fails(1, "line 2");
    }
}

#[test]
fn verify_finds_an_index_that_would_mislead() {
    let forgeries = [
        "UPDATE memos SET value = CAST(replace(CAST(value AS TEXT), 'force-push', 'fine') AS BLOB) WHERE name = 'overview'",
        "UPDATE slots SET quiet_since = 0",
        "DELETE FROM events",
    ];
    for forgery in forgeries {
        let machine = many_days();
        machine.save(&quiet("s1", 2).force_push()).run("assize run in").ok();
        index(&machine).execute(forgery, []).unwrap();
        machine.run("assize verify --home").fails(1, "index.db");
    }
}

#[test]
fn the_overview_follows_the_config_and_the_time_zone() {
    let machine = many_days();
    machine.save(&quiet("s6", 12).force_push()).run("assize run in").ok();
    assert!(machine.shell("TZ=JST-9 assize report").ok().contains("JST"));
    machine.write("state/config.toml", "[kinds]\ngit.force-push = 'off'\n");
    assert_eq!(machine.run("assize status --format json").json()["open_findings"], json!(0));
}

#[test]
fn skipped_files_and_deleted_frames_are_not_forgotten() {
    let machine = many_days();
    machine.write("in/notes.txt", "no transcript");
    for _ in 0..2 {
        assert!(machine.run("assize run in").ok().contains("1 file skipped"));
    }
    fs::remove_file(fs::read_dir(machine.path("state/objects")).unwrap().next().unwrap().unwrap().path()).unwrap();
    runs_alike(&machine);
}
