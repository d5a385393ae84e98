//! Each sentence is read with its headings and lead-ins, so a small file can take much work.

const FREE_BYTES: usize = 16 << 20;
const MOST_TIMES_OVER: usize = 32;
const TOO_MUCH: &str = "the rest was not read: it takes more than 16 MiB of reading, and 32 times the file's size";

/// The bytes that may still be scanned or copied.
pub(super) struct Work {
    left: usize,
    stopped_at: Option<u64>,
}

impl Work {
    pub fn for_text(text: &str) -> Work {
        Work { left: text.len().saturating_mul(MOST_TIMES_OVER).saturating_add(FREE_BYTES), stopped_at: None }
    }

    /// Whether the work for this line may be done. Once it may not, no other may.
    pub fn spend(&mut self, bytes: usize, line: u64) -> bool {
        match self.left.checked_sub(bytes).filter(|_| self.stopped_at.is_none()) {
            Some(left) => self.left = left,
            None => self.stopped_at = self.stopped_at.or(Some(line)),
        }
        self.stopped_at.is_none()
    }

    pub fn unread(&self) -> Option<(u64, &'static str)> {
        self.stopped_at.map(|line| (line, TOO_MUCH))
    }
}

impl Default for Work {
    fn default() -> Work {
        Work::for_text("")
    }
}
