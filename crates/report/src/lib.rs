//! Internal to assize, with no stable API: what people and programs read.
//!
//! Text carries colour codes, which the output stream strips where they are not wanted. All that comes from a
//! transcript is made visible first, so it can carry none.
#![doc(hidden)]

mod baseline;
mod day;
mod diagnostic;
mod difference;
mod headline;
pub mod html;
mod json;
mod listing;
mod markdown;
mod opinion;
mod overlaps;
mod report;
mod rules;
mod sarif;
mod steps;
mod style;
mod summary;
mod tally;
mod text;

pub use baseline::Baseline;
pub use day::tests_in_words;
pub use diagnostic::{finding_for_review, finding_in_full};
pub use difference::Difference;
pub use headline::Headline;
pub use json::{FindingData, SessionData, recurrence_json, report_json, sessions_json};
pub use listing::{session_in_full, sessions_text};
pub use markdown::report_markdown;
pub use opinion::opinion_lines;
pub use overlaps::overlaps_text;
pub use report::{Filter, Report, Since};
pub use rules::Rulebook;
pub use sarif::report_sarif;
pub use steps::{episode_in_full, episode_json, window, window_json};
pub use style::{place, when};
pub use summary::report_summary;
pub use tally::Tally;
pub use text::{report_body, report_text};
