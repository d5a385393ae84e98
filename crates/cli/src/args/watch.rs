//! The flags of `watch`, beside those that it has from `run`.

use clap::Args;
use jiff::SignedDuration;

use super::Run;
use super::judging::time;

/// Take sessions in as they grow, and print each new finding, until interrupted
#[derive(Args)]
#[command(
    mut_arg("paths", |arg| arg.help("Transcript files or folders, which may come later [default: the agents' own folders, and the config's sources]")),
    mut_arg("format", |arg| arg.help("How to print each finding: json is one object on each line")),
    mut_arg("all", |arg| arg.help("Draw each finding in full")),
    mut_arg("fail_on", |arg| arg.help("Stop with 4 once a finding of this severity or above is open")),
    mut_arg("baseline", |arg| arg.hide(true)),
    mut_arg("dry_run", |arg| arg.hide(true))
)]
pub struct Watch {
    /// A shell command to run once on each new finding, which it gets as JSON on standard input
    #[arg(long, value_name = "COMMAND")]
    pub exec: Option<String>,
    /// End that command after this long
    #[arg(long, value_name = "TIME", value_parser = time, default_value = "60s")]
    pub exec_timeout: SignedDuration,
    /// Also tell of the findings that were there before the first start
    #[arg(long)]
    pub backlog: bool,
    /// Read once the files have been still for this long
    #[arg(long, value_name = "TIME", value_parser = time, default_value = "1s")]
    pub debounce: SignedDuration,
    /// Read after this long, even if they are never still
    #[arg(long, value_name = "TIME", value_parser = time, default_value = "10s")]
    pub max_delay: SignedDuration,
    #[command(flatten)]
    pub run: Run,
}
