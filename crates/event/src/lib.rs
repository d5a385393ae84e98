//! The assize event stream, for programs that read it or add a stage to it.
//!
//! A stream is NDJSON: one [`Frame`] for each session, closed by a `stream.end` line. Each frame has its own hash
//! [`Chain`]. [`read_stream`] checks a stream and hands its frames to many threads, in order; [`run_stage`] does that
//! for a [`Stage`], which appends to each frame. The payloads are in [`wire`].
//!
//! ```
//! use assize_event::{Frame, Item, StreamWriter, build, read_stream, wire};
//!
//! let begin = build!(wire::SessionBegin { id: "s1".into(), format: "generic".into(), source: "s1.jsonl".into() });
//! let mut stream = Vec::new();
//! let mut writer = StreamWriter::new(&mut stream);
//! writer.frame(&Frame::new(&begin)?)?;
//! writer.end("ingest", &[])?;
//! writer.finish()?;
//!
//! let mut ids = Vec::new();
//! read_stream(&stream[..], |frame| Ok(frame.begin()?.id), |item| {
//!     if let Item::Frame(id) = item {
//!         ids.push(id);
//!     }
//!     Ok::<(), assize_event::Error>(())
//! })?;
//! assert_eq!(ids, ["s1"]);
//! # Ok::<(), assize_event::Error>(())
//! ```
#![warn(missing_docs)]

mod chain;
mod diagnose;
mod envelope;
mod error;
mod frame;
mod hash;
mod ordered;
mod reader;
mod resaved;
mod split;
mod stage;
mod steps;
mod tally;
pub mod wire;
mod writer;

pub use chain::Chain;
pub use envelope::Event;
pub use error::{Cause, Error, Fault};
pub use frame::Frame;
pub use hash::Hash;
#[doc(hidden)]
pub use hash::short_id;
#[doc(hidden)]
pub use ordered::{map_largest_first, map_ordered};
pub use reader::{End, Item, read_stream};
#[doc(hidden)]
pub use split::{MOST_FRAME_BYTES, MOST_LINE_BYTES};
pub use stage::{Stage, apply_stage, run_stage};
#[doc(hidden)]
pub use steps::Steps;
pub use writer::StreamWriter;
