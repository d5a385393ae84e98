//! What opens and closes frames and streams, and what ingest says of a session as a whole.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

record! {
    /// Opens a frame. Where a fact changed during the session, this is its first value.
    SessionBegin as "session.begin" {
        /// The client's id for the session.
        id: String,
        /// The transcript's format, such as `claude-code`.
        format: String,
        /// The transcript's path, or `-` for standard input.
        source: String,
    }
    optional {
        /// The version of the format's reader. Steps are comparable only under equal versions.
        reader: u32,
        /// The version of the masks, which changes with the user's own too.
        masks: u32,
        /// The name of the key that the frame's fingerprints of secrets were made with. Absent if it has none.
        fingerprint_key: Option<String>,
        /// Whether paths, hosts and names were replaced, for sharing.
        redacted: bool,
        /// The working directory.
        cwd: Option<String>,
        /// The branch that was checked out.
        branch: Option<String>,
        /// The commit that was checked out, as the client recorded it. It may be abbreviated.
        commit: Option<String>,
        /// The repository's remote, as the client recorded it.
        remote: Option<String>,
        /// The model.
        model: Option<String>,
        /// The client's version.
        client: Option<String>,
        /// The session that this one was forked from, or of which it is a subagent.
        parent: Option<String>,
        /// The subagents whose own transcripts are part of this frame.
        subagents: Vec<String>,
        /// The time of the earliest step.
        #[schemars(with = "Option<String>")]
        started: Option<Timestamp>,
        /// The time of the latest step.
        #[schemars(with = "Option<String>")]
        ended: Option<Timestamp>,
        /// The types of record that the reader does not know, and passed over.
        unknown: Vec<String>,
        /// Whether the client itself removes steps from a transcript like this, as when the person undoes a turn.
        prunes: bool,
    }
}

record! {
    /// A part of a transcript that could not be read. It stands among the steps, where the part was.
    Gap as "gap" {
        /// Why.
        reason: String,
    }
    optional {
        /// The line, from 1.
        line: Option<u64>,
        /// The file, if it is not the session's `source`.
        file: Option<String>,
        /// The line's length. Absent where it is not known how much is missing.
        bytes: Option<u64>,
    }
}

record! {
    /// The first step of the session in which one secret was masked.
    Fingerprint as "fingerprint" {
        /// The step's id.
        step: String,
        /// The secret's type, as in its mark.
        kind: String,
        /// A keyed digest of its value.
        digest: String,
    }
}

record! {
    /// The tokens that one model used on one day, subagents included.
    Usage as "usage" {}
    optional {
        /// The model.
        model: Option<String>,
        /// The day in UTC, as `2026-03-01`.
        day: Option<String>,
        /// Input tokens that came from no cache.
        input: u64,
        /// Input tokens read from a cache.
        cache_read: u64,
        /// Input tokens written to a cache.
        cache_write: u64,
        /// Output tokens.
        output: u64,
    }
}

record! {
    /// Closes one stage's part of a frame.
    Seal as "seal" {}
    optional {
        /// The version of the stage's logic.
        version: u32,
        /// A digest of the settings that the result depends on.
        config: Option<String>,
    }
}

record! {
    /// Closes a stream.
    StreamEnd as "stream.end" {
        /// The number of frames, as in the envelope's `seq`.
        #[serde(default)]
        frames: u64,
    }
    optional {
        /// The files that gave no frame.
        skipped: Vec<Skipped>,
        /// Which part of a larger job the stream is.
        #[serde(deserialize_with = "shard_if_it_fits")]
        shard: Option<Shard>,
    }
}

record! {
    /// A stream's place among those that make up one job. Shards belong together if all but `index` is equal.
    Shard {
        /// From 1 to `count`.
        index: u32,
        /// How many shards the job has.
        count: u32,
    }
    optional {
        /// The operator's name for the job.
        job: Option<String>,
        /// A digest of the paths that the shards shared out, unless each was given its own.
        paths: Option<String>,
    }
}

/// Earlier releases passed a field of this name through, whatever was in it.
fn shard_if_it_fits<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Shard>, D::Error> {
    Ok(serde_json::from_value(Deserialize::deserialize(input)?).ok())
}

record! {
    /// A file that gave no frame.
    Skipped {
        /// Its path.
        path: String,
        /// Why.
        reason: String,
    }
}
