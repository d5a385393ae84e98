//! What is made of a home that a crash, or something worse, has left.

use super::round::{Round, Trial};
use super::state;
use super::stories::{self, RUN};
use super::strace::{self, Call, Fault, Harm};
use crate::pipeline::busy_machine;
use crate::support::{Transcript, payloads, rows};

const LEDGER: &str = "state/ledger.ndjson";

#[test]
fn an_append_that_is_cut_anywhere_is_completed() {
    if !strace::is_there() {
        return;
    }
    let steps = if super::setting("FAULTS_IN_TURN").is_some() { 40 } else { 2 };
    for story in [stories::later_run, stories::submit, stories::dismiss] {
        let trial = Trial::of(story());
        let sync = trial.calls.iter().find(|call| call.name == "fsync" && call.arguments.contains("ledger.ndjson"));
        let fault = Fault::at(sync.unwrap(), Harm::Kill);
        for step in 0..steps {
            assert!(trial.play(&Round::outage(&fault, (f64::from(step) + 0.5) / f64::from(steps))));
            assert!(state::whole_lines(&trial.story.machine).contains("set-aside") || steps > 2);
        }
    }
}

#[test]
fn a_read_that_fails_loses_no_opinion_and_hides_no_rewrite() {
    if !strace::is_there() {
        return;
    }
    for (story, folder) in [(stories::submit(), "opinions/"), (stories::later_run(), "objects/")] {
        let trial = Trial::of(story);
        let is_read = |call: &&Call| call.reads_home_or_transcript() && call.arguments.contains(folder);
        let faults = trial.calls.iter().filter(is_read).map(|call| Fault::at(call, Harm::Glitch));
        assert!(faults.filter(|fault| trial.play(&Round::single(fault))).count() >= 2);
    }
}

#[test]
fn what_a_killed_run_stored_goes_though_its_transcripts_never_come_again() {
    if !strace::is_there() {
        return;
    }
    let machine = busy_machine();
    machine.report();
    let before = state::of(&machine);
    for id in ["x", "y"] {
        machine.write(&format!("once/{id}.jsonl"), Transcript::with_lie(id).text());
    }
    let fault = Fault { call: "write".into(), number: 4, is_of_worker: true, harm: Harm::Kill };
    strace::with_fault(&machine, "assize run once", &fault);
    let count = || machine.shell("ls -A state/objects | wc -l").ok();
    assert_eq!(count(), "5\n", "three frames, one more, and a draft");
    machine.run(RUN).ok();
    state::assert_same(&state::of(&machine), &before);
}

#[test]
fn a_frame_that_a_cut_ledger_no_longer_names_is_not_tidied_away() {
    let machine = busy_machine();
    machine.report();
    machine.shell("cp state/ledger.ndjson backup && : > state/ledger.ndjson && rm in/pusher.jsonl").ok();
    machine.report();
    machine.shell("cp backup state/ledger.ndjson && assize verify --home").ok();
}

#[test]
fn a_torn_tail_is_set_aside_and_recorded_by_whoever_writes_next() {
    for command in ["run in", "dismiss 1 -m again", "confirm 2 -m real", "disposition 2 fixed", "publish", "rebind"] {
        let machine = stories::publish_to_a_folder().machine;
        machine.run("assize dismiss 1 -m mistaken").ok();
        machine.write(LEDGER, machine.read(LEDGER) + "{\"v\":1,\0\0");
        machine.run("assize verify --home").fails(1, "cut short");
        machine.run(&format!("assize {command}")).ok();
        let digest = rows(&payloads(&machine.read(LEDGER), "set-aside"), "/digest").remove(0);
        assert_eq!(machine.read(&format!("state/aside/{digest}")), "{\"v\":1,\0\0");
        assert!(machine.run("assize verify --home").ok().contains(&digest), "{command}");
    }
}

#[test]
fn damage_before_the_tail_is_refused_and_located() {
    let machine = stories::submit().machine;
    machine.configure(&format!("[sinks.out]\nfolder = '{}'", machine.path("in").display()));
    let whole = machine.read(LEDGER);
    let lines: Vec<&str> = whole.lines().collect();
    for (number, damaged) in [(1, lines[0].replace("home", "hose")), (3, "\0".repeat(90)), (lines.len(), "{".into())] {
        machine.write(LEDGER, whole.replace(lines[number - 1], &damaged));
        let files = machine.home_files();
        for command in ["run in", "submit opinion.json", "dismiss 1 -m x", "publish", "checkpoint --key k", "report"] {
            machine.run(&format!("assize {command}")).fails(1, &format!("ledger.ndjson: line {number}:"));
        }
        assert_eq!(machine.home_files(), files, "nothing is repaired in silence");
    }
}
