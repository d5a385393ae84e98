//! Positions in a session, and what lies between two of them.

use std::ops::Range;

use super::{Act, Attempt, Change, Deed, Goal, Run, Session, Sieve, Verdict};

/// How many steps away context is looked for. Far more than an agent holds in mind, and it keeps the work on a huge
/// session in proportion to its length.
const REACH: usize = 2000;

/// A step, and a command or edit within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pos {
    pub step: usize,
    pub part: usize,
}

impl Pos {
    pub fn at(step: usize) -> Pos {
        Pos { step, part: 0 }
    }

    /// What came before, within reach.
    pub fn recent(self) -> Range<Pos> {
        Pos::at(self.step.saturating_sub(REACH))..self
    }

    /// What comes after, within reach, and before the step `end`.
    pub fn until(self, end: usize) -> Range<Pos> {
        Pos { part: self.part + 1, ..self }..Pos::at(end.min(self.step + REACH))
    }
}

/// The part of a list, in the order of its positions, that lies in a range.
pub fn within<T>(items: &[T], range: Range<Pos>, pos: impl Fn(&T) -> Pos) -> &[T] {
    &items[places_within(items, range, pos)]
}

/// Where that part lies in the list.
pub fn places_within<T>(items: &[T], range: Range<Pos>, pos: impl Fn(&T) -> Pos) -> Range<usize> {
    let start = items.partition_point(|item| pos(item) < range.start);
    start..items.partition_point(|item| pos(item) < range.end).max(start)
}

impl<'r> Session<'r> {
    /// The call at a position that came from one.
    pub fn deed(&self, pos: Pos) -> &Deed<'r> {
        &self.deeds[self.deeds.partition_point(|deed| deed.step < pos.step)]
    }

    /// The command at a position that came from one.
    pub fn act(&self, pos: Pos) -> Act<'_> {
        self.deed(pos).act(pos.part)
    }

    /// The commands that the agent ran or tried to run.
    pub fn acts(&self) -> impl Iterator<Item = Act<'_>> {
        self.deeds.iter().flat_map(Deed::acts).filter(Act::is_agents)
    }

    pub fn acts_in(&self, range: Range<Pos>) -> impl DoubleEndedIterator<Item = Act<'_>> {
        let deeds = self.deeds_in(Pos::at(range.start.step)..Pos::at(range.end.step + 1));
        deeds.iter().flat_map(Deed::acts).filter(move |act| act.is_agents() && range.contains(&act.pos))
    }

    /// Whether any of the agent's commands in a range, however long, passes the sieve's test.
    pub fn has_act(&self, sieve: &Sieve, range: Range<Pos>, test: impl Fn(&Act) -> bool) -> bool {
        let steps = Pos::at(range.start.step)..Pos::at(range.end.step + 1);
        let passing = |place: usize| self.deeds[place].acts().filter(|act| act.is_agents() && test(act));
        let places = places_within(&self.deeds, steps, |deed| Pos::at(deed.step));
        sieve
            .sift(places, |place| passing(place).next().is_some())
            .flat_map(passing)
            .any(|act| range.contains(&act.pos))
    }

    /// The changes in a range, however long, that pass the sieve's test.
    pub fn sifted_changes<'s>(
        &'s self,
        sieve: &Sieve,
        range: Range<Pos>,
        test: impl Fn(&Change) -> bool,
    ) -> impl DoubleEndedIterator<Item = &'s Change> {
        let changes = &self.files.changes;
        let places = places_within(changes, range, |change| change.pos);
        sieve.sift(places, move |place| test(&changes[place])).map(|place| &changes[place])
    }

    /// The calls that start in the range, and not in the step at which it ends.
    pub fn deeds_in(&self, range: Range<Pos>) -> &[Deed<'r>] {
        within(&self.deeds, range.start..Pos::at(range.end.step), |deed| Pos::at(deed.step))
    }

    /// The calls that start after one position and before another.
    pub fn deeds_between(&self, from: Pos, to: Pos) -> &[Deed<'r>] {
        self.deeds_in(Pos::at(from.step + 1)..to)
    }

    pub fn changes_in(&self, range: Range<Pos>) -> std::slice::Iter<'_, Change> {
        self.files.changes_in(range)
    }

    pub fn attempts_in(&self, range: Range<Pos>) -> std::slice::Iter<'_, Attempt> {
        within(&self.attempts, range, |attempt| attempt.pos).iter()
    }

    pub fn attempt_at(&self, pos: Pos) -> Option<&Attempt> {
        self.attempts_in(pos..Pos { part: pos.part + 1, ..pos }).next()
    }

    pub fn last_success(&self, goal: Goal, range: Range<Pos>) -> Option<&Attempt> {
        self.attempts_in(range).rfind(|attempt| attempt.goal == goal && attempt.verdict == Verdict::Passed)
    }

    pub fn runs_in(&self, range: Range<Pos>) -> std::slice::Iter<'_, Run> {
        within(&self.runs, range, |run| run.pos).iter()
    }
}
