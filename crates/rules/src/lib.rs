//! Internal to assize, with no stable API: turns rule packs and instruction prose into rules that can be checked.
//!
//! A [`Book`] is one file's rules. This crate says what they demand; the detect stage holds sessions against them.
#![doc(hidden)]

pub mod agents;
mod book;
mod expression;
mod invocation;
mod limits;
mod pack;
mod paths;
mod pattern;
mod prefilter;
mod prose;
mod rule;
mod selector;
mod spellings;

pub use book::{Book, Directive, Reading, prose_rules};
pub use expression::Expression;
pub use invocation::Invocation;
pub use pack::{Example, PackError, pack_schema};
pub use paths::Paths;
pub use pattern::Pattern;
pub use rule::{Demand, Duty, Grammar, Limit, Machine, Per, Rule, When, is_required_check};
pub use selector::{Chore, Purpose, Selector};
