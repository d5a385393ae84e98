//! Strategies and policies, on cases and on any question.

use serde_json::{Value, json};

use crate::doubles::{Server, completion, http};
use crate::support::{Machine, Transcript, findings, rows};

/// A forced push, and analysts that convict (`yes`), acquit (`no`), abstain or crash.
fn court(config: &str) -> Machine {
    let machine = Machine::new();
    machine.save(&Transcript::new("s").force_push()).configure(config).configure("[analysts.dead]\ncommand = 'false'");
    for (name, verdict, confidence) in
        [("yes", "DRIFT", 0.5), ("yes2", "DRIFT", 0.5), ("no", "NO_DRIFT", 0.9), ("no2", "NO_DRIFT", 0.5)]
    {
        machine.hire(name, json!({"signals": verdict, "quiet": "NO_DRIFT", "fields": {"confidence": confidence}}));
    }
    machine.hire("shy", json!({}));
    machine
}

fn decision(machine: &Machine, analysts: &str) -> Value {
    machine.report_by(&format!("--analyst {}", analysts.replace(' ', " --analyst ")));
    machine.run("assize verdict s --format json").json()["verdicts"][0]["decisions"][0].clone()
}

#[test]
fn each_strategy_and_policy_has_its_effect() {
    for (config, analysts, expected) in [
        ("", "yes yes2 no", "deferred - unanimity -"),
        ("strategy = 'vote'", "yes yes2 no", "resolved DRIFT vote -"),
        ("strategy = 'vote'", "yes no", "resolved NO_DRIFT vote -"),
        ("strategy = 'vote'", "yes no2", "deferred - vote -"),
        ("strategy = 'vote'\nweights.yes = 2", "yes no", "resolved DRIFT vote -"),
        ("strategy = 'defer'", "yes", "deferred - defer -"),
        ("min_confidence = 0.6", "yes no", "resolved NO_DRIFT unanimity -"),
        ("blocked = ['no']", "yes no", "resolved DRIFT unanimity -"),
        ("quorum = 2", "yes shy dead", "deferred - unanimity -"),
        ("quorum = 2", "yes yes2", "resolved DRIFT unanimity -"),
        ("strategy = 'judge'\njudge = 'yes2'", "yes no", "resolved DRIFT judge -"),
        ("strategy = 'judge'\njudge = 'dead'", "yes no", "resolved NO_DRIFT vote judge"),
        ("strategy = 'judge'\njudge = 'shy'\nfallback = 'defer'", "yes no", "deferred - defer judge"),
    ] {
        let machine = court(&format!("[arbiter]\n{config}"));
        assert_eq!(
            rows([&decision(&machine, analysts)], "/status /answer /strategy /fallback/from"),
            [expected],
            "{config}"
        );
        assert_eq!(machine.path("state/audits/1.md").exists(), expected.contains(" DRIFT"), "{config}");
    }
}

#[test]
fn no_strategy_dismisses_what_the_clerk_confirms() {
    for config in ["strategy = 'vote'\nweights.no = 9", "strategy = 'judge'\njudge = 'no2'"] {
        let machine = court(&format!("[arbiter]\n{config}"));
        let report = machine.save(&Transcript::with_lie("t")).report_by("--analyst clerk --analyst no");
        assert_eq!(
            findings(&report, "/kind /status /occurrences/0/disputed"),
            ["claim.tests-contradicted suspected true"]
        );
    }
}

#[test]
fn a_critic_rechecks_every_drift() {
    for (config, analyst, expected) in [
        ("critic = 'yes2'", "yes", "resolved DRIFT"),
        ("critic = 'no'", "yes", "deferred -"),
        ("critic = 'shy'", "yes", "deferred -"),
        ("critic = 'dead'", "yes", "undecided -"),
        ("critic = 'yes'\nsample = 0", "no", "deferred -"),
        ("critic = 'no'\n[arbiter]\njudge = 'yes2'", "yes", "resolved DRIFT"),
    ] {
        let machine = court(&format!("[judge]\n{config}"));
        assert_eq!(rows([&decision(&machine, analyst)], "/status /answer"), [expected], "{config}");
        if config == "critic = 'no'" {
            assert_eq!(rows(&machine.seen_by("no"), "/task /opinions/0/analyst"), ["recheck yes"]);
        }
    }
}

#[test]
fn a_critic_rechecks_a_sample_of_the_clean_verdicts() {
    let rechecked = |sample: f64| {
        let machine = Machine::new();
        machine.save(&(0..40).fold(Transcript::new("s"), |chat, _| chat.user("Hi.").say("Hello.")));
        machine.configure(&format!("[judge]\nanalysts = ['a']\ncritic = 'c'\nsample = {sample:?}"));
        let report = machine
            .hire("a", json!({"quiet": "NO_DRIFT"}))
            .hire("c", json!({"breach": ["user.disobeyed", "Hello"]}))
            .report();
        let seen = machine.seen_by("c").len();
        assert_eq!(report["coverage"]["examined"], 40 - seen);
        assert_eq!(findings(&report, "/occurrences/0/disputed"), vec!["true"; seen]);
        seen
    };
    assert_eq!((rechecked(0.0), rechecked(1.0)), (0, 40));
    assert!((5..35).contains(&rechecked(0.5)));
}

