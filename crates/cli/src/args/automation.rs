//! The flags of the commands for hooks, repositories and packagers.

use std::path::PathBuf;

use clap::Args;

use super::{HomeFlag, ListFormat};

/// Take in the session whose turn has ended. A client calls this, once `assize setup --hooks` has told it to
#[derive(Args)]
pub struct Hook {
    /// Send the agent back, once, to put right a contradicted claim or a required check that it skipped
    #[arg(long)]
    pub hand_back: bool,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Name the session that made a commit, what was verified before it, and its findings
#[derive(Args)]
pub struct Blame {
    /// A hash, or any revision such as HEAD~2
    pub commit: String,
    /// The repository that has the commit [default: here]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
    #[command(flatten)]
    pub home: HomeFlag,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

/// Print a script that completes commands and flags in your shell
#[derive(Args)]
pub struct Completions {
    /// The shell
    pub shell: clap_complete::Shell,
    /// The program to complete, such as assize-ingest
    #[arg(default_value = "assize")]
    pub program: String,
}

/// Write the man pages into a folder
#[derive(Args)]
pub struct Man {
    /// It is made if there is none
    pub dir: PathBuf,
}
