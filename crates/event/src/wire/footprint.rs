//! Which files a session read and wrote, and when: enough to compare it with other sessions.

record! {
    /// When a session was at work, and what it did to files. Times are milliseconds since 1970.
    Footprint as "footprint" {}
    optional {
        /// Each stretch of time in which an agent of the session was at work, in order.
        turns: Vec<[i64; 2]>,
        /// Each stretch in which it waited for another agent that it had started as a command.
        waits: Vec<[i64; 2]>,
        /// What it did to each path.
        trails: Vec<Trail>,
        /// Each name under which it ran `assize overlap claim`, and when.
        claimed_as: Vec<(String, i64)>,
        /// The writes that are left out because the transcript gives them no time.
        untimed: u64,
    }
}

record! {
    /// What a session did to one file or folder.
    Trail {
        /// From the top of the checkout, else from the working directory, where it lies inside.
        path: String,
        /// In order. Of several reads in a row, only the last.
        touches: Vec<Touch>,
    }
}

record! {
    /// One thing done to a path. The hashes are 32-bit FNV-1a, of lines without the blanks around them.
    Touch {
        /// What was done.
        kind: TouchKind,
        /// When.
        time: i64,
    }
    optional {
        /// The line of the call's record.
        line: Option<u64>,
        /// The call's id, if it has no line.
        step: Option<String>,
        /// The call's file, if it is not the session's `source`.
        file: Option<String>,
        /// The start of the command, or of the longest line that an edit changed.
        quote: String,
        /// Where a move took it.
        to: Option<String>,
        /// When the session itself took it back.
        undone: Option<i64>,
        /// The hash of the longest line that came.
        added: u32,
        /// The hash of the longest line that went.
        removed: u32,
        /// The sum of the hashes of the lines that came, less those that went.
        delta: u32,
        /// For a whole text, a Bloom filter of its lines, in hex.
        lines: String,
    }
}

words! {
    /// What was done to a path.
    TouchKind {
        /// Its content was shown to the agent.
        Read = "read",
        /// A part was changed.
        Edit = "edit",
        /// It was made, where there was none.
        Create = "create",
        /// It was written whole.
        Write = "write",
        /// It was removed, with all below it.
        Delete = "delete",
        /// It was renamed.
        Move = "move",
        /// Git put back the tracked files there, or stashed their changes for good.
        Restore = "restore",
        /// Git removed the untracked files there.
        Clean = "clean",
        /// A commit was made there.
        Commit = "commit",
        /// Other commits were merged or pulled in there.
        Integrate = "integrate",
        /// Something that this release does not know.
        #[default]
        #[serde(other)]
        Other = "other",
    }
}

const BITS_FOR_A_LINE: usize = 8;
const MOST_FILTER_DIGITS: usize = 2048;

impl Touch {
    /// Fills `lines` from the hashes of a whole text's lines.
    #[doc(hidden)]
    pub fn set_lines(&mut self, hashes: &[u32]) {
        let mut digits = vec![0; (hashes.len() * BITS_FOR_A_LINE / 4).clamp(16, MOST_FILTER_DIGITS)];
        for &hash in hashes {
            places(hash, digits.len()).into_iter().for_each(|(digit, bit)| digits[digit] |= bit);
        }
        self.lines = digits.into_iter().filter_map(|digit| char::from_digit(digit, 16)).collect();
    }

    /// Whether the text surely lacks a line with this hash. `None` if the text or the line is not known.
    #[doc(hidden)]
    pub fn lacks_line(&self, hash: u32) -> Option<bool> {
        let digits = Some(self.lines.as_bytes()).filter(|digits| !digits.is_empty() && hash != 0)?;
        let is_unset = |(digit, bit): (usize, u32)| char::from(digits[digit]).to_digit(16).unwrap_or(bit) & bit == 0;
        Some(places(hash, digits.len()).into_iter().any(is_unset))
    }
}

/// Three bits of a filter, each as a hex digit's place and a bit of that digit.
fn places(hash: u32, digits: usize) -> [(usize, u32); 3] {
    [0, 11, 22].map(|turn| {
        let bit = (hash.rotate_right(turn).wrapping_mul(0x9e37_79b1) >> 8) as usize % (digits * 4);
        (bit / 4, 1 << (bit % 4))
    })
}
