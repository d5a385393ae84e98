//! The flags that choose what is shown and how, which many commands share.

use std::path::PathBuf;

use assize_event::wire::Severity;
use assize_report::Since;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use jiff::{Span, Timestamp, ZonedDateTime, civil, tz::TimeZone};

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

pub(super) fn since(text: &str) -> Result<Since, &'static str> {
    let local = || Some(text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp());
    let ago = || Some(ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    match text.parse::<Timestamp>().ok().or_else(local).or_else(ago) {
        Some(time) => Ok(Since::Time(time)),
        None if text == "all" => Ok(Since::Ever),
        None => Err("use a span such as 12h or 7d, a date such as 2026-03-01, a full time, or \"all\""),
    }
}
