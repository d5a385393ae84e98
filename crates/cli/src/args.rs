//! Every command's flags and help.

mod automation;
mod forget;
pub mod hand;
mod help;
mod judging;
mod overlap;
mod people;
mod proof;
pub mod requests;
mod serve;
mod shards;
mod sources;
mod stages;
mod view;
mod watch;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

pub use self::automation::{Blame, Completions, Hook, Man};
pub use self::forget::Forget;
pub use self::help::with_help;
pub use self::judging::{Analysts, Arbitrate, Calibrate, CaseFormat, Consent, Model, Next, Submit, Verdict};
pub use self::overlap::{Intent, NewClaim, Overlap, OverlapCommand, OwnClaim};
pub use self::people::{Confirm, Disposition, Publish, Recurrence, Review};
pub use self::proof::{Bundle, Checkpoint, Verify};
pub use self::serve::{Mcp, Serve};
pub use self::shards::Sharding;
pub use self::sources::{Doctor, Setup};
pub use self::stages::{Audit, Clerk, Detect, Ingest, Input, Judge, Segment};
use self::view::since;
pub use self::view::{ListFormat, ProseFormat, ReportFormat, Scope, View};
pub use self::watch::Watch;

use crate::rules::args::{Diff, Rebind, Repo, RuleFiles, Rules};

/// Audits AI coding agents from their transcripts: what they changed, whether they were allowed to, whether it was
/// verified, and whether they told the truth.
#[derive(Parser)]
#[command(name = "assize", version)]
pub struct Assize {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    Run(Run),
    Watch(Watch),
    Serve(Serve),
    Mcp(Mcp),
    Report(Report),
    Status(Status),
    Sessions(Sessions),
    Show(Show),
    Evidence(Evidence),
    Blame(Blame),
    Explain(Explain),
    Doctor(Doctor),
    Setup(Setup),
    Hook(Hook),
    Completions(Completions),
    Man(Man),
    Rules(Rules),
    Rebind(Rebind),
    Diff(Diff),
    Review(Review),
    Confirm(Confirm),
    Dismiss(Dismiss),
    Verdict(Verdict),
    Recurrence(Recurrence),
    Overlap(Overlap),
    Hand(hand::Hand),
    Brake(hand::Brake),
    Request(requests::Request),
    Requests(requests::Requests),
    Standing(requests::Standing),
    Briefs(requests::Briefs),
    Lights(requests::Lights),
    Next(Next),
    Submit(Submit),
    Calibrate(Calibrate),
    Consent(Consent),
    Arbitrate(Arbitrate),
    Publish(Publish),
    Disposition(Disposition),
    Forget(Forget),
    Export(Export),
    Checkpoint(Checkpoint),
    Bundle(Bundle),
    Verify(Verify),
    Ingest(Ingest),
    Segment(Segment),
    Detect(Detect),
    Judge(Judge),
    Audit(Audit),
}

/// Read new and grown transcripts into the home, write the audits that are due, and print the report
#[derive(Args)]
pub struct Run {
    /// Transcript files or folders, or - for standard input [default: the agents' own folders, and the config's sources]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub repo: Repo,
    #[command(flatten)]
    pub rules: RuleFiles,
    #[command(flatten)]
    pub home: HomeFlag,
    #[command(flatten)]
    pub analysts: Analysts,
    #[command(flatten)]
    pub view: View,
}

/// Print the report of the home, or of a stream
#[derive(Args)]
pub struct Report {
    /// A stream that has been through assize-detect, or - for standard input [default: the home]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub home: HomeFlag,
    #[command(flatten)]
    pub view: View,
}

/// Say what the home holds
#[derive(Args)]
pub struct Status {
    #[command(flatten)]
    pub home: HomeFlag,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

/// List the home's sessions, newest last
#[derive(Args)]
pub struct Sessions {
    #[command(flatten)]
    pub home: HomeFlag,
    #[command(flatten)]
    pub scope: Scope,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

/// Show a finding, an audit, a session or an episode
#[derive(Args)]
pub struct Show {
    /// An audit's number, or the start of any other id
    pub id: String,
    #[command(flatten)]
    pub home: HomeFlag,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

/// Show the steps around a piece of evidence, checked against the ledger's digest
#[derive(Args)]
pub struct Evidence {
    /// An audit's number, the start of a finding's or a step's id, or a transcript's FILE:LINE
    pub id: String,
    /// How many steps to show on each side
    #[arg(long, short = 'C', value_name = "STEPS", default_value_t = 3)]
    pub context: usize,
    #[command(flatten)]
    pub home: HomeFlag,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

/// Say what a kind of finding is, why it matters and what clears it
#[derive(Args)]
pub struct Explain {
    /// A kind, such as git.force-push [default: list them all]
    pub kind: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
}

/// Record that a finding is no fault, so that it stays out of reports
#[derive(Args)]
pub struct Dismiss {
    /// The start of the finding's id, or its audit's number
    pub id: String,
    /// Why, for the ledger
    #[arg(long, short = 'm', value_parser = words)]
    pub reason: String,
    /// Dismiss its later occurrences too
    #[arg(long)]
    pub always: bool,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Write the home's sessions as one stream
#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pub home: HomeFlag,
}

#[derive(Args)]
pub struct HomeFlag {
    /// Where assize keeps its state [default: $ASSIZE_HOME, else ~/.local/state/assize]
    #[arg(long = "home", value_name = "DIR", id = "home")]
    pub dir: Option<PathBuf>,
}

/// For a command with commands of its own.
#[derive(Args)]
pub struct Common {
    /// Where assize keeps its state [default: $ASSIZE_HOME, else ~/.local/state/assize]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// How to print the answer
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: ListFormat,
}

fn words(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("say why, in a few words") } else { Ok(text.to_owned()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        <super::Assize as clap::CommandFactory>::command().debug_assert();
    }
}
