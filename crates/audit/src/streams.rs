//! The streams that go into a home. They are read twice, so that the home is not touched until all have proved whole.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use assize_event::wire::{Payload, Shard, StreamEnd, stage};
use assize_event::{Error, Frame, Item, read_stream};
use memchr::memmem::Finder;
use serde_json::Value;

use crate::roll::{Roll, name_of};

const READ_BUFFER: usize = 256 << 10;

/// A job lacks a shard, or has one that is damaged.
#[derive(Debug, thiserror::Error)]
#[error("{0}. Nothing was stored")]
pub struct Incomplete(String);

#[derive(Default)]
pub struct Streams(Vec<Stream>);

struct Stream {
    /// `None` for standard input that was not named.
    name: Option<PathBuf>,
    content: Content,
}

enum Content {
    File(PathBuf),
    Pipe(Box<dyn BufRead>),
    /// A pipe's bytes, in a temporary file that has no name.
    Kept(File),
}

impl Streams {
    pub fn add_file(&mut self, file: &Path) {
        self.0.push(Stream { name: Some(file.to_owned()), content: Content::File(file.to_owned()) });
    }

    pub fn add_pipe(&mut self, name: Option<&Path>, pipe: Box<dyn BufRead>) {
        self.0.push(Stream { name: name.map(Path::to_owned), content: Content::Pipe(pipe) });
    }

    /// Every stream must be sound and judged, and every job must have all of its shards.
    pub fn check(&mut self) -> anyhow::Result<()> {
        let (mut roll, mut frames) = (Roll::default(), 0);
        for place in 0..self.0.len() {
            match self.0[place].check(&mut roll) {
                Ok(count) => frames += count,
                Err(error) => return Err(self.explain(place, error)),
            }
        }
        if let Some(absences) = roll.absences("missing") {
            bail!(Incomplete(absences));
        }
        if frames == 0 && !roll.is_empty() {
            bail!("no transcript could be read: every shard is empty");
        }
        Ok(())
    }

    /// One after another, as `cat` would give them.
    pub fn joined(&mut self) -> impl BufRead {
        BufReader::with_capacity(READ_BUFFER, Joined { waiting: self.0.iter_mut(), current: Box::new(io::empty()) })
    }

    /// A shard's number is in its last line, so one that was cut short is known by the others.
    fn explain(&mut self, place: usize, error: anyhow::Error) -> anyhow::Error {
        let line = if let Some(Error::Fault(fault)) = error.downcast_ref() { Some(fault.line) } else { None };
        let error = match &self.0[place].name {
            Some(name) => error.context(name.display().to_string()),
            None => error,
        };
        let Some(line) = line else { return error };
        let (mut roll, mut damaged) = (Roll::default(), None);
        for (own, stream) in self.0.iter_mut().enumerate() {
            // The first error is the one to report.
            for (end, shard) in stream.shards().unwrap_or_default() {
                if own == place && end >= line && damaged.is_none() {
                    damaged = Some(format!("{}, or the stream before it, is damaged", name_of(&shard)));
                }
                roll.add(Some(shard));
            }
        }
        match roll.absences("cut short or missing").or(damaged) {
            Some(cause) => Incomplete(format!("{cause}: {error:#}")).into(),
            None => error,
        }
    }
}

impl Stream {
    fn open(&mut self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &mut self.content {
            Content::File(path) => {
                let named =
                    |error: io::Error| io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()));
                Box::new(File::open(&path).map_err(named)?)
            }
            Content::Pipe(pipe) => Box::new(pipe),
            Content::Kept(file) => {
                file.rewind()?;
                Box::new(file)
            }
        })
    }

    /// Returns the number of its frames.
    fn check(&mut self, roll: &mut Roll) -> anyhow::Result<u64> {
        let Content::Pipe(pipe) = &mut self.content else { return check(self.open()?, roll) };
        let cannot_keep =
            || format!("cannot keep the stream in {}: set TMPDIR, or name files", std::env::temp_dir().display());
        let mut tee = Tee { input: pipe, copy: tempfile::tempfile().with_context(cannot_keep)?, has_failed: false };
        let checked = check(&mut tee, roll);
        // After a fault, only the rest can say which shard it was. Text that never was a stream may have no end.
        if checked.as_ref().is_err_and(is_damage) {
            io::copy(&mut tee, &mut io::sink())?;
        }
        let checked = if tee.has_failed { checked.with_context(cannot_keep) } else { checked };
        self.content = Content::Kept(tee.copy);
        checked
    }

    /// What each `stream.end` says of its shard, and its line, without any check.
    fn shards(&mut self) -> io::Result<Vec<(u64, Shard)>> {
        let (end, mut shards) = (Finder::new(StreamEnd::TYPE), Vec::new());
        for (number, line) in (1..).zip(BufReader::with_capacity(READ_BUFFER, self.open()?).split(b'\n')) {
            let line = line?;
            let event = end.find(&line).and_then(|_| serde_json::from_slice::<Value>(&line).ok());
            let shard =
                event.filter(|event| event["type"] == StreamEnd::TYPE).map(|event| event["data"]["shard"].clone());
            shards.extend(shard.and_then(|shard| serde_json::from_value(shard).ok()).map(|shard| (number, shard)));
        }
        Ok(shards)
    }
}

fn check(input: impl Read, roll: &mut Roll) -> anyhow::Result<u64> {
    let (mut frames, mut unjudged) = (0, None);
    let lack_of_seal = |frame: Frame| Ok(frame.require_seal(stage::JUDGE).err());
    read_stream(BufReader::with_capacity(READ_BUFFER, input), lack_of_seal, |item| {
        match item {
            Item::Frame(lack) => (frames, unjudged) = (frames + 1, unjudged.take().or(lack)),
            // A frame that was cut lacks its seal too, and only a sound end shows that a stage was left out.
            Item::End(end) => roll.add(unjudged.take().map_or_else(|| end.data(), Err)?.shard),
        }
        anyhow::Ok(())
    })?;
    Ok(frames)
}

fn is_damage(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Fault(fault)) if fault.cause != assize_event::Cause::NotAStream)
}

struct Tee<R> {
    input: R,
    copy: File,
    has_failed: bool,
}

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.copy.write_all(&buffer[..length]).inspect_err(|_| self.has_failed = true)?;
        Ok(length)
    }
}

struct Joined<'a> {
    waiting: std::slice::IterMut<'a, Stream>,
    current: Box<dyn Read + 'a>,
}

impl Read for Joined<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.current.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let Some(next) = self.waiting.next() else { return Ok(0) };
            self.current = next.open()?;
        }
    }
}
