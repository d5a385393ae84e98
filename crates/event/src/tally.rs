//! What `stream.end` commits to: the number of frames and their last hashes.

use crate::envelope::{Event, hash_after};
use crate::wire::Seal;
use crate::{Cause, Fault, Frame, Hash};

/// So many frames are remembered one by one, only to name the cause of a fault.
const MOST_REMEMBERED: usize = 1024;

#[derive(serde::Deserialize)]
struct Count {
    frames: u64,
}

#[derive(Default)]
pub(crate) struct Heads {
    hasher: blake3::Hasher,
    pub count: u64,
}

impl Heads {
    pub fn add(&mut self, head: &Hash) {
        self.hasher.update(head.as_str().as_bytes());
        self.count += 1;
    }

    /// What `stream.end` follows.
    pub fn digest(&self) -> Hash {
        Hash::finish(&self.hasher)
    }
}

/// How a frame ended.
pub(crate) struct Tail {
    head: Hash,
    first_line: u64,
    line_after: u64,
    /// The stage of its last line, if that is a seal.
    sealed_by: Option<String>,
}

impl Tail {
    pub fn of(frame: &Frame, first_line: u64) -> Tail {
        let sealed_by = frame.events().next_back().filter(Event::is::<Seal>).map(|seal| seal.stage().to_owned());
        Tail { head: frame.head(), first_line, line_after: first_line + frame.events().len() as u64, sealed_by }
    }
}

/// The frames read since the last `stream.end`.
#[derive(Default)]
pub(crate) struct Tally {
    heads: Heads,
    tails: Vec<Tail>,
    /// Where the first frame without a final seal stopped. Every prefix of a chain is sound, so that is a fault only
    /// once something else is.
    unsealed_at: Option<u64>,
}

impl Tally {
    pub fn add(&mut self, tail: Tail) {
        self.heads.add(&tail.head);
        if tail.sealed_by.is_none() {
            self.unsealed_at.get_or_insert(tail.line_after);
        }
        if self.tails.len() < MOST_REMEMBERED {
            self.tails.push(tail);
        }
    }

    /// Moves a fault back to an earlier frame that lost its tail.
    pub fn earliest(&self, fault: Fault) -> Fault {
        match self.unsealed_at {
            Some(line) if fault.line == line + 1 && fault.cause == Cause::Inserted => {
                Fault::new(line, Cause::Reordered, "a frame starts before the one above it is sealed")
            }
            _ => fault,
        }
    }

    pub fn check(&self, end: &Event, line: u64) -> Result<(), Fault> {
        let read = self.heads.count;
        let stated = end.data::<Count>().map_or(end.seq(), |count| count.frames);
        let is_sound = |digest: &Hash| hash_after(digest, end.line().as_bytes()).is_some();
        if is_sound(&self.heads.digest()) && end.seq() == read {
            return Ok(());
        }
        let counts = format!("`stream.end` counts {stated} frames, and {read} were read");
        let behind = self.tails.iter().find(|tail| tail.sealed_by.as_deref() != Some(end.stage()));
        let some_are_level = self.tails.iter().any(|tail| tail.sealed_by.as_deref() == Some(end.stage()));
        Err(if stated != end.seq() {
            Fault::new(line, Cause::Edited, "`stream.end` does not match its hash")
        } else if stated > read {
            Fault::new(line, Cause::FrameMissing, counts)
        } else if let Some((first, _)) = self.last_frames(stated).filter(|(_, digest)| is_sound(digest)) {
            Fault::new(first, Cause::CutShort, "the frames above have no `stream.end` of their own, or were inserted")
        } else if stated < read {
            Fault::new(self.unsealed_at.map_or(line, |after| after - 1), Cause::Inserted, counts)
        } else if let Some(after) = self.unsealed_at.or(behind.filter(|_| some_are_level).map(|tail| tail.line_after)) {
            Fault::new(after, Cause::Removed, "the frame above lacks its last lines")
        } else if let Some(first) = self.swapped_frame(is_sound) {
            Fault::new(first, Cause::Reordered, "this frame belongs after the next one")
        } else {
            let detail = "`stream.end` does not match the frames: it was changed, or frames were replaced or reordered";
            Fault::new(line, Cause::Edited, detail)
        })
    }

    /// Where the last `count` frames start, and what their own `stream.end` would follow.
    fn last_frames(&self, count: u64) -> Option<(u64, Hash)> {
        let last = &self.tails[self.tails.len().checked_sub(usize::try_from(count).ok()?)?..];
        let heads: Vec<&str> = last.iter().map(|tail| tail.head.as_str()).collect();
        Some((last.first()?.first_line, Hash::of(heads.concat().as_bytes())))
    }

    /// The first line of a frame that changed places with its neighbour.
    fn swapped_frame(&self, is_sound: impl Fn(&Hash) -> bool) -> Option<u64> {
        let swapping = |&second: &usize| {
            let mut heads: Vec<&str> = self.tails.iter().map(|tail| tail.head.as_str()).collect();
            heads.swap(second - 1, second);
            is_sound(&Hash::of(heads.concat().as_bytes()))
        };
        (1..self.tails.len()).find(swapping).map(|second| self.tails[second - 1].first_line)
    }
}
