//! Whether two claims are on one file. That is decided anew at each evaluation.

use assize_home::records::claims::{Content, Sameness};
use assize_text::path;

use super::claim::Claim;
use super::target::{self, Presence};

/// A claim, and what its target names just now.
pub(super) struct Located<'c> {
    pub claim: &'c Claim,
    presence: Presence,
    id: Option<String>,
}

impl<'c> Located<'c> {
    pub fn of(claim: &'c Claim) -> Located<'c> {
        let presence = Presence::of(&claim.made.declared.target);
        Located { claim, id: presence.id(), presence }
    }

    pub fn content(&self) -> Content {
        self.presence.content(&self.claim.made.declared.target)
    }

    /// Its target, with links followed as they are now.
    pub fn path(&self) -> String {
        target::real(self.claim.made.declared.target.as_ref())
    }

    /// The file that was claimed, and those that have taken its place.
    pub fn ids(&self) -> Vec<&String> {
        let recorded = [&self.claim.made.observed.content, self.claim.content()].map(|seen| seen.file_id.as_ref());
        // Without a time of birth, an inode of the past may be another file's by now.
        let mut ids: Vec<_> = recorded.into_iter().flatten().filter(|id| !id.ends_with(':')).chain(&self.id).collect();
        ids.dedup();
        ids
    }

    pub fn is_replaced(&self) -> bool {
        self.id.as_ref().zip(self.claim.content().file_id.as_ref()).is_some_and(|(now, then)| now != then)
    }

    /// Whether its file is gone from its path, and one of these has it under another.
    pub fn is_traced_among(&self, others: &[&Located]) -> bool {
        self.has_vanished() && others.iter().any(|other| other.id.as_ref().is_some_and(|id| self.ids().contains(&id)))
    }

    fn has_vanished(&self) -> bool {
        matches!(self.presence, Presence::Missing) && self.claim.content().file_id.is_some()
    }

    /// Whether its file may be the other's under a new name. An editor that saves by renaming leaves no inode to go by.
    fn may_succeed(&self, other: &Located) -> bool {
        let seen = u128::try_from(other.claim.made.time.as_nanosecond()).unwrap_or_default();
        let is_new = self.id.is_some() && self.presence.born().is_none_or(|born| born >= seen);
        let was_there = self.claim.made.time < other.claim.made.time && self.claim.content().file_id.is_some();
        other.has_vanished() && is_new && !was_there || matches!(other.presence, Presence::Hidden)
    }

    /// `None` for different files. With the answer comes whether one of them was moved.
    pub fn compare(&self, other: &Located) -> Option<(Sameness, bool)> {
        let (own, theirs) = (&self.claim.made.observed, &other.claim.made.observed);
        let covers = |one: &str, another: &str| {
            one == another
                || own.is_folder && path::is_within(another, one)
                || theirs.is_folder && path::is_within(one, another)
        };
        let is_copy = |one: &Located, gone: &Located| {
            let revision = &gone.claim.content().revision;
            gone.has_vanished() && revision.is_some() && *revision == one.claim.content().revision
        };
        if covers(&own.path, &theirs.path) || self.id.is_some() && self.id == other.id {
            let is_moved = self.is_replaced() || other.is_replaced();
            Some((Sameness::SameFile, is_moved && own.path != theirs.path))
        } else if self.ids().iter().any(|id| other.ids().contains(id)) {
            Some((Sameness::SameFile, true))
        } else if self.claim.shared_path().zip(other.claim.shared_path()).is_some_and(|(a, b)| covers(&a, &b)) {
            Some((Sameness::OtherCheckout, false))
        } else if own.root != theirs.root || !self.may_succeed(other) && !other.may_succeed(self) {
            None
        } else if is_copy(self, other) || is_copy(other, self) {
            Some((Sameness::SameFile, true))
        } else {
            Some((Sameness::Unresolved, false))
        }
    }
}
