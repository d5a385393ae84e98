//! Tells a large transcript that packs well from a small file that unpacks without end.

use std::hash::{DefaultHasher, Hasher};

/// Up to this size, or so many times the packed size, nothing is asked.
const FREE_BYTES: u64 = 64 << 20;
const MOST_GROWTH: u64 = 200;
/// Beyond both, only lines that differ from one another may follow, as records with an id or a time do.
const MOST_BYTES: u64 = 2 << 30;
const MOST_LINE_BYTES: u64 = 32 << 20;
const FREE_REPEATED_BYTES: u64 = 1 << 20;
const LINES_REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Growth {
    unpacked: u64,
    line: DefaultHasher,
    line_bytes: u64,
    /// Digests of recent lines, each in the place that it picks.
    seen: Vec<u64>,
    new_bytes: u64,
    repeated_bytes: u64,
}

impl Growth {
    /// Takes the next unpacked bytes. The error continues "the data …".
    pub fn add(&mut self, bytes: &[u8], packed: u64) -> Result<(), String> {
        self.unpacked += bytes.len() as u64;
        if self.unpacked <= FREE_BYTES.max(packed.saturating_mul(MOST_GROWTH)) {
            (self.line, self.line_bytes) = Default::default();
            return Ok(());
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            self.extend_line(&bytes[start..=end]);
            self.end_line();
            start = end + 1;
        }
        self.extend_line(&bytes[start..]);
        let how = if self.unpacked > MOST_BYTES {
            format!("to over {} GiB", MOST_BYTES >> 30)
        } else if self.line_bytes > MOST_LINE_BYTES {
            format!("in a line of over {} MiB", MOST_LINE_BYTES >> 20)
        } else if self.repeated_bytes > self.new_bytes + FREE_REPEATED_BYTES {
            format!("to over {} MiB, by repeating its lines", FREE_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(format!("grows over {MOST_GROWTH} times, {how}: unpack it first, if you trust it"))
    }

    fn extend_line(&mut self, part: &[u8]) {
        self.line.write(part);
        self.line_bytes += part.len() as u64;
    }

    fn end_line(&mut self) {
        let (digest, length) = (std::mem::take(&mut self.line).finish(), std::mem::take(&mut self.line_bytes));
        self.seen.resize(LINES_REMEMBERED, 0);
        let is_repeat = std::mem::replace(&mut self.seen[digest as usize % LINES_REMEMBERED], digest) == digest;
        *if is_repeat { &mut self.repeated_bytes } else { &mut self.new_bytes } += length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What stops data that has already grown this far from nothing.
    fn refusal(unpacked: u64, line: impl Fn(usize) -> String) -> Option<String> {
        let mut growth = Growth { unpacked, ..Growth::default() };
        (0..40).find_map(|number| growth.add(line(number).as_bytes(), 1).err())
    }

    #[test]
    fn records_that_differ_go_on_to_the_last_limit() {
        let record = |number| format!("{number} {}\n", "x".repeat(50_000));
        assert_eq!(refusal(1 << 30, record), None);
        assert!(refusal(MOST_BYTES - 1000, record).unwrap().contains("to over 2 GiB"));
    }

    #[test]
    fn repeats_and_endless_lines_do_not() {
        let in_turns = |number| format!("{} {}\n", number % 3, "x".repeat(50_000));
        assert_eq!(refusal(0, in_turns), None);
        assert!(refusal(FREE_BYTES, in_turns).unwrap().contains("by repeating its lines"));
        assert!(refusal(FREE_BYTES, |_| "x".repeat(1 << 20)).unwrap().contains("in a line of over 32 MiB"));
    }
}
