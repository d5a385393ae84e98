//! The home at one moment: the ledger, and a summary of each current session.

use std::collections::BTreeMap;

use assize_findings::{Finding, Ranking, Session};
use rayon::prelude::*;

use crate::{Home, Ledger};

pub struct Snapshot {
    pub ledger: Ledger,
    /// In the order of the ledger's slots.
    pub sessions: Vec<Session>,
}

impl Home {
    /// Takes no lock and writes nothing.
    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        loop {
            let ledger = self.ledger()?;
            match self.summaries(&ledger, self.indexed_sessions()) {
                Ok(sessions) => return Ok(Snapshot { ledger, sessions }),
                // A writer has released a frame in the meantime.
                Err(_) if self.ledger()?.head() != ledger.head() => {}
                Err(error) => return Err(error),
            }
        }
    }

    pub(crate) fn summaries(
        &self,
        ledger: &Ledger,
        mut known: BTreeMap<String, Session>,
    ) -> anyhow::Result<Vec<Session>> {
        let slots: Vec<_> =
            ledger.sessions.values().map(|admitted| (&admitted.object, known.remove(&admitted.object))).collect();
        slots
            .into_par_iter()
            .map(|(object, known)| known.map_or_else(|| Ok(Session::of(&self.frame(object)?)?), Ok))
            .collect()
    }
}

impl Snapshot {
    pub fn findings(&self, ranking: &Ranking) -> Vec<Finding<'_>> {
        assize_findings::fold(&self.sessions, &self.ledger.decisions(), ranking)
    }

    /// The digest of the frame behind one of this snapshot's sessions.
    pub fn object_of(&self, session: &Session) -> &str {
        let mut pairs = self.sessions.iter().zip(self.ledger.sessions.values());
        pairs.find(|(own, _)| std::ptr::eq(*own, session)).map_or("", |(_, admitted)| &admitted.object)
    }
}
