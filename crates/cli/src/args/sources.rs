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
    /// How often the timer or the line runs it, such as 5m or 1h
    #[arg(long, value_name = "SPAN", value_parser = part_of_hour, default_value = "15m")]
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

/// In minutes, which a bare number is too. Schedules start again at each hour, so no other span would be even.
fn part_of_hour(text: &str) -> Result<u8, &'static str> {
    let given = super::judging::time(text).or_else(|_| super::judging::time(&format!("{text}m")));
    (1..=60)
        .find(|own| 60 % own == 0 && given.is_ok_and(|span| span.as_secs() == i64::from(*own) * 60))
        .ok_or("use minutes that divide an hour, such as 5m, 20m or 1h")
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
