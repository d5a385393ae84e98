//! The flags and help of `assize forget`.

use assize_report::Since;
use clap::{ArgGroup, Args};

use super::{HomeFlag, ListFormat, since};

/// Erase the text of sessions from the home for good, and record that it was done
#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true).multiple(true))]
pub struct Forget {
    /// The start of a session's id
    #[arg(value_name = "SESSION", group = "which")]
    pub ids: Vec<String>,
    /// The same. Can be repeated
    #[arg(long, value_name = "ID", group = "which")]
    pub session: Vec<String>,
    /// The sessions of this project, by name or id. Can be repeated
    #[arg(long, value_name = "NAME", group = "which")]
    pub project: Vec<String>,
    /// The sessions whose last step is earlier than this: 90d, 2026-03-01, or a full time
    #[arg(long, visible_alias = "older-than", value_name = "WHEN", value_parser = before, group = "which")]
    pub before: Option<jiff::Timestamp>,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    pub dry_run: bool,
    /// How to print what was done
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

fn before(text: &str) -> Result<jiff::Timestamp, &'static str> {
    match since(text) {
        Ok(Since::Time(time)) => Ok(time),
        _ => Err("use a span such as 90d, a date such as 2026-03-01, or a full time"),
    }
}
