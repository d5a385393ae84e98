//! Takes new frames into the ledger, each in the place of the frame that it continues.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::bail;
use assize_event::short_id;
use assize_event::wire::{Role, Step};
use assize_findings::Session;

use crate::records::{Admitted, Superseded};
use crate::{Home, Ledger, Staged};

impl Home {
    /// `known` has the summary of each current frame, and gains the new ones. Returns the frames that are no longer in force.
    pub(crate) fn admit(
        &self,
        mut staged: Vec<Staged>,
        ledger: &mut Ledger,
        known: &mut BTreeMap<String, Session>,
    ) -> anyhow::Result<Vec<String>> {
        let mut slots: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for admitted in ledger.sessions.values() {
            slots.entry(admitted.session.clone()).or_default().insert(admitted.slot.clone());
        }
        // Joined streams may hold a session at several stages of its growth.
        staged.sort_by_key(|one| (one.session.begin.started, one.session.steps));
        let mut released = Vec::new();
        for Staged { mut admitted, session } in staged {
            let own = slots.entry(admitted.session.clone()).or_default();
            let stored: Vec<(&Admitted, &Session)> = own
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
            if let Some((old, old_session)) = predecessor(&admitted, &session, &stored) {
                let (old, has_lost_steps) =
                    (old.clone(), self.has_lost_steps((&old.object, old_session), (&admitted.object, &session)));
                // Whoever can edit a transcript must not be able to erase what it showed.
                if has_lost_steps {
                    let outlived =
                        Admitted { slot: short_id(&[&old.slot, &old.object]), outlived: true, ..old.clone() };
                    ledger.append(&outlived)?;
                    own.insert(outlived.slot);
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
    fn has_lost_steps(&self, (old, old_session): (&str, &Session), (new, new_session): (&str, &Session)) -> bool {
        let versions = |session: &Session| (session.begin.reader, session.begin.masks);
        let steps = |object| Some(self.frame(object).ok()?.steps().ok()?.into_iter().map(|(_, step)| step));
        // What the client says at the end of a file may be read otherwise once more follows.
        let is_settled = |step: &Step| {
            !matches!(step, Step::Note(_)) && !matches!(step, Step::Message(message) if message.role != Role::Agent)
        };
        let is_comparable = versions(old_session) == versions(new_session);
        // An old frame that cannot be read stays too, so that `verify` goes on saying so.
        is_comparable
            && steps(old).zip(steps(new)).is_none_or(|(old, new)| {
                let new: BTreeMap<String, Step> = new.map(|step| (step.id().to_owned(), step)).collect();
                let old: Vec<Step> = old.collect();
                let settled = &old[..old.iter().rposition(is_settled).map_or(0, |last| last + 1)];
                settled.iter().any(|step| new.get(step.id()).is_none_or(|same| same.texts() != step.texts()))
            })
    }
}

/// The frame of the same file, else of the same session in a file that is gone: clients move their transcripts.
fn predecessor<'a>(
    admitted: &Admitted,
    session: &Session,
    stored: &[(&'a Admitted, &'a Session)],
) -> Option<(&'a Admitted, &'a Session)> {
    let candidates =
        || stored.iter().copied().filter(|(old, known)| !old.outlived && known.begin.format == session.begin.format);
    let has_moved = |known: &Session| {
        known.episodes.first() == session.episodes.first()
            && known.steps <= session.steps
            && !Path::new(&known.begin.source).exists()
    };
    let redone = stored.iter().copied().find(|(old, _)| admitted.outlived && old.slot == admitted.slot);
    redone
        .or_else(|| candidates().find(|(_, known)| known.begin.source == session.begin.source))
        .or_else(|| candidates().find(|(_, known)| has_moved(known)))
}
