//! Internal to assize, with no stable API: turns transcripts into frames. The only stage that knows a vendor.
#![doc(hidden)]

mod api;
mod assemble;
mod chat;
mod converter;
mod dialogue;
mod discover;
mod documents;
mod draft;
mod formats;
mod interleave;
mod json;
mod keep;
mod keying;
mod limits;
mod patch;
mod pipe;
mod places;
mod plan;
mod recent;
mod records;
mod regroup;
mod search_replace;
mod seen;
mod shard;
mod sniff;
mod source;
mod sqlite;
mod survey;
mod tools;
mod whole;

use std::io::Write;

use anyhow::Context;
use assize_authority::Binder;
use assize_event::wire::{Shard, Skipped, stage};
use assize_event::{Frame, StreamWriter, map_ordered, short_id};

pub use crate::converter::{Converter, ConverterSettings};
pub use crate::discover::{Found, Sources};
pub use crate::formats::Shows;
pub use crate::keying::Keying;
pub use crate::places::Places;
pub use crate::plan::{Plan, Transcript};
pub use crate::survey::{Cases, Met, Survey};

pub struct Ingest {
    binder: Binder,
    /// All but the transcript that a frame depends on.
    recipe: String,
    key: Option<Keying>,
}

impl Ingest {
    pub fn new(binder: Binder) -> Ingest {
        Ingest { recipe: format!("{} {}", assize_secrets::version(), binder.recipe()), binder, key: None }
    }

    /// With a key, frames get the fingerprints of their secrets.
    pub fn keyed(self, key: Option<Keying>) -> Ingest {
        let origin = key.as_ref().map_or("", Keying::origin);
        Ingest { recipe: format!("{} {origin}", self.recipe), key, ..self }
    }

    pub fn binder(&self) -> &Binder {
        &self.binder
    }

    pub fn recipe(&self) -> &str {
        &self.recipe
    }

    /// Equal while the transcript would give the same frame. `None` where that cannot be told without reading it.
    pub fn fingerprint(&self, transcript: &Transcript) -> Option<String> {
        Some(short_id(&[&self.recipe, &transcript.stamp()?]))
    }

    /// The session's frame, up to the `bind` seal.
    pub fn frame(&self, transcript: &Transcript) -> Result<Frame, Skipped> {
        let build = || {
            let (mut frame, outline) = assemble::frame(transcript, self.key.as_ref())?;
            self.binder.bind(&mut frame, &outline)?;
            limits::check(&frame)?;
            Ok(frame)
        };
        build().map_err(|error: anyhow::Error| source::skipped(transcript.source(), format!("{error:#}")))
    }

    /// Writes the stream, and returns the files that gave no frame. A shard may be empty: whether anything was read shows once all are together.
    pub fn write_shard(&self, plan: &Plan, shard: Option<Shard>, output: impl Write) -> anyhow::Result<Vec<Skipped>> {
        let require_sessions =
            |skipped: &[Skipped]| if shard.is_some() { Ok(()) } else { plan.require_sessions(skipped) };
        require_sessions(&plan.skipped)?;
        let mut writer = StreamWriter::new(output);
        let mut skipped = plan.skipped.clone();
        let transcripts = plan.transcripts.iter().map(|transcript| (transcript, transcript.weight()));
        map_ordered(
            transcripts,
            |transcript| self.frame(transcript).map(Frame::without_held_steps),
            |frame| match frame {
                Ok(frame) => writer.frame(&frame),
                Err(file) => {
                    skipped.push(file);
                    Ok(())
                }
            },
        )?;
        require_sessions(&skipped)?;
        writer.end_shard(stage::INGEST, &skipped, shard)?;
        writer.finish().context("cannot write the stream")?;
        Ok(skipped)
    }
}
