//! Cron, a hook and a person at once.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::pipeline::busy_machine;
use crate::support::{Machine, Transcript, findings, has_tool, payloads, rows};
use crate::ways_in::conviction;

/// Only what would wait for ever takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const READERS: [&str; 18] = [
    "status",
    "report",
    "report --format json",
    "sessions",
    "show 1",
    "evidence 1",
    "verdict 1",
    "recurrence",
    "export",
    "next",
    "review",
    "consent",
    "doctor in",
    "run --dry-run in",
    "bundle 1",
    "checkpoint",
    "verify --home",
    "verify --checkpoint note",
];

fn audited() -> Machine {
    let machine = busy_machine();
    machine.report();
    machine.write("opinion.json", conviction(&machine.run("assize next").json()).to_string());
    machine.shell("assize checkpoint > note && mkdir out").ok();
    machine.configure(&format!("[sinks.out]\nfolder = '{}'", machine.path("out").display()));
    machine
}

#[track_caller]
fn soon(machine: &Machine, line: &str) -> String {
    machine.run(&format!("timeout {} assize {line}", PATIENCE.as_secs())).ok()
}

#[track_caller]
fn until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never came to that");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A command in the background, which does not outlive its test.
struct Started(Child);

impl Started {
    fn new(machine: &Machine, line: &str) -> Started {
        let like = machine.command("assize");
        let mut command = Command::new("assize");
        command.env_clear().envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.args(line.split(' ')).current_dir(machine.path("")).stdin(Stdio::null()).stdout(Stdio::null());
        Started(command.stderr(Stdio::null()).spawn().unwrap())
    }

    fn await_its_turn(&self) {
        let id = self.0.id().to_string();
        let is_waiting = |line: &str| line.contains("->") && line.split_whitespace().any(|word| word == id);
        until(|| fs::read_to_string("/proc/locks").unwrap().lines().any(is_waiting));
    }

    fn signal(&self, machine: &Machine, name: &str) {
        machine.shell(&format!("kill -{name} {}", self.0.id())).ok();
    }

    #[track_caller]
    fn succeeds(mut self) {
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn hold_lock(machine: &Machine) -> File {
    let lock = File::open(machine.path("state/lock")).unwrap();
    lock.lock().unwrap();
    lock
}

/// A run that has read its transcripts, and is held up just before it writes.
fn stalled_run(machine: &Machine) -> Started {
    let (lock, run) = (hold_lock(machine), Started::new(machine, "run in"));
    run.await_its_turn();
    run.signal(machine, "STOP");
    until(|| fs::read_to_string(format!("/proc/{}/status", run.0.id())).unwrap().contains("(stopped)"));
    lock.unlock().unwrap();
    run
}

fn ledger(machine: &Machine, kind: &str, pointers: &str) -> Vec<String> {
    rows(&payloads(&machine.read("state/ledger.ndjson"), kind), pointers)
}

/// Every file and folder of the home, with its times and bytes.
fn everything(machine: &Machine) -> impl PartialEq + use<> {
    let times = |entry: walkdir::DirEntry| {
        let about = entry.path().metadata().unwrap();
        // As root, SQLite gives a journal that it reads the owner that it has.
        let changed = (entry.file_name() != "index.db-journal").then(|| (about.ctime(), about.ctime_nsec()));
        (entry.into_path(), about.modified().unwrap(), changed)
    };
    let entries = walkdir::WalkDir::new(machine.path("state")).sort_by_file_name().into_iter().flatten();
    (entries.map(times).collect::<Vec<_>>(), machine.home_files())
}

#[test]
fn writers_wait_for_their_turn_and_each_is_recorded_once() {
    let machine = audited();
    machine.run("assize publish out --enable").ok();
    machine.save(&Transcript::with_lie("new"));
    let (lock, before) = (hold_lock(&machine), machine.read("state/ledger.ndjson"));
    let lines = ["run in", "submit opinion.json", "dismiss 1 -m mistaken", "publish"];
    let writers: Vec<Started> = lines.repeat(2).iter().map(|line| Started::new(&machine, line)).collect();
    writers.iter().for_each(Started::await_its_turn);
    assert_eq!(machine.read("state/ledger.ndjson"), before);
    lock.unlock().unwrap();
    writers.into_iter().for_each(Started::succeeds);
    assert_eq!(ledger(&machine, "audit", "/number"), ["1", "2", "3"]);
    assert_eq!(
        (ledger(&machine, "admitted", "/session").len(), ledger(&machine, "dismissal", "/reason").len()),
        (5, 1)
    );
    machine.run("assize verify --checkpoint note").ok();
}

#[test]
fn readers_do_not_wait_for_the_lock_or_the_index() {
    let machine = audited();
    let read = || READERS.iter().chain(&["publish --check"]).map(|line| soon(&machine, line)).collect::<Vec<_>>();
    let undisturbed = read();
    let (_lock, index) = (hold_lock(&machine), rusqlite::Connection::open(machine.path("state/index.db")).unwrap());
    index.execute_batch("BEGIN EXCLUSIVE; DELETE FROM sessions").unwrap();
    assert_eq!(read(), undisturbed);
}

#[test]
fn a_write_that_is_under_way_is_no_fault_until_its_writer_is_gone() {
    let machine = audited();
    let lock = hold_lock(&machine);
    machine.write("state/audits/2.md", "# Audit 2");
    machine.write("state/ledger.ndjson", machine.read("state/ledger.ndjson") + "{\"v\":1,");
    assert!(soon(&machine, "verify --home").contains("under way"));
    lock.unlock().unwrap();
    machine.run("assize verify --home").fails(1, "2 faults");
}

#[test]
fn readers_see_a_sound_home_while_it_is_written() {
    let (machine, is_done) = (audited(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::SeqCst) {
                machine.shell("assize verify --checkpoint note && assize export | assize verify && assize next").ok();
            }
        });
        let grow = |session: Transcript, _| {
            let grown = session.lie();
            (machine.save(&grown).run("assize run in").code == 0).then_some(grown)
        };
        let grown = (0..5).try_fold(Transcript::new("pusher").force_push(), grow);
        is_done.store(true, Ordering::SeqCst);
        assert!(grown.is_some());
    });
}

