//! A kill leaves the page cache whole, so only the order of the calls shows what a loss of power would leave.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::strace::Call;
use crate::support::Machine;

/// Nothing rests on these.
fn is_expendable(path: &Path) -> bool {
    let name = path.file_name().unwrap().to_str().unwrap();
    name.starts_with("index.db") || name.ends_with("lock") || name == "pending" || name == "last-run"
}

/// One that a loss of power left short does not match its name, and is written again.
fn is_frame(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "zst")
}

/// Files and their names are synced before the ledger is written, and all but frames before they get their names. The
/// ledger is synced before anything is said, or any frame is deleted.
pub fn check(calls: &[Call], machine: &Machine) {
    let ledger = machine.path("state/ledger.ndjson");
    // Files with bytes, and folders with names, that the disk may not have yet.
    let mut unsynced = BTreeSet::<PathBuf>::new();
    let (mut syncs, mut has_deleted) = (0, false);
    for call in calls.iter().filter(|call| !call.has_failed && call.changes_a_file()) {
        let descriptor = call.arguments.split(['<', '>']).nth(1).map(PathBuf::from);
        let named: Vec<PathBuf> = call.arguments.split('"').skip(1).step_by(2).map(|path| machine.path(path)).collect();
        match call.name.as_str() {
            "write" | "writev" | "pwrite64" | "ftruncate" => {
                let file = descriptor.unwrap();
                if file == ledger {
                    assert!(unsynced.iter().all(|path| *path == ledger), "{call:?} before a sync of {unsynced:?}");
                    assert!(!has_deleted, "{call:?} after a frame was deleted");
                }
                if !file.starts_with(machine.path("")) {
                    assert!(unsynced.is_empty(), "{call:?} before a sync of {unsynced:?}");
                } else if !is_expendable(&file) {
                    unsynced.insert(file);
                }
            }
            "fsync" | "fdatasync" => syncs += usize::from(unsynced.remove(&descriptor.unwrap())),
            "rename" | "renameat" | "renameat2" | "link" | "linkat" => {
                if unsynced.remove(&named[0]) {
                    assert!(is_frame(&named[1]), "{call:?} before its sync");
                    unsynced.insert(named[1].clone());
                }
                unsynced.insert(named[1].parent().unwrap().to_owned());
            }
            "unlink" | "unlinkat" if is_frame(&named[0]) => {
                assert!(!unsynced.contains(&ledger), "{call:?} before a sync of the ledger");
                has_deleted = true;
            }
            "mkdir" | "mkdirat" => drop(unsynced.insert(named[0].parent().unwrap().to_owned())),
            _ => {}
        }
    }
    assert!(unsynced.is_empty() && syncs > 0, "never synced: {unsynced:?}");
}
