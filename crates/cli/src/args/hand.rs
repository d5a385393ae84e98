//! The flags of `hand` and `brake`.

use clap::{Args, Subcommand};

use super::Common;

/// List the enrolled keys and the decisions that wait for a touch, or refuse one
#[derive(Args)]
pub struct Hand {
    #[command(subcommand)]
    pub command: Option<HandCommand>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum HandCommand {
    /// Refuse a decision that waits
    Refuse {
        /// The start of its id
        id: String,
    },
    /// Report that every key is lost. The same command, 24 hours later, removes them
    Lost {
        /// What happened, for the ledger
        #[arg(long, short = 'm', value_parser = super::words)]
        reason: String,
    },
    /// Call off the report of a loss
    Found,
}

/// Say whether the brake is pulled, and exit with 7 if so. It stops analysts, publishing and all grants
#[derive(Args)]
pub struct Brake {
    #[command(subcommand)]
    pub command: Option<BrakeCommand>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum BrakeCommand {
    /// Pull it. Anybody may
    Pull {
        /// Why, for the ledger
        #[arg(long, short = 'm', default_value = "", hide_default_value = true)]
        reason: String,
    },
    /// Lift it. While a key is enrolled, that waits for a touch
    Lift,
}
