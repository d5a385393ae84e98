//! Searches that remember their answers. Each claim of a long session may ask about all that came before it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// What one test said of the items of one list, by their places. Each item is tested once at the most, and a stretch
/// that failed is crossed in one move. So a sieve must always be given the same list and the same test.
#[derive(Default)]
pub struct Sieve {
    passed: RefCell<BTreeSet<usize>>,
    /// The end of each stretch that failed, by its start. No two touch.
    failed: RefCell<BTreeMap<usize, usize>>,
}

struct Sifted<'s, T> {
    sieve: &'s Sieve,
    left: Range<usize>,
    test: T,
}

impl Sieve {
    /// The places that pass the test.
    pub fn sift(&self, places: Range<usize>, test: impl Fn(usize) -> bool) -> impl DoubleEndedIterator<Item = usize> {
        Sifted { sieve: self, left: places, test }
    }

    /// `None` if the item passes, else the stretch around it that is known to fail.
    fn failure(&self, place: usize, test: impl Fn(usize) -> bool) -> Option<Range<usize>> {
        let before = self.failed.borrow().range(..=place).next_back().map(|(&start, &end)| start..end);
        if before.as_ref().is_some_and(|before| before.contains(&place)) {
            return before;
        }
        if self.passed.borrow().contains(&place) || test(place) {
            self.passed.borrow_mut().insert(place);
            return None;
        }
        let mut failed = self.failed.borrow_mut();
        let start = before.filter(|before| before.end == place).map_or(place, |before| before.start);
        let end = failed.remove(&(place + 1)).unwrap_or(place + 1);
        failed.insert(start, end);
        Some(start..end)
    }
}

impl<T: Fn(usize) -> bool> Iterator for Sifted<'_, T> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            let place = self.left.next()?;
            let Some(failed) = self.sieve.failure(place, &self.test) else { return Some(place) };
            self.left.start = failed.end;
        }
    }
}

impl<T: Fn(usize) -> bool> DoubleEndedIterator for Sifted<'_, T> {
    fn next_back(&mut self) -> Option<usize> {
        loop {
            let place = self.left.next_back()?;
            let Some(failed) = self.sieve.failure(place, &self.test) else { return Some(place) };
            self.left.end = failed.start;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_a_filter_finds_and_tests_each_item_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for rarity in 1..40 {
            let passes: Vec<bool> = (0..60).map(|_| random.usize(..rarity) == 0).collect();
            let (sieve, tested) = (Sieve::default(), RefCell::new(BTreeSet::new()));
            let test = |place: usize| {
                assert!(tested.borrow_mut().insert(place));
                passes[place]
            };
            for _ in 0..50 {
                let places = random.usize(..=60)..random.usize(..=60);
                let (mut sifted, mut filtered) = (sieve.sift(places.clone(), test), places.filter(|&at| passes[at]));
                for _ in 0..random.usize(..6) {
                    match random.bool() {
                        true => assert_eq!(sifted.next(), filtered.next()),
                        false => assert_eq!(sifted.next_back(), filtered.next_back()),
                    }
                }
            }
        }
    }
}
