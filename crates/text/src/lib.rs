//! Internal to assize, with no stable API: text and paths that come from transcripts.
#![doc(hidden)]

pub mod decode;
pub mod file;
mod growth;
pub mod json;
pub mod markdown;
mod memo;
pub mod nesting;
pub mod path;
mod pattern;
mod prose;
mod terminal;

pub use memo::Memo;
pub use pattern::{Captures, Match, Regex, compile};
pub use prose::{clip, count, list, shorten, suggestion, with_suggestion};
pub use terminal::{is_control, strip_escapes, visible};
