//! The flags and help of the commands about what there is to read.

use std::path::PathBuf;

use clap::Args;

use super::{HomeFlag, ListFormat};

/// Print, install or remove a schedule and the clients' hooks; add and drop sources of transcripts
#[derive(Args)]
pub struct Setup {
    /// A file, a folder or a pattern such as '~/code/*/.aider.chat.history.md' for every run to read. Can be repeated
    #[arg(long, value_name = "PATH")]
    pub source: Vec<PathBuf>,
    /// A source to read no longer. Can be repeated
    #[arg(long, value_name = "PATH")]
    pub drop_source: Vec<PathBuf>,
    /// A timer that runs assize: systemd's, launchd's or a Windows task
    #[arg(long)]
    pub timer: bool,
    /// A line in your crontab that runs assize
    #[arg(long)]
    pub cron: bool,
    /// How often the timer or the line runs it
    #[arg(long, value_name = "MINUTES", value_parser = clap::value_parser!(u8).range(1..=60), default_value_t = 15)]
    pub every: u8,
    /// A hook that takes each session in as its turns end [default: for the clients that are here]
    #[arg(long, value_name = "CLIENT", num_args = 0.., value_delimiter = ',', value_parser = crate::setup::CLIENTS.map(|client| client.name))]
    pub hooks: Option<Vec<String>>,
    /// Have the hook send the agent back, once, to put right a contradicted claim or a required check that it skipped
    #[arg(long, requires = "hooks")]
    pub hand_back: bool,
    /// Install what is chosen, which is otherwise only printed
    #[arg(long, conflicts_with = "remove")]
    pub install: bool,
    /// Remove what is chosen [default: all that assize has installed]
    #[arg(long)]
    pub remove: bool,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Say which transcripts there are, what their formats cannot prove, and what could not be read
#[derive(Args)]
pub struct Doctor {
    /// Transcript files or folders [default: the agents' own folders, and the config's sources]
    pub paths: Vec<PathBuf>,
    /// List every place, format and cause
    #[arg(long)]
    pub all: bool,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}
