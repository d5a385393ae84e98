//! Internal to assize, with no stable API: the one pure fold from signals and verdicts to findings.
#![doc(hidden)]

mod crossing;
mod fold;
pub mod grant;
mod harm;
mod recurrence;
mod regression;
mod rewrite;
mod session;
mod totals;

pub use crossing::Secret;
pub use fold::{Decisions, Finding, Ranking, Sighting, cause_of_rule, fold, key_of};
pub use harm::Harm;
pub use recurrence::Recurrence;
pub use regression::{Outcome, Regression};
pub use rewrite::Rewrite;
pub use session::{Charge, Session, distinct};
pub use totals::{DAY, Totals};
