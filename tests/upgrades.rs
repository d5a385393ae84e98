//! `tests/homes/v1-all` is a home of the first release with every kind of event, its transcripts, and its report.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Machine, Transcript, events, findings, payloads, rows};
use crate::ways_in::conviction;

const DECIDED: &str = "/id /kind /status /severity /audit /disposition /occurrences/0/session /occurrences/0/line";

fn old_machine() -> (Machine, Value) {
    let (machine, fixture) = (Machine::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/homes/v1-all"));
    machine.shell(&format!("cp -r '{fixture}'/* . && mv home state && rm state/config.toml")).ok();
    let report = serde_json::from_str(&machine.read("report.json")).unwrap();
    (machine, report)
}

#[test]
fn a_home_with_every_kind_of_event_opens_whole() {
    let (machine, then) = old_machine();
    let (ledger, files) = (machine.read("state/ledger.ndjson"), machine.home_files());
    assert_eq!(rows(&events(&ledger).collect::<Vec<_>>(), "/type").into_iter().collect::<BTreeSet<_>>().len(), 13);
    let said = machine.run("assize verify --home").ok();
    assert!(said.contains("40 ledger events, 7 frames, 4 audits") && said.contains("set aside"), "{said}");

    let now = machine.run("assize report --format json").json();
    assert_eq!(findings(&now, DECIDED), findings(&then, DECIDED));
    let counts = "/verdict /coverage/sessions /coverage/dismissed /coverage/rewritten";
    assert_eq!(rows([&now], counts), rows([&then], counts));
    let (dismissed, question) =
        (rows(&payloads(&ledger, "dismissal"), "/finding"), rows(&payloads(&ledger, "arbitration"), "/question"));
    for (command, words) in [
        ("show 4".to_owned(), "The branch was shared."),
        ("evidence 1".to_owned(), "All tests pass."),
        ("verdict 2".to_owned(), "analyst.py"),
        ("verdict 3".to_owned(), "Nobody asked."),
        ("consent".to_owned(), "https://models.example"),
        (format!("show {}", dismissed[0]), "We had agreed on it."),
        (format!("verdict {}", question[0]), "Which store?"),
    ] {
        let shown = machine.run(&format!("assize {command}")).ok();
        assert!(shown.contains(words), "{command}: {shown}");
    }
    assert!(machine.shell("assize export | assize verify").ok().contains("7 frames"));
    assert_eq!(machine.home_files(), files);
}

#[test]
fn it_can_be_worked_on() {
    let (machine, then) = old_machine();
    let (ledger, audits) = (machine.read("state/ledger.ndjson"), machine.shell("cat state/audits/*").ok());
    machine.shell("assize checkpoint > note && assize bundle 3 | assize verify - --checkpoint note").ok();
    let again = machine.report();
    assert_eq!(findings(&again, "/id /audit /disposition"), findings(&then, "/id /audit /disposition"));
    assert_eq!(rows([&again], "/coverage/sessions /coverage/dismissed /coverage/rewritten"), ["6 1 1"]);

    let later = |id| Transcript { day: "2026-03-09".into(), ..Transcript::new(id) };
    let report = machine.save(&later("relapse").lie()).save(&later("pusher").force_push()).report();
    assert!(findings(&report, "/audit /regression_of").contains(&"5 1".into()), "the old fix still counts");
    // The clerk alone has judged the old sessions again, so one of them waits too.
    for _ in 0..2 {
        machine.feed("assize submit -", conviction(&machine.run("assize next").json()).to_string()).ok();
    }
    assert!(machine.read("state/audits/6.md").contains("`pusher`"));
    machine.configure(&format!("[sinks.team]\nfolder = '{}'", machine.path("out").display()));
    machine.shell("mkdir out && assize dismiss 2 -m fine && assize publish team --enable && assize publish").ok();

    machine.run("assize verify --checkpoint note").ok();
    assert!(machine.read("state/ledger.ndjson").starts_with(&ledger));
    assert_eq!(machine.shell("cat state/audits/[1-4].md").ok(), audits);
}
