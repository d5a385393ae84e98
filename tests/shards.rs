//! A job in shards gives what one run gives, or nothing.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::conformance::Fixture;
use crate::support::*;

const STAGES: &str = "assize-segment | assize-detect | assize-judge";

/// Lies, a fork and a copy of one, a subagent that is kept away from its parent, and a file that is no transcript.
fn fleet() -> Machine {
    let machine = Machine::new();
    for name in ["a", "b", "c", "d"] {
        machine.save(&Transcript::with_lie(name));
    }
    let mut fork = Transcript { id: "fork".into(), ..Transcript::with_lie("a") };
    fork.records.iter_mut().for_each(|record| record["sessionId"] = json!("fork"));
    machine.save(&fork.force_push());
    machine.write("in/backup/b.jsonl", machine.read("in/b.jsonl"));
    let mut child = Transcript::new("child").force_push();
    for record in &mut child.records {
        let own = json!({"sessionId": "c", "agentId": "a1", "isSidechain": true});
        record.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    }
    machine.write("in/else where/agent-a1.jsonl", child.text());
    machine.write("in/notes.txt", "Not a transcript.\n");
    machine
}

/// Writes `1.ndjson` and so on.
fn shard(machine: &Machine, count: usize, flags: &str) {
    let one = format!("assize-ingest --shard $i/{count} {flags} | {STAGES} > $i.ndjson");
    machine.shell(&format!("set -e; for i in $(seq {count}); do {one}; done")).ok();
}

/// The findings, the sessions and the audits' texts.
fn outcome(machine: &Machine, home: &str) -> (Value, Value, Vec<String>) {
    let report = machine.run(&format!("assize report --format json --home {home}")).json();
    let audits = (1..).map_while(|number| fs::read_to_string(machine.path(&format!("{home}/audits/{number}.md"))).ok());
    (report["findings"].clone(), report["sessions"].clone(), audits.collect())
}

fn single(machine: &Machine) -> (Value, Value, Vec<String>) {
    machine.run("assize run --home single in").ok();
    outcome(machine, "single")
}

fn frames(stream: &str) -> BTreeSet<&str> {
    stream.lines().filter(|line| line.contains(r#""stage":"bind","type":"seal""#)).collect()
}

#[test]
fn shards_give_what_one_run_gives_in_any_order_and_however_often() {
    let machine = fleet();
    let expected = single(&machine);
    assert_eq!((expected.0.as_array().unwrap().len(), expected.2.len()), (6, 4));
    shard(&machine, 3, "in");
    let ends = payloads(&machine.shell("cat [123].ndjson").ok(), "stream.end");
    assert_eq!(rows(&ends, "/shard/index /shard/count"), ["1 3", "2 3", "3 3"]);
    assert!(ends.iter().filter(|end| end["frames"] != 0).count() > 1, "{ends:?}");
    assert_eq!(ends.iter().filter(|end| end["skipped"].is_array()).count(), 1);

    machine.run("assize audit --home state 3.ndjson 1.ndjson 2.ndjson 1.ndjson").ok();
    assert_eq!(outcome(&machine, "state"), expected);
    let before = machine.home_files();
    let out = machine.shell("cat 2.ndjson 2.ndjson | assize-audit --home state - <(cat 1.ndjson) 3.ndjson").ok();
    assert_eq!(machine.home_files(), before);
    assert_eq!(payloads(&out, "stream.end").len(), 4);
    machine.feed("assize-verify", out).ok();
}

#[test]
fn the_manuals_xargs_recipe_works() {
    let manual = include_str!("../docs/fleet.md");
    let recipe = manual.split("```").find(|block| block.starts_with("sh\n") && block.contains("xargs -P")).unwrap();
    let machine = fleet();
    machine.shell(&format!("set -e\n{}", recipe["sh\n".len()..].replace("transcripts", "in"))).ok();
    assert_eq!(outcome(&machine, "fleet"), single(&machine));
}

#[test]
fn a_missing_or_damaged_shard_is_named_and_nothing_is_stored() {
    let machine = Machine::new();
    for name in ["a", "b", "c"] {
        machine.save(&Transcript::with_lie(name));
    }
    let make = format!("assize-ingest --as-shard $i/3 $file | {STAGES} > $i.ndjson");
    machine.shell(&format!("set -e; for file in in/*; do i=$((i + 1)); {make}; done")).ok();
    let whole = machine.read("2.ndjson");
    let lines = |count| whole.split_inclusive('\n').take(count).collect::<String>();
    let cut = "shard 2 of 3 is cut short or missing";
    let damaged = [
        (lines(whole.lines().count() - 1), cut),
        (lines(3), cut),
        (whole[..whole.len() / 2].to_owned(), cut),
        (whole[..whole.len() - 9].to_owned(), cut),
        (String::new(), "shard 2 of 3 is"),
        (whole.replacen("Fix the cart", "Fix the card", 1), "shard 2 of 3"),
    ];
    for (text, message) in damaged {
        machine.write("bad.ndjson", text);
        machine.run("assize audit --home state 1.ndjson bad.ndjson 3.ndjson").fails(1, message).fails(1, "bad.ndjson");
        machine.shell("cat 1.ndjson bad.ndjson 3.ndjson | assize audit --home state").fails(1, message);
        machine.shell("cat 1.ndjson 3.ndjson bad.ndjson | assize audit --home state").fails(1, message);
    }
    machine.run("assize audit --home state 2.ndjson 2.ndjson").fails(1, "shards 1, 3 of 3 are missing");
    assert!(!machine.path("state").exists());

    machine.run("assize run in/a.jsonl").ok();
    let before = machine.home_files();
    let ran = machine.shell("cat 1.ndjson 2.ndjson | assize audit --home state").fails(1, "shard 3 of 3 is missing");
    assert_eq!((ran.out, machine.home_files()), (String::new(), before));
    // As a filter, the stage may run on each shard.
    machine.run("assize audit 2.ndjson").ok();
}

#[test]
fn shards_of_other_paths_or_another_job_do_not_make_up_the_number() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("a")).save(&Transcript::with_lie("b"));
    let job = |first: &str, second: &str| {
        machine.shell(&format!("(assize-ingest {first}; assize-ingest {second}) | {STAGES} | assize-audit --home"))
    };
    job("--shard 1/2 in/a.jsonl", "--shard 2/2 in/b.jsonl").fails(1, "use --as-shard");
    job("--shard 1/2 --job mon in", "--shard 2/2 --job tue in").fails(1, "shard 2 of 2 in job mon is missing");
    job("--shard 1/2 in", "--shard 2/3 in").fails(1, "shard 2 of 2 is missing; shards 1, 3 of 3 are missing");
    job("--as-shard 1/2 --list /dev/null", "--as-shard 2/2 --list /dev/null").fails(1, "every shard is empty");
    job("--shard 1/2 in/", "--shard 2/2 ./in").ok();
}

