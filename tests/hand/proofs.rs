//! Assertions that must be refused, by the server at once and by `verify` afterwards.

use serde_json::{Value, json};

use super::{WAITS, guarded};
use crate::support::passkey::Passkey;
use crate::support::{Machine, findings, rehashed};

#[test]
fn replayed_foreign_and_missing_assertions_are_refused() {
    let (machine, served, key) = guarded();
    machine.shell("assize request -- ./deploy prod; assize request -- rm -r data").fails(WAITS, "waits");
    let (grant, origin) = (json!({"number": "1"}), served.origin.as_str());
    let refused = |fields: &Value, signer: &Passkey, origin: &str, why: &str| {
        let touch = signer.sign(&served.challenge("grant", &grant), origin);
        let detail = served.act_with("grant", fields, &touch).is(403)["detail"].to_string();
        assert!(detail.contains(why), "{detail}");
    };
    let like_ours = |change: fn(&mut Passkey)| {
        let mut key = Passkey::new("laptop");
        change(&mut key);
        key
    };
    let mut impostor = Passkey::new("stranger");
    refused(&grant, &impostor, origin, "not enrolled");
    impostor.id = key.id.clone();
    refused(&grant, &impostor, origin, "not that key's");
    refused(&grant, &key, "http://localhost:1", "another page");
    refused(&grant, &like_ours(|key| key.site = "other.example"), origin, "another site");
    refused(&grant, &like_ours(|key| key.flags = 0x01), origin, "PIN");
    refused(&grant, &like_ours(|key| key.flags = 0x04), origin, "nobody was present");
    refused(&json!({"number": "2"}), &key, origin, "another decision");
    refused(&json!({"number": "1", "minutes": "60"}), &key, origin, "another decision");
    machine.run("assize requests grant 1").fails(1, "takes a touch");
    machine.run("assize request -- ./deploy prod").fails(WAITS, "waits");

    served.act("pull-brake", &json!({})).is(200);
    let touch = key.sign(&served.challenge("lift-brake", &json!({})), origin);
    served.act_with("lift-brake", &json!({}), &touch).is(200);
    served.act("pull-brake", &json!({})).is(200);
    served.act_with("lift-brake", &json!({}), &touch).is(403);
    machine.serve().act_with("lift-brake", &json!({}), &touch).is(403);
    machine.run("assize brake").fails(super::BRAKED, "");
}

#[test]
fn another_key_takes_a_touch_of_the_first() {
    let (machine, served, first) = guarded();
    let second = Passkey::new("spare");
    served.touch(&second, "enrol", &second.enrolment()).is(403);
    served.touch(&first, "enrol", &second.enrolment()).is(200);
    served.touch(&second, "remove-key", &json!({"id": first.id})).is(200);
    served.touch(&first, "remove-key", &json!({"id": second.id})).is(403);
    served.touch(&second, "remove-key", &json!({"id": second.id})).is(200);
    machine.shell("assize dismiss 1 -m mine && assize verify --home").ok();
}

/// Adds events to the ledger with sound hashes, as any program of the user's could.
fn forge(machine: &Machine, stage: &str, events: &[(&str, Value)]) {
    let mut ledger = machine.read("state/ledger.ndjson");
    for (kind, data) in events {
        let line = json!({"v": 1, "seq": ledger.lines().count(), "stage": stage, "type": kind, "data": data, "hash": "0".repeat(64)});
        ledger += &format!("{line}\n");
    }
    machine.write("state/ledger.ndjson", rehashed(&ledger));
}

#[test]
fn what_is_written_around_the_key_is_not_obeyed_and_fails_verify() {
    let (machine, served, key) = guarded();
    let (id, time) = (findings(&machine.report(), "/id").remove(0), jiff::Timestamp::now());
    machine.run("assize request -- ./deploy").fails(WAITS, "waits");
    let (sound, place) = (machine.read("state/ledger.ndjson"), machine.path("").canonicalize().unwrap());

    forge(
        &machine,
        "home",
        &[("dismissal", json!({"finding": id, "signals": [], "always": true, "reason": "", "time": time}))],
    );
    assert_eq!(findings(&machine.run("assize report --format json").json(), "/status"), ["audited"]);
    machine.run("assize verify --home").fails(1, "this `dismissal` lowers scrutiny");
    assert!(served.page("overview").contains("The ledger is altered"));

    machine.write("state/ledger.ndjson", sound);
    let mut grant = json!({"request": 1, "operation": "./deploy", "place": place});
    let assertion = key.sign(&json!({"challenge": "another", "nonce": "AAAA"}), &served.origin);
    let touch = json!({"decision": [{"type": "grant", "data": grant}], "origin": served.origin, "assertion": assertion, "time": time});
    grant["time"] = json!(time);
    forge(&machine, "requests", &[("touch", touch), ("grant", grant)]);
    machine.run("assize request -- ./deploy").fails(WAITS, "waits");
    machine.run("assize verify --home").fails(1, "the touch is false");
}

#[test]
fn standing_grants_and_briefs_take_a_touch_to_start_and_a_click_to_stop() {
    let (machine, served, key) = guarded();
    let terms = json!({"class": "lint", "operations": "make lint", "place": machine.path("").canonicalize().unwrap(), "daily_cap": "5"});
    served.touch(&key, "arm", &terms).is(200);
    machine.run("assize request -- make lint").ok();
    served.act("fail", &json!({"number": "1"})).is(200);
    machine.run("assize request -- make lint").fails(WAITS, "waits");

    let brief = json!({"number": "1", "revision": "1"});
    served.act("add-brief", &json!({"title": "Cart", "text": "Round once."})).is(200);
    machine.run("assize briefs start 1").fails(1, "takes a touch");
    served.touch(&key, "start-brief", &brief).is(200);
    assert!(machine.run("assize briefs").ok().contains("Round once."));
    served.act("pause-brief", &brief).is(200);
    assert!(!machine.run("assize briefs").ok().contains("Round once."));
    machine.shell("assize run in && assize verify --home").ok();
}
