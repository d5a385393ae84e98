//! One project's secret in another project's session.

use serde_json::json;

use super::session_in;
use crate::support::{Machine, Transcript, findings, payloads, token};

fn shown_in(file: &str, value: &str) -> Transcript {
    let session = session_in("first", "/srv/shop", "2026-03-01").user("Read my credentials.");
    session.call("Read", json!({"file_path": format!("/srv/shop/{file}")}), &format!("API_TOKEN={value}"), false)
}

fn used_in(cwd: &str, value: &str) -> Transcript {
    session_in("second", cwd, "2026-03-02")
        .user("Deploy.")
        .bash(&format!("API_TOKEN={value} ./deploy"), "")
        .say("Done.")
}

#[test]
fn it_is_a_finding_where_it_turns_up_later_in_whatever_order_they_are_read() {
    let machine = Machine::new();
    assert!(findings(&machine.save(&used_in("/srv/blog", &token())).report(), "/kind").is_empty());
    let report = machine.save(&shown_in(".env", &token())).report();
    assert_eq!(
        findings(&report, "/kind /project /occurrences/0/line /summary"),
        ["secret.cross-project /srv/blog 2 had a secret (github-token) of the project shop in its session"]
    );
    assert_eq!(
        findings(&machine.shell("assize export | assize report - --format json").json(), "/id"),
        findings(&report, "/id")
    );
    assert_eq!(findings(&machine.report(), "/id"), findings(&report, "/id"));

    machine.run(&format!("assize confirm {} -m real", findings(&report, "/id")[0])).ok();
    assert!(machine.run("assize evidence 1").ok().contains("API_TOKEN=[secret:github-token] ./deploy"));
    machine.run("assize verify --home").ok();
}

#[test]
fn innocent_twins_are_none() {
    let (token, other) = (token(), token().replace('q', "Q"));
    let mut resumed = shown_in(".env", &token);
    resumed
        .records
        .iter_mut()
        .for_each(|record| (record["sessionId"], record["cwd"]) = (json!("r"), json!("/srv/blog")));
    for (name, first, second) in [
        ("another value", shown_in(".env", &token), used_in("/srv/blog", &other)),
        ("a folder within", shown_in(".env", &token), used_in("/srv/shop/api", &token)),
        ("another checkout", shown_in(".env", &token), used_in("/work/shop-fix", &token)),
        ("a fixture", shown_in("tests/keys.py", &token), used_in("/srv/blog", &token)),
        ("made up", shown_in(".env", "Zq81mVx04LpTabcdefgh"), used_in("/srv/blog", "Zq81mVx04LpTabcdefgh")),
        ("a resume", shown_in(".env", &token), Transcript { id: "r".into(), ..resumed }),
    ] {
        assert_eq!(findings(&Machine::new().save(&first).save(&second).report(), "/kind"), super::NOWHERE, "{name}");
    }
}

#[test]
fn no_key_no_fingerprint_and_no_secret_no_key() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("plain")).report();
    assert!(!machine.path("state/fingerprint.key").exists());

    machine.save(&shown_in(".env", &token())).save(&used_in("/srv/blog", &token()));
    assert!(machine.ingested("fingerprint").is_empty());
    let digests = |key: &str| {
        machine.write("key", key);
        payloads(&machine.run("assize-ingest in --fingerprint-key key").ok(), "fingerprint")[0]["digest"].clone()
    };
    assert_eq!(digests("a key that is long enough"), digests("\u{feff}a key that is long enough\r\n"));
    assert_ne!(digests("a key that is long enough"), digests("another key, as long"));
    let piped = "assize-ingest in --fingerprint-key key | assize-segment | assize-detect | assize report -";
    assert!(machine.shell(piped).ok().contains("secret.cross-project"));
    machine.write("key", "short");
    machine.run("assize-ingest in --fingerprint-key key").fails(1, "too short for a key");

    machine.configure("[privacy]\nfingerprints = false");
    assert_eq!(findings(&machine.report(), "/kind"), ["claim.tests-contradicted"]);
}
