//! Takes new frames into the ledger, each in the place of the frame that it continues.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::bail;
use assize_event::short_id;
use assize_event::wire::stage;
use assize_findings::Session;
use jiff::Timestamp;

use crate::change::{Change, Reading};
use crate::records::{Admitted, Rewritten, Superseded};
use crate::{Home, Ledger, Staged};

type Stored<'a> = (&'a Admitted, &'a Session);

/// A new frame, beside the one whose place it takes.
enum Compared {
    Continues,
    Changed(Change),
    Damaged,
}

impl Home {
    /// `known` has the summary of each current frame, and gains the new ones. Returns the frames that are no longer in force.
    pub(crate) fn admit(
        &self,
        mut staged: Vec<Staged>,
        ledger: &mut Ledger,
        known: &mut HashMap<String, Session>,
    ) -> anyhow::Result<Vec<String>> {
        let mut slots: HashMap<String, BTreeSet<String>> =
            staged.iter().map(|one| (one.admitted.session.clone(), BTreeSet::new())).collect();
        for admitted in ledger.sessions.values() {
            if let Some(own) = slots.get_mut(&admitted.session) {
                own.insert(admitted.slot.clone());
            }
        }
        // Joined streams may hold a session at several stages of its growth.
        staged.sort_by_key(|one| (one.session.begin.started, one.session.steps));
        let arrived: BTreeSet<String> = staged.iter().map(|one| one.session.begin.source.clone()).collect();
        let mut released = self.turn_away(&mut staged)?;
        for Staged { mut admitted, session, read_after } in staged {
            let own = slots.entry(admitted.session.clone()).or_default();
            let stored: Vec<Stored> = own
                .iter()
                .map(|slot| &ledger.sessions[slot])
                .filter_map(|old| Some((old, known.get(&old.object)?)))
                .collect();
            if stored.iter().any(|(old, _)| old.object == admitted.object) {
                continue;
            }
            if !self.has_object(&admitted.object) {
                bail!("another run has just replaced session {}: run this again", admitted.session);
            }
            let earlier =
                self.same_reading(&admitted, &session, &stored)?.or_else(|| predecessor(&session, &stored, &arrived));
            if let Some((old, old_session)) = earlier {
                let (old, compared) = (old.clone(), self.compare((old, old_session), (&admitted, &session))?);
                let is_later = read_after.is_some_and(|time| old.time < time) && session.begin.source != "-";
                if matches!(&compared, Compared::Changed(change) if change.is_prefix && !change.by_client && !is_later)
                {
                    released.push(admitted.object);
                    continue;
                }
                // Whoever can edit a transcript must not be able to erase what it showed. An old frame that is
                // damaged stays too, so that `verify` goes on saying so.
                let has_lost_steps = !matches!(compared, Compared::Continues);
                if has_lost_steps {
                    let slot = short_id(&[&old.slot, &old.object]);
                    if let Compared::Changed(Change { step, removed, altered, inserted, by_client, .. }) = compared {
                        let (slot, time) = (slot.clone(), Timestamp::now());
                        ledger.append(&Rewritten { slot, step, removed, altered, inserted, by_client, time })?;
                    }
                    ledger.append(&Admitted { slot: slot.clone(), outlived: true, ..old.clone() })?;
                    own.insert(slot);
                }
                (admitted.slot, admitted.outlived) = (old.slot, old.outlived);
                ledger.append(&admitted)?;
                ledger.append(&Superseded { object: old.object.clone() })?;
                released.extend((!has_lost_steps).then_some(old.object));
            } else {
                // A transcript that moved took its slot along, and another may now have its old name.
                if ledger.sessions.contains_key(&admitted.slot) {
                    admitted.slot = short_id(&[&admitted.slot, &admitted.object]);
                }
                ledger.append(&admitted)?;
            }
            own.insert(admitted.slot);
            known.insert(admitted.object, session);
        }
        Ok(released)
    }

    /// Steps are compared only under the same reader and masks: an upgrade of ours accuses nobody.
    fn compare(&self, old: Stored, new: Stored) -> anyhow::Result<Compared> {
        let versions = |(_, session): Stored| (session.begin.reader, session.begin.masks);
        if versions(old) != versions(new) {
            return Ok(Compared::Continues);
        }
        let Some((old, new)) = self.reading(old)?.zip(self.reading(new)?) else { return Ok(Compared::Damaged) };
        Ok(Change::between(&old, &new).map_or(Compared::Continues, Compared::Changed))
    }

    fn reading<'a>(&self, (admitted, session): Stored<'a>) -> anyhow::Result<Option<Reading<'a>>> {
        let steps = self.frame_if_intact(&admitted.object)?.and_then(|frame| frame.steps().ok());
        Ok(steps
            .map(|steps| Reading { begin: &session.begin, steps: steps.into_iter().map(|(_, step)| step).collect() }))
    }

    /// The outlived frame that has been through the later stages again.
    fn same_reading<'a>(
        &self,
        admitted: &Admitted,
        session: &Session,
        stored: &[Stored<'a>],
    ) -> anyhow::Result<Option<Stored<'a>>> {
        let seal =
            |of: &Admitted| self.frame_if_intact(&of.object).map(|frame| Some(frame?.seal_of(stage::INGEST)?.hash()));
        for &(old, known) in stored.iter().filter(|(old, _)| old.outlived) {
            if admitted.outlived && old.slot == admitted.slot
                || known.begin == session.begin && known.steps == session.steps && seal(old)? == seal(admitted)?
            {
                return Ok(Some((old, known)));
            }
        }
        Ok(None)
    }
}

/// The frame of the same file, else of the same session in a file that is gone: clients move their transcripts.
/// A file whose frame has just `arrived` is not gone, though it may be on another machine.
fn predecessor<'a>(session: &Session, stored: &[Stored<'a>], arrived: &BTreeSet<String>) -> Option<Stored<'a>> {
    let is_alike = |known: &Session| {
        (&known.begin.format, known.begin.redacted) == (&session.begin.format, session.begin.redacted)
    };
    let candidates = || stored.iter().copied().filter(|(old, known)| !old.outlived && is_alike(known));
    let has_moved = |known: &Session| {
        known.episodes.first() == session.episodes.first()
            && known.steps <= session.steps
            && !arrived.contains(&known.begin.source)
            && !Path::new(&known.begin.source).exists()
    };
    candidates()
        .find(|(_, known)| assize_secrets::mask(&known.begin.source) == session.begin.source)
        .or_else(|| candidates().find(|(_, known)| has_moved(known)))
}
