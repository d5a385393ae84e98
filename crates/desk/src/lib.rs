//! Internal to assize, with no stable API: what the commands, the panel, the API and MCP all do. Nothing here prints.
#![doc(hidden)]

pub mod approval;
pub mod blame;
pub mod cases;
pub mod claims;
pub mod decide;
pub mod forgetting;
pub mod kinds;
pub mod lookup;
pub mod overlaps;
pub mod questions;
pub mod rule_files;
pub mod rulebooks;
pub mod second;

pub use crate::kinds::{judge, ranking};
