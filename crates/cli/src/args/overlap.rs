//! The flags of `assize overlap`.

use std::path::PathBuf;

use assize_home::records::claims::Operation;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};

use super::ListFormat;

const RELATIONS: [&str; 5] =
    ["independent-attack", "independent-reproduction", "dependent-review", "complementary", "unspecified"];

/// Say who is working on what. It observes, and never locks, assigns or blocks
#[derive(Args)]
pub struct Overlap {
    #[command(subcommand)]
    pub command: OverlapCommand,
    /// Where assize keeps its state [default: $ASSIZE_HOME, else ~/.local/state/assize]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// How to print the answer
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: ListFormat,
    /// The same as --format json
    #[arg(long, global = true)]
    pub json: bool,
    /// Exit with 4 on CONFLICT and 5 on UNKNOWN
    #[arg(long, global = true)]
    pub enforce_exit: bool,
    /// The agent's own process. Its claims are live for as long as it runs
    #[arg(long, global = true, value_name = "PID", value_parser = clap::value_parser!(u32).range(1..))]
    pub worker_pid: Option<u32>,
}

#[derive(Subcommand)]
pub enum OverlapCommand {
    /// Declare work on a file, and learn whether anybody else is at it: CLEAR, CONFLICT or UNKNOWN
    Claim(NewClaim),
    /// Evaluate a claim again
    Evaluate {
        /// The claim's id, or its start
        #[arg(long, value_name = "ID")]
        claim: String,
    },
    /// Say that the work is done, and record the file's hash. The claim stays open
    Ready {
        #[command(flatten)]
        own: OwnClaim,
        /// A few words for the ledger
        #[arg(long)]
        note: Option<String>,
    },
    /// Add a note to a claim, or declare an overlap as intended. It counts as a sign of life
    Note {
        #[command(flatten)]
        own: OwnClaim,
        /// A few words for the ledger
        #[arg(long, required_unless_present = "relates_to", value_parser = named)]
        text: Option<String>,
        #[command(flatten)]
        intent: Intent,
    },
    /// End a claim
    Release {
        #[command(flatten)]
        own: OwnClaim,
        /// Release it in your own name, without its token
        #[arg(long = "as-operator", value_name = "NAME", value_parser = named)]
        operator: Option<String>,
        /// A few words for the ledger
        #[arg(long)]
        note: Option<String>,
    },
    /// List the open claims, each evaluated now, and the sessions that are at work
    Status,
    /// List the events of all claims
    History {
        /// Only those of this claim
        #[arg(long, value_name = "ID")]
        claim: Option<String>,
    },
    /// Show what an evaluation rested on, and what it would say now
    Why {
        /// The evaluation's number
        #[arg(long, value_name = "N")]
        eval: u64,
    },
    /// Count the claims, the signals, the reasons for UNKNOWN and the verdicts
    Metrics,
    /// Record whether an evaluation was right
    Verdict {
        /// The evaluation's number
        #[arg(long, value_name = "N")]
        eval: u64,
        /// What it was
        #[arg(long, value_parser = ["true", "false-conflict", "false-clear", "false-unknown"])]
        truth: String,
        #[command(flatten)]
        operator: Operator,
        /// A few words for the ledger
        #[arg(long)]
        note: Option<String>,
    },
    /// Record that you had to step in
    Intervention {
        #[command(flatten)]
        operator: Operator,
        /// What you did, and why
        #[arg(long, value_parser = named)]
        text: String,
    },
}

#[derive(Args)]
pub struct NewClaim {
    /// The project's name. It is a label, and plays no part in what overlaps
    #[arg(long, value_name = "NAME", value_parser = named)]
    pub project: String,
    /// The agent's name
    #[arg(long = "as", value_name = "NAME", value_parser = named)]
    pub actor: String,
    /// What it will do
    #[arg(long, ignore_case = true, value_parser = operation())]
    pub op: Operation,
    /// A file, which need not exist yet, or 'FOLDER/**'
    #[arg(long, value_name = "PATH")]
    pub target: String,
    /// The folder that holds the target [default: the current one, for a relative target]
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The token of an earlier claim, to claim as the same worker [default: a new one]
    #[arg(long, alias = "token", value_name = "TOKEN", env = "ASSIZE_INSTANCE", hide_env_values = true)]
    pub instance: Option<String>,
    /// The agent's own session [default: $CODEX_THREAD_ID, else $CLAUDE_CODE_SESSION_ID]
    #[arg(long, value_name = "ID", value_parser = named)]
    pub session: Option<String>,
    /// Who makes the claim for the agent
    #[arg(long, value_name = "NAME", value_parser = named)]
    pub recorded_by: Option<String>,
    #[command(flatten)]
    pub intent: Intent,
    /// A few words for the ledger
    #[arg(long)]
    pub note: Option<String>,
    /// Only record it
    #[arg(long)]
    pub no_eval: bool,
}

#[derive(Args)]
pub struct OwnClaim {
    /// The claim's id, or its start
    #[arg(long, value_name = "ID")]
    pub claim: String,
    /// The token that `claim` printed
    #[arg(long, alias = "token", value_name = "TOKEN", env = "ASSIZE_INSTANCE", hide_env_values = true)]
    pub instance: Option<String>,
}

#[derive(Args)]
pub struct Intent {
    /// A claim or a session with which the overlap is intended
    #[arg(long, value_name = "ID")]
    pub relates_to: Option<String>,
    /// How the two pieces of work relate
    #[arg(long, value_parser = RELATIONS)]
    pub relation: Option<String>,
}

#[derive(Args)]
pub struct Operator {
    /// Your name, for the ledger
    #[arg(long = "as-operator", value_name = "NAME", default_value = "operator", value_parser = named)]
    pub name: String,
}

fn named(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

fn operation() -> impl TypedValueParser<Value = Operation> {
    PossibleValuesParser::new(["READ", "WRITE", "REVIEW"])
        .try_map(|word| serde_json::from_value::<Operation>(word.to_uppercase().into()))
}
