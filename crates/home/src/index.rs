//! `index.db` only saves work. Whatever it lacks is read from the ledger and the archive, so it can be deleted at any
//! time.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::time::Duration;

use assize_findings::Session;
use rayon::prelude::*;
use rusqlite::{Connection, OpenFlags};

use crate::{Home, Ledger, catalog, files, memos, tail};

const INDEX: &str = "index.db";
const ROLLBACK: &str = "index.db-journal";
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS sessions (object TEXT PRIMARY KEY, version INTEGER NOT NULL, summary TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS inputs (object TEXT PRIMARY KEY, fingerprint TEXT NOT NULL);";
/// Longer than a usual commit takes. After it, a reader does without the index.
const READERS_PATIENCE: Duration = Duration::from_millis(100);

impl Home {
    /// One state of the index, for as long as the connection lives. Writers wait for it to end.
    pub(crate) fn read_index(&self) -> rusqlite::Result<Connection> {
        let index = Connection::open_with_flags(self.root.join(INDEX), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        index.busy_timeout(READERS_PATIENCE)?;
        index.execute_batch("BEGIN")?;
        Ok(index)
    }

    /// An open transaction, for the holder of the lock.
    pub(crate) fn change_index(&self) -> anyhow::Result<Connection> {
        let path = self.root.join(INDEX);
        files::open_private(&path)?;
        let index = Connection::open(path)?;
        index.execute_batch("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE")?;
        [TABLES, catalog::TABLES, memos::TABLES, tail::TABLES].iter().try_for_each(|own| index.execute_batch(own))?;
        Ok(index)
    }

    /// Undoes an interrupted change, which a reader cannot do. If that fails, the commit starts the index again.
    pub(crate) fn recover_index(&self) {
        if self.root.join(ROLLBACK).exists() {
            drop(self.change_index());
        }
    }

    pub(crate) fn remove_index(&self) -> io::Result<()> {
        [INDEX, ROLLBACK].iter().try_for_each(|name| match std::fs::remove_file(self.root.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        })
    }

    /// The summary of each frame that the index has, by object.
    pub fn indexed_sessions(&self) -> HashMap<String, Session> {
        let read = || {
            let index = self.read_index()?;
            let mut query = index.prepare("SELECT object, summary FROM sessions WHERE version = ?")?;
            query.query_map([Session::VERSION], |row| row.try_into())?.collect::<rusqlite::Result<_>>()
        };
        parse_summaries(read().unwrap_or_default())
    }
}

pub(crate) fn parse_summaries(rows: Vec<(String, String)>) -> HashMap<String, Session> {
    rows.into_par_iter().filter_map(|(object, json)| Some((object, serde_json::from_str(&json).ok()?))).collect()
}

/// `inputs` pairs frames with the fingerprints of the files that gave them.
pub(crate) fn add<'a>(
    index: &Connection,
    sessions: impl Iterator<Item = (&'a str, &'a Session)>,
    inputs: &[(String, String)],
) -> anyhow::Result<()> {
    let mut add_session = index.prepare("REPLACE INTO sessions VALUES (?, ?, ?)")?;
    for (object, session) in sessions {
        add_session.execute((object, Session::VERSION, serde_json::to_string(session)?))?;
    }
    let mut add_input = index.prepare("REPLACE INTO inputs VALUES (?, ?)")?;
    Ok(inputs.iter().try_for_each(|(object, fingerprint)| add_input.execute((object, fingerprint)).map(drop))?)
}

pub(crate) fn release(index: &Connection, objects: &[String]) -> rusqlite::Result<()> {
    for object in objects {
        index.prepare_cached("DELETE FROM sessions WHERE object = ?")?.execute([object])?;
        index.prepare_cached("DELETE FROM inputs WHERE object = ?")?.execute([object])?;
    }
    Ok(())
}

/// Releases every frame that is not in force, including those that an interrupted run left.
pub(crate) fn keep_only(index: &Connection, ledger: &Ledger) -> rusqlite::Result<()> {
    let current: BTreeSet<&String> = ledger.sessions.values().map(|admitted| &admitted.object).collect();
    let mut query = index.prepare("SELECT object FROM sessions UNION SELECT object FROM inputs")?;
    let mut objects: Vec<String> = query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    objects.retain(|object| !current.contains(object));
    release(index, &objects)
}
