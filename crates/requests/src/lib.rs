//! Internal to assize, with no stable API: requests for a go, grants, briefs and lights.
//!
//! Each function that writes is one turn at the home's lock, and a refusal writes nothing.
#![doc(hidden)]

mod answers;
mod briefs;
mod evidence;
mod gate;
mod input;
mod lights;
mod listing;
mod request;
mod signed;
mod standing;
mod tables;

pub use crate::answers::{grant, refuse, report_failure, revoke};
pub use crate::briefs::{
    Brief, BriefEvent, BriefQuery, NewReport, Written, add_brief, archive_brief, brief, briefs, edit_brief,
    history_of_brief, pause_brief, report_on_brief, start_brief,
};
pub use crate::gate::{Answer, Ask, ask, ask_and_wait};
pub use crate::input::Problem;
pub use crate::lights::{Colour, Lamp, Light, NewLight, lights, post_light, retire_light};
pub use crate::listing::{Counts, Page, Query, request, requests};
pub use crate::request::{Request, State};
pub use crate::standing::{Class, arm, classes, disarm};
pub use crate::tables::has_any;
