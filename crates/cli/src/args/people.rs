//! The flags of the commands for operators and maintainers.

use assize_report::Since;
use clap::Args;
use jiff::Timestamp;

use super::{HomeFlag, ListFormat, since, words};

/// Step through what is suspected or deferred, with one key for each: confirm, dismiss or skip
#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Record that a finding is a real fault, whatever the analysts make of it
#[derive(Args)]
pub struct Confirm {
    /// The start of the finding's id, or its audit's number
    pub id: String,
    /// Why, for the ledger
    #[arg(long, short = 'm', value_parser = words)]
    pub reason: String,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Deliver audits to the sinks that you have enabled
#[derive(Args)]
pub struct Publish {
    /// A sink's name in the config [default: all of them]
    pub sink: Option<String>,
    /// Only run the readiness check, and list what would be delivered
    #[arg(long, group = "mode")]
    pub check: bool,
    /// Run the check and, if it passes, allow deliveries from now on
    #[arg(long, group = "mode", requires = "sink")]
    pub enable: bool,
    /// Allow no more deliveries
    #[arg(long, group = "mode", requires = "sink")]
    pub disable: bool,
    /// How to print the check
    #[arg(long, value_enum, default_value_t, requires = "check")]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Record what the maintainer made of an audit
#[derive(Args)]
pub struct Disposition {
    /// An audit's number; or, alone, a file of dispositions, or - for standard input
    #[arg(value_name = "AUDIT|FILE")]
    pub subject: String,
    /// Such as fixed, rejected, accepted, duplicate or no-change
    pub disposition: Option<String>,
    /// When the fix took effect: 2d, 2026-03-01 or a full time [default: now]
    #[arg(long, value_name = "WHEN", value_parser = moment, requires = "disposition")]
    pub at: Option<Timestamp>,
    /// The version that has the fix
    #[arg(long, value_name = "VERSION", requires = "disposition")]
    pub fix_version: Option<String>,
    /// The numbers are those that this sink gave the audits, and not the home's
    #[arg(long, value_name = "NAME")]
    pub sink: Option<String>,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Say how often each rule is broken, by model and by project
#[derive(Args)]
pub struct Recurrence {
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    match since(text) {
        Ok(Since::Time(time)) => Ok(time),
        _ => Err("use a span such as 12h or 7d, a date such as 2026-03-01, or a full time"),
    }
}
