//! The commands and flags that are about written rules.

pub mod args;
mod diff;
mod examples;
mod list;
mod rebind;

pub use diff::diff;
pub use rebind::rebind;

use crate::exit::Outcome;

pub fn rules(args: &args::Rules) -> Outcome {
    match &args.command {
        Some(args::RulesCommand::Test(test)) => examples::test(test),
        None => list::list(args),
    }
}
