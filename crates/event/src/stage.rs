//! The one loop that every stage after ingest runs.

use std::io::{BufRead, Write};

use crate::wire::Seal;
use crate::{Error, Frame, Item, StreamWriter, read_stream};

/// A step of the pipeline. It only appends to frames.
pub trait Stage: Sync {
    /// The name on its events.
    fn name(&self) -> &str;

    /// The stage whose seal it reads up to. What follows that seal is dropped, so a stream can be replayed.
    fn follows(&self, frame: &Frame) -> &str;

    /// Appends the stage's events, and returns the seal to close them with.
    fn extend(&self, frame: &mut Frame) -> Result<Seal, Error>;
}

/// Runs a stage on one frame.
pub fn apply_stage(stage: &impl Stage, frame: &mut Frame) -> Result<(), Error> {
    frame.rewind_to(stage.follows(frame))?;
    let seal = stage.extend(frame)?;
    frame.append(stage.name(), &seal)
}

/// Runs a stage over a stream: many frames at once, in order, in bounded memory.
pub fn run_stage(stage: &impl Stage, input: impl BufRead, output: impl Write) -> Result<(), Error> {
    let mut writer = StreamWriter::new(output);
    read_stream(
        input,
        |mut frame| apply_stage(stage, &mut frame).map(|()| frame.without_held_steps()),
        |item| match item {
            Item::Frame(frame) => writer.frame(&frame),
            Item::End(end) => writer.end_as(stage.name(), &end),
        },
    )?;
    writer.finish()
}
