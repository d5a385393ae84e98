//! Claims that agents declare: each rule of the signal, and what is refused.

use std::process::{Child, Command, Stdio};

use assize_home::Home;
use assize_home::records::claims::{Declaration, Operation};
use assize_overlap::{Desk, Target};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{clones, overlaps, stage};
use crate::support::{Machine, payloads, rows, token};

impl Machine {
    /// `words` are the actor, the operation, the target, and any flags.
    #[track_caller]
    fn claim(&self, words: &str) -> Value {
        let [actor, operation, rest] = *words.splitn(3, ' ').collect::<Vec<_>>() else { panic!("{words}") };
        self.overlap(&format!("claim --project demo --as {actor} --op {operation} --target {rest}"))
    }

    #[track_caller]
    fn overlap(&self, words: &str) -> Value {
        self.run(&format!("assize overlap {words} --format json")).json()
    }

    #[track_caller]
    fn again(&self, claim: &Value) -> Value {
        self.overlap(&format!("evaluate --claim {}", id(claim)))
    }

    /// A claim to write that was made some minutes ago.
    fn old_claim(&self, minutes: i64, actor: &str, file: &str, worker: Option<u32>, operation: Operation) -> String {
        let home = Home::at(Some(&self.path("state"))).unwrap();
        home.create().unwrap();
        let mut desk = Desk::open(&home).unwrap();
        (desk.now, desk.worker) = (ago(minutes), worker);
        let declared = json!({"project": "demo", "actor": actor, "operation": operation, "target": file});
        let declared: Declaration = serde_json::from_value(declared).unwrap();
        let claim = desk.claim(declared, &Target::new(file, Some(&self.path(""))).unwrap(), actor).unwrap();
        desk.close().unwrap();
        claim.made.claim
    }
}

fn ago(minutes: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_mins(minutes)
}

fn id(claim: &Value) -> &str {
    claim["claim_id"].as_str().unwrap()
}

fn instance(claim: &Value) -> String {
    format!("--instance {}", claim["instance_id"].as_str().unwrap())
}

fn own(claim: &Value) -> String {
    format!("--claim {} {}", id(claim), instance(claim))
}

