//! How a session divides into requests.

record! {
    /// A human request and the work that it caused.
    Episode as "episode" {
        /// Derived from the id of its first step.
        id: String,
        /// Whether a later request, or final agent text with no call pending, has ended it.
        finished: bool,
        /// Its steps, in pages that an analyst can read at once.
        slices: Vec<Slice>,
    }
    optional {
        /// The id of the message that asked for the work.
        request: Option<String>,
    }
}

impl Episode {
    /// Whether the event with this `seq` lies in the episode.
    pub fn contains(&self, seq: u64) -> bool {
        self.slices.iter().any(|slice| slice.contains(seq))
    }
}

record! {
    /// A run of a frame's events.
    Slice {
        /// The `seq` of the first.
        first: u64,
        /// The `seq` of the last.
        last: u64,
    }
}

impl Slice {
    /// Whether the event with this `seq` lies in the slice.
    pub fn contains(&self, seq: u64) -> bool {
        (self.first..=self.last).contains(&seq)
    }
}
