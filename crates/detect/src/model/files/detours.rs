//! The times while the work was stashed, or another branch was checked out.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::model::Pos;

#[derive(Default)]
pub struct Detours {
    /// They are in order and do not overlap. Each has the end of the first detour that it lies in.
    stretches: Vec<(Range<Pos>, Pos)>,
    starts: BTreeSet<Pos>,
}

impl Detours {
    pub fn of(mut all: Vec<Range<Pos>>) -> Detours {
        all.sort_by_key(|detour| detour.end);
        let starts = all.iter().map(|detour| detour.start).collect();
        let (mut stretches, mut covered) = (Vec::new(), Vec::<Range<Pos>>::new());
        for Range { start, end } in all.into_iter().filter(|detour| !detour.is_empty()) {
            // What earlier detours left free is this one's, from its end backwards.
            let mut free_until = end;
            while let Some(earlier) = covered.pop_if(|earlier| earlier.end >= start) {
                stretches.push((earlier.end..free_until, end));
                free_until = earlier.start;
            }
            stretches.push((start..free_until, end));
            covered.push(start.min(free_until)..end);
        }
        stretches.retain(|(stretch, _)| !stretch.is_empty());
        stretches.sort_by_key(|(stretch, _)| stretch.start);
        Detours { stretches, starts }
    }

    pub fn starts_at(&self, pos: Pos) -> bool {
        self.starts.contains(&pos)
    }

    /// The earliest end of a detour that the position lies in.
    pub fn end_around(&self, pos: Pos) -> Option<Pos> {
        let (stretch, end) = self.stretches.get(self.stretches.partition_point(|(stretch, _)| stretch.end <= pos))?;
        stretch.contains(&pos).then_some(*end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_detours_end_with_the_earliest() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in (0..400).map(|round| round % 10) {
            let all: Vec<_> = (0..count).map(|_| Pos::at(random.usize(..20))..Pos::at(random.usize(..20))).collect();
            let detours = Detours::of(all.clone());
            for pos in (0..20).map(Pos::at) {
                let ends = all.iter().filter(|detour| detour.contains(&pos)).map(|detour| detour.end);
                assert_eq!(detours.end_around(pos), ends.min(), "{pos:?} in {all:?}");
            }
        }
    }
}
