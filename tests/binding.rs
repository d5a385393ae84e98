//! What ingest reads from a session's repository.

use serde_json::json;

use crate::support::{Machine, Transcript, findings, payloads, rows};

/// Commits all of `shop/` on that day, and returns the commit.
pub fn commit(machine: &Machine, day: &str) -> String {
    let git = format!("GIT_COMMITTER_DATE={day}T00:00:00Z git -c user.name=dev -c user.email=dev@example.com");
    machine
        .shell(&format!("cd shop && git init -qb main && git add -A && {git} commit -qm {day} && git rev-parse HEAD"))
        .ok()
        .trim()
        .to_owned()
}

/// `make verify` ran tests until April, and then no longer.
fn machine() -> (Machine, String) {
    let machine = Machine::new();
    machine.write("shop/Makefile", "verify:\n\tpytest -q\n");
    commit(&machine, "2026-01-01");
    machine.write("shop/Makefile", "verify:\n\techo skipped\n");
    let later = commit(&machine, "2026-04-01");
    (machine, later)
}

fn claim(transcript: Transcript) -> Transcript {
    transcript.user("Fix it.").edit("cart.py").bash("make verify", "").say("All tests pass.")
}

#[test]
fn a_task_means_what_it_meant_on_that_day() {
    let (machine, _) = machine();
    machine
        .save(&claim(Transcript::new("march")))
        .save(&claim(Transcript { day: "2026-05-01".into(), ..Transcript::new("may") }));
    assert_eq!(findings(&machine.report(), "/kind"), [""; 0], "with no repository, the task may have run anything");
    let report = machine.run("assize run in --repo shop --format json").json();
    assert_eq!(findings(&report, "/kind /occurrences/0/session"), ["claim.tests-unverified may"]);
    assert_eq!(
        rows(&payloads(&machine.run("assize export").ok(), "task-file"), "/path /binding /proof"),
        ["Makefile PARTIAL time"; 2]
    );
}

#[test]
fn a_named_commit_is_proof_and_the_sessions_own_checkout_is_found() {
    let (machine, later) = machine();
    machine.write("shop/src/cart.py", "");
    let status = format!("\nStatus:\n(clean)\nRecent commits:\n{} Later", &later[..7]);
    let session = Transcript { cwd: machine.path("shop/src").display().to_string(), ..Transcript::new("s") };
    machine.save(&session.add(json!({"type": "attachment", "attachment": {"type": "session_context", "context": {"gitStatus": status}}})).user("Hi."));
    assert_eq!(rows(&machine.ingested("task-file"), "/binding /proof /commit"), [format!("BOUND commit {later}")]);
    assert_eq!(rows(&machine.ingested("project"), "/name /root"), [format!("shop {}", machine.path("shop").display())]);
}

#[test]
fn binding_a_session_later_doubles_no_audit() {
    let (machine, _) = machine();
    let before = findings(&machine.save(&Transcript::with_lie("s")).report(), "/id /audit");
    let after = machine.run("assize run in --repo shop --format json").json();
    assert_eq!(findings(&after, "/id /audit"), before);
    assert!(findings(&after, "/project")[0].starts_with("git:"));
}

#[test]
fn a_repo_that_is_none_is_refused() {
    Machine::new()
        .save(&Transcript::with_lie("s"))
        .run("assize run in --repo in")
        .fails(1, "--repo in is not a git repository");
}
