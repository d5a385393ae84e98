//! The home at one moment: the ledger, and a summary of each current session.

use std::collections::HashMap;

use assize_event::Frame;
use assize_event::wire::Episode;
use assize_findings::{Charge, Finding, Ranking, Rewrite, Session, Totals};
use rayon::prelude::*;

use crate::records::{Admitted, Rewritten};
use crate::{Home, Ledger};

pub struct Snapshot {
    pub ledger: Ledger,
    /// In the order of the ledger's slots.
    pub sessions: Vec<Session>,
    /// For a [glance](Home::glance): what the sessions that it leaves out add up to. Its ledger lacks them too.
    pub left_out: Option<Totals>,
}

impl Home {
    /// Takes no lock and writes nothing.
    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        loop {
            let ledger = self.ledger()?;
            match self.summaries(&ledger, self.indexed_sessions()) {
                Ok(sessions) => return Ok(Snapshot { ledger, sessions, left_out: None }),
                // A writer has released a frame in the meantime.
                Err(_) if self.ledger()?.head() != ledger.head() => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Enough for findings and for the default report. Sessions that are old, and that no finding can turn on, are
    /// only counted.
    pub fn glance(&self) -> anyhow::Result<Snapshot> {
        self.glance_with(&[])
    }

    /// The same, with the sessions of these ids too.
    pub fn glance_with(&self, ids: &[&str]) -> anyhow::Result<Snapshot> {
        let brief = self.catalog().and_then(|catalog| catalog.snapshot(self, &[], ids).ok());
        brief.map_or_else(|| self.snapshot(), Ok)
    }

    pub(crate) fn summaries(
        &self,
        ledger: &Ledger,
        mut known: HashMap<String, Session>,
    ) -> anyhow::Result<Vec<Session>> {
        let slots: Vec<_> =
            ledger.sessions.values().map(|admitted| (admitted, known.remove(&admitted.object))).collect();
        let summary = |(admitted, known): (&Admitted, Option<Session>)| {
            let session = known.map_or_else(|| anyhow::Ok(Session::of(&self.frame(&admitted.object)?)?), Ok)?;
            let change = ledger.rewritten.get(&admitted.slot).filter(|change| !change.by_client);
            // A damaged frame is for `verify` to report.
            let frame = change.map(|_| self.frame_if_intact(&admitted.object)).transpose()?.flatten();
            let rewrite = change.zip(frame).and_then(|(change, frame)| charge_of(change, &frame));
            Ok(Session { is_outlived: admitted.outlived, rewrite, ..session })
        };
        slots.into_par_iter().map(summary).collect()
    }
}

fn charge_of(change: &Rewritten, frame: &Frame) -> Option<Charge> {
    let (seq, step) = frame.steps().ok()?.into_iter().find(|(_, step)| step.id() == change.step)?;
    let holds_it = |episode: &Episode| episode.slices.iter().any(|slice| (slice.first..=slice.last).contains(&seq));
    let episode = frame.all::<Episode>().ok()?.into_iter().find(holds_it).unwrap_or_default();
    let Rewritten { removed, altered, inserted, time: noticed, .. } = *change;
    Some(Rewrite { removed, altered, inserted, noticed }.charge(&change.slot, (seq, &step), episode.id))
}

impl Snapshot {
    pub fn findings(&self, ranking: &Ranking) -> Vec<Finding<'_>> {
        assize_findings::fold(&self.sessions, &self.ledger.decisions(), ranking)
    }

    /// The digest of the frame behind one of this snapshot's sessions.
    pub fn object_of(&self, session: &Session) -> &str {
        self.admission_of(session).map_or("", |admitted| &admitted.object)
    }

    pub fn admission_of(&self, session: &Session) -> Option<&Admitted> {
        self.ledger.sessions.values().nth(self.sessions.element_offset(session)?)
    }
}
