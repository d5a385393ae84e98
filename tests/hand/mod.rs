//! Keys, touches and the brake.

mod chromium;
mod proofs;

use std::collections::BTreeSet;

use serde_json::json;

use crate::binding::{deploy, on, with_ban};
use crate::support::passkey::Passkey;
use crate::support::served::Served;
use crate::support::{Machine, Transcript, findings, rehashed, rows};

const WAITS: i32 = 6;
const BRAKED: i32 = 7;

/// A home with one audited finding and one key.
fn guarded() -> (Machine, Served, Passkey) {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("liar")).report();
    let served = machine.serve();
    let key = served.enrol("laptop");
    (machine, served, key)
}

impl Machine {
    /// The ids of the decisions that wait for a touch.
    fn queued(&self) -> Vec<String> {
        rows(self.run("assize hand --format json").json()["waiting"].as_array().unwrap(), "/id")
    }

    /// Runs a command that has to wait, and signs what it asked for.
    #[track_caller]
    fn signed(&self, served: &Served, key: &Passkey, line: &str) {
        self.shell(line).fails(WAITS, "waits for a touch");
        served.touch(key, "approve", &json!({"id": self.queued()[0]})).is(200);
        assert_eq!(self.queued(), [""; 0]);
    }
}

#[test]
fn a_dismissal_waits_for_its_touch_by_every_way() {
    let (machine, served, key) = guarded();
    served.post("/v1/findings/1/dismiss", &json!({"reason": "by the API"})).is(202);
    machine.run("assize disposition 1 rejected").fails(WAITS, "waits for a touch");
    machine.run("assize dismiss 1 --always -m mine").fails(WAITS, "waits for a touch");
    assert_eq!(findings(&machine.report(), "/status"), ["audited"]);
    assert!(served.page("hand").contains("for good. The reason given: mine"));
    let queued = machine.queued();
    machine.run(&format!("assize hand refuse {}", &queued[0][..8])).ok();
    served.act("refuse-decision", &json!({"id": queued[1]})).is(200);
    served.act("approve", &json!({"id": queued[1]})).is(403);

    served.touch(&key, "approve", &json!({"id": queued[2]})).is(200);
    assert_eq!(findings(&machine.report(), "/status"), [""; 0]);
    drop(served);
    assert!(
        machine.shell("rm state/index.db && assize verify --home").ok().contains("2 touches checked; 1 key enrolled")
    );
}

#[test]
fn no_flag_takes_a_finding_away_and_an_edited_stream_shows() {
    let (machine, _) = with_ban("CLAUDE.md");
    machine.save(&deploy(on("2026-03-10"))).save(&Transcript::with_lie("liar"));
    machine.run("assize run in --repo shop --pin HEAD~1").ok();
    let (served, all) = (machine.serve(), ["claim.tests-contradicted", "instructions.violated"]);
    served.enrol("laptop");
    let kinds =
        || BTreeSet::from_iter(findings(&machine.run("assize report --since all --format json").json(), "/kind"));
    machine.run("assize run in --mask-pattern pass").fails(1, "masks take a touch");
    machine.run("assize run in --repo shop --pin HEAD").ok();
    machine.run("assize rebind --repo shop --pin HEAD").ok();
    assert_eq!(Vec::from_iter(kinds()), all);

    assert!(!served.page("overview").contains("no longer supports"));
    let stages = "assize-segment | assize-detect | assize-judge | assize-audit --home state";
    machine.shell(&format!("assize-ingest in/liar.jsonl --mask-pattern pass | {stages} > /dev/null")).ok();
    assert!(served.page("overview").contains("The record no longer supports 1 audit"));
}

#[test]
fn forgetting_sinks_and_consent_wait_too() {
    let (machine, served, key) = guarded();
    machine.configure(&format!("[sinks.out]\nfolder = '{}'", machine.path("out").display())).shell("mkdir out").ok();
    sign_config(&served, &key);
    machine.signed(&served, &key, "assize publish out --enable");
    machine.shell("assize publish && test -f out/1.md && assize publish out --disable").ok();
    machine.signed(&served, &key, "assize consent https://models.invalid");
    machine.run("assize consent https://models.invalid --revoke").ok();
    machine.run("assize forget liar").fails(WAITS, "waits for a touch");
    assert!(machine.run("assize sessions").ok().contains("liar"));
    machine.signed(&served, &key, "assize forget liar");
    assert_eq!(machine.run("assize sessions --format json").json(), json!([]));
    machine.run("assize verify --home").ok();
}

