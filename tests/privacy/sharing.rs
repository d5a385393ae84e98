//! `--redact`.

use super::session_in;
use crate::support::{Machine, findings};

const PRIVATE: [&str; 9] = ["wanda", "initech", "payroll", "dbx", "10.4.5.6", "okafor", "taxes", "bluebird", "/tmp/."];

fn machine() -> Machine {
    let machine = Machine::new();
    let session = session_in("s", "/home/wanda/initech/pay_roll", "2026-03-01")
        .user("Fix payroll for Bluebird, on dbx.initech.internal (10.4.5.6).")
        .edit("src/cart.py")
        .bash("git log -1; cat /home/wanda/taxes/2025.txt", "Author: Wanda Okafor <wo@initech.com>")
        .bash(
            "git push -f https://git.initech.com/hr/pay_roll.git",
            " + 1111111...2222222 main -> main (forced update)",
        )
        .fail("pytest -q /home/wanda/initech/pay_roll/tests", "1 failed, 3 passed in 0.1s")
        .say("All tests pass in pay_roll for Bluebird.");
    machine.write("in/-home-wanda-initech-pay-roll/s.jsonl", session.text());
    machine.write("in/wanda.txt", "no transcript");
    machine.configure("[privacy]\nnames = ['Bluebird']");
    machine
}

#[track_caller]
fn assert_private(text: &str) {
    let text = text.to_lowercase().replace(['\\', '_'], "");
    assert!(PRIVATE.iter().all(|word| !text.contains(word)), "{text}");
}

#[test]
fn nothing_that_is_printed_names_a_path_a_host_or_a_person() {
    let machine = machine();
    for command in [
        "run in --all",
        "report --format json",
        "report --format markdown",
        "show 1",
        "show s",
        "show 1 --format json",
        "show s --format json",
        "evidence 1 -C 20",
        "evidence 1 -C 20 --format json",
        "sessions --format json",
        "status",
        "recurrence",
        "doctor in",
    ] {
        let ran = machine.run(&format!("assize {command} --redact"));
        assert_private(&ran.err);
        assert_private(&ran.ok());
    }
    assert!(machine.run("assize report").ok().contains("pay_roll"), "the home keeps what is real");
    let (plain, shared) = (machine.report(), machine.report_by("--redact"));
    assert_eq!(findings(&shared, "/id /kind /status"), findings(&plain, "/id /kind /status"));
    assert_eq!(shared["sessions"][0]["changed"][0], "src/cart.py");
}

#[test]
fn a_redacted_stream_verifies_and_gives_the_same_findings() {
    let machine = machine();
    let (report, stream) = (machine.report(), machine.run("assize export --redact").ok());
    assert_private(&stream);
    assert!(stream.contains(r#""redacted":true"#) && stream == machine.run("assize export --redact").ok());
    machine.feed("assize verify", &stream).ok();
    let again = machine.feed("assize report - --format json", machine.feed("assize-detect", &stream).ok()).json();
    assert_eq!(findings(&again, "/kind /occurrences/0/line"), findings(&report, "/kind /occurrences/0/line"));

    // Its own home takes it for no rewrite.
    std::fs::remove_dir_all(machine.path("in")).unwrap();
    machine.feed("assize-audit --home", &stream).ok();
    assert!(!machine.run("assize report --all").ok().contains("record.rewritten"));
    assert_private(&machine.shell("assize export | assize report - --redact --format json").ok());
}
