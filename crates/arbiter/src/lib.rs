//! Internal to assize, with no stable API: makes one answer of many proposals, and a verdict of opinions. Pure.
#![doc(hidden)]

mod decide;
mod explain;
mod hearing;
mod policy;
mod question;
mod subject;

pub use decide::{Pick, decide};
pub use explain::{decision_markdown, decision_text, shown};
pub use hearing::{Answer, Hearing};
pub use policy::{Bar, MOST_WEIGHT, Policy};
pub use question::{Agent, Flaw, Proposal, Question, question_schema};
pub use subject::breach_id;

/// The default analyst's name. No other analyst can have it.
pub const CLERK: &str = "clerk";
