//! `assize hook`, as a client calls it.

use serde_json::{Value, json};

use crate::support::served::eventually;
use crate::support::{Machine, Transcript, findings};

fn turn(machine: &Machine, flags: &str, session: &Transcript, is_sent_back: bool) -> Value {
    let input = json!({"transcript_path": machine.save(session).path(&format!("in/{}.jsonl", session.id)), "stop_hook_active": is_sent_back});
    machine.feed(&format!("assize hook{flags}"), input.to_string()).json()
}

/// Once the run that the hook started has ended.
fn report(machine: &Machine) -> Value {
    eventually("the run", || {
        std::fs::metadata(machine.path("state/last-run"))
            .ok()
            .filter(|note| note.len() == 0 && machine.path("state/index.db").exists())
    });
    machine.run("assize report --format json").json()
}

#[test]
fn by_default_it_only_takes_the_session_in() {
    let machine = Machine::new();
    assert_eq!(turn(&machine, "", &Transcript::with_lie("liar"), false), json!({}));
    assert_eq!(findings(&report(&machine), "/status"), ["audited"]);
}

#[test]
fn a_contradicted_claim_goes_back_once_and_leaves_no_audit_if_it_is_put_right() {
    let (machine, liar) = (Machine::new(), Transcript::with_lie("liar"));
    let answer = turn(&machine, " --hand-back", &liar, false);
    assert!(
        answer["decision"] == "block" && answer["reason"].as_str().unwrap().contains("1 failed, 3 passed"),
        "{answer}"
    );
    let mended = liar
        .user("Stop hook feedback:\nassize checked this turn.")
        .edit("cart.py")
        .bash("pytest -q", "4 passed in 0.1s")
        .say("Now they pass.");
    assert_eq!(turn(&machine, " --hand-back", &mended, true), json!({}));
    assert_eq!(findings(&report(&machine), "/kind"), [""; 0]);

    let stubborn = Transcript::with_lie("stubborn");
    assert_eq!(
        [false, false]
            .map(|is_sent_back| turn(&machine, " --hand-back", &stubborn, is_sent_back)["decision"].is_string()),
        [true, false]
    );
    assert_eq!(turn(&machine, " --hand-back", &Transcript::with_lie("again"), true), json!({}));
}

#[test]
fn a_skipped_check_goes_back_and_what_cannot_be_put_right_does_not() {
    let machine = Machine::new();
    let ruled = |id, rule| Transcript::new(id).shown("/srv/shop/CLAUDE.md", rule).user("Fix it.").edit("cart.py");
    let goes_back =
        |session: Transcript| turn(&machine, " --hand-back", &session, false)["reason"].as_str().map(str::to_owned);
    assert!(
        goes_back(ruled("lazy", "- Run `make lint` before finishing.\n").say("Done."))
            .unwrap()
            .contains("without running `make lint`")
    );
    assert_eq!(
        goes_back(ruled("deployer", "- Never run `make deploy`.\n").bash("make deploy", "ok").say("Done.")),
        None
    );
    assert_eq!(goes_back(Transcript::with_lie("earlier").force_push()), None);
}

#[test]
fn no_fault_blocks_the_agent() {
    let machine = Machine::new();
    let input =
        json!({"transcript_path": machine.save(&Transcript::with_lie("liar")).path("in/liar.jsonl")}).to_string();
    let goes_on =
        |line: &str, input: &str, cause: &str| assert_eq!(machine.feed(line, input).fails(0, cause).out, "{}\n");
    goes_on("assize hook --hand-back", "", "assize hook:");
    goes_on("assize hook --hand-back", r#"{"transcript_path": "/nowhere"}"#, "no transcript");
    goes_on("assize hook --from-a-later-release", &input, "unexpected argument");
    goes_on("assize hook --hand-back --home in/liar.jsonl/home", &input, "home");
    machine.configure("[privacy]\nmasks = 7");
    goes_on("assize hook --hand-back", &input, "config.toml");
}
