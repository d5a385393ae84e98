//! The payloads of events. The JSON Schemas in `schemas/` are generated from these types.
//!
//! Every type may gain fields and variants, so make values with [`build!`](crate::build).

#[macro_use]
mod macros;

mod activity;
mod bind;
mod decision;
mod episode;
mod footprint;
mod judgement;
mod schema;
mod session;
mod signal;
mod step;

pub use activity::{Activity, ChangedFile, TestState};
pub use bind::{Binding, Project, Proof, RuleFile, RuleFileKind, TaskFile};
pub use decision::{Decision, Dissent, Fallback, Resolution, Strategy, Support};
pub use episode::{Episode, Slice};
pub use footprint::{Footprint, Touch, TouchKind, Trail};
pub use judgement::{
    Blame, Breach, Case, Change, Fact, Opinion, Quote, Refusal, Ruling, Safeguard, Status, Task, Verdict,
};
#[doc(hidden)]
pub use schema::{schema_of, schemas};
pub use session::{Fingerprint, Gap, Seal, SessionBegin, Shard, Skipped, StreamEnd, Usage};
pub use signal::{Coverage, Defence, Evidence, Occurrence, Rule, Severity, Signal};
pub use step::{
    Call, CallKind, CallResult, Denier, Edit, EditKind, Message, Note, NoteKind, Origin, Outcome, Role, Step, Via,
};

/// The `data` of an event.
pub trait Payload: serde::Serialize + serde::de::DeserializeOwned {
    /// The envelope's `type`.
    const TYPE: &'static str;
}

/// The names of the built-in stages, in the order of their seals.
pub mod stage {
    /// Reads transcripts.
    pub const INGEST: &str = "ingest";
    /// Reads repositories. `assize-ingest` runs it too.
    pub const BIND: &str = "bind";
    /// Finds episodes.
    pub const SEGMENT: &str = "segment";
    /// Raises signals.
    pub const DETECT: &str = "detect";
    /// Asks analysts.
    pub const JUDGE: &str = "judge";
    /// Records occurrences of findings.
    pub const AUDIT: &str = "audit";
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
