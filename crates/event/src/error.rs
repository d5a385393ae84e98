//! What can go wrong with a stream.

use std::fmt;

use crate::envelope::VERSION;

/// Why a stream could not be read, extended or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The bytes are not what was written.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// A later release wrote the line.
    #[error(
        "line {line}: format version {found} is newer than version {VERSION}, which this release reads; upgrade assize"
    )]
    #[non_exhaustive]
    Version {
        /// The line, from 1.
        line: u64,
        /// Its `v`.
        found: u64,
    },
    /// A payload does not fit its type.
    #[error("event {seq} is not a valid `{kind}`")]
    #[non_exhaustive]
    Payload {
        /// The event's position in its chain.
        seq: u64,
        /// The event's type.
        kind: String,
        /// What does not fit.
        source: serde_json::Error,
    },
    /// A stage was given a frame that skipped an earlier stage.
    #[error("session {session} has no `{stage}` seal: pipe the stream through assize-{stage} first")]
    #[non_exhaustive]
    Unsealed {
        /// The session's id.
        session: String,
        /// The missing stage.
        stage: String,
    },
    /// A stage or type name that cannot stand in an envelope.
    #[error("{0:?} cannot name a stage or a type: use visible ASCII, without quotes or backslashes")]
    Name(String),
    /// A stage's own failure.
    #[error(transparent)]
    Stage(#[from] Box<dyn std::error::Error + Send + Sync>),
}

/// The first line that is not as it was written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}: {detail}")]
#[non_exhaustive]
pub struct Fault {
    /// The line, from 1.
    pub line: u64,
    /// The likeliest change. That there was a change is certain.
    pub cause: Cause,
    /// What was seen.
    pub detail: String,
}

impl Fault {
    pub(crate) fn new(line: u64, cause: Cause, detail: impl Into<String>) -> Fault {
        Fault { line, cause, detail: detail.into() }
    }
}

/// A kind of change to a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A line's bytes changed.
    Edited,
    /// Lines are gone.
    Removed,
    /// A line or a frame was added.
    Inserted,
    /// Lines or frames changed places.
    Reordered,
    /// The end is gone.
    CutShort,
    /// A whole frame is gone.
    FrameMissing,
    /// The input never was a stream.
    NotAStream,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Cause::Edited => "edited",
            Cause::Removed => "removed",
            Cause::Inserted => "inserted",
            Cause::Reordered => "reordered",
            Cause::CutShort => "cut short",
            Cause::FrameMissing => "frame missing",
            Cause::NotAStream => "not a stream",
        })
    }
}
