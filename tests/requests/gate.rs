//! `assize request` exits with 0 only for a go.

use std::thread;
use std::time::Duration;

use super::{BRAKED, WAITS};
use crate::support::{Machine, Ran, payloads, rows, token};

#[test]
fn a_single_use_grant_opens_the_gate_once_for_that_very_operation() {
    let machine = Machine::new();
    let gated = "assize request --as builder -m 'ship it' -- ./deploy prod && echo deployed";
    assert_eq!(machine.shell(gated).fails(WAITS, "request 1 waits for a person").out, "");
    machine.shell(gated).fails(WAITS, "request 1 waits");
    assert!(machine.run("assize requests grant 1").err.contains("no key is enrolled"));
    machine.run("assize requests grant 1").fails(1, "request 1 is granted");
    assert!(machine.run("assize requests show 1").ok().contains("granted for one use"));

    machine.run("assize request -- ./deploy prod --force").fails(WAITS, "request 2");
    machine.shell("mkdir other && cd other && assize request -- ./deploy prod").fails(WAITS, "request 3");
    assert_eq!(machine.shell(r#"assize request -- './deploy  "prod"' && echo deployed"#).ok(), "deployed\n");
    machine.shell(gated).fails(WAITS, "request 4");
    assert_eq!(machine.requests("/state /agent /reason").pop().unwrap(), "passed builder ship it");
    assert_eq!(machine.counts(), "0 0 1");
    machine.run("assize verify --home state").ok();
}

#[test]
fn a_grant_ends_with_its_time_or_when_it_is_revoked() {
    let machine = Machine::new();
    machine.grant("ssh db", "--minutes 10");
    machine.grant("ssh web", "--minutes 60");
    machine.grant("ssh vault", "");
    machine.age(9);
    machine.shell("assize request -- ssh db && assize request -- ssh db && assize request -- ssh web").ok();
    machine.run("assize requests revoke 2 -m enough").ok();
    machine.age(2);
    machine.run("assize request -- ssh db").fails(WAITS, "request 4");
    machine.run("assize request -- ssh web").fails(1, "revoked, after it was used 1 time: enough");
    machine.run("assize request -- ssh web").fails(WAITS, "request 5");
    machine.run("assize requests revoke 1").fails(1, "request 1 is passed");
    machine.age(50);
    machine.run("assize request -- ssh vault").fails(WAITS, "request 6");
    machine.age(24 * 60);
    machine.run("assize requests grant 6").fails(1, "request 6 is expired");
    assert_eq!(machine.requests("/state /passes")[3..], ["expired 0", "revoked 1", "passed 2"]);
    assert_eq!(machine.counts(), "4 0 3");
    let expired = machine.run("assize requests --state expired --limit 3 --format json").json();
    assert_eq!(rows(expired["requests"].as_array().unwrap(), "/number"), ["6", "5", "4"]);
    let rest = machine.run(&format!("assize requests --state expired --below {} --format json", expired["next"]));
    assert_eq!(rows([&rest.json()], "/requests/0/number /requests/1 /next"), ["3 - null"]);
}

#[test]
fn a_caller_that_asks_again_learns_of_a_refusal_once() {
    let machine = Machine::new();
    machine.run("assize request -- deploy").fails(WAITS, "request 1");
    machine.run("assize requests refuse 1 -m friday").ok();
    machine.run("assize request -- migrate").fails(WAITS, "request 2");
    machine.run("assize request -- deploy").fails(1, "request 1, refused: friday");
    machine.run("assize request -- deploy").fails(WAITS, "request 3");
}

/// Starts so many callers, and runs `answer` once they all wait.
fn waiting(machine: &Machine, callers: usize, answer: &str) -> Vec<Ran> {
    let wait = |caller| format!("assize request --wait 60s -- deploy 2> >(tee waits-{caller} >&2)");
    machine.shell("rm -f waits-*").ok();
    thread::scope(|scope| {
        let all: Vec<_> = (0..callers).map(|caller| scope.spawn(move || machine.shell(&wait(caller)))).collect();
        let waits = |caller| machine.path(&format!("waits-{caller}")).metadata().is_ok_and(|file| file.len() > 0);
        while !(0..callers).all(waits) {
            thread::sleep(Duration::from_millis(20));
        }
        machine.shell(answer).ok();
        all.into_iter().map(|one| one.join().unwrap()).collect()
    })
}

#[test]
fn a_caller_can_wait_for_the_answer() {
    let machine = Machine::new();
    machine.run("assize request --wait 300ms -- deploy").fails(WAITS, "no go yet");
    waiting(&machine, 1, "assize requests refuse 1 -m 'not today'").remove(0).fails(1, "refused: not today");
    waiting(&machine, 1, "assize requests grant 2").remove(0).ok();
    waiting(&machine, 1, "assize brake pull").remove(0).fails(BRAKED, "the brake is on");
}

#[test]
fn of_many_callers_one_gets_a_single_use_grant() {
    let machine = Machine::new();
    let mut codes: Vec<i32> = waiting(&machine, 8, "assize requests grant 1").iter().map(|ran| ran.code).collect();
    codes.sort();
    assert_eq!(codes, [0, 1, 1, 1, 1, 1, 1, 1]);

    machine.grant("deploy", "");
    let raced = machine.shell("for _ in $(seq 8); do (assize request -- deploy && echo go) & done; wait");
    assert_eq!(raced.ok(), "go\n");
    assert_eq!(machine.requests("/state"), ["pending", "passed", "passed"]);
    machine.run("assize verify --home state").ok();
}

#[test]
fn the_brake_stops_every_grant() {
    let machine = Machine::new();
    machine.grant("deploy", "--minutes 30");
    machine.run("assize request -- migrate").fails(WAITS, "request 2");
    machine.shell("assize standing arm reads --operation ls --daily-cap 9 && assize brake pull").ok();
    for operation in ["deploy", "migrate", "ls"] {
        machine.run(&format!("assize request -- {operation}")).fails(BRAKED, "the brake is on");
    }
    machine.run("assize requests grant 2").fails(BRAKED, "brake");
    machine.run("assize standing arm more --operation pwd --daily-cap 1").fails(BRAKED, "brake");
    assert_eq!(machine.counts(), "1 0 0");
    machine.shell("assize brake lift && assize request -- deploy && assize request -- ls").ok();
}

#[test]
fn an_agent_is_refused_what_only_a_person_may_do() {
    let machine = Machine::new();
    machine.run("assize request -- deploy").fails(WAITS, "request 1");
    machine.run("assize briefs add Title --text Words").ok();
    for act in ["requests grant 1", "standing arm all --operation deploy --daily-cap 1", "briefs start 1"] {
        machine.shell(&format!("CLAUDECODE=1 assize {act}")).fails(1, "an agent cannot");
        machine.shell(&format!("CODEX_THREAD_ID=t assize {act}")).fails(1, "an agent cannot");
    }
    machine.run("assize request -- deploy").fails(WAITS, "request 1");
}

#[test]
fn secrets_are_masked_and_still_tell_operations_apart() {
    let (machine, secret) = (Machine::new(), token());
    let other = secret.replace("q7R", "p8S");
    machine.shell(&format!("assize request -m 'with {secret}' -- login {secret}")).fails(WAITS, "request 1");
    machine.run("assize requests grant 1").ok();
    machine.run(&format!("assize request -- login {other}")).fails(WAITS, "request 2");
    let masked = machine.requests("/operation");
    assert!(masked[0] == masked[1] && masked[0].contains("[secret:"), "{masked:?}");
    machine.shell(&format!("assize request -- '{}'", masked[0])).fails(WAITS, "request 3");
    machine.run(&format!("assize request -- login {secret}")).ok();
    machine.shell(&format!("assize requests refuse 2 -m {secret} && assize requests fail 1 -m {secret}")).ok();
    machine.shell(&format!("assize briefs add {secret} --text {secret} && assize briefs start 1")).ok();
    machine.run(&format!("assize briefs report 1 --text {secret}")).ok();
    machine.run(&format!("assize lights post backup passed --proof {secret}")).ok();
    for (path, bytes) in machine.home_files() {
        assert!(!String::from_utf8_lossy(&bytes).contains(&secret[10..]), "{}", path.display());
    }
}

#[test]
fn nothing_but_a_go_exits_with_0() {
    let machine = Machine::new();
    for (line, cause) in [
        ("assize request", "required"),
        ("assize request deploy", "unexpected argument"),
        ("assize request --help -- deploy", "cannot be used with"),
        ("assize request --minutes 61 -- deploy", "1..=60"),
        ("assize request -- ' '", "operation: it is empty"),
        (r"assize request -- $'ls\nrm -rf /'", "one line"),
        (r"assize request -- $'ls \xe2\x80\xae'", "control characters"),
        ("assize request -- $(seq 1000)", "2000 characters at most"),
    ] {
        machine.shell(line).fails(2, cause);
    }
    assert!(machine.run("assize request --help").ok().contains("Usage: assize request"));
    machine.run("assize request -m --help -- --help").fails(WAITS, "request 1");
    machine.shell("assize request --format json -- deploy 2>&- | true").fails(WAITS, "");
    machine.run("assize requests grant 7").fails(1, "there is no request 7");
    machine.run("assize requests --limit 0").fails(2, "limit");
    machine.run("assize requests --home nowhere").fails(3, "no home");

    machine.run("assize requests grant 2").ok();
    let ledger = machine.read("state/ledger.ndjson");
    machine.write("state/ledger.ndjson", ledger.replace("deploy", "destroy"));
    machine.run("assize request -- destroy").fails(1, "ledger.ndjson");
}

#[test]
fn the_ledger_alone_holds_all_of_it() {
    let machine = Machine::new();
    machine.grant("deploy", "");
    machine.shell("assize request -- deploy && assize lights post backup passed --proof fine").ok();
    machine.shell("assize briefs add Title --text Words && assize standing arm a --operation ls --daily-cap 1").ok();
    let listed = || machine.shell("assize requests; assize standing; assize briefs --all; assize lights").ok();
    let before = listed();
    machine.shell("rm state/index.db").ok();
    assert_eq!(listed(), before);
    machine.run("assize request -- deploy").fails(WAITS, "request 2");
    assert_eq!(rows(&payloads(&machine.read("state/ledger.ndjson"), "request-update"), "/act"), ["passed"]);
}
