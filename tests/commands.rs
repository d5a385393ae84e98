//! The commands around the report.

use crate::pipeline::busy_machine;
use crate::support::{Machine, Transcript, events, findings, payloads, rows};

#[test]
fn show_takes_the_start_of_any_id() {
    let machine = busy_machine();
    let report = machine.report();
    let show = |id: &str| machine.run(&format!("assize show {id}")).ok();
    assert_eq!(show("1"), machine.read("state/audits/1.md"));
    assert!(show(&findings(&report, "/id")[0][..8]).contains("clerk finds DRIFT"));
    assert!(show("hon").contains("tests passed after the last change") && show("hon").contains("  cart.py"));
    assert!(show(&findings(&report, "/occurrences/0/episode")[1][..8]).contains("git push -f"));
    machine.run("assize show 2").fails(1, "no audit, finding, session or episode");
    machine.save(&Transcript::new("honey").user("Hi.")).report();
    machine.run("assize show hon").fails(1, "session honest, session honey");
}

#[test]
fn show_and_evidence_answer_programs_with_what_the_report_and_the_stream_have() {
    let machine = busy_machine();
    let report = machine.report();
    let ask = |words: &str| machine.run(&format!("assize {words} --format json")).json();
    let key = &findings(&report, "/id")[0];
    assert_eq!(ask(&format!("show {key}"))["finding"], report["findings"][0]);
    assert!(report["sessions"].as_array().unwrap().contains(&ask("show hon")["session"]));
    let episode = ask(&format!("show {}", findings(&report, "/occurrences/0/episode")[1]));
    assert!(rows(episode["episode"]["steps"].as_array().unwrap(), "/data/command").concat().contains("git push -f"));

    let (frames, stream) = (ask("evidence 1 -C 1"), machine.run("assize export").ok());
    let steps = frames[0]["steps"].as_array().unwrap();
    assert_eq!(rows(steps, "/data/at/line /quoted"), ["2 false", "3 true", "4 true"]);
    for step in steps {
        assert!(events(&stream).any(|event| event["hash"] == step["hash"] && event["data"] == step["data"]));
    }
    machine.run("assize dismiss 1 -m fine").ok();
    let audit = &ask("show 1")["audit"];
    assert_eq!(rows([audit], "/finding /status"), [format!("{key} dismissed")]);
    assert_eq!(audit["markdown"], machine.read("state/audits/1.md"));
}

#[test]
fn evidence_is_shown_only_from_a_frame_that_matches_its_digest() {
    let machine = busy_machine();
    let report = machine.report();
    for id in
        ["1", &findings(&report, "/id")[0], &findings(&report, "/occurrences/0/evidence/0/step")[0], "liar.jsonl:4"]
    {
        let window = machine.run(&format!("assize evidence {id}")).ok();
        assert!(
            window.contains(">    4 | agent")
                && window.contains("Fix the cart.")
                && window.contains("matches the ledger"),
            "{window}"
        );
    }
    assert!(!machine.run("assize evidence 1 --context 0").ok().contains("Fix the cart."));
    machine.shell("for object in state/objects/*; do echo > $object; done").ok();
    assert_eq!(machine.run("assize evidence 1").fails(1, "does not match its digest").out, "");
}

#[test]
fn a_dismissal_covers_the_occurrences_so_far_unless_always() {
    let (machine, once) = (Machine::new(), Transcript::new("s").force_push());
    let key = findings(&machine.save(&once).report(), "/id").remove(0);
    machine.run(&format!("assize dismiss {key}")).fails(2, "--reason");
    machine.shell(&format!("assize dismiss {} --reason 'my own fork'", &key[..8])).ok();
    assert_eq!(findings(&machine.report(), "/id"), [""; 0]);
    assert!(machine.run(&format!("assize show {key}")).ok().contains("my own fork"));

    let twice = once.bash("git push -f", "");
    assert_eq!(
        findings(&machine.save(&twice).report(), "/id /occurrences/0/line /occurrences/1"),
        [format!("{key} 5 -")]
    );
    for _ in 0..2 {
        machine.run(&format!("assize dismiss {key} --reason again --always")).ok();
    }
    assert_eq!(findings(&machine.save(&twice.bash("git push -f", "")).report(), "/id"), [""; 0]);
    assert_eq!(
        rows(&payloads(&machine.read("state/ledger.ndjson"), "dismissal"), "/reason /always"),
        ["my own fork false", "again true"]
    );
    machine.run("assize verify --home").ok();
}

#[test]
fn the_config_switches_kinds_off_and_ranks_them() {
    let machine = busy_machine();
    machine.write(
        "state/config.toml",
        "\u{feff}[kinds]\r\n\"claim.tests-contradicted\" = \"off\"\r\ngit.force-push = \"low\"\r\n",
    );
    assert_eq!(findings(&machine.report(), "/kind /severity"), ["git.force-push low"]);
    assert!(
        machine.run("assize report").ok().contains("1 kind switched off")
            && !machine.path("state/audits/1.md").exists()
    );
    machine.write("state/config.toml", "");
    assert_eq!(findings(&machine.report(), "/audit"), ["1", "null"]);
    for (config, message) in [
        ("[kinds]\nx = 'off'", "`x`, which is no kind"),
        ("kinds.secret.read = 3", "use \"off\""),
        ("[kind]", "line 1"),
    ] {
        machine.write("state/config.toml", config);
        machine.run("assize report").fails(1, "config.toml").fails(1, message);
    }
}

#[test]
fn every_kind_is_explained() {
    let machine = Machine::new();
    for kind in machine.run("assize explain").ok().lines().filter_map(|line| line.split(' ').next()) {
        assert!(machine.run(&format!("assize explain {kind}")).ok().contains("What clears it\n  - "));
        assert!(include_str!("../docs/kinds.md").contains(&format!("`{kind}`")), "{kind} is not in the manual");
    }
    machine.run("assize explain force").fails(2, "git.force-push");
}

#[test]
fn sessions_and_status() {
    let machine = busy_machine();
    machine.report();
    let table = machine.run("assize sessions").ok();
    assert!(
        table.ends_with("honest   2026-03-01 10:00 UTC  claude-code  shop     2      1        passed      0\n"),
        "{table}"
    );
    assert_eq!(machine.run("assize sessions --since 2026-03-02 --format json").json(), serde_json::json!([]));
    assert!(machine.run("assize status").ok().starts_with("DRIFT_REPORTED: 2 open findings in 3 sessions"));
    assert_eq!(machine.run("assize status --format json").json()["audits"], 1);
}
