//! The home's lock, and the only way to add to the ledger.

use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::Context;
use rusqlite::Connection;

use crate::{Home, files, memos, tail};

pub(crate) struct Appender {
    _lock: File,
    path: PathBuf,
    /// Where the next event goes.
    length: u64,
    /// The ledger as this writer found or left it. `None` once it has a part that this writer has not checked.
    stamp: Option<String>,
    is_torn: bool,
}

impl Home {
    /// Whether a writer holds the lock at this moment. This neither waits nor writes.
    pub fn is_being_written(&self) -> bool {
        File::open(self.root.join("lock"))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Waits for other writers. The system frees the lock when its holder dies.
    pub(crate) fn lock(&self) -> anyhow::Result<Appender> {
        let lock = files::open_private(&self.root.join("lock")).and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.with_context(|| format!("cannot lock the home {}", self.root.display()))?;
        let path = self.ledger_path();
        let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Appender { _lock: lock, path, length: metadata.len(), stamp: Some(tail::stamp(&metadata)), is_torn: false })
    }
}

impl Appender {
    /// The next append cuts off whatever follows the ledger's sound part.
    pub fn keep_only(&mut self, sound_bytes: usize) {
        self.is_torn = self.length != sound_bytes as u64;
        self.length = sound_bytes as u64;
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn stamp(&self) -> Option<&str> {
        self.stamp.as_deref().filter(|_| !self.is_torn)
    }

    pub fn append(&mut self, lines: &[u8]) -> anyhow::Result<()> {
        let mut append = || {
            let mut file = files::open_private(&self.path)?;
            let is_as_checked = self.stamp.take() == Some(tail::stamp(&file.metadata()?));
            file.set_len(self.length)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(lines)?;
            let stamp = tail::stamp(&file.metadata()?);
            if let Err(error) = file.sync_all() {
                // The system now counts these pages as written, and a later sync would pass without them.
                let _ = file.seek(SeekFrom::Start(self.length)).and_then(|_| file.write_all(lines));
                return Err(error);
            }
            (self.stamp, self.is_torn) = (is_as_checked.then_some(stamp), false);
            self.length += lines.len() as u64;
            std::io::Result::Ok(())
        };
        append().with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Lets later commands read only the ledger's end, for as long as the file stays as it is.
    pub fn note_as_checked(&self, index: &Connection) -> rusqlite::Result<()> {
        index.execute("DELETE FROM checked WHERE stamp IS NOT ?", [self.stamp()])?;
        if let Some(stamp) = self.stamp() {
            index.execute("INSERT OR IGNORE INTO checked VALUES (?)", [stamp])?;
        }
        memos::drop_stale(index, self.stamp())
    }
}