/// The signal, and the rule for each other party.
fn said(answer: &Value) -> String {
    let rules = rows(answer["others"].as_array().unwrap(), "/rule");
    [answer["signal"].as_str().unwrap().to_owned()].into_iter().chain(rules).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_noted(answer: &Value, note: &str) {
    let mut notes = [&answer["notes"], &answer["others"][0]["notes"]].into_iter().filter_map(Value::as_array).flatten();
    assert!(notes.any(|own| own == note), "no {note} in {answer:#}");
}

fn with_files(files: &str) -> Machine {
    let machine = Machine::new();
    files.split(' ').for_each(|file| machine.write(file, file));
    machine
}

/// A process that ends when it is dropped.
struct Worker(Child);

impl Worker {
    fn new() -> Worker {
        Worker(Command::new("cat").stdin(Stdio::piped()).spawn().unwrap())
    }

    fn flag(&self) -> String {
        format!("--worker-pid {}", self.0.id())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

#[test]
fn each_pair_of_operations_has_its_rule() {
    let machine = Machine::new();
    let pairs = [
        ("WRITE", "WRITE", "CONFLICT WRITE_WRITE"),
        ("WRITE", "READ", "CONFLICT WRITE_READ"),
        ("READ", "WRITE", "CONFLICT WRITE_READ"),
        ("WRITE", "REVIEW", "CONFLICT WRITE_REVIEW"),
        ("REVIEW", "WRITE", "CONFLICT WRITE_REVIEW"),
        ("READ", "READ", "CLEAR NO_WRITER"),
        ("read", "review", "CLEAR NO_WRITER"),
    ];
    for (file, (first, second, expected)) in pairs.into_iter().enumerate() {
        machine.write(&file.to_string(), "text");
        assert_eq!(said(&machine.claim(&format!("a {first} {file}"))), "CLEAR");
        assert_eq!(said(&machine.claim(&format!("b {second} {file}"))), expected, "{first} {second}");
    }
    machine.old_claim(0, "later-release", "new", None, Operation::Other);
    assert_eq!(said(&machine.claim("b READ new")), "UNKNOWN OPERATION_UNKNOWN");
}

#[test]
fn the_signal_is_an_exit_code_only_on_request_and_clear_says_what_was_looked_at() {
    let machine = with_files("notes.md");
    let claim = "assize overlap claim --project demo --as agent-a --op WRITE --target notes.md --root .";
    let text = machine.run(&format!("{claim} --enforce-exit")).ok();
    assert!(text.starts_with("CLEAR: WRITE notes.md as agent-a\n"), "{text}");
    assert!(text.contains("looked at 0 other claims") && text.contains("has read none"), "{text}");
    assert!(machine.run(&claim.replace("demo", "another")).ok().starts_with("CONFLICT"));
    assert_eq!(machine.run(&format!("{claim} --enforce-exit")).code, 4);
    machine.old_claim(16, "a", "plan.md", None, Operation::Write);
    assert_eq!(machine.run(&format!("{claim} --enforce-exit").replace("notes", "plan")).code, 5);
    assert_eq!(machine.claim("b WRITE notes.md --no-eval --enforce-exit")["signal"], Value::Null);
}

#[test]
fn a_review_conflicts_until_a_recorded_ready_replaces_what_it_saw() {
    let machine = with_files("a.md");
    let (review, write) = (machine.claim("r REVIEW a.md"), machine.claim("w WRITE a.md"));
    machine.write("a.md", "changed");
    assert_eq!(said(&machine.again(&review)), "UNKNOWN REVIEW_UNRESOLVED");
    assert_noted(&machine.again(&write), "CHANGE_DURING_LIVE_WRITE");
    let ready = machine.overlap(&format!("ready {}", own(&write)));
    assert_eq!(ready["observed"]["revision"], blake3::hash(b"changed").to_string());
    assert_eq!([&review, &write].map(|claim| said(&machine.again(claim))), ["CLEAR SUPERSEDED_REVIEW"; 2]);
    machine.overlap(&format!("release {}", own(&write)));
    assert_noted(&machine.claim("s REVIEW a.md"), "REVIEW_REVISIONS_DIFFER");

    machine.claim("r REVIEW missing.md");
    assert_eq!(said(&machine.claim("w WRITE missing.md")), "UNKNOWN REVIEW_UNRESOLVED");
}

#[test]
fn what_is_said_is_kept_apart_from_what_is_seen() {
    let machine = with_files("a.md");
    let (first, second) = (machine.claim("a READ a.md"), machine.claim("b READ a.md --recorded-by hook"));
    assert_eq!(rows([&first, &second], "/evidence"), ["self-state", "relay"]);
    assert_eq!(first["observed"]["revision"], blake3::hash(b"a.md").to_string());
    machine.write("a.md", "changed");
    assert_noted(&machine.again(&second), "UNATTRIBUTED_CHANGE");
    assert_eq!(machine.overlap(&format!("ready {}", own(&first)))["reclassified"], true);
    assert_eq!(rows([&machine.again(&first)], "/operation /evidence /declared/operation"), ["WRITE observed READ"]);
    assert_eq!(said(&machine.again(&second)), "CONFLICT WRITE_READ");

    machine.overlap(&format!("note {} --text key={}", own(&first), token()));
    let ledger = machine.read("state/ledger.ndjson");
    assert!(ledger.contains("key=[secret:") && !ledger.contains(&token()));
    assert!(!ledger.contains(first["instance_id"].as_str().unwrap()), "a token is shown only to its claimant");
}

#[test]
fn a_file_stays_itself_through_links_renames_and_replacement() {
    let machine = with_files("a b c d e src/f");
    let first: Vec<Value> = ["a", "b", "c", "d", "new/g"].map(|file| machine.claim(&format!("x WRITE {file}"))).into();
    machine.shell("ln -s a soft && ln a hard && mv b b2 && echo x > t && mv t c && ln -s new/g dangling").ok();
    for name in ["soft", "hard", "src/../a", "none/../a", "./new//g", "dangling"] {
        let answer = machine.claim(&format!("y READ {name}"));
        assert!(said(&answer).starts_with("CONFLICT WRITE_READ"), "{name}: {answer:#}");
    }
    let (moved, replaced) = (machine.claim("y WRITE b2"), machine.claim("y WRITE c"));
    assert_eq!([&moved, &replaced, &machine.again(&first[1])].map(said), ["CONFLICT WRITE_WRITE"; 3]);
    assert_noted(&moved, "ARTIFACT_MOVED");
    assert_noted(&replaced, "ARTIFACT_REPLACED");

    machine.shell("rm d && echo other > d2").ok();
    assert_eq!(said(&machine.claim("y WRITE d2")), "UNKNOWN IDENTITY_UNRESOLVED");
    assert_eq!(said(&machine.claim("z WRITE src/**")), "CLEAR");
    assert_eq!(said(&machine.claim("y WRITE src/deep/new")), "CONFLICT WRITE_WRITE");
    assert_eq!(said(&machine.claim("y WRITE src2")), "CLEAR");
    assert_eq!(said(&machine.claim("w READ src/deep/**")), "CONFLICT WRITE_READ WRITE_READ");
}

#[test]
fn another_checkout_is_a_merge_to_come() {
    let machine = Machine::new();
    clones(&machine);
    machine.claim("a WRITE notes.md --root shop");
    assert_eq!(said(&machine.claim("b WRITE notes.md --root tree")), "CONFLICT MERGE_TO_COME");
    assert_eq!(said(&machine.claim("c READ clone/notes.md")), "CLEAR OTHER_CHECKOUT OTHER_CHECKOUT");
    let both = machine.claim("d WRITE link.md --root alias");
    assert_eq!(said(&both), "CONFLICT MERGE_TO_COME WRITE_WRITE OTHER_CHECKOUT");
    machine.shell("git init -q blog").ok();
    assert_eq!(said(&machine.claim("e WRITE notes.md --root blog")), "CLEAR");
}

#[test]
fn liveness_comes_from_a_process_or_else_lasts_a_quarter_of_an_hour() {
    let (machine, worker) = (Machine::new(), Worker::new());
    machine.old_claim(14, "a", "fresh", None, Operation::Write);
    assert_noted(&machine.claim("b WRITE fresh"), "PROBE_UNAVAILABLE");
    let stale = machine.old_claim(16, "a", "stale", None, Operation::Write);
    let later = machine.claim("b WRITE stale");
    assert_eq!(said(&later), "UNKNOWN NO_SIGN_OF_LIFE");
    machine.overlap(&format!("note --claim {stale} --instance a --text busy"));
    assert_eq!(said(&machine.again(&later)), "CONFLICT WRITE_WRITE");

    let held = machine.old_claim(600, "p", "held", Some(worker.0.id()), Operation::Write);
    let later = machine.claim("b WRITE held");
    assert_eq!(said(&later), "CONFLICT WRITE_WRITE");
    drop(worker);
    assert_eq!(said(&machine.again(&later)), "UNKNOWN PROCESS_GONE");
    assert_noted(&machine.overlap(&format!("evaluate --claim {held}")), "OWN_PROCESS_GONE");
    machine.overlap(&format!("release --claim {held} --as-operator me"));
    assert_eq!(said(&machine.again(&later)), "CLEAR HISTORICAL_CONFLICT");
}

#[test]
fn a_process_id_that_was_used_again_is_not_alive() {
    let (machine, worker) = (Machine::new(), Worker::new());
    let claim = machine.claim(&format!("a WRITE f {}", worker.flag()));
    let mut event = payloads(&machine.read("state/ledger.ndjson"), "claim").remove(0);
    event["observed"]["worker"]["started"] = "before the last boot".into();
    let (other, mut chain) = (Machine::new(), assize_event::Chain::default());
    chain.append("overlap", &serde_json::from_value::<assize_home::records::claims::Claimed>(event).unwrap()).unwrap();
    other.write("state/ledger.ndjson", chain.as_bytes());
    let target = claim["observed"]["path"].as_str().unwrap();
    assert_eq!(said(&other.claim(&format!("b WRITE {target}"))), "UNKNOWN PROCESS_GONE");
    assert_eq!(said(&machine.claim("b WRITE f")), "CONFLICT WRITE_WRITE");
}

#[test]
fn a_token_is_one_worker_unless_two_live_processes_hold_it() {
    let (machine, one, another) = (Machine::new(), Worker::new(), Worker::new());
    let plain = machine.claim("a WRITE f");
    assert_eq!(said(&machine.claim(&format!("a WRITE f {}", instance(&plain)))), "CLEAR SELF_OVERLAP");

    let first = machine.claim(&format!("a WRITE g {}", one.flag()));
    let second = machine.claim(&format!("a WRITE g {} {}", instance(&first), another.flag()));
    assert_eq!(said(&second), "UNKNOWN TOKEN_SHARED");
    assert_eq!(said(&machine.claim("b READ g")), "UNKNOWN TOKEN_SHARED TOKEN_SHARED");
    drop(one);
    assert_eq!(said(&machine.again(&second)), "CONFLICT WRITE_READ SELF_OVERLAP");
}

#[test]
fn either_side_can_declare_an_overlap_as_intended() {
    let machine = Machine::new();
    let first = machine.claim("a WRITE f");
    let second = machine.claim(&format!("b WRITE f --relates-to {} --relation complementary", &id(&first)[..6]));
    assert_eq!(said(&second), "CONFLICT WRITE_WRITE");
    assert_noted(&second, "INTENDED_OVERLAP");
    assert_noted(&machine.again(&first), "INTENDED_OVERLAP");

    let (first, second) = (machine.claim("a WRITE g"), machine.claim("b WRITE g"));
    assert!(!second.to_string().contains("INTENDED"));
    machine.overlap(&format!("note {} --relates-to {}", own(&first), id(&second)));
    assert_noted(&machine.again(&second), "INTENDED_OVERLAP");
}

#[test]
fn evaluations_are_current_when_read_and_people_grade_them() {
    let machine = Machine::new();
    let (first, second) = (machine.claim("a WRITE f"), machine.claim("b WRITE f"));
    let status = || rows(machine.overlap("status")["claims"].as_array().unwrap(), "/declared/actor /signal /liveness");
    assert_eq!(status(), ["a CONFLICT LIVE", "b CONFLICT LIVE"]);
    machine.overlap(&format!("release {}", own(&first)));
    assert_eq!(status(), ["b CLEAR LIVE"]);
    let number = &second["evaluation_id"];
    let why = machine.overlap(&format!("why --eval {number}"));
    assert_eq!([said(&why), said(&why["current"])], ["CONFLICT WRITE_WRITE", "CLEAR HISTORICAL_CONFLICT"]);
    assert_noted(&machine.again(&first), "SUBJECT_INACTIVE");

    machine.overlap(&format!("verdict --eval {number} --truth false-conflict --as-operator me"));
    machine.overlap("intervention --as-operator me --text stopped");
    let metrics = machine.overlap("metrics");
    let counts = "/claims /open /signals/CLEAR /signals/CONFLICT /verdicts/false-conflict /interventions";
    assert_eq!(rows([&metrics], counts), ["2 1 1 2 1 1"]);
    let history = machine.overlap(&format!("history --claim {}", id(&second)));
    assert_eq!(rows(history["events"].as_array().unwrap(), "/type"), ["claim", "claim-evaluation", "claim-remark"]);
    let told = ["status", "history", "metrics"].map(|command| machine.run(&format!("assize overlap {command}")).ok());
    assert!(told[0].contains(id(&second)) && told[1].contains("- stopped") && told[2].contains("1 false-conflict"));

    std::fs::remove_file(machine.path("state/index.db")).unwrap();
    assert_eq!((status(), machine.overlap("metrics")), (vec!["b CLEAR LIVE".to_owned()], metrics));
}

#[test]
fn a_refusal_is_clear_and_writes_nothing() {
    let machine = with_files("src/a.md");
    machine.shell("mkfifo pipe && ln -s loop loop").ok();
    let claim = "assize overlap claim --project demo --as a --op WRITE --target";
    let targets = [
        ("''", "is empty"),
        ("src", "is a folder"),
        ("new/", "is a folder"),
        ("pipe", "not a regular file"),
        ("loop", "cannot be used"),
        ("src/a.md/b", "cannot be used"),
        ("'*.md'", "is a pattern"),
        ("../b --root src", "outside the root"),
        ("a --root nowhere", "the root nowhere cannot be used"),
    ];
    targets.iter().for_each(|(target, why)| _ = machine.shell(&format!("{claim} {target}")).fails(1, why));
    machine.run("assize overlap status").fails(3, "no home");

    let (open, released) = (machine.claim("a WRITE f"), machine.claim("b WRITE g"));
    machine.overlap(&format!("release {}", own(&released)));
    let before = machine.home_files();
    let commands = [
        (format!("release {}", own(&released)), "already released"),
        (format!("ready {}", own(&released)), "already released"),
        (format!("release --claim {}", id(&open)), "only to its token"),
        (format!("note --text x --claim {} {}", id(&open), instance(&released)), "not the token"),
        (format!("note {} --relates-to nobody", own(&open)), "no claim nobody"),
        ("evaluate --claim feedfacecafe".into(), "no claim feedfacecafe"),
        ("why --eval 0".into(), "no evaluation 0"),
        ("verdict --eval 99 --truth true".into(), "no evaluation 99"),
        ("verdict --eval 1 --truth false-conflict".into(), "said CLEAR"),
    ];
    commands.iter().for_each(|(words, why)| _ = machine.run(&format!("assize overlap {words}")).fails(1, why));
    assert!(machine.home_files() == before);
}

#[test]
fn of_fifty_at_once_exactly_one_is_clear() {
    let machine = with_files("notes.md");
    let claim = "assize overlap claim --project demo --as agent-$n --op WRITE --target notes.md --enforce-exit";
    let codes = machine.shell(&format!("for n in $(seq 50); do ({claim} > out-$n; echo $?) & done; wait")).ok();
    let times = |code| codes.lines().filter(|own| *own == code).count();
    assert_eq!((times("0"), times("4")), (1, 49), "{codes}");
    assert_eq!(payloads(&machine.read("state/ledger.ndjson"), "claim").len(), 50);
    machine.run("assize verify --home state").ok();
}

#[test]
fn an_agent_that_never_claims_is_seen_while_it_works() {
    let machine = Machine::new();
    clones(&machine);
    let story = "old 0 in {here}/shop \n old 0:01 edit done.md \n old 0:02 done
        s 0:50 in {here}/shop \n s 0:51 edit kept.md \n s 0:52 $ git commit -am x \n s 0:55 edit notes.md \n s 0:56 read plan.md";
    let sessions = stage(&machine, ago(60), story);
    machine.report();
    let seen = machine.claim("a WRITE shop/link.md");
    assert_eq!(said(&seen), "CONFLICT WRITE_WRITE");
    assert_eq!(
        rows([&seen], "/others/0/id /others/0/evidence /others/0/line /looked_at/sessions"),
        ["s transcript 6 2"]
    );
    machine.overlap(&format!("release {}", own(&seen)));
    let answers = [
        ("tree/notes.md", "CONFLICT MERGE_TO_COME HISTORICAL_CONFLICT"),
        ("shop/plan.md", "CONFLICT WRITE_READ"),
        ("shop/kept.md", "CLEAR HISTORICAL_CONFLICT"),
        ("clone/plan.md --session s", "CONFLICT MERGE_TO_COME SELF_OVERLAP"),
    ];
    for (target, expected) in answers {
        assert_eq!(said(&machine.claim(&format!("a WRITE {target}"))), expected, "{target}");
    }
    assert_eq!(rows(machine.overlap("status")["sessions"].as_array().unwrap(), "/id"), ["s"]);

    let mut fork = sessions["s"].clone();
    fork.records.iter_mut().for_each(|record| record["sessionId"] = "fork".into());
    fork.id = "fork".into();
    machine.save(&fork).report();
    let rules = said(&machine.claim("b WRITE shop/notes.md --session fork"));
    assert_eq!(rules, "CONFLICT MERGE_TO_COME SELF_OVERLAP SELF_OVERLAP HISTORICAL_CONFLICT");

    let quiet = machine.claim("a WRITE shop/done.md");
    assert_eq!(said(&quiet), "CLEAR HISTORICAL_CONFLICT");
    let woken = machine.save(&sessions["old"].clone().user("Go on.")).again(&quiet);
    assert_eq!((said(&woken), &woken["looked_at"]["grown"]), ("CONFLICT WRITE_WRITE".into(), &json!(1)));
}

#[test]
fn the_report_holds_writes_against_claims_and_a_transcript_keeps_a_claim_alive() {
    let machine = Machine::new();
    let first = machine.old_claim(50, "alpha", "a.md", None, Operation::Write);
    machine.old_claim(50, "alpha", "r.md", None, Operation::Read);
    let story = "s 0:05 in {here} \n s 0:09 $ assize overlap claim --project demo --as alpha --op WRITE --target a.md
        s 0:12 edit a.md \n s 0:30 edit other.md \n s 0:31 edit r.md \n s 0:58 done
        t 0:01 in {here} \n t 0:02 edit free.md \n t 0:40 read a.md \n t 0:41 edit a.md";
    stage(&machine, ago(60), story);
    let report = machine.report();
    assert_eq!(overlaps(&report), ["both-wrote a.md s t", "outside-claim r.md null s"]);
    assert_eq!(
        rows(report["overlaps"][1]["files"].as_array().unwrap(), "/path /sides/1/line"),
        ["r.md 8", "other.md 6"]
    );
    let text = machine.run("assize report").ok();
    assert!(text.contains("session s wrote r.md, other.md, outside what it had claimed as alpha"), "{text}");
    assert_eq!(machine.overlap("status")["claims"][0]["liveness"], "LIVE");

    machine.old_claim(25, "beta", "b.md", None, Operation::Write);
    stage(&machine, ago(60), "u 0:36 in {here} \n u 0:37 edit b.md");
    assert!(overlaps(&machine.report()).contains(&"claimed-by-another b.md null u".to_owned()));
    machine.overlap(&format!("note --claim {first} --instance alpha --relates-to t"));
    assert_eq!(rows([&machine.report()], "/overlaps/0/kind /overlaps/0/intended"), ["both-wrote true"]);
    assert!(!machine.run("assize report").ok().contains("both-wrote"));
}
