//! The end of the ledger, read without its start. That is sound only while the file is as a writer last checked it.

use std::fs::Metadata;
use std::io::{Read, Seek, SeekFrom};

use assize_event::{Chain, Event};
use rusqlite::Connection;

use crate::Home;

pub(crate) const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS checked (stamp TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS marks (
        name TEXT PRIMARY KEY, version INTEGER NOT NULL, bytes INTEGER NOT NULL, line TEXT NOT NULL) WITHOUT ROWID;";

/// How far some tables of the index have followed the ledger.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Mark {
    pub bytes: u64,
    /// The line that ends there, with its newline. Empty at the ledger's start.
    line: String,
}

/// The name of some tables, and the version of the code that fills them.
pub(crate) type Follower<'a> = (&'a str, u32);

impl Mark {
    pub fn of(index: &Connection, follower: Follower) -> Option<Mark> {
        let query = "SELECT bytes, line FROM marks WHERE name = ? AND version = ?";
        let (bytes, line): (i64, String) = index.query_row(query, follower, |row| row.try_into()).ok()?;
        Some(Mark { bytes: bytes.try_into().ok()?, line })
    }

    /// Moves a follower to the end of `chain`, which is `bytes` into the ledger. An empty one leaves it where it is.
    pub fn store(index: &Connection, follower: Follower, chain: &Chain, bytes: u64) -> rusqlite::Result<()> {
        let line = match chain.events().next_back() {
            Some(last) => format!("{}\n", last.line()),
            None if bytes == 0 => String::new(),
            None => return Ok(()),
        };
        let mark = Mark { bytes, line };
        if Mark::of(index, follower).as_ref() != Some(&mark) {
            index
                .execute("REPLACE INTO marks VALUES (?, ?, ?, ?)", (follower.0, follower.1, bytes as i64, mark.line))?;
        }
        Ok(())
    }

    /// The `seq` of the first event after it.
    pub fn next_seq(&self) -> u64 {
        Chain::excerpt(self.line.clone()).and_then(|own| Some(own.events().next()?.seq() + 1)).unwrap_or_default()
    }

    /// Whether this event is chained to its line.
    pub fn is_followed_by(&self, event: &Event) -> bool {
        Chain::excerpt(self.line.clone())
            .is_some_and(|own| Chain::parse_after(own.events().next(), format!("{}\n", event.line()).into()).is_ok())
    }

    /// Whether it is a place in this whole ledger.
    pub fn is_in(&self, chain: &Chain) -> bool {
        let before = usize::try_from(self.bytes).ok().and_then(|bytes| chain.as_bytes().get(..bytes));
        before.is_some_and(|before| before.ends_with(self.line.as_bytes()) && self.line.is_empty() == before.is_empty())
    }
}

impl Home {
    /// What follows a mark, if no other program has touched the ledger since a writer checked it.
    pub(crate) fn tail_after(&self, index: &Connection, mark: &Mark) -> Option<Chain> {
        let mut file = assize_text::file::open_regular(&self.ledger_path()).ok()?;
        let metadata = file.metadata().ok()?;
        index.query_row("SELECT 1 FROM checked WHERE stamp = ?", [stamp(&metadata)], |_| Ok(())).ok()?;
        let start = mark.bytes.checked_sub(mark.line.len() as u64)?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start)).ok()?;
        file.take(metadata.len().checked_sub(start)?).read_to_end(&mut bytes).ok()?;
        let (last, tail) = (Chain::excerpt(mark.line.clone())?, bytes.strip_prefix(mark.line.as_bytes())?);
        let last = last.events().next();
        Chain::parse_after(last, tail.to_vec()).ok().filter(|_| last.is_some() || mark.bytes == 0)
    }
}

/// Changes when the file does. On Unix it has the time of change, which a program cannot set.
pub(crate) fn stamp(metadata: &Metadata) -> String {
    let identity = (assize_platform::file_id(metadata).1, assize_platform::time_of_change(metadata));
    format!("{} {:?} {identity:?}", metadata.len(), metadata.modified().ok())
}
