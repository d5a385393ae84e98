//! The limits of `docs/limits.md`, passed under a cap on memory and time.

mod home;
mod reading;
mod rules;
mod shell;

use std::fs::OpenOptions;

use serde_json::Value;

use crate::support::{Machine, Ran, Transcript, findings};

/// A gibibyte of memory and half a minute of work. The clock only ends a wait that would never end.
fn capped(machine: &Machine, line: &str) -> Ran {
    machine.shell(&format!("ulimit -d 1048576 -t 30; export RAYON_NUM_THREADS=2; timeout 300 {line}"))
}

/// A machine with one sound transcript, whose false claim must still be found.
fn with_witness() -> Machine {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("witness"));
    machine
}

/// The kinds that are found in `in/` besides the witness's, and all that is said of what was not read.
fn audited(machine: &Machine, flags: &str) -> (Vec<String>, String) {
    let run = capped(machine, &format!("assize run --format json in {flags}"));
    let messages = run.err.clone();
    let report: Value = run.json();
    let mut kinds = findings(&report, "/kind");
    kinds.remove(kinds.iter().position(|kind| kind == "claim.tests-contradicted").expect("the witness is read"));
    let stream = machine.run("assize export").ok();
    let is_coverage =
        |line: &&str| ["gap", "coverage", "activity"].iter().any(|kind| line.contains(&format!("\"type\":\"{kind}\"")));
    (kinds, messages + &stream.lines().filter(is_coverage).collect::<String>())
}

#[track_caller]
fn assert_names(said: &str, limit: &str) {
    assert!(said.contains(limit), "{limit:?} is not in: {}", assize_text::clip(said, 3000));
}

/// Adds zeros to a file, which take no room on the disk.
fn pad(machine: &Machine, file: &str, mebibytes: u64) {
    let file = OpenOptions::new().create(true).append(true).open(machine.path(file)).unwrap();
    file.set_len(file.metadata().unwrap().len() + (mebibytes << 20)).unwrap();
}

/// Frames of zstd can be joined, so this costs little however large it unpacks.
fn packed(start: &str, part: &[u8], times: usize) -> Vec<u8> {
    [zstd::encode_all(start.as_bytes(), 1).unwrap(), zstd::encode_all(part, 1).unwrap().repeat(times)].concat()
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}
