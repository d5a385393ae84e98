//! Internal to assize, with no stable API: who is working on what. It observes, and never locks, assigns or blocks.
#![doc(hidden)]

mod declared;
mod links;
mod observed;

pub use declared::{Claim, Desk, Entry, Metrics, Recent, Standing, Status, Target, Words, held, meaning, new_token};
pub use links::Links;
pub use observed::{Held, Kind, Meeting, Overlap, Overlaps, Side, overlaps};

const MINUTE: i64 = 60 * 1000;
const DAY: i64 = 24 * 60 * MINUTE;
/// For so long after its last sign of life, a session or a claim is taken to be at work.
const LIVE_FOR: i64 = 15 * MINUTE;
