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
mod watch;

use std::path::PathBuf;

use assize_event::wire::Severity;
use assize_report::Since;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::{Span, Timestamp, ZonedDateTime, civil, tz::TimeZone};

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

#[derive(Args)]
pub struct Scope {
    /// The start of the window: 12h, 7d, 2026-03-01, a full time, or "all"
    #[arg(long, value_name = "WHEN", value_parser = since)]
    pub since: Option<Since>,
    /// Only this project, by name or id. Can be repeated
    #[arg(long, value_name = "NAME")]
    pub project: Vec<String>,
    /// Only this agent, such as claude-code or codex. Can be repeated
    #[arg(long, value_name = "NAME")]
    pub agent: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Report")]
pub struct View {
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    /// Draw every finding and project in full, however old
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub scope: Scope,
    /// Only this kind, or this family such as git. Can be repeated
    #[arg(long, value_name = "KIND", value_parser = kind)]
    pub kind: Vec<String>,
    /// Only findings of this severity or above
    #[arg(long, value_parser = severity())]
    pub severity: Option<Severity>,
    /// Exit with 4 if a finding of this severity or above is open
    #[arg(long, value_name = "SEVERITY", value_parser = severity())]
    pub fail_on: Option<Severity>,
    /// An earlier report in JSON or SARIF. What it has does not count for --fail-on
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
    Sarif,
    /// Short Markdown, for a pull request
    Summary,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ProseFormat {
    #[default]
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum ListFormat {
    #[default]
    Text,
    Json,
}

fn severity() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(["low", "medium", "high", "critical"])
        .try_map(|word| serde_json::from_value::<Severity>(word.into()))
}

fn words(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("say why, in a few words") } else { Ok(text.to_owned()) }
}

fn kind(text: &str) -> Result<String, String> {
    let filter = assize_report::Filter { kinds: vec![text.to_owned()], ..Default::default() };
    let is_known = assize_desk::kinds::names().iter().any(|kind| filter.allows_kind(kind));
    if is_known {
        Ok(text.to_owned())
    } else {
        Err(format!(
            "no such kind: `assize explain` lists them{}",
            assize_text::suggestion(text, &assize_desk::kinds::names())
        ))
    }
}

fn since(text: &str) -> Result<Since, &'static str> {
    let local = || Some(text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp());
    let ago = || Some(ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    match text.parse::<Timestamp>().ok().or_else(local).or_else(ago) {
        Some(time) => Ok(Since::Time(time)),
        None if text == "all" => Ok(Since::Ever),
        None => Err("use a span such as 12h or 7d, a date such as 2026-03-01, a full time, or \"all\""),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        <super::Assize as clap::CommandFactory>::command().debug_assert();
    }
}
