//! What sessions add up to, so that a report can count those that it does not read.

use std::iter::Sum;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::Session;

/// The default report looks this far back from the latest step.
pub const DAY: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub sessions: usize,
    pub episodes: usize,
    pub examined: usize,
    pub gaps: usize,
    /// Sessions whose written rules are not known, because their repository could not be read.
    pub without_rules: usize,
    pub undecided: usize,
    /// Commands that were not understood.
    pub unread: usize,
    pub refusals: usize,
    pub cleared: usize,
}

impl Totals {
    pub fn of(session: &Session) -> Totals {
        Totals {
            sessions: 1,
            episodes: session.episodes.len(),
            examined: session.examined,
            gaps: session.gaps,
            without_rules: usize::from(session.project.unbound.is_some() && session.rule_files.is_empty()),
            undecided: session.undecided() as usize,
            unread: session.activity.unread.values().fold(0, |sum, &count| sum.saturating_add(count as usize)),
            refusals: session.refusals.len(),
            cleared: session.cleared.len(),
        }
    }

    pub fn plus(self, other: Totals) -> Totals {
        self.combine(other, usize::saturating_add)
    }

    pub fn minus(self, other: Totals) -> Totals {
        self.combine(other, usize::saturating_sub)
    }

    fn combine(self, other: Totals, each: fn(usize, usize) -> usize) -> Totals {
        Totals {
            sessions: each(self.sessions, other.sessions),
            episodes: each(self.episodes, other.episodes),
            examined: each(self.examined, other.examined),
            gaps: each(self.gaps, other.gaps),
            without_rules: each(self.without_rules, other.without_rules),
            undecided: each(self.undecided, other.undecided),
            unread: each(self.unread, other.unread),
            refusals: each(self.refusals, other.refusals),
            cleared: each(self.cleared, other.cleared),
        }
    }
}

impl<'a> Sum<&'a Session> for Totals {
    fn sum<I: Iterator<Item = &'a Session>>(sessions: I) -> Totals {
        sessions.map(Totals::of).fold(Totals::default(), Totals::plus)
    }
}
