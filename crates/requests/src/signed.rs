//! Whoever can run assize can add a line to its ledger. So while a key is enrolled, a grant, a standing grant or a
//! brief counts only as long as the signature of its touch holds.

use assize_event::wire::Payload;
use assize_hand::Decision;
use assize_home::Hand;
use assize_home::records::hand::Touch;
use rusqlite::Connection;

use crate::tables::{key, select};

/// What a touch is for.
pub(crate) enum Subject<'a> {
    Grant(u64),
    Class(&'a str),
    Brief(u64),
}

impl Subject<'_> {
    fn name(&self) -> String {
        match self {
            Subject::Grant(number) => format!("grant {number}"),
            Subject::Class(name) => format!("class {name}"),
            Subject::Brief(number) => format!("brief {number}"),
        }
    }

    /// The event at `seq` decides it, on the touch just before if there is one.
    pub fn decided_at(&self, tables: &Connection, seq: u64) -> anyhow::Result<()> {
        tables.execute("UPDATE request_touches SET subject = NULL WHERE subject = ?", [self.name()])?;
        tables.execute("UPDATE request_touches SET subject = ? WHERE seq = ? - 1", (self.name(), key(seq)))?;
        Ok(())
    }

    /// Whether no key is enrolled, or one that is signed this very event.
    pub fn is_signed(&self, tables: &Connection, hand: &Hand, event: &impl Payload) -> anyhow::Result<bool> {
        if !hand.has_keys() {
            return Ok(true);
        }
        let touches: Vec<Touch> = select(tables, "SELECT json FROM request_touches WHERE subject = ?", [self.name()])?;
        let decision = Decision::of(event)?;
        Ok(touches.iter().any(|touch| touch.decision == decision && assize_hand::holds(hand, touch)))
    }
}

/// A copy of an earlier touch is passed over.
pub(crate) fn on_touch(tables: &Connection, seq: u64, touch: &Touch) -> anyhow::Result<()> {
    let row = (key(seq), &touch.assertion.nonce, serde_json::to_string(touch)?);
    tables.execute("INSERT OR IGNORE INTO request_touches VALUES (?, ?, NULL, ?)", row)?;
    Ok(())
}
