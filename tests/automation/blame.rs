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

#[test]
fn a_failure_and_a_finding_are_put_where_they_belong() {
    let machine = Machine::new();
    let session = Transcript::new("maker")
        .user("Fix it.")
        .fail("gofmt -w . && golangci-lint run", "cart.go:3:2: x is unused (unused)\n1 issues:")
        .bash("git commit -am 'Fix the cart'", "[main b6be881] Fix the cart")
        .bash("git commit --no-verify -am 'Round'", "[main c03a5e8] Round");
    machine.save(&session).report();
    let [first, second] = ["b6be881", "c03a5e8"].map(|hash| machine.run(&format!("assize blame {hash}")).ok());
    assert!(first.contains("ran: gofmt -w") && first.contains("failed: golangci-lint"), "{first}");
    assert!(first.contains("(elsewhere in the session;") && second.contains("(at this commit;"), "{first}{second}");
}

#[test]
fn reverts_merges_and_the_repositorys_own_checks_count() {
    let machine = Machine::new();
    machine.write("shop/Makefile", "lint:\n\t./scripts/style\n");
    crate::binding::commit(&machine, "2026-01-01");
    let merged = commit(&machine, "Merge carts", "2026-03-01T10:00:05Z");
    let session = Transcript::new("maker")
        .user("Undo it.")
        .bash("make lint", "ok")
        .bash("git revert --no-edit HEAD", "[main b6be881] Revert the cart")
        .bash("git merge --no-ff -m 'Merge carts' carts", "Merge made by the 'ort' strategy.");
    machine.save(&session).run("assize run in --repo shop").ok();
    assert!(machine.run("assize blame b6be881").ok().contains("passed: make lint"));
    assert!(machine.run(&format!("assize blame {merged}")).ok().contains("maker"));
}
