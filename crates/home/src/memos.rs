//! Results that a command keeps in the index for the next one.

use rusqlite::Connection;

use crate::{Home, tail};

pub(crate) const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS memos (name TEXT PRIMARY KEY, key TEXT NOT NULL, stamp TEXT, value BLOB NOT NULL);";
/// Of those that outlast a change to the ledger. The largest stay, since they save the most.
const MOST_KEPT: u32 = 16;

pub struct Memo {
    /// It takes the place of an earlier one of this name.
    pub name: String,
    /// All that it depends on, but for the ledger.
    pub key: String,
    /// Whether it holds only until the ledger changes. One that quotes a transcript must.
    pub is_of_ledger: bool,
    pub value: Vec<u8>,
}

impl Home {
    /// A memo's value, if it still holds.
    pub fn recall(&self, name: &str, key: &str) -> Option<Vec<u8>> {
        let stamp = tail::stamp(&self.ledger_path().metadata().ok()?);
        recall(&self.read_index().ok()?, name, key, &stamp)
    }
}

pub(crate) fn recall(index: &Connection, name: &str, key: &str, stamp: &str) -> Option<Vec<u8>> {
    let query = "SELECT value FROM memos WHERE name = ? AND key = ? AND (stamp IS NULL OR stamp = ?)";
    index.query_row(query, (name, key, stamp), |row| row.get(0)).ok()
}

impl Memo {
    pub(crate) fn store(&self, index: &Connection, stamp: Option<&str>) -> rusqlite::Result<()> {
        if self.is_of_ledger && stamp.is_none() {
            return Ok(());
        }
        let row = (&self.name, &self.key, stamp.filter(|_| self.is_of_ledger), &self.value);
        let unless_there = "REPLACE INTO memos SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS (
            SELECT 1 FROM memos WHERE name = ?1 AND key = ?2 AND stamp IS ?3 AND value = ?4)";
        index.execute(unless_there, row)?;
        let surplus = "DELETE FROM memos WHERE name IN (
            SELECT name FROM memos WHERE stamp IS NULL ORDER BY name = ? DESC, length(value) DESC LIMIT -1 OFFSET ?)";
        if !self.is_of_ledger {
            index.execute(surplus, (&self.name, MOST_KEPT))?;
        }
        Ok(())
    }
}

/// Those that quote no transcript.
pub(crate) fn lasting(index: &Connection) -> rusqlite::Result<Vec<Memo>> {
    let mut query = index.prepare("SELECT name, key, value FROM memos WHERE stamp IS NULL")?;
    let all = query.query_map([], |row| row.try_into())?;
    all.map(|row| row.map(|(name, key, value)| Memo { name, key, is_of_ledger: false, value })).collect()
}

pub(crate) fn drop_stale(index: &Connection, stamp: Option<&str>) -> rusqlite::Result<()> {
    index.execute("DELETE FROM memos WHERE stamp NOT NULL AND stamp IS NOT ?", [stamp]).map(drop)
}
