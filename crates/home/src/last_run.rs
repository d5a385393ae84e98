//! `last-run`: when `assize run` last ran, and how that ended. After a good run the file is empty and only its time has
//! changed, so that a run over the same input still changes no byte.

use std::fs::{File, TryLockError};
use std::io::{Seek, Write};
use std::path::PathBuf;

use jiff::Timestamp;

use crate::{Home, files};

const STARTED: &str = "started";
const FAILED: &str = "failed: ";
const MOST_CAUSE_CHARACTERS: usize = 2000;

pub struct LastRun {
    /// When it ended, or else when it started.
    pub time: Timestamp,
    pub ending: Ending,
}

pub enum Ending {
    Well,
    Failed(String),
    Interrupted,
    UnderWay,
}

/// It is only a note: a run that cannot keep it goes on.
pub struct Running(Option<File>);

impl Home {
    fn last_run_path(&self) -> PathBuf {
        self.root.join("last-run")
    }

    /// Does nothing where there is no home.
    pub fn start_run(&self) -> Running {
        let path = self.last_run_path();
        let is_possible = self.exists().unwrap_or(false) && !assize_text::file::is_special(&path);
        let mut running = Running(is_possible.then(|| files::open_private(&path).ok()).flatten());
        // The system frees it if the run is killed.
        running.0.iter().for_each(|file| drop(file.lock_shared()));
        running.note(STARTED);
        running
    }

    pub fn last_run(&self) -> Option<LastRun> {
        let file = assize_text::file::open_regular(&self.last_run_path()).ok()?;
        let is_held = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        let note = assize_text::file::read_small(&self.last_run_path(), 1 << 16).ok()?;
        let ending = match String::from_utf8_lossy(&note).strip_prefix(FAILED) {
            Some(cause) => Ending::Failed(cause.to_owned()),
            None if note.is_empty() => Ending::Well,
            None if is_held => Ending::UnderWay,
            None => Ending::Interrupted,
        };
        Some(LastRun { time: file.metadata().ok()?.modified().ok()?.try_into().ok()?, ending })
    }
}

impl Running {
    pub fn end(mut self, failure: Option<&str>) {
        let note = failure.map(|cause| format!("{FAILED}{}", assize_text::clip(cause, MOST_CAUSE_CHARACTERS)));
        self.note(&note.unwrap_or_default());
    }

    fn note(&mut self, note: &str) {
        if let Some(file) = &mut self.0 {
            let _ = file.rewind().and_then(|()| file.write_all(note.as_bytes()));
            let _ = file.set_len(note.len() as u64);
        }
    }
}
