//! The flags of the commands that prove things about a home.

use std::path::PathBuf;

use clap::{Args, Parser};

use super::{HomeFlag, Input};

/// Print a signed note over the ledger, to keep where the agents cannot write
#[derive(Args)]
pub struct Checkpoint {
    /// The signing key, which is made if there is none [default: $ASSIZE_KEY, else the config's, else in the home]
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// Print the public key, for `verify --key`, and sign nothing
    #[arg(long)]
    pub public_key: bool,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Write one audit with its frames, rules and proof, for `assize verify` to check with no home
#[derive(Args)]
pub struct Bundle {
    /// The audit's number
    pub number: u64,
    /// Prove it against this checkpoint [default: the last one signed]
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The key whose last checkpoint is used [default: as for `assize checkpoint`]
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Check a stream, a bundle or a home, and name the first thing that was changed
#[derive(Parser)]
#[command(name = "assize-verify", version)]
#[command(mut_arg("file", |file| file.help("A stream or a bundle, or - for standard input [default: -]")))]
pub struct Verify {
    #[command(flatten)]
    pub input: Input,
    /// Copy the stream, or the bundle's frames, to standard output, and withhold the end on a fault
    #[arg(long)]
    pub pass: bool,
    /// Check a whole home, and not a stream; without DIR, the usual one
    #[arg(long, value_name = "DIR", conflicts_with_all = ["file", "pass"])]
    pub home: Option<Option<PathBuf>>,
    /// Hold the home, or the bundle, to the checkpoints in this file
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// The key that must have signed: a public key, or a key's file [default for a home: the key that signs for it]
    #[arg(long, value_name = "KEY")]
    pub key: Option<PathBuf>,
}
