//! Finds many short strings at once. They are too many for vector search, and an automaton must wait for each byte's
//! state before it can take the next. A table of their first three bytes needs no such wait.

use std::cmp::Reverse;
use std::ops::Range;

const OPENING_BYTES: usize = 3;
const TABLE_BITS: u32 = 14;
/// So many places are ruled out together.
const STRIDE: usize = 8;

pub(crate) struct Anchors {
    /// For each hash of an opening, its group counted from 1, or 0.
    table: Box<[u16; 1 << TABLE_BITS]>,
    /// The anchors with one hash, longest first, each with its owner.
    groups: Vec<Vec<(&'static [u8], usize)>>,
}

impl Anchors {
    pub fn new(owned: impl Iterator<Item = (&'static str, usize)>) -> Anchors {
        let (mut table, mut groups) = (Box::new([0; 1 << TABLE_BITS]), Vec::new());
        for (anchor, owner) in owned {
            assert!(anchor.len() >= OPENING_BYTES, "the anchor `{anchor}` is too short");
            let group = &mut table[slot(word_at(anchor.as_bytes(), 0))];
            if *group == 0 {
                groups.push(Vec::new());
                *group = groups.len() as u16;
            }
            groups[usize::from(*group) - 1].push((anchor.as_bytes(), owner));
        }
        groups.iter_mut().for_each(|group| group.sort_by_key(|(anchor, _)| Reverse(anchor.len())));
        Anchors { table, groups }
    }

    /// The longest anchor at each place, and its owner. One that starts within another is passed over.
    pub fn find_in(&self, text: &str) -> impl Iterator<Item = (Range<usize>, usize)> {
        let mut from = 0;
        std::iter::from_fn(move || self.next(text.as_bytes(), from).inspect(|(place, _)| from = place.end))
    }

    fn next(&self, bytes: &[u8], mut from: usize) -> Option<(Range<usize>, usize)> {
        while from + OPENING_BYTES <= bytes.len() {
            let mut likely = match bytes[from..].first_chunk() {
                Some(window) => self.likely_places(window),
                None => u8::MAX,
            };
            while likely != 0 {
                if let Some(found) = self.at(bytes, from + likely.trailing_zeros() as usize) {
                    return Some(found);
                }
                likely &= likely - 1;
            }
            from += STRIDE;
        }
        None
    }

    /// A bit for each place at which an anchor may start.
    fn likely_places(&self, window: &[u8; STRIDE + OPENING_BYTES]) -> u8 {
        let groups: [u16; STRIDE] = std::array::from_fn(|at| self.table[slot(word_at(window, at))]);
        if groups.iter().fold(0, |any, group| any | group) == 0 {
            return 0;
        }
        groups.iter().rfold(0, |places, &group| places << 1 | u8::from(group != 0))
    }

    fn at(&self, bytes: &[u8], start: usize) -> Option<(Range<usize>, usize)> {
        let rest = bytes.get(start..).filter(|rest| rest.len() >= OPENING_BYTES)?;
        let group = &self.groups[usize::from(self.table[slot(word_at(rest, 0))].checked_sub(1)?)];
        let (anchor, owner) = group.iter().find(|(anchor, _)| rest.starts_with(anchor))?;
        Some((start..start + anchor.len(), *owner))
    }
}

/// The opening at a place, and whatever byte follows it.
#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(match bytes[at..].first_chunk() {
        Some(word) => *word,
        None => [bytes[at], bytes[at + 1], bytes[at + 2], 0],
    })
}

/// The factor's low byte is zero, which shifts the word's fourth byte out.
#[inline(always)]
fn slot(word: u32) -> usize {
    (word.wrapping_mul(0x9E37_7900) >> (u32::BITS - TABLE_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::Anchors;

    #[test]
    fn finds_the_longest_of_the_first_wherever_it_stands() {
        let anchors = Anchors::new(["sk-", "sk-ant-", "ant-x", "hf_"].into_iter().zip(0..));
        for (before, after) in (0..20).flat_map(|before| (0..12).map(move |after| (before, after))) {
            let text = format!("{}sk-ant-xésk-anhf_{}", "s".repeat(before), "k".repeat(after));
            let found: Vec<_> = anchors.find_in(&text).map(|(place, owner)| (&text[place], owner)).collect();
            assert_eq!(found, [("sk-ant-", 1), ("sk-", 0), ("hf_", 3)]);
        }
    }
}
