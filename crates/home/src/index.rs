//! `index.db` only saves work. Whatever it lacks is read from the archive, so it can be deleted at any time.

use std::collections::BTreeMap;

use assize_findings::Session;
use rusqlite::{Connection, OpenFlags};

use crate::{Home, files};

const INDEX: &str = "index.db";
const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS sessions (object TEXT PRIMARY KEY, version INTEGER NOT NULL, summary TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS inputs (object TEXT PRIMARY KEY, fingerprint TEXT NOT NULL);";

/// What to add to the index.
#[derive(Default)]
pub(crate) struct Additions<'a> {
    pub sessions: Vec<(&'a str, &'a Session)>,
    /// Each frame, and the fingerprint of the files that gave it.
    pub inputs: &'a [(String, String)],
    pub released: &'a [String],
}

impl Home {
    /// The summary of each frame that the index has, by object.
    pub fn indexed_sessions(&self) -> BTreeMap<String, Session> {
        let rows = self.pairs(&format!("SELECT object, summary FROM sessions WHERE version = {}", Session::VERSION));
        rows.into_iter().filter_map(|(object, json)| Some((object, serde_json::from_str(&json).ok()?))).collect()
    }

    /// The frame that each set of files gave when it was last read, by their fingerprint.
    pub fn indexed_inputs(&self) -> BTreeMap<String, String> {
        self.pairs("SELECT fingerprint, object FROM inputs").into_iter().collect()
    }

    fn pairs(&self, query: &str) -> Vec<(String, String)> {
        let read = || {
            let index = Connection::open_with_flags(self.root.join(INDEX), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            index.prepare(query)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<rusqlite::Result<_>>()
        };
        read().unwrap_or_default()
    }

    /// An index that cannot take the additions is damaged, and is started again.
    pub(crate) fn update_index(&self, additions: &Additions) -> anyhow::Result<()> {
        if additions.sessions.is_empty() && additions.inputs.is_empty() && additions.released.is_empty() {
            return Ok(());
        }
        self.add_to_index(additions).or_else(|_| {
            std::fs::remove_file(self.root.join(INDEX))?;
            self.add_to_index(additions)
        })
    }

    fn add_to_index(&self, additions: &Additions) -> anyhow::Result<()> {
        let path = self.root.join(INDEX);
        files::open_private(&path)?;
        let mut index = Connection::open(path)?;
        let change = index.transaction()?;
        change.execute_batch(TABLES)?;
        for (object, session) in &additions.sessions {
            change.execute(
                "REPLACE INTO sessions VALUES (?, ?, ?)",
                (object, Session::VERSION, serde_json::to_string(session)?),
            )?;
        }
        for (object, fingerprint) in additions.inputs {
            change.execute("REPLACE INTO inputs VALUES (?, ?)", (object, fingerprint))?;
        }
        for object in additions.released {
            change.execute("DELETE FROM sessions WHERE object = ?", [object])?;
            change.execute("DELETE FROM inputs WHERE object = ?", [object])?;
        }
        Ok(change.commit()?)
    }
}
