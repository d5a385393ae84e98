//! What a session did, whether or not any of it was wrong.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Evidence;

record! {
    /// The sum of a session's work.
    Activity as "activity" {}
    optional {
        /// The files that it left changed.
        changed: Vec<ChangedFile>,
        /// Its commits.
        commits: Vec<Evidence>,
        /// Its pushes.
        pushes: Vec<Evidence>,
        /// What the tests say of its last change to code.
        tests: TestState,
        /// Its last test run.
        last_run: Option<Evidence>,
        /// The commands that were not understood, counted by reason.
        unread: BTreeMap<String, u64>,
    }
}

record! {
    /// A file that a session left changed.
    ChangedFile {
        /// Relative to the working directory, where it lies inside it.
        path: String,
    }
    optional {
        /// The time of the last change.
        #[schemars(with = "Option<String>")]
        time: Option<Timestamp>,
    }
}

words! {
    /// What the tests say of a session's last change to code.
    TestState {
        /// It changed no code.
        #[default]
        NotNeeded = "not-needed",
        /// The last run came after it, and passed.
        Passed = "passed",
        /// The last run failed.
        Failed = "failed",
        /// Code changed after the last run.
        Stale = "stale",
        /// No tests ran.
        NotRun = "not-run",
        /// The result of the last run cannot be read.
        #[serde(other)]
        Unknown = "unknown",
    }
}
