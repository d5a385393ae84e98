//! `assize blame`.

use crate::support::{Machine, Transcript, rows};

/// Returns its hash.
fn commit(machine: &Machine, subject: &str, time: &str) -> String {
    let git =
        format!("GIT_AUTHOR_DATE={time} GIT_COMMITTER_DATE={time} git -c user.name=a -c user.email=a@example.com");
    machine
        .shell(&format!("git init -q && {git} commit -q --allow-empty -m '{subject}' && git rev-parse HEAD"))
        .ok()
        .trim()
        .to_owned()
}

#[test]
fn it_names_the_session_and_what_was_verified_at_that_moment() {
    let machine = Machine::new();
    let by_hand = commit(&machine, "Start", "2026-03-01T10:00:07Z");
    let (tested, quiet) = (
        commit(&machine, "Fix the cart", "2026-03-01T10:00:07Z"),
        commit(&machine, "Round totals", "2026-03-01T10:00:11Z"),
    );
    let log = format!("[main {0}] Fix the cart\n{0} Fix the cart\n{1} Start", &tested[..7], &by_hand[..7]);
    let session = Transcript::new("maker")
        .user("Fix it.")
        .edit("cart.py")
        .bash("pytest -q", "4 passed in 0.1s")
        .bash("ruff check", "All checks passed!");
    let session = session
        .bash("git commit -am 'Fix the cart' && git log --oneline", &log)
        .edit("cart.py")
        .bash("git commit -qam 'Round totals'", "");
    machine.save(&session.lie()).save(&Transcript::new("reader").user("Look.").bash("git log", &log)).report();

    let blamed = |revision: &str| {
        rows(
            [&machine.run(&format!("assize blame {revision} --format json")).json()],
            "/session/id /proof /verified/tests /findings/0/kind",
        )
        .remove(0)
    };
    assert_eq!(blamed("HEAD~1"), "maker hash passed claim.tests-contradicted");
    assert_eq!(blamed(&quiet), "maker time-and-subject stale claim.tests-contradicted");
    let text = machine.run("assize blame HEAD~1").ok();
    assert!(
        text.contains("4 passed in 0.1s") && text.contains("passed: ruff check") && text.contains("maker.jsonl:8"),
        "{text}"
    );
    machine.run(&format!("assize blame {by_hand}")).fails(1, "no session in the home made");
    machine.run("assize blame no-such-branch").fails(1, "has no commit");

    machine.shell("rm -rf .git").ok();
    assert_eq!(blamed(&tested), "maker hash passed claim.tests-contradicted");
    machine.run("assize blame HEAD").fails(1, "--repo");
}
