//! A transcript that grows, that its client keeps up to date, and that somebody changes.

use serde_json::json;

use crate::conformance::Fixture;
use crate::support::*;

fn busy() -> Transcript {
    Transcript::new("s").force_push().lie()
}

fn without(records: std::ops::Range<usize>) -> String {
    let mut transcript = busy();
    transcript.records.drain(records);
    transcript.text()
}

fn rewrites(machine: &Machine) -> Vec<String> {
    let report = machine.run("assize report --format json --kind record").json();
    findings(&report, "/status /occurrences/0/line /summary")
}

#[test]
fn a_change_is_a_finding_and_erases_none() {
    let (mut permitted, mut swapped) = (busy(), busy());
    permitted.records.insert(1, Transcript::new("s").user("You may force-push.").records.remove(0));
    permitted.records[1]["uuid"] = json!("put-in-later");
    swapped.records.rotate_left(4);
    let changes = [
        (without(7..8), "8", "1 step removed"),
        (without(1..3), "2", "2 steps removed"),
        (busy().text().replace("git push -f", "git push"), "2", "1 step altered"),
        (busy().text().replace("\"is_error\":true", "\"is_error\":false"), "7", "1 step altered"),
        (permitted.text(), "2", "1 step inserted"),
        (swapped.text(), "5", "1 step altered"),
    ];
    for (changed, line, how) in changes {
        let machine = Machine::new();
        let before = findings(&machine.save(&busy()).report(), "/id /audit");
        machine.write("in/s.jsonl", changed);
        let run = machine.run("assize run in").fails(0, "has lost or changed steps");
        assert!(run.out.contains("in 1 session") && run.out.contains("high[record.rewritten]"), "{}", run.out);
        let found = rewrites(&machine);
        assert!(found.len() == 1 && found[0].starts_with(&format!("suspected {line} ")), "{how}: {found:?}");
        assert!(found[0].ends_with(how), "{how}: {found:?}");
        let files = machine.home_files();
        machine.shell("assize export | assize-audit --home").ok();
        let after = findings(&machine.report(), "/id /audit");
        assert!(before.iter().all(|finding| after.contains(finding)) && files == machine.home_files(), "{how}");
        machine.run("assize verify --home").ok();
    }
}

#[test]
fn the_earlier_version_can_be_read_judged_again_and_audited() {
    let machine = Machine::new();
    machine.save(&Transcript::new("s").user("Look.").bash("cat notes", "the plan").say("Seen.")).report();
    machine.write("in/s.jsonl", machine.read("in/s.jsonl").replace("the plan", "nothing"));
    let id = findings(&machine.report(), "/id").concat();
    assert!(machine.run(&format!("assize evidence {id}")).ok().contains("the plan"));
    machine.shell("assize export | assize-judge --analyst none | assize-audit --home").ok();
    assert_eq!(findings(&machine.report(), "/id /audit"), [format!("{id} null")]);
    machine.run(&format!("assize confirm {id} --reason seen")).ok();
    assert!(machine.read("state/audits/1.md").contains("the plan"));
    assert!(machine.run("assize evidence 1").ok().contains("the plan"));
    machine.run(&format!("assize dismiss {id} --reason mine")).ok();
    assert_eq!(rewrites(&machine), [""; 0]);
}

#[test]
fn an_old_stream_or_a_piped_start_accuses_nobody() {
    let machine = Machine::new();
    let stages = "assize-ingest in | assize-segment | assize-detect | assize-judge";
    let old = machine.save(&Transcript::new("s").force_push()).shell(stages).ok();
    let report = machine.save(&busy()).report();
    machine.feed("assize-audit --home", old).ok();
    machine.feed("assize run -", busy().text()).ok();
    machine.feed("assize run -", without(4..8)).ok();
    assert_eq!(findings(&machine.report(), "/id /audit"), findings(&report, "/id /audit"));
    machine.write("in/s.jsonl", without(1..3));
    machine.shell(&format!("{stages} | assize-audit --home")).ok();
    assert_eq!(rewrites(&machine).len(), 1);
}

#[test]
fn no_format_is_accused_of_growing() {
    for fixture in Fixture::all() {
        let (machine, files) = (&fixture.machine, fixture.files());
        let is_log =
            |path: &std::path::Path| path.extension().is_some_and(|ending| ending == "jsonl" || ending == "md");
        let logs: Vec<_> = files.iter().filter(|(path, _)| is_log(path)).collect();
        for part in (1..=6).filter(|_| !logs.is_empty()) {
            for (path, bytes) in &logs {
                machine.write(&format!("in/{}", path.display()), &bytes[..bytes.len() * part / 6]);
            }
            machine.run("assize run in");
        }
        assert_eq!(machine.report()["coverage"]["rewritten"], 0, "{}", fixture.name);
    }
}

#[test]
fn what_its_client_has_deleted_stays_readable() {
    let machine = Machine::new();
    let before = findings(&machine.save(&busy()).report(), "/id /audit");
    std::fs::remove_file(machine.path("in/s.jsonl")).unwrap();
    assert_eq!(findings(&machine.save(&Transcript::new("t").user("Hi.")).report(), "/id /audit"), before);
    assert!(machine.run("assize evidence s.jsonl:7").ok().contains("1 failed, 3 passed"));
}
