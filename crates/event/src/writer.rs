//! Writes frames and closes them with `stream.end`.

use std::io::Write;

use serde_json::value::RawValue;

use crate::envelope::{check_name, write_line};
use crate::tally::Heads;
use crate::wire::{Payload, Shard, Skipped, StreamEnd};
use crate::{End, Error, Frame};

/// Writes a stream. An end is held back until more follows it or [`finish`](Self::finish) is called, so that a
/// failure just after one of several joined streams cannot pass for a complete result.
#[must_use = "the stream has no end until `finish` is called"]
pub struct StreamWriter<W> {
    output: W,
    heads: Heads,
    held_ends: String,
}

impl<W: Write> StreamWriter<W> {
    /// Starts a stream.
    pub fn new(output: W) -> StreamWriter<W> {
        StreamWriter { output, heads: Heads::default(), held_ends: String::new() }
    }

    /// Writes a frame.
    pub fn frame(&mut self, frame: &Frame) -> Result<(), Error> {
        self.output.write_all(std::mem::take(&mut self.held_ends).as_bytes())?;
        self.output.write_all(frame.as_bytes())?;
        self.heads.add(&frame.head());
        Ok(())
    }

    /// Closes the frames so far, and names the files that gave none.
    pub fn end(&mut self, stage: &str, skipped: &[Skipped]) -> Result<(), Error> {
        self.end_shard(stage, skipped, None)
    }

    /// Like [`end`](Self::end), and says which part of a job the frames are.
    pub fn end_shard(&mut self, stage: &str, skipped: &[Skipped], shard: Option<Shard>) -> Result<(), Error> {
        let data = StreamEnd { frames: self.heads.count, skipped: skipped.to_vec(), shard };
        self.hold_end(stage, &serde_json::to_string(&data).map_err(std::io::Error::from)?)
    }

    /// Closes the frames so far with the payload of the input's end, unknown fields included.
    pub fn end_as(&mut self, stage: &str, input: &End) -> Result<(), Error> {
        self.hold_end(stage, input.event().data::<&RawValue>()?.get())
    }

    /// Closes frames that were copied unchanged with their own end, byte for byte.
    pub fn copy_end(&mut self, input: &End) {
        self.heads = Heads::default();
        self.held_ends.extend([input.event().line(), "\n"]);
    }

    /// Writes the last end. Without this call, readers see a stream that was cut short.
    pub fn finish(mut self) -> Result<(), Error> {
        self.output.write_all(self.held_ends.as_bytes())?;
        Ok(self.output.flush()?)
    }

    fn hold_end(&mut self, stage: &str, data: &str) -> Result<(), Error> {
        check_name(stage)?;
        let heads = std::mem::take(&mut self.heads);
        write_line(&mut self.held_ends, &heads.digest(), heads.count, stage, StreamEnd::TYPE, data);
        Ok(())
    }
}
