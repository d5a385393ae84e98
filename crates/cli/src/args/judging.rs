//! The flags of the commands for analysts and the arbiter.

use std::path::PathBuf;

use assize_event::wire::Strategy;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use jiff::SignedDuration;

use super::{HomeFlag, ListFormat, ProseFormat};

#[derive(Args)]
#[command(next_help_heading = "Analysts")]
pub struct Analysts {
    /// Who judges: clerk, none, a name from the config, a command that speaks NDJSON, prompt:COMMAND, or URL#MODEL
    /// for an OpenAI-compatible endpoint. Repeat it for several [default: those of the config, else clerk]
    #[arg(long = "analyst", value_name = "ANALYST")]
    pub names: Vec<String>,
    /// Ask about no more cases than this [default: those with a signal, and 100 others]
    #[arg(long, value_name = "N")]
    pub max_cases: Option<u64>,
    /// Spend no more tokens than this
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
    /// Stop asking after this long, such as 90s or 20m
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub max_time: Option<SignedDuration>,
    /// How many cases to have open at once [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// Say what asking would cost. Nobody is asked, and nothing is written
    #[arg(long)]
    pub dry_run: bool,
}

/// Print the most urgent case that waits for an opinion; nothing, if none does
#[derive(Args)]
pub struct Next {
    #[command(flatten)]
    pub who: Submitter,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: CaseFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Hand in an opinion on a case from `assize next`
#[derive(Args)]
pub struct Submit {
    /// The opinion as JSON, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub who: Submitter,
    /// How to print the receipt
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

#[derive(Args)]
pub struct Submitter {
    /// Your name as an analyst. Each name has a queue of its own
    #[arg(long = "as", value_name = "NAME", default_value = assize_desk::cases::NAMELESS, value_parser = assize_desk::cases::analyst_name)]
    pub name: String,
}

/// Score analysts on labelled cases, on prompt injections, and against your own past decisions
#[derive(Args)]
pub struct Calibrate {
    /// How to print the scores
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
    #[command(flatten)]
    pub analysts: Analysts,
}

/// Make one answer of several agents' proposals, on any question
#[derive(Args)]
pub struct Arbitrate {
    /// The question as JSON, or - for standard input [default: -]
    pub file: Option<PathBuf>,
    /// How to decide [default: that of the config, else vote]
    #[arg(long, value_parser = strategy())]
    pub strategy: Option<Strategy>,
    /// The analyst who settles a disagreement, as for --analyst. It implies --strategy judge
    #[arg(long, value_name = "ANALYST")]
    pub judge: Option<String>,
    /// What stands in for a judge that fails [default: vote]
    #[arg(long, value_name = "STRATEGY", value_parser = strategy())]
    pub fallback: Option<Strategy>,
    /// Leave out proposals that are less sure than this, from 0 to 1
    #[arg(long, value_name = "LEVEL")]
    pub min_confidence: Option<f64>,
    /// Leave out this agent's proposals. Can be repeated
    #[arg(long, value_name = "AGENT")]
    pub block: Vec<String>,
    /// Leave out proposals that give no evidence
    #[arg(long)]
    pub require_evidence: bool,
    /// Defer to a person unless so many agents are left
    #[arg(long, value_name = "N")]
    pub quorum: Option<usize>,
    /// How to print the decision
    #[arg(long, value_enum, default_value_t)]
    pub format: ProseFormat,
    /// Use this home's config, and record the decision there; without DIR, the usual one
    #[arg(long, value_name = "DIR")]
    pub home: Option<Option<PathBuf>>,
}

/// Explain how a finding, an episode or a recorded question was decided, with the dissent
#[derive(Args)]
pub struct Verdict {
    /// An audit's number, or the start of a finding's, an episode's or a question's id
    pub id: String,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ProseFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Allow analysts to send transcripts to an endpoint that is not on this machine
#[derive(Args)]
pub struct Consent {
    /// The endpoint. Consent covers its scheme, host and port [default: list what has consent]
    pub url: Option<String>,
    /// Take the consent back
    #[arg(long, requires = "url")]
    pub revoke: bool,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub format: ListFormat,
    #[command(flatten)]
    pub home: HomeFlag,
}

/// Talks to a model for assize, which starts it for each prompt command and endpoint. Not for use on its own
#[derive(Parser)]
#[command(name = "assize-model", version)]
pub struct Model {}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum CaseFormat {
    /// One line, as an NDJSON analyst gets it
    #[default]
    Json,
    /// A prompt, with the transcript fenced
    Text,
}

fn strategy() -> impl TypedValueParser<Value = Strategy> {
    PossibleValuesParser::new(["vote", "judge", "unanimity", "defer"])
        .try_map(|word| serde_json::from_value::<Strategy>(word.into()))
}

pub(super) fn time(text: &str) -> Result<SignedDuration, &'static str> {
    text.parse().ok().filter(|time: &SignedDuration| !time.is_negative()).ok_or("use a span such as 90s, 20m or 2h")
}
