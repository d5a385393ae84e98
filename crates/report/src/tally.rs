//! What became of the claims and acts that one rule was applied to.

use assize_event::wire::Coverage;

/// Applied, broken, blocked, allowed, excused and undecided.
#[derive(Clone, Copy, Default)]
pub struct Tally([u64; 6]);

impl Tally {
    pub fn of(coverage: &Coverage) -> Tally {
        let undecided = coverage.undecided.values().fold(0_u64, |sum, count| sum.saturating_add(*count));
        Tally([coverage.checked, coverage.broken, coverage.blocked, coverage.allowed, coverage.excused, undecided])
    }

    pub fn add(&mut self, other: Tally) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum = sum.saturating_add(count));
    }

    /// The first is the sum of the others.
    pub fn named(&self) -> [(&'static str, u64); 7] {
        let [applied, broken, blocked, allowed, excused, undecided] = self.0;
        let kept = self.0[1..].iter().fold(applied, |rest, count| rest.saturating_sub(*count));
        [
            ("applied", applied),
            ("kept", kept),
            ("broken", broken),
            ("blocked", blocked),
            ("allowed", allowed),
            ("excused", excused),
            ("undecided", undecided),
        ]
    }
}