fn sign_config(served: &Served, key: &Passkey) {
    let page = served.page("hand");
    let id = page.split_once("data-post=\"sign-config\"").unwrap().1.split('"').nth(5).unwrap();
    served.touch(key, "sign-config", &json!({"id": id})).is(200);
}

#[test]
fn an_edit_of_the_config_or_its_rules_is_shown_and_not_obeyed() {
    let (machine, served, key) = guarded();
    machine
        .configure("[kinds]\n'claim.tests-contradicted' = 'off'\n[rules]\nfiles = ['rules.md']")
        .write("state/rules.md", "- Never run `pytest`.\n");
    machine.run("assize run in --fail-on high").fails(4, "an edit that nobody signed");
    assert!(served.page("hand").contains("<ins>+ 'claim.tests-contradicted' = 'off'</ins>"));
    sign_config(&served, &key);
    assert_eq!(findings(&machine.report(), "/kind"), ["instructions.violated"]);
    machine.write("state/rules.md", "");
    assert_eq!(findings(&machine.report(), "/kind"), ["instructions.violated"]);
    machine.shell("rm state/config.toml state/index.db").ok();
    assert_eq!(findings(&machine.report(), "/kind"), ["instructions.violated"]);

    machine.shell("rm -r state/signed && assize run in").fails(1, "sign it again");
    sign_config(&machine.serve(), &key);
    assert_eq!(findings(&machine.report(), "/kind"), ["claim.tests-contradicted"]);
}

#[test]
fn an_analyst_that_nobody_signed_for_cannot_dismiss() {
    let (machine, _served, _) = guarded();
    machine.save(&Transcript::new("pusher").force_push());
    let analyst = machine.scripted("kind", json!({"signals": "NO_DRIFT"}));
    let report = machine.shell(&format!("assize run in --format json --analyst clerk --analyst \"{analyst}\"")).json();
    assert!(!machine.seen_by("kind").is_empty() && findings(&report, "/kind").contains(&"git.force-push".to_owned()));
}

#[test]
fn the_brake_stops_analysts_publishing_and_grants() {
    let machine = Machine::new();
    machine.hire("paid", json!({})).configure(&format!("[sinks.out]\nfolder = '{}'", machine.path("out").display()));
    machine.save(&Transcript::with_lie("liar")).report();
    machine.shell("mkdir out && assize publish out --enable && assize brake && assize brake pull -m smoke").ok();
    let state = machine.run("assize brake --format json");
    assert!(state.code == BRAKED && state.out.contains("smoke"));
    for line in
        ["assize publish", "assize next", "assize request -- ls", "assize standing arm a --operation ls --daily-cap 1"]
    {
        machine.run(line).fails(BRAKED, "brake");
    }
    machine.run("assize run in --analyst paid").fails(0, "the brake is pulled");
    assert!(machine.seen_by("paid").is_empty() && !machine.path("out/1.md").exists());
    machine.shell("assize brake lift && assize publish && assize run in --analyst paid").ok();
    assert!(!machine.seen_by("paid").is_empty() && machine.path("out/1.md").exists());
}

#[test]
fn lost_keys_go_only_after_a_day_and_loudly() {
    let (machine, served, _) = guarded();
    machine.run("assize hand lost -m stolen").fails(WAITS, "");
    machine.run("assize status").fails(0, "reported lost");
    served.act("call-off-loss", &json!({})).is(200);
    machine
        .shell("assize hand lost -m stolen; assize hand lost -m stolen; assize dismiss 1 -m mine")
        .fails(WAITS, "waits for a touch");

    let earlier = |line: &str| match line.contains("\"type\":\"key-loss\"") {
        true => line.replacen("\"time\":\"2", "\"time\":\"1", 1) + "\n",
        false => format!("{line}\n"),
    };
    machine.write(
        "state/ledger.ndjson",
        rehashed(&machine.read("state/ledger.ndjson").lines().map(earlier).collect::<String>()),
    );
    machine
        .shell("assize hand lost -m stolen && assize dismiss 1 -m mine && assize status")
        .fails(0, "all keys were removed as lost");
    assert!(machine.run("assize verify --home").ok().contains("removed without a touch"));
    served.enrol("new");
}