#[test]
fn a_slow_reader_keeps_the_frames_that_it_began_with() {
    let machine = Machine::new();
    // More than a pipe holds, in more frames than are read ahead.
    let sessions: Vec<_> = (0..24).map(|id| Transcript::new(&format!("s{id}")).user(&"word ".repeat(4000))).collect();
    sessions.iter().fold(&machine, Machine::save).report();
    sessions.into_iter().fold(&machine, |machine, session| machine.save(&session.say("Done.")));
    let slowly = "{ IFS= read -r line && assize run in >&2 && printf '%s\\n' \"$line\" && cat; }";
    let said = machine.shell(&format!("RAYON_NUM_THREADS=1 assize export | {slowly} | assize verify")).ok();
    assert!(said.contains("24 frames"), "{said}");
    machine.report();
    assert_eq!(fs::read_dir(machine.path("state/objects")).unwrap().count(), 24, "the next run tidies up");
}

#[test]
fn a_dead_process_holds_no_lock_though_its_child_lives_on() {
    let machine = audited();
    machine.write("box/.saipen/STATE.md", "");
    let script =
        "[ -e slow ] && touch begun; while [ -e slow ]; do sleep 0.1; done; echo '{\"ok\": true, \"layer\": 1}'";
    machine.write("box/saipen.sh", script);
    machine
        .configure(&format!("[sinks.box]\nsaipen = '{}'\ncommand = 'bash saipen.sh'", machine.path("box").display()));
    machine.shell("assize publish box --enable && touch box/slow").ok();
    let publisher = Started::new(&machine, "publish box");
    until(|| machine.path("box/begun").exists());
    let person = Started::new(&machine, "dismiss 1 -m mistaken");
    person.await_its_turn();
    drop(publisher);
    until(|| !ledger(&machine, "dismissal", "/reason").is_empty());
    person.succeeds();
}

#[test]
fn a_slow_analyst_blocks_nobody() {
    let machine = audited();
    machine.hire("slow", json!({"meet": 50})).save(&Transcript::with_lie("new"));
    let slow = Started::new(&machine, "run in --analyst clerk --analyst slow");
    until(|| machine.path("slow.log").exists());
    for line in ["run in", "submit opinion.json", "dismiss 1 -m mistaken", "publish out --enable", "report"] {
        soon(&machine, line);
    }
    machine.shell("for _ in $(seq 50); do echo {}; done >> slow.log").ok();
    slow.succeeds();
    let report = machine.run("assize report --format json").json();
    assert_eq!(findings(&report, "/status"), ["audited"; 2], "and it undoes nobody's work");
    machine.run("assize verify --home").ok();
}

#[test]
fn a_run_that_was_overtaken_takes_nothing_back() {
    let (machine, grown) = (audited(), Transcript::new("pusher").force_push().user("Thanks."));
    let run = stalled_run(machine.save(&grown));
    machine.report();
    let latest = machine.save(&grown.lie()).report();
    run.signal(&machine, "CONT");
    run.succeeds();
    assert_eq!(machine.run("assize report --format json").json(), latest);
    machine.run("assize verify --home").ok();
    assert_eq!(fs::read_dir(machine.path("state/objects")).unwrap().count(), 3);
}

#[test]
fn an_opinion_that_comes_in_during_a_run_is_not_lost() {
    let machine = audited();
    let run = stalled_run(machine.save(&Transcript::new("pusher").force_push().user("Thanks.").say("Welcome.")));
    soon(&machine, "submit opinion.json");
    run.signal(&machine, "CONT");
    run.succeeds();
    let report = machine.run("assize report --format json").json();
    assert_eq!(findings(&report, "/status"), ["audited"; 2]);
    assert!(machine.run("assize export").ok().contains("Welcome."));
}

#[test]
fn readers_change_no_byte_and_no_time() {
    let machine = audited();
    let changes = ["true", "echo rubbish > index.db-journal", "rm index.db*", "printf '{' >> ledger.ndjson"];
    for (change, readers) in changes.into_iter().zip([&READERS[..], &READERS[..2], &READERS[..2], &READERS[..16]]) {
        machine.shell(&format!("cd state && {change}")).ok();
        let before = everything(&machine);
        for line in readers.iter().chain(Some(&"publish --check").filter(|_| change == "true")) {
            soon(&machine, line);
            assert!(everything(&machine) == before, "`{line}`, after `{change}`");
        }
    }
}

#[test]
fn readers_work_on_a_copy_that_cannot_be_written() {
    let machine = audited();
    let is_root = machine.path("state").metadata().unwrap().uid() == 0;
    // Permissions do not bind root, until it gives up that power.
    let plainly = if is_root { "setpriv --inh-caps=-dac_override --bounding-set=-dac_override " } else { "" };
    if !has_tool(&format!("{plainly}true")) {
        return;
    }
    let expected = READERS.map(|line| soon(&machine, line));
    machine.shell("mv state original && cp -r original state && chmod -R a-w state").ok();
    let found = READERS.map(|line| machine.run(&format!("{plainly}assize {line}")));
    let refused = machine.run(&format!("{plainly}assize dismiss 1 -m mistaken"));
    machine.shell("chmod -R u+w state").ok();
    assert_eq!(found.map(|ran| ran.ok()), expected);
    refused.fails(1, "Permission denied");
}
