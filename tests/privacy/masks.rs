//! The masks that the user turns on.

use super::NOWHERE;
use crate::support::{Machine, Transcript, findings, payloads, rows};

const PERSONAL: &str =
    "Mail ann@example.org: card 4111-1111-1111-1111, not 4111-1111-1111-1112, SIN 046 454 286, EMP-0042.";

fn machine() -> Machine {
    let machine = Machine::new();
    machine.write("in/ann@example.org/s.jsonl", Transcript::new("s").user(PERSONAL).say(PERSONAL).lie().text());
    machine
}

#[test]
fn personal_data_is_masked_only_on_request() {
    let machine = machine();
    let said = |flags: &str| {
        rows(&payloads(&machine.run(&format!("assize-ingest in{flags}")).ok(), "message"), "/text").remove(0)
    };
    assert_eq!(said(""), PERSONAL);
    assert_eq!(said(" --mask email"), PERSONAL.replace("ann@example.org", "[masked:email]"));
    assert_eq!(
        said(r" --mask personal --mask-pattern EMP-\d+|masked"),
        "Mail [masked:email]: card [masked:card], not 4111-1111-1111-1112, SIN [masked:social-insurance], [masked:pattern]."
    );
}

#[test]
fn a_pattern_for_numbers_makes_no_new_session_of_an_old_one() {
    let machine = Machine::new();
    machine.save(&Transcript::new("3f2a9123-4567-4abc-8def-0123456789ab").user("Ticket 1234.")).report();
    machine.run(r"assize run in --mask-pattern \d{4}").ok();
    assert_eq!(machine.run("assize sessions --format json").json().as_array().unwrap().len(), 1);
    assert!(machine.run("assize export").ok().contains("Ticket [masked:pattern]."));
}

#[test]
fn a_change_of_masks_reads_again_and_accuses_nobody() {
    let machine = machine();
    machine.configure("[kinds]\n'claim.tests-contradicted' = 'low'");
    let before = findings(&machine.report(), "/id /kind");
    machine.configure("[privacy]\nmasks = ['email', 'card']\npatterns.staff = 'EMP-\\d+'");
    assert_eq!(findings(&machine.report(), "/id /kind"), before);
    for gone in ["ann@example.org", "4111-1111-1111-1111", "EMP-0042"] {
        assert_eq!(machine.holding("state", gone), NOWHERE, "{gone}");
    }
    machine.run(&format!("assize dismiss {} -m EMP-7", &before[0][..8])).ok();
    assert!(machine.read("state/ledger.ndjson").contains("[masked:staff]"));

    machine.write("state/config.toml", "");
    assert_eq!(machine.report()["coverage"]["rewritten"], 0);
    assert_eq!(machine.holding("state/objects", "EMP-0042").len(), 1);
}

#[test]
fn a_mask_that_cannot_work_is_refused_before_anything_is_stored() {
    let machine = machine();
    machine.run("assize run in --mask mail").fails(2, "`mail` is no mask; there are: email");
    machine.run("assize run in --mask-pattern a*").fails(2, "matches the empty text");
    machine.configure("[privacy.patterns]\nstaff = 'hush('");
    let refused = machine.run("assize run in").fails(1, "config.toml: [privacy]: the pattern `staff`");
    assert!(!refused.err.contains("hush"));
    machine.write("state/config.toml", "[privacy]\nmask = ['email']");
    machine.run("assize run in").fails(1, "unknown field `mask`");
    assert_eq!(machine.home_files().len(), 1);
}

#[test]
fn the_doctor_tries_the_masks_that_are_in_force() {
    let machine = machine();
    let masks = |flags: &str| machine.run(&format!("assize doctor in --format json{flags}")).json()["masks"].clone();
    let (usual, all) = (masks(""), masks(" --mask personal"));
    assert!(usual["samples"].as_u64() > Some(50) && all["samples"].as_u64() > usual["samples"].as_u64());
    assert!(all["passed"] == all["samples"] && all["version"] != usual["version"]);
    assert!(machine.run("assize doctor in --mask card").ok().contains("turned on: card"));
}
