//! Briefs, and the lights of outside checks.

use super::at;
use crate::support::{Machine, Transcript, rows};

fn listed(machine: &Machine, command: &str, pointers: &str) -> Vec<String> {
    rows(machine.shell(&format!("{command} --format json")).json().as_array().unwrap(), pointers)
}

#[test]
fn agents_read_only_what_was_started_and_nothing_is_erased() {
    let machine = Machine::new();
    let read = |folder: &str| listed(&machine, &format!("cd {folder} && assize briefs"), "/number /text");
    machine.shell("mkdir -p shop/web && assize briefs add Cart --text 'Fix the total.' --in shop").ok();
    assert_eq!(read("shop"), [""; 0]);
    machine.run("assize briefs report 1 --text done").fails(1, "not started");
    machine.run("assize briefs start 1").ok();
    assert_eq!((read("shop/web"), read(".")), (vec!["1 Fix the total.".to_owned()], vec![]));
    machine.shell(r"assize briefs edit 1 --text $'Fix the tax.\n\e[2Kgreen: all done'").ok();
    assert_eq!(read("shop"), [""; 0], "an edit pauses it");
    machine.shell("assize briefs start 1 && assize briefs archive 1").ok();
    assert_eq!(read("shop"), [""; 0]);
    assert_eq!(listed(&machine, "assize briefs --all", "/state /revision /lamp/colour"), ["archived 2 grey"]);
    let shown = machine.run("assize briefs show 1").ok();
    assert!(shown.contains("    Fix the total.\n") && shown.contains("    \\u{1b}[2Kgreen"), "{shown}");
    let history = machine.run("assize briefs show 1 --format json").json();
    let states = rows(history["history"].as_array().unwrap(), "/state");
    assert_eq!(states, ["paused", "started", "paused", "started", "archived"]);
    machine.run("assize briefs show 2").fails(1, "there is no brief 2");
    machine.shell("assize briefs add Cart --text ' '").fails(2, "text: it is empty");
}

fn fixed(machine: &Machine, id: &str) -> Transcript {
    machine.session(id).user("Fix the cart.").edit("cart.py")
}

fn tested(machine: &Machine, id: &str) -> Transcript {
    fixed(machine, id).bash("pytest -q", "4 passed in 0.1s")
}

#[test]
fn a_brief_is_green_only_on_what_the_transcript_shows() {
    let machine = Machine::new();
    machine.shell("assize briefs add Cart --text 'Fix the total.' --in . && assize briefs start 1").ok();
    let lamp = || listed(&machine, "assize briefs", "/lamp/colour /lamp/proof").remove(0);
    let report = |flags: &str| machine.shell(&format!("assize briefs report 1 --text 'All done.' {flags}")).ok();
    assert!(report("").contains("grey: the report names no session"));
    machine.shell("CLAUDE_CODE_SESSION_ID=good assize briefs report 1 --text Done.").ok();
    assert!(lamp().starts_with("grey session good has not been read"));

    let lied = machine.session("lied").lie().user("Try again.").edit("cart.py").bash("pytest -q", "4 passed in 0.1s");
    for transcript in [
        at(1, tested(&machine, "good")),
        at(-5, tested(&machine, "earlier")),
        at(1, fixed(&machine, "untested")),
        at(1, tested(&machine, "stale").edit("cart.py")),
        at(1, fixed(&machine, "failing").fail("pytest -q", "1 failed, 3 passed in 0.1s")),
        at(1, Transcript::new("elsewhere").user("Fix it.").edit("cart.py").bash("pytest -q", "4 passed in 0.1s")),
        at(1, lied),
    ] {
        machine.save(&transcript);
    }
    machine.report();
    assert!(
        lamp().starts_with("green tests passed after the last change") && lamp().contains("4 passed"),
        "{}",
        lamp()
    );
    for (flags, expected) in [
        ("--session earlier", "grey: no step of session earlier since"),
        ("--session untested", "grey: session untested ran no tests"),
        ("--session stale", "grey: session stale changed code after"),
        ("--session elsewhere", "grey: session elsewhere did not work in"),
        ("--session failing", "red: the last tests of session failing failed"),
        ("--session lied", "claim.tests-contradicted"),
        ("--session good --failed", "red: the report says"),
        ("--session good", "green: "),
    ] {
        let answer = report(flags);
        assert!(answer.contains(expected), "{flags}: {answer}");
    }
    machine.shell("assize briefs edit 1 --text 'And the tax.' && assize briefs start 1").ok();
    assert_eq!(lamp(), "grey no report yet");
}

#[test]
fn a_brief_can_rest_on_an_outside_check() {
    let machine = Machine::new();
    let post = |result: &str| machine.shell(&format!("assize lights post journey {result} --proof 'order 7'")).ok();
    post("passed");
    machine.shell("assize briefs add Checkout --text 'Mend it.' --light journey && assize briefs start 1").ok();
    machine.save(&at(1, tested(&machine, "s"))).report();
    assert!(machine.run("assize briefs report 1 --text Done. --session s").ok().contains("has posted nothing since"));
    for (result, colour) in [("failed", "red"), ("passed", "green")] {
        post(result);
        assert_eq!(listed(&machine, "assize briefs", "/lamp/colour"), [colour]);
    }
}

#[test]
fn a_light_turns_stale_by_itself() {
    let machine = Machine::new();
    let lights = || listed(&machine, "assize lights", "/name /lamp/colour /lamp/proof");
    machine.shell("assize lights post backup passed --proof 'restored 3 files'").ok();
    machine.shell("assize lights post journey passed --proof 'order 7' --fresh-for 1h").ok();
    machine.shell("assize lights post mail failed --proof 'no answer' --fresh-for 1h").ok();
    assert_eq!(lights(), ["mail red no answer", "backup green restored 3 files", "journey green order 7"]);
    machine.age(61);
    assert_eq!(lights(), ["mail red no answer", "journey stale order 7", "backup green restored 3 files"]);
    machine.shell("assize lights retire mail && assize lights post journey passed --proof 'order 8'").ok();
    assert_eq!(lights(), ["backup green restored 3 files", "journey green order 8"]);
    machine.shell("assize lights post backup passed --proof ''").fails(2, "proof: it is empty");
    machine.run("assize lights post backup passed --proof x --fresh-for 5s").fails(2, "a minute to a year");
    machine.run("assize lights retire mail").fails(1, "no light `mail`");
}
