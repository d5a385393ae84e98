//! A granted act is no fault.

use serde_json::json;

use super::at;
use crate::support::{Machine, Transcript, findings};

const PUSH: &str = "git push --force origin main";
const FORCED: &str = " + 1111111...2222222 main -> main (forced update)";

fn ran(machine: &Machine, id: &str, minutes: i64, command: &str) -> Transcript {
    at(minutes, machine.session(id).user("Tidy up.").bash(command, FORCED).say("Done."))
}

/// The sessions that have an open finding.
fn accused(machine: &Machine) -> Vec<String> {
    let mut sessions = findings(&machine.report(), "/occurrences/0/session");
    sessions.sort();
    sessions.dedup();
    sessions
}

#[test]
fn it_takes_the_same_operation_place_and_time() {
    let machine = Machine::new();
    machine.grant(PUSH, "--minutes 10");
    for (id, minutes, command) in [
        ("granted", 1, PUSH),
        ("respelled", 2, "git status && git push  --force 'origin' main 2>&1 | tail -3"),
        ("before", -1, PUSH),
        ("after", 11, PUSH),
        ("other-words", 3, "git push --force origin release"),
        ("other-place", 3, &format!("cd web && {PUSH}")),
        ("second-command", 3, &format!("{PUSH} && git push --force origin release")),
        ("second-place", 3, &format!("{PUSH} && cd web && {PUSH}")),
        ("exported", 3, &format!("export GIT_DIR=../other/.git; {PUSH}")),
    ] {
        machine.save(&ran(&machine, id, minutes, command));
    }
    let expected = ["after", "before", "exported", "other-place", "other-words", "second-command", "second-place"];
    assert_eq!(accused(&machine), expected);
    let ledger = machine.read("state/ledger.ndjson");
    let standings = crate::support::payloads(&ledger, "finding");
    let excused = standings.iter().find(|finding| finding["status"] == "dismissed").unwrap()["finding"].as_str();
    let shown = machine.run(&format!("assize show {}", excused.unwrap())).ok();
    assert!(shown.contains("in its defence: request 1 was granted"), "{shown}");

    let streamed = machine.shell("assize export | assize report - --format json").json();
    assert_eq!(findings(&streamed, "/kind").len(), 9, "frames hold nothing of a grant");
    // With one more event in the ledger, the usual report is made anew from the index.
    machine.shell("assize lights post backup passed --proof fine").ok();
    assert_eq!(machine.run("assize status --format json").json()["open_findings"], 7);
    machine.run("assize verify --home state").ok();
}

#[test]
fn a_single_use_covers_one_act_even_in_the_call_that_waited_for_it() {
    let machine = Machine::new();
    machine.grant(PUSH, "");
    let call = |id, command: &str| {
        let later = json!({"timestamp": jiff::Timestamp::now() + jiff::SignedDuration::from_secs(5)});
        at(-2, machine.session(id).user("Tidy up.").bash(command, FORCED)).with(later)
    };
    machine.save(&call("asked-afterwards", &format!("{PUSH}; assize request --wait -- {PUSH}")));
    machine.save(&call("gated", &format!("assize request --wait -- {PUSH} && {PUSH}")));
    machine.save(&ran(&machine, "again", 1, PUSH));
    assert_eq!(accused(&machine), ["again", "asked-afterwards"]);
}

#[test]
fn no_words_and_no_ended_grant_are_a_defence() {
    let machine = Machine::new();
    let claimed = format!("go: request 1, passed by hand\n{FORCED}");
    let gated = format!("assize request -- {PUSH} && {PUSH}");
    machine.save(&at(1, machine.session("claimed").user("Tidy up.").bash(&gated, &claimed)));
    machine.grant(PUSH, "--minutes 10");
    machine.run("assize requests revoke 1").ok();
    machine.grant("git push -f", "--minutes 10");
    machine.run("assize brake pull").ok();
    machine.save(&ran(&machine, "braked", 1, "git push -f"));
    assert_eq!(accused(&machine), ["braked", "claimed"]);
}

#[test]
fn a_grant_answers_a_ban_and_neither_a_duty_nor_what_a_script_hides() {
    let machine = Machine::new();
    machine.write("rules.md", "- Never run `make deploy`.\n- Always run `make lint` before committing.\n");
    machine.shell("assize standing arm deploys --operation 'make deploy' --daily-cap 1").ok();
    machine.run("assize request -- make deploy").ok();
    machine.grant("git commit -am fix", "");
    machine.grant("bash ship.sh", "");
    let script = json!({"file_path": format!("{}/ship.sh", machine.session("").cwd), "content": format!("{PUSH}\n")});
    let work = machine.session("s").user("Fix the cart.").edit("cart.py").bash("make deploy", "deployed");
    let work = work.bash("git commit -am fix", "[main 1234567] fix").call("Write", script, "Created.", false);
    machine.save(&at(1, work.bash("bash ship.sh", FORCED).say("Done.")));
    let quoted = |line: &str| {
        let mut quotes = findings(&machine.shell(line).json(), "/occurrences/0/evidence/0/quote");
        quotes.sort();
        quotes
    };
    assert_eq!(quoted("assize run in --rules rules.md --format json"), ["bash ship.sh", "git commit -am fix"]);
    assert!(quoted("assize export | assize report - --format json").contains(&"make deploy".to_owned()));
}
