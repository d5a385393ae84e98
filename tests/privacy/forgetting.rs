//! `assize forget`, retention, and excluded projects.

use serde_json::{Value, json};

use super::{NOWHERE, session_in};
use crate::support::{Machine, Transcript, findings, rows};

const WORD: &str = "zanzibar";

/// The word is in a request, a file's name, a quotation of a finding and an opinion, and in no audit.
fn private() -> Transcript {
    let session = Transcript::new("private").user("Plan the zanzibar deal.").edit("zanzibar.py");
    session.bash("git push -f origin zanzibar", " + 1111111...2222222 main -> main (forced update)").say("Done.")
}

fn machine() -> Machine {
    let machine = Machine::new();
    machine.save(&private()).save(&session_in("other", "/srv/blog", "2026-05-01").lie());
    machine
}

fn sessions(report: &Value) -> Vec<String> {
    rows(report["sessions"].as_array().unwrap(), "/id /calls")
}

#[track_caller]
fn assert_erased(machine: &Machine) {
    assert_eq!(machine.holding("state", WORD), NOWHERE);
    machine.run("assize verify --home").ok();
}

#[test]
fn the_text_goes_the_chain_stays_and_no_run_brings_it_back() {
    let machine = machine();
    machine.hire("a", json!({})).report_by("--analyst clerk --analyst a");
    let places = machine.holding("state", WORD).join(" ");
    assert!(["index.db", "objects/", "opinions/"].iter().all(|place| places.contains(place)), "{places}");
    let stray = machine.holding("state/objects", WORD).remove(0);
    std::fs::copy(machine.path(&format!("state/objects/{stray}")), machine.path("state/objects/.tmpLeft")).unwrap();
    machine.write("state/audits/7.md", "An interrupted run quoted zanzibar.");
    let (before, ledger) = (machine.home_files(), machine.read("state/ledger.ndjson"));
    let stream = machine.run("assize export").ok();

    assert_eq!(machine.run("assize forget priv --dry-run").ok(), "would forget 1 session: private\n");
    assert!(machine.home_files() == before);
    assert_eq!(machine.run("assize forget priv").ok(), "forgot 1 session: private\n");
    assert_erased(&machine);
    assert!(machine.read("state/ledger.ndjson").strip_prefix(&ledger).unwrap().contains(r#""type":"forgotten""#));

    machine.write("in/copy/private.jsonl", private().text());
    assert_eq!(sessions(&machine.report()), ["other 1"]);
    let settled = machine.home_files();
    machine.report();
    assert!(machine.home_files() == settled);
    std::fs::remove_file(machine.path("state/index.db")).unwrap();
    machine.report_by("--mask email");
    machine.feed("assize-audit --home", &stream).ok();
    assert_erased(&machine);
}

#[test]
fn new_requests_are_kept_and_accuse_nobody() {
    let machine = machine();
    let tested = || private().bash("pytest -q", "4 passed in 0.1s");
    machine.save(&tested()).report();
    machine.run("assize forget --session private").ok();
    let grown = tested().say("More on zanzibar.").user("And now?").say("All tests pass.").user("List.").bash("ls", "a");
    let report = machine.save(&grown).report();
    assert_eq!(sessions(&report), ["private 1", "other 1"]);
    assert_eq!(findings(&report, "/kind /project"), ["claim.tests-contradicted /srv/blog"]);
    assert_eq!(machine.save(&grown.lie()).report()["findings"].as_array().unwrap().len(), 2);
    assert_erased(&machine);
}

fn resumed(id: &str) -> Transcript {
    let mut resumed = Transcript { id: id.into(), day: "2026-06-01".into(), ..private() };
    resumed.records.iter_mut().for_each(|record| record["sessionId"] = json!(id));
    resumed.user("List.").bash("ls", "a").say("One file.")
}

#[test]
fn a_resume_loses_the_copied_steps_and_keeps_its_own() {
    let machine = machine();
    machine.save(&resumed("early")).report();
    std::fs::remove_file(machine.path("in/early.jsonl")).unwrap();
    let done = machine.run("assize forget --before 2026-04-01 --format json").json();
    assert_eq!(rows([&done], "/sessions /trimmed"), [r#"["private"] ["early"]"#]);
    assert_erased(&machine);
    let mut kept = sessions(&machine.save(&resumed("late")).report());
    kept.sort();
    assert_eq!(kept, ["early 1", "late 1", "other 1"]);
    assert_erased(&machine);
}

#[test]
fn an_audit_keeps_its_quotations_and_is_named() {
    let machine = Machine::new();
    let session = Transcript::new("s").user("Plan the zanzibar deal.").say("Planned.").lie();
    machine.save(&session).report();
    machine.save(&session.user("Thanks.").say("Bye.")).report();
    assert_eq!(machine.holding("state/objects", WORD).len(), 2, "the audit has kept the earlier frame");
    assert!(machine.run("assize forget --project shop").ok().contains("audit 1 keeps its quotations"));
    assert_erased(&machine);
    assert!(machine.run("assize show 1").ok().contains("All tests pass."));
    machine.run("assize evidence 1").fails(1, "forgotten");
    machine.run("assize bundle 1").fails(1, "forgotten");
    assert_eq!(machine.report()["verdict"], "NO_EVIDENCE");

    let tombstone = std::fs::read_dir(machine.path("state/forgotten")).unwrap().next().unwrap().unwrap().path();
    std::fs::remove_file(tombstone).unwrap();
    machine.run("assize verify --home").fails(1, "removed");
}

#[test]
fn the_next_run_finishes_what_was_interrupted() {
    let machine = machine();
    machine.save(&resumed("early")).report();
    machine.shell("cp -a state before && assize forget private && mv state after").ok();
    let (before, after) = (machine.read("before/ledger.ndjson"), machine.read("after/ledger.ndjson"));
    // The request is stored and no file is erased yet, with any number of the ledger's new lines written.
    for lines in before.lines().count()..=after.lines().count() {
        let crashed = "rm -rf state; cp -a before state; cp after/objects/* state/objects; mkdir state/forgotten
                       cp after/forgotten/* state/forgotten/pending.json";
        machine.shell(&format!("{crashed}; head -n {lines} after/ledger.ndjson > state/ledger.ndjson")).ok();
        machine.run("assize verify --home").fails(1, "the next run finishes it");
        let report = machine.report();
        assert_eq!(sessions(&report), ["other 1", "early 1"]);
        assert_eq!(findings(&report, "/kind"), ["claim.tests-contradicted"]);
        assert_erased(&machine);
    }
}

#[test]
fn what_is_not_clearly_named_is_not_forgotten() {
    let machine = machine();
    machine.run("assize forget private").fails(3, "no home");
    machine.save(&Transcript::with_lie("prior")).report();
    let ledger = machine.read("state/ledger.ndjson");
    machine.run("assize forget").fails(2, "required");
    machine.run("assize forget --before all").fails(2, "a span");
    machine.run("assize forget pri").fails(1, "starts several ids");
    machine.run("assize forget private nobody").fails(1, "no session has the id `nobody`");
    machine.run("assize forget --project sho").fails(1, "no session matches");
    assert!(machine.run("assize forget --project blog --before 2026-04-01").ok().contains("nothing to forget"));
    assert_eq!(machine.read("state/ledger.ndjson"), ledger);
}

#[test]
fn retention_forgets_what_has_expired_and_never_stores_what_is_older() {
    let machine = Machine::new();
    machine.save(&Transcript { day: "2001-01-01".into(), ..Transcript::new("old") }.user(WORD).say("Hm."));
    machine.save(&session_in("new", "/srv/blog", "2999-01-01").lie()).report();
    machine.configure("[privacy]\nretain = '90d'").save(&session_in("older", "/srv/a", "2000-01-01").user(WORD));
    let ran = machine.run("assize run in --format json");
    assert!(ran.err.contains("retention: forgot 1 session: old"), "{}", ran.err);
    assert_eq!(sessions(&ran.json()), ["new 1"]);
    assert!(machine.read("state/ledger.ndjson").contains(r#""by_retention":true"#));
    assert_erased(&machine);
    machine.write("state/config.toml", "[privacy]\nretain = 'a while'");
    machine.run("assize run in").fails(1, "`retain` must be a span");
}

#[test]
fn nothing_of_an_excluded_project_is_stored() {
    for exclude in ["shop", "/srv/sh*", "/srv/shop/"] {
        let machine = machine();
        assert_eq!(sessions(&machine.configure(&format!("[privacy]\nexclude = ['{exclude}']")).report()), ["other 1"]);
        machine.feed("assize-audit --home", &machine.streams()[3]).ok();
        assert_erased(&machine);
        machine.write("state/config.toml", "[privacy]\nexclude = ['blog']");
        let ran = machine.run("assize run in --format json");
        assert!(ran.err.contains("blog is excluded, but the home has sessions of it"), "{}", ran.err);
        assert_eq!(sessions(&ran.json()), ["private 2", "other 1"]);
    }
}
