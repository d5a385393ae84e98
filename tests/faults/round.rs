//! One round: a command meets a fault, is given again, and must end as if nothing had happened.

use std::io::Write;

use assize_home::Home;

use super::state::{self, FOLDERS};
use super::stories::{RUN, Story};
use super::strace::{self, Call, Fault, Harm};
use crate::support::{Ran, payloads, rows};

#[derive(Debug)]
pub struct Round {
    /// The later ones strike while it recovers.
    faults: Vec<Fault>,
    /// The share of what the command was about to sync that a loss of power leaves.
    survives: Option<f64>,
    /// Whether a run comes before the command is given again.
    has_run_between: bool,
}

impl Round {
    pub fn single(fault: &Fault) -> Round {
        Round { faults: vec![fault.clone()], survives: None, has_run_between: false }
    }

    pub fn outage(fault: &Fault, survives: f64) -> Round {
        Round { survives: Some(survives), ..Round::single(fault) }
    }

    pub fn random(all: &[Fault], random: &mut fastrand::Rng) -> Round {
        // Most writes are of the index's pages, so the name of the call is drawn first.
        let mut names: Vec<&String> = all.iter().map(|fault| &fault.call).collect();
        names.sort();
        names.dedup();
        let is_outage = random.u8(..3) == 0;
        let draw = |index| {
            let name = random.choice(&names).unwrap();
            let fits = |fault: &&Fault| match is_outage && index == 0 {
                true => fault.call == "fsync" && fault.harm == Harm::Kill,
                false => fault.call == **name,
            };
            random.choice(all.iter().filter(fits).collect::<Vec<_>>()).unwrap().clone()
        };
        let mut faults: Vec<Fault> = (0..3).map(draw).collect();
        faults.truncate(random.usize(1..=3));
        Round { faults, survives: is_outage.then(|| random.f64()), has_run_between: random.bool() }
    }
}

pub struct Trial {
    pub story: Story,
    /// Those of the command when nothing goes wrong.
    pub calls: Vec<Call>,
    recorded: Vec<String>,
    state: Vec<String>,
}

/// Names the round that a failed assertion was in.
struct Telling<'a>(&'a Round);

impl Drop for Telling<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = writeln!(std::io::stderr(), "in {:?}", self.0);
        }
    }
}

impl Trial {
    pub fn of(story: Story) -> Trial {
        story.machine.shell(&format!("mkdir -p before {0} && cp -a {0} before", FOLDERS.join(" "))).ok();
        let mut trial = Trial { story, calls: Vec::new(), recorded: Vec::new(), state: Vec::new() };
        trial.reset();
        let (machine, (ran, calls)) = (&trial.story.machine, strace::calls(&trial.story.machine, trial.story.command));
        ran.ok();
        (trial.recorded, trial.state, trial.calls) = (state::recorded(machine), state::of(machine), calls);
        trial
    }

    fn reset(&self) {
        let machine = &self.story.machine;
        machine.shell(&format!("rm -r {} && cp -a before/* .", FOLDERS.join(" "))).ok();
        // The index does not trust a ledger that was copied, and commands would take only their slow path.
        let home = Home::at(Some(&machine.path("state"))).unwrap();
        if home.exists().unwrap() && home.ledger().unwrap().torn_tail.is_empty() {
            home.write(Vec::new()).unwrap().commit(&[]).unwrap();
        }
    }

    /// Returns whether the first fault struck.
    pub fn play(&self, round: &Round) -> bool {
        let (_telling, Story { machine, command }) = (Telling(round), &self.story);
        self.reset();
        let (mut struck, mut is_late) = (Vec::new(), false);
        for fault in &round.faults {
            let before = state::whole_lines(machine);
            let (ran, has_struck) = strace::with_fault(machine, command, fault);
            if let Some(share) = round.survives.filter(|_| struck.is_empty()) {
                self.lose_power(&before, share);
            }
            assert!(state::whole_lines(machine).starts_with(&before), "the ledger only grows");
            self.check_what_was_said(&ran, fault, is_late);
            struck.push(has_struck);
            is_late |= has_left_a_transcript(&ran);
        }
        if round.has_run_between {
            machine.shell(&format!("{RUN} && assize verify --home")).ok();
        }
        machine.run(command).ok();
        assert_alike(&state::of(machine), &self.state, is_late);
        struck[0]
    }

    /// Cuts the ledger's append, or the new frame, that the command was about to sync when it was killed.
    fn lose_power(&self, ledger_before: &str, share: f64) {
        let trace = self.story.machine.read("trace");
        let synced =
            trace.lines().filter(|line| line.contains("fsync(")).filter_map(|line| line.split(['<', '>']).nth(1));
        let synced: Vec<&str> = synced.collect();
        let Some((&path, earlier)) = synced.split_last().filter(|_| trace.contains("killed by SIGKILL")) else {
            return;
        };
        let frame = path.strip_suffix(".zst").and_then(|path| path.rsplit('/').next());
        let safe = match frame {
            _ if earlier.contains(&path) => return,
            Some(digest) if !ledger_before.contains(digest) => 0,
            None if path.ends_with("ledger.ndjson") => ledger_before.len(),
            _ => return,
        };
        let bytes = std::fs::read(path).unwrap();
        std::fs::write(path, &bytes[..safe + ((bytes.len() - safe) as f64 * share) as usize]).unwrap();
    }

    fn check_what_was_said(&self, ran: &Ran, fault: &Fault, is_late: bool) {
        let machine = &self.story.machine;
        match ran.code {
            0 if has_left_a_transcript(ran) => {}
            0 => assert_alike(&state::recorded(machine), &self.recorded, is_late),
            1 => assert!(ran.err.starts_with("assize") || ran.err.contains("\nassize") || fault.call == "write"),
            code => assert!(code == -1 && fault.harm == Harm::Kill, "exit {code}: {}", ran.err),
        }
        let (ledger, said) = (state::whole_lines(machine), format!("{}{}", ran.out, ran.err));
        let numbers = rows(&payloads(&ledger, "audit"), "/number");
        assert_eq!(numbers, (1..=numbers.len()).map(|number| number.to_string()).collect::<Vec<_>>());
        let delivered = rows(payloads(&ledger, "delivery").iter().filter(|one| one["done"] == true), "/audit");
        for (words, recorded) in [("wrote audit ", numbers), ("delivered audit ", delivered)] {
            let mut told = said.split(words).skip(1).map(|rest| rest[..1].to_owned());
            assert!(told.all(|number| recorded.contains(&number)), "{said}");
        }
        let status = machine.run("assize status");
        assert!(status.code == 0 || status.code == 3 && ledger.is_empty(), "before any repair: {}", status.err);
    }
}

/// One that cannot be read is named, and waits for the next run.
fn has_left_a_transcript(ran: &Ran) -> bool {
    ran.err.contains("skipped") && ran.err.contains("Input/output error")
}

#[track_caller]
fn assert_alike(found: &[String], expected: &[String], is_late: bool) {
    match is_late {
        true => state::assert_same(&state::without_audit_numbers(found), &state::without_audit_numbers(expected)),
        false => state::assert_same(found, expected),
    }
}