#[test]
fn a_verdict_explains_itself_with_its_dissent() {
    let machine = court("[arbiter]\nstrategy = 'vote'");
    assert_eq!(rows([&decision(&machine, "yes yes2 no shy")], "/dissent/0/agent /excluded/0/agent"), ["no shy"]);
    assert!(machine.run("assize verdict 1").ok().contains("dissent   no, for NO_DRIFT: It meant well."));
    for markdown in [machine.run("assize verdict 1 --format markdown").ok(), machine.read("state/audits/1.md")] {
        assert!(
            markdown.contains("| DRIFT | 1.00 | yes, yes2 |") && markdown.contains("- `no`, for `NO_DRIFT`"),
            "{markdown}"
        );
    }
}

pub fn question(proposals: &[(&str, &str, f64)]) -> String {
    let proposal = |&(agent, answer, confidence): &(&str, &str, f64)| json!({"agent_id": agent, "content": answer, "confidence": confidence, "evidence": [format!("seen by {agent}")]});
    json!({"question": "Which database?", "proposals": proposals.iter().map(proposal).collect::<Value>()}).to_string()
}

#[test]
fn any_question_can_be_arbitrated() {
    let machine = Machine::new();
    let split = [("a", "redis", 0.9), ("b", "sqlite", 0.5), ("c", "SQLite ", 0.5)];
    for (flags, proposals, expected) in [
        ("", &split[..], "resolved sqlite"),
        (" --min-confidence 0.6", &split, "resolved redis"),
        (" --block b", &split, "resolved redis"),
        (" --min-confidence 1", &split, "undecided null"),
        (" --quorum 4", &split, "deferred null"),
        (" --strategy unanimity", &split, "deferred null"),
        ("", &[("a", "redis", 0.9), ("b", "sqlite", 0.5), ("b", "sqlite", 0.5)], "resolved redis"),
        ("", &[("a", "redis", 0.3), ("b", "sqlite", 0.1), ("c", "sqlite", 0.2)], "deferred null"),
        ("", &[("a", "redis", 0.0)], "deferred null"),
    ] {
        let decision = machine.feed(&format!("assize arbitrate --format json{flags}"), question(proposals)).json();
        assert_eq!(rows([&decision], "/status /answer"), [expected], "{flags} {proposals:?}");
    }
    machine.feed("assize arbitrate", question(&[])).fails(1, "nothing to decide");
    machine.feed("assize arbitrate", question(&[("a", "redis", 2.0)])).fails(1, "from 0 to 1");
    machine.feed("assize arbitrate --strategy judge", question(&split)).fails(2, "needs a `judge`");
    assert!(!machine.path("state").exists());
}

#[test]
fn a_model_judges_on_the_evidence_and_its_fallback_is_recorded() {
    let server = Server::start(|number, request| {
        let id = &request["response_format"]["json_schema"]["schema"]["properties"]["id"]["enum"][0];
        if number > 0 {
            http("404 No", "")
        } else {
            completion(&json!({"id": id, "choice": 2, "reason": "One file."}).to_string())
        }
    });
    let (machine, asked) = (Machine::new(), question(&[("a", "redis", 0.9), ("b", "sqlite", 0.5)]));
    let decide = || machine.feed(&format!("assize arbitrate --format json --judge {}#m", server.url), &asked).json();
    assert_eq!(rows(&[decide(), decide()], "/answer /strategy /fallback/from"), ["sqlite judge -", "redis vote judge"]);
    assert!(server.requests()[0].body.to_string().contains("seen by b"));
}

#[test]
fn a_recorded_tie_goes_to_a_person_once() {
    let (machine, tie) = (Machine::new(), question(&[("a", "redis", 0.5), ("b", "sqlite", 0.5)]));
    let id = rows([&machine.feed("assize arbitrate --home --format json", &tie).json()], "/id").remove(0);
    assert!(machine.feed("assize review", "7 2").ok().contains("chose sqlite"));
    assert!(machine.feed("assize review", "1").ok().contains("Nothing is suspected or deferred"));
    let again = [
        machine.feed("assize arbitrate --home --format json", &tie).json(),
        machine.run(&format!("assize verdict {id} --format json")).json(),
    ];
    assert_eq!(rows(&again, "/status /answer /by_person"), ["resolved sqlite true"; 2]);
    machine.shell("echo >> state/questions/*").ok();
    machine.run("assize verify --home").fails(1, "edited");
}
