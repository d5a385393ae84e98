//! The flags of the commands for requests, standing grants, briefs and lights.

use std::path::PathBuf;

use assize_requests::State;
use clap::builder::{PossibleValuesParser, RangedI64ValueParser, TypedValueParser};
use clap::{Args, Subcommand};
use jiff::SignedDuration;

use super::Common;
use super::judging::time;

/// Ask for a go on an exact operation. assize never runs it
#[derive(Args)]
#[command(
    disable_help_flag = true,
    after_help = "Exits with 0 only for a go; 1 if it is refused, 6 while it waits for a person, 7 under the brake."
)]
pub struct Request {
    /// The command, after `--`: its words, or all of it as one argument
    #[arg(last = true, required = true)]
    pub operation: Vec<String>,
    /// Why, for the person
    #[arg(long, short = 'm', allow_hyphen_values = true)]
    pub reason: Option<String>,
    /// Who asks
    #[arg(long = "as", value_name = "NAME")]
    pub agent: Option<String>,
    /// Ask for 1 to 60 minutes, and not for one use
    #[arg(long, value_parser = minutes())]
    pub minutes: Option<u8>,
    /// Wait for the answer, at most so long [default: until the request expires]
    #[arg(long, value_name = "SPAN", value_parser = time)]
    pub wait: Option<Option<SignedDuration>>,
    #[command(flatten)]
    pub common: Common,
    /// Print help
    // The usual flag would exit with 0 beside an operation, and so open the gate.
    #[arg(long, short, exclusive = true)]
    pub help: bool,
}

/// List the requests for a go, newest first, or answer one
#[derive(Args)]
pub struct Requests {
    #[command(subcommand)]
    pub command: Option<RequestsCommand>,
    /// Only those in this state
    #[arg(long, value_parser = state())]
    pub state: Option<State>,
    /// Only the receipts of this standing grant
    #[arg(long, value_name = "NAME")]
    pub class: Option<String>,
    /// Only those with a lower number
    #[arg(long, value_name = "N")]
    pub below: Option<u64>,
    /// List so many at most [default: 100]
    #[arg(long, value_name = "N")]
    pub limit: Option<u32>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum RequestsCommand {
    /// Show a request. This uses no grant
    Show(Numbered),
    /// Grant a request. While a key is enrolled, that is done in the panel
    Grant {
        #[command(flatten)]
        request: Numbered,
        /// For 1 to 60 minutes, and not for one use
        #[arg(long, value_parser = minutes())]
        minutes: Option<u8>,
    },
    /// Refuse a request
    Refuse(Denial),
    /// End a grant early
    Revoke(Denial),
    /// Report that an operation went wrong, which disarms every standing grant
    Fail {
        #[command(flatten)]
        request: Numbered,
        /// What went wrong
        #[arg(long, short = 'm')]
        reason: String,
    },
}

#[derive(Args)]
pub struct Numbered {
    /// Its number
    pub number: u64,
}

#[derive(Args)]
pub struct Denial {
    #[command(flatten)]
    pub request: Numbered,
    /// Why, for the agent
    #[arg(long, short = 'm')]
    pub reason: Option<String>,
}

/// List the standing grants, which pass low-risk operations with no person, or change one
#[derive(Args)]
pub struct Standing {
    #[command(subcommand)]
    pub command: Option<StandingCommand>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum StandingCommand {
    /// Let a class of operations pass alone. While a key is enrolled, that is done in the panel
    Arm {
        /// Your name for the class
        class: String,
        /// A command of the class, in which * stands for a name. Can be repeated
        #[arg(long, value_name = "PATTERN", required = true)]
        operation: Vec<String>,
        /// It holds in this folder and below
        #[arg(long = "in", value_name = "DIR", default_value = ".")]
        place: PathBuf,
        /// How many may pass in any 24 hours
        #[arg(long, value_name = "N")]
        daily_cap: u32,
    },
    /// Let it pass no more
    Disarm {
        /// The name of the class
        class: String,
    },
}

/// Read the person's briefs for the agents that work in this folder, write one, or report on one
#[derive(Args)]
pub struct Briefs {
    #[command(subcommand)]
    pub command: Option<BriefsCommand>,
    /// List those of every folder, and the paused and archived ones too
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum BriefsCommand {
    /// Show a brief, with every earlier wording and report
    Show(Numbered),
    /// Write a brief. It is paused until you start it
    Add {
        /// A few words that name it
        title: String,
        /// What the agents are to read
        #[arg(long, allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        reach: Reach,
    },
    /// Change a brief, which pauses it
    Edit {
        #[command(flatten)]
        brief: Numbered,
        /// A few words that name it
        #[arg(long)]
        title: Option<String>,
        /// What the agents are to read
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        #[command(flatten)]
        reach: Reach,
    },
    /// Put it before the agents. While a key is enrolled, that is done in the panel
    Start(Numbered),
    /// Keep it from the agents for now
    Pause(Numbered),
    /// Put it away. It stays on record
    Archive(Numbered),
    /// Report on a brief. assize holds the report against the session's transcript
    Report {
        #[command(flatten)]
        brief: Numbered,
        /// What was done, or what stood in the way
        #[arg(long, allow_hyphen_values = true)]
        text: String,
        /// The work could not be done
        #[arg(long)]
        failed: bool,
        /// The session that did the work [default: $CODEX_THREAD_ID, else $CLAUDE_CODE_SESSION_ID]
        #[arg(long, value_name = "ID")]
        session: Option<String>,
        /// Who reports
        #[arg(long = "as", value_name = "NAME")]
        agent: Option<String>,
    },
}

#[derive(Args)]
pub struct Reach {
    /// It is only for agents that work in this folder or below
    #[arg(long = "in", value_name = "DIR")]
    pub place: Option<PathBuf>,
    /// The outside check that shows it done, in place of the session's tests
    #[arg(long, value_name = "NAME")]
    pub light: Option<String>,
}

/// List the results of outside checks, worst first, or post one
#[derive(Args)]
pub struct Lights {
    #[command(subcommand)]
    pub command: Option<LightsCommand>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum LightsCommand {
    /// Post the result of a check, such as a backup
    Post {
        /// The check's name
        name: String,
        /// How it ended
        #[arg(value_parser = ["passed", "failed"])]
        result: String,
        /// What it saw
        #[arg(long, allow_hyphen_values = true)]
        proof: String,
        /// When a pass turns stale [default: 25h]
        #[arg(long, value_name = "SPAN", value_parser = time)]
        fresh_for: Option<SignedDuration>,
    },
    /// Take a light off the list, until it is posted again
    Retire {
        /// The check's name
        name: String,
    },
}

fn minutes() -> RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(1..=60)
}

fn state() -> impl TypedValueParser<Value = State> {
    PossibleValuesParser::new(["pending", "granted", "passed", "refused", "revoked", "braked", "expired"])
        .try_map(|word| serde_json::from_value::<State>(word.into()))
}
