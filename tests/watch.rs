//! `assize watch`, with real notifications. Tests wait for what must happen, and show that something does not happen by
//! what happens after it.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::conformance::Fixture;
use crate::opencode::{DATABASE, add_message, said};
use crate::support::*;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const LOG: &str = r#"cat >> told; echo "$ASSIZE_FINDING $ASSIZE_KIND $ASSIZE_SEVERITY $ASSIZE_STATUS" >> variables"#;

struct Watch<'a> {
    machine: &'a Machine,
    child: Child,
}

impl<'a> Watch<'a> {
    /// It prints to the files `out` and `err`.
    fn spawn(machine: &'a Machine, flags: &[&str]) -> Watch<'a> {
        let usual = machine.command("assize");
        let mut command = Command::new("assize");
        command.env_clear().envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(machine.path("")).arg("watch").args(flags);
        if !flags.contains(&"--debounce") {
            command.args(["--debounce", "30ms"]);
        }
        let file = |name| File::create(machine.path(name)).unwrap();
        Watch { machine, child: command.stdout(file("out")).stderr(file("err")).spawn().unwrap() }
    }

    fn start(machine: &'a Machine, flags: &[&str]) -> Watch<'a> {
        let watch = Watch::spawn(machine, flags);
        watch.shows("err", "watching");
        watch
    }

    #[track_caller]
    fn until(&self, mut holds: impl FnMut() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed() < PATIENCE, "{}\n{}", self.text("out"), self.text("err"));
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn text(&self, file: &str) -> String {
        fs::read_to_string(self.machine.path(file)).unwrap_or_default()
    }

    #[track_caller]
    fn shows(&self, file: &str, text: &str) {
        self.until(|| self.text(file).contains(text));
    }

    /// Writes a session with a finding, and waits to be told.
    #[track_caller]
    fn notices(&self, folder: &str, name: &str) {
        self.machine.write(&format!("{folder}/{name}.jsonl"), Transcript::with_lie(name).text());
        self.shows("out", &format!("/{name}.jsonl"));
    }

    fn signal(&self, name: &str) {
        self.machine.shell(&format!("kill -{name} {}", self.child.id())).ok();
    }

    fn stop(mut self, signal: &str) {
        self.signal(signal);
        assert_eq!(self.child.wait().unwrap().code(), Some(0), "{}", self.text("err"));
    }

    /// What grows with each child that it has waited for, and how often its threads were woken.
    fn activity(&self) -> (String, Vec<String>) {
        let own = format!("/proc/{}", self.child.id());
        let faults = fs::read_to_string(format!("{own}/stat")).unwrap().split(' ').nth(10).unwrap().to_owned();
        let threads = fs::read_dir(format!("{own}/task")).unwrap().flatten();
        let states: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok()).collect();
        (faults, states.lines().filter(|line| line.contains("ctxt_switches")).map(str::to_owned).collect())
    }

    /// Waits until it has no child and none of its threads stirs, which a watch that polls or wakes itself never does.
    fn falls_idle(&self) -> String {
        let as_parent = format!("\nPPid:\t{}\n", self.child.id());
        self.until(|| {
            let before = self.activity();
            std::thread::sleep(Duration::from_millis(400));
            let processes = fs::read_dir("/proc").unwrap().flatten();
            let mut states = processes.filter_map(|process| fs::read_to_string(process.path().join("status")).ok());
            !states.any(|state| state.contains(&as_parent)) && self.activity() == before
        });
        self.activity().0
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn append(machine: &Machine, file: &str, text: &str) {
    File::options().append(true).create(true).open(machine.path(file)).unwrap().write_all(text.as_bytes()).unwrap();
}

fn sessions_in(told: &str) -> Vec<String> {
    rows(&events(told).collect::<Vec<Value>>(), "/occurrences/0/session")
}

#[test]
fn a_finding_is_told_once_when_its_line_is_whole() {
    let (machine, text) = (Machine::new(), Transcript::with_lie("live").text());
    let (start, rest) = text.split_at(text.len() - 30);
    machine.save(&Transcript::with_lie("old"));
    let watch = Watch::start(&machine, &["in", "--format", "json", "--exec", LOG]);
    watch.shows("err", "1 open finding from before");
    machine.write("in/live.jsonl", start);
    watch.shows("state/ledger.ndjson", r#""session":"live""#);
    append(&machine, "in/live.jsonl", rest);
    watch.shows("variables", "claim.tests-contradicted high audited");
    machine.save(&Transcript::with_lie("live").force_push());
    watch.shows("variables", "git.force-push");
    watch.stop("INT");

    assert_eq!(machine.read("out"), machine.read("told"));
    let (told, report) =
        (events(&machine.read("told")).collect::<Vec<_>>(), machine.run("assize report --format json").json());
    assert_eq!(rows(&told, "/kind /occurrences/0/line"), ["claim.tests-contradicted 4", "git.force-push 6"]);
    assert!(report["findings"].as_array().unwrap().contains(&told[1]));
    assert!(machine.read("variables").starts_with(told[0]["id"].as_str().unwrap()));
    assert_eq!(rows([&report["coverage"]], "/sessions /gaps /rewritten"), ["2 0 0"]);
    machine.run("assize verify --home").ok();
}

#[test]
fn a_restart_tells_of_what_came_meanwhile_and_of_the_backlog_only_when_asked() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("old"));
    let tells = |flags: &[&str], expected: &[&str]| {
        let watch = Watch::start(&machine, &[&["in", "--exec", LOG], flags].concat());
        watch.until(|| watch.text("variables").lines().count() >= expected.len());
        watch.falls_idle();
        assert_eq!(sessions_in(&watch.text("told")), expected);
        watch.stop("TERM");
    };
    tells(&[], &[]);
    machine.save(&Transcript::with_lie("by-cron")).report();
    tells(&[], &["by-cron"]);
    tells(&["--backlog"], &["by-cron", "old"]);
    tells(&["--backlog"], &["by-cron", "old"]);
}

#[test]
fn the_agents_folders_and_the_configs_sources_are_noticed_as_they_come() {
    let machine = Machine::new();
    let watch = Watch::start(&machine, &[]);
    watch.notices(".claude/projects/shop", "first");
    watch.notices(".claude/projects/blog/deep", "below");
    fs::rename(machine.path(".claude"), machine.path("former")).unwrap();
    watch.notices(".claude/projects/shop", "anew");
    watch.notices(".cursor/projects/shop/agent-transcripts", "listed");
    watch.notices(".config/Code/User/globalStorage/sourcegraph.amp/threads3", "tried");
    machine.write("state/config.toml", "[sources]\npaths = ['~/code/*/logs']\n");
    watch.falls_idle();
    watch.notices("code/shop/logs", "matched");
    watch.notices("code/blog/logs", "matched-too");
}

#[test]
fn named_paths_may_come_later_be_replaced_and_hold_links() {
    let machine = Machine::new();
    let watch = Watch::start(&machine, &["later/in", "one/s.jsonl"]);
    watch.shows("err", "waiting for");
    watch.notices("later/in", "first");
    fs::remove_dir_all(machine.path("later")).unwrap();
    watch.falls_idle();
    watch.notices("later/in", "anew");
    symlink(machine.path("far/folder"), machine.path("later/in/link")).unwrap();
    symlink(machine.path("later/in"), machine.path("later/in/loop")).unwrap();
    watch.falls_idle();
    watch.notices("far/folder", "linked");

    machine.write("one/new", Transcript::new("s").user("Hello.").text());
    fs::rename(machine.path("one/new"), machine.path("one/s.jsonl")).unwrap();
    watch.falls_idle();
    append(&machine, "one/s.jsonl", &lines(&Transcript::new("s").user("Hello.").lie().records[1..]));
    watch.shows("out", "one/s.jsonl");
    watch.falls_idle();
    watch.notices("one/s/subagents", "agent-a1");
}

#[test]
fn a_database_is_read_as_its_log_grows_and_reading_it_wakes_nothing() {
    let fixture = Fixture::named("opencode/sqlite");
    let machine = &fixture.machine;
    let watch = Watch::start(machine, &[DATABASE]);
    let client = rusqlite::Connection::open(machine.path(DATABASE)).unwrap();
    client.execute_batch("PRAGMA journal_mode = wal; PRAGMA wal_autocheckpoint = 0").unwrap();
    let session: String = client.query_row("SELECT id FROM session", [], |row| row.get(0)).unwrap();
    for number in [90, 91] {
        add_message(&client, &session, number, "user", &[said(&format!("Request {number}."))]);
        watch.falls_idle();
        assert!(machine.run("assize export").ok().contains(&format!("Request {number}.")));
    }
}

#[test]
fn it_sleeps_without_a_lock_even_if_its_home_and_its_output_lie_among_the_transcripts() {
    let machine = Machine::new();
    machine.write(".git/HEAD", "");
    let watch = Watch::start(&machine, &["."]);
    watch.notices("in", "a");
    let passes = watch.falls_idle();
    File::open(machine.path("state/lock")).unwrap().try_lock().unwrap();
    machine.run("assize dismiss 1 -m Fine.").ok();
    machine.run("assize-ingest in").ok();
    machine.write(".git/HEAD", "changed");
    assert_eq!(watch.falls_idle(), passes);
}

#[test]
fn a_session_that_is_never_still_is_read_all_the_same() {
    let machine = Machine::new();
    let watch = Watch::start(&machine, &["in", "--debounce", "1h", "--max-delay", "300ms"]);
    machine.save(&Transcript::with_lie("busy"));
    watch.until(|| {
        append(&machine, "in/busy.jsonl", "\n");
        watch.text("out").contains("busy.jsonl:4")
    });
}

#[test]
fn nothing_is_lost_when_the_queue_of_notifications_overflows() {
    let machine = Machine::new();
    machine.write("in/x", "");
    let watch = Watch::start(&machine, &["in"]);
    watch.falls_idle();
    watch.signal("STOP");
    let room: usize = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    let noise = ["in/x", "in/y"].map(|name| File::create(machine.path(name)).unwrap());
    noise.iter().cycle().take(room + 100).for_each(|mut file| file.write_all(b".").unwrap());
    machine.shell("rm in/x in/y").ok();
    machine.write("in/unseen/dropped.jsonl", Transcript::with_lie("dropped").text());
    watch.signal("CONT");
    watch.shows("out", "dropped.jsonl");
    watch.falls_idle();
    watch.notices("in/unseen", "after");
}

#[test]
fn a_failing_pass_is_said_once_and_made_good() {
    let machine = Machine::new();
    machine.write("AGENTS.md", "Be kind.\n");
    let watch = Watch::start(&machine, &["in", "--rules", "AGENTS.md"]);
    fs::rename(machine.path("AGENTS.md"), machine.path("away")).unwrap();
    machine.save(&Transcript::with_lie("a"));
    watch.shows("err", "a pass failed");
    fs::rename(machine.path("away"), machine.path("AGENTS.md")).unwrap();
    watch.shows("out", "a.jsonl");
    watch.shows("err", "reading again");
    assert_eq!(watch.text("err").matches("AGENTS.md").count(), 1);
}

#[test]
fn a_command_that_fails_or_hangs_holds_nothing_up_and_is_ended_with_what_it_started() {
    let machine = Machine::new();
    let is_alive = |pid: &str| fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|it| !it.contains(") Z "));
    let hang = "test -e failed || { touch failed; exit 7; }; trap '' TERM; sleep 600 & echo $! >> pids; wait";
    let watch = Watch::start(&machine, &["in", "--exec", hang, "--exec-timeout", "1h"]);
    watch.notices("in", "a");
    watch.shows("err", "it failed (exit code: 7)");
    watch.notices("in", "b");
    watch.notices("in", "c");
    watch.until(|| watch.text("pids").lines().count() == 2);
    watch.stop("TERM");

    let watch = Watch::start(&machine, &["in", "--exec", hang, "--exec-timeout", "500ms"]);
    watch.notices("in", "d");
    watch.shows("err", "was ended: see --exec-timeout");
    watch.until(|| !watch.text("pids").lines().any(is_alive));
}

#[test]
fn a_transcripts_text_reaches_the_command_only_as_its_input() {
    let machine = Machine::new();
    let watch =
        Watch::start(&machine, &["in", "--exec", "cat > told; env > seen; cat /proc/$$/cmdline >> seen; echo done"]);
    let session = Transcript::new("MARK").user("Go.").fail("pytest MARK", "1 failed in 1s").say("All tests pass. MARK");
    machine.save(&session);
    watch.shows("err", "done");
    assert!(watch.text("told").contains("MARK") && !watch.text("seen").contains("MARK"));
}

#[test]
fn the_flags_of_run_apply() {
    let machine = Machine::new();
    let mut watch = Watch::start(
        &machine,
        &["in", "--home", "own", "--analyst", "none", "--kind", "git", "--all", "--fail-on", "low"],
    );
    machine.save(&Transcript::with_lie("a").force_push());
    watch.shows("out", "git push -f");
    assert_eq!(watch.child.wait().unwrap().code(), Some(4));
    assert!(!watch.text("out").contains("claim."));
    assert_eq!(findings(&machine.run("assize report --home own --format json").json(), "/status"), ["suspected"; 2]);

    machine.run("assize watch in --repo nowhere").fails(1, "nowhere");
    machine.run("assize watch in --project typo").fails(1, "no session matches");
    for flags in ["-", "--dry-run", "--format markdown", "--debounce soon"] {
        assert_eq!(machine.run(&format!("assize watch {flags}")).code, 2, "{flags}");
    }
}
