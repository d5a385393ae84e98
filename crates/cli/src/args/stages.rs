//! The flags of the stages, each of which is also a program of its own.

use std::path::PathBuf;

use clap::{Args, Parser};

use super::{Analysts, Sharding};
use crate::rules::args::{Repo, RuleFiles};

/// Stage 1: turn transcripts into a stream, with secrets masked
#[derive(Parser)]
#[command(name = "assize-ingest", version)]
pub struct Ingest {
    /// Transcript files or folders, or - for standard input [default: what is piped in, else the agents' own folders]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub repo: Repo,
    /// Give secrets fingerprints under the key in this file, so that one that crosses projects can be found
    #[arg(long, value_name = "FILE", help_heading = "Privacy")]
    pub fingerprint_key: Option<PathBuf>,
    /// Use the sources, converters, protocols, masks and key of this home; without DIR, the usual one
    #[arg(long, value_name = "DIR")]
    pub home: Option<Option<PathBuf>>,
    /// Read the paths in this file too, or with - those on standard input: one on each line, or each ended by NUL
    #[arg(long, value_name = "FILE")]
    pub list: Option<PathBuf>,
    #[command(flatten)]
    pub sharding: Sharding,
}

/// Stage 2: divide each session into episodes
#[derive(Parser)]
#[command(name = "assize-segment", version)]
pub struct Segment {
    #[command(flatten)]
    pub input: Input,
}

/// Stage 3: raise signals, each with its defences
#[derive(Parser)]
#[command(name = "assize-detect", version)]
pub struct Detect {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub rules: RuleFiles,
}

/// Stage 4: put the cases to analysts
#[derive(Parser)]
#[command(name = "assize-judge", version)]
pub struct Judge {
    #[command(flatten)]
    pub input: Input,
    /// Use this home's config, consents and stored opinions, and store new opinions there; without DIR, the usual one
    #[arg(long, value_name = "DIR")]
    pub home: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub analysts: Analysts,
}

/// Stage 5: record findings; with --home, store the sessions and write audits
#[derive(Parser)]
#[command(name = "assize-audit", version)]
pub struct Audit {
    /// Streams, such as all the shards of a job, or - for standard input [default: -]
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// The home to write to; without DIR, the usual one. Without this flag, nothing is stored
    #[arg(long, value_name = "DIR")]
    pub home: Option<Option<PathBuf>>,
}

/// The default analyst: reads one case on each line, and writes one opinion on each
#[derive(Parser)]
#[command(name = "assize-clerk", version)]
pub struct Clerk {}

#[derive(Args)]
pub struct Input {
    /// A stream, or - for standard input [default: -]
    pub file: Option<PathBuf>,
}