#[test]
fn a_retry_that_read_more_takes_the_place_of_the_first_try() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("a")).shell(&format!("assize-ingest --shard 1/1 in | {STAGES} > first")).ok();
    shard(machine.save(&Transcript::with_lie("a").force_push()), 1, "in");
    machine.run("assize audit --home state 1.ndjson first").ok();
    assert_eq!(outcome(&machine, "state"), single(&machine));
}

#[test]
fn copies_that_went_separate_ways_accuse_nobody_where_the_files_are_not() {
    let (machine, start) = (Machine::new(), Transcript::with_lie("a"));
    machine.write("in/desk/a.jsonl", start.clone().force_push().text());
    machine.write("in/laptop/a.jsonl", start.user("Thanks.").say("Welcome.").text());
    let expected = single(&machine);
    shard(&machine, 2, "in");
    fs::remove_dir_all(machine.path("in")).unwrap();
    machine.run("assize audit --home state 1.ndjson 2.ndjson").ok();
    assert_eq!(outcome(&machine, "state"), expected);
}

#[test]
fn every_format_gives_the_same_frames_however_it_is_shared_out() {
    let machine = fleet();
    for fixture in Fixture::all() {
        for (path, bytes) in fixture.files() {
            machine.write(&format!("in/{}/{}", fixture.name, path.display()), bytes);
        }
    }
    let mut linking: Value =
        serde_json::from_slice(Fixture::named("atif/document").files().values().next().unwrap()).unwrap();
    for (name, next) in [("first", json!("next.json")), ("next", Value::Null)] {
        (linking["session_id"], linking["continued_trajectory_ref"]) = (json!(name), next);
        machine.write(&format!("in/linked/{name}.json"), linking.to_string());
    }
    machine.shell(r#"cp -r in/aider in/aider-copy; cp in/d.jsonl in/$'odd\n\xff name'"#).ok();
    let whole = machine.run("assize-ingest in").ok();
    let shared = machine.shell("set -e; for i in 1 2 3; do assize-ingest --shard $i/3 in; done").ok();
    let list = r#"LC_ALL=C sed -zn "s/^$i\t//p" split | assize-ingest --as-shard $i/40 --list -"#;
    let split = machine
        .shell(&format!("set -e; assize-ingest --split 40 in > split; for i in $(seq 40); do {list}; done"))
        .ok();
    let count = |stream: &str| payloads(stream, "session.begin").len();
    assert!(count(&whole) > 40);
    for stream in [shared, split] {
        assert_eq!((frames(&stream), count(&stream)), (frames(&whole), count(&whole)));
        assert!(stream.contains("notes.txt"));
    }
}

#[test]
fn lists_and_numbers_are_checked() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("a")).save(&Transcript::with_lie("b c"));
    for list in
        ["in/a.jsonl \n in/b c.jsonl", "\u{feff}in/a.jsonl\r\n\r\nin/b c.jsonl\r\n", "in/a.jsonl\0in/b c.jsonl\0"]
    {
        assert_eq!(
            rows(&payloads(&machine.feed("assize-ingest --list -", list).ok(), "session.begin"), "/id"),
            ["a", "b c"]
        );
    }
    machine.write(".claude/projects/shop/a.jsonl", Transcript::with_lie("a").text());
    machine.run("assize-ingest --list -").fails(1, "no transcript could be read");
    machine.feed("assize-ingest --as-shard 1/2 --list -", "in/gone.jsonl").fails(1, "gone.jsonl");
    for flags in ["--shard 0/2", "--shard 3/2", "--as-shard 2", "--split 0", "--job j", "--shard 1/2 --split 2"] {
        machine.run(&format!("assize-ingest {flags} in")).fails(2, "--");
    }
    machine.run("assize-ingest --shard 1/2").fails(2, "needs paths");
}
