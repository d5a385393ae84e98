//! Reads a stream, checking every line.

use std::io::{self, BufRead};

use crate::diagnose::unended;
use crate::envelope::{Event, Header, VERSION};
use crate::split::{Chunk, Splitter};
use crate::tally::{Tail, Tally};
use crate::wire::StreamEnd;
use crate::{Cause, Chain, Error, Fault, Frame, map_ordered, resaved};

/// What [`read_stream`] hands to its sink.
#[derive(Debug)]
pub enum Item<T> {
    /// What the work made of a frame.
    Frame(T),
    /// A `stream.end` that matches the frames before it. Concatenated streams have one each.
    End(End),
}

/// A checked `stream.end` line.
#[derive(Clone, Debug)]
pub struct End {
    line: String,
    header: Header,
}

impl End {
    /// The line as an event.
    pub fn event(&self) -> Event<'_> {
        Event { line: &self.line, header: &self.header }
    }

    /// Its payload.
    pub fn data(&self) -> Result<StreamEnd, Error> {
        self.event().data()
    }

    fn parse(chunk: Chunk) -> Result<End, Error> {
        let fault = |cause, detail| Error::from(Fault::new(chunk.first_line, cause, detail));
        if !chunk.bytes.ends_with(b"\n") {
            return Err(unended(chunk.first_line, &chunk.bytes).into());
        }
        if let Some(how) = resaved::whole(&chunk.bytes[..chunk.bytes.len() - 1], [&[], &[]]) {
            return Err(Fault::new(chunk.first_line, Cause::Edited, how).into());
        }
        let mut line = String::from_utf8(chunk.bytes).map_err(|_| fault(Cause::Edited, "the line is not UTF-8"))?;
        line.pop();
        match Header::parse(line.as_bytes()) {
            Some(header) if header.version > VERSION => {
                Err(Error::Version { line: chunk.first_line, found: header.version })
            }
            Some(header) => Ok(End { line, header }),
            None => Err(fault(Cause::Edited, "the line is not an event")),
        }
    }
}

enum Checked<T> {
    Frame(Tail, T),
    End(End, u64),
}

/// Checks a stream, or several joined end to end. `work` runs on many frames at once; `sink` gets the results in the
/// stream's order. A stream that lacks its `stream.end` is an error, so trust nothing until this returns.
pub fn read_stream<T: Send, E: From<Error>>(
    input: impl BufRead,
    work: impl Fn(Frame) -> Result<T, Error> + Sync,
    mut sink: impl FnMut(Item<T>) -> Result<(), E>,
) -> Result<(), E> {
    let chunks = Splitter::new(input).map(|chunk| {
        let size = chunk.as_ref().map_or(0, |chunk| chunk.bytes.len());
        (chunk, size)
    });
    let mut tally = Tally::default();
    let mut has_ended = false;
    map_ordered(
        chunks,
        |chunk| check(chunk, &work),
        |checked| match checked {
            Ok(Checked::Frame(tail, result)) => {
                tally.add(tail);
                sink(Item::Frame(result))
            }
            Ok(Checked::End(end, line)) => {
                std::mem::take(&mut tally).check(&end.event(), line).map_err(Error::from)?;
                has_ended = true;
                sink(Item::End(end))
            }
            Err(Error::Fault(fault)) if has_ended && fault.cause == Cause::NotAStream => {
                Err(Error::from(Fault::new(fault.line, Cause::Inserted, "text follows `stream.end`")).into())
            }
            Err(Error::Fault(fault)) => Err(Error::from(tally.earliest(fault)).into()),
            Err(error) => Err(error.into()),
        },
    )?;
    if has_ended { Ok(()) } else { Err(no_end(1).into()) }
}

fn check<T>(chunk: io::Result<Chunk>, work: impl Fn(Frame) -> Result<T, Error>) -> Result<Checked<T>, Error> {
    let chunk = chunk?;
    let first_line = chunk.first_line;
    if chunk.is_end {
        return Ok(Checked::End(End::parse(chunk)?, first_line));
    }
    let frame = Frame::from_chain(Chain::parse_within(chunk.bytes, first_line, &chunk.following)?, first_line)?;
    if chunk.following.is_empty() {
        return Err(no_end(first_line + frame.events().len() as u64));
    }
    Ok(Checked::Frame(Tail::of(&frame, first_line), work(frame)?))
}

fn no_end(line: u64) -> Error {
    let detail = "the stream has no `stream.end`: the stage before this one failed, or the file is empty or incomplete";
    Fault::new(line, Cause::CutShort, detail).into()
}
