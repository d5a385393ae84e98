//! A hash-chained log of events: a frame, or a home's ledger.

use std::ops::Range;

use crate::diagnose::{Break, diagnose, unended};
use crate::envelope::{self, Event, Header, VERSION};
use crate::wire::Payload;
use crate::{Cause, Error, Fault, Hash};

/// Lines whose hashes have all been checked.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    text: String,
    lines: Vec<(Range<usize>, Header)>,
    /// For the later part of a chain: how many events come before it, and the last one's hash.
    after: Option<(u64, Hash)>,
}

impl Chain {
    /// Checks every line. An error names the first bad one.
    pub fn parse(bytes: Vec<u8>) -> Result<Chain, Error> {
        Chain::parse_within(bytes, 1, &[])
    }

    /// Parses part of a stream, which starts at `first_line`. The line that is `following` helps to name a cause.
    pub(crate) fn parse_within(bytes: Vec<u8>, first_line: u64, following: &[u8]) -> Result<Chain, Error> {
        Chain::parse_from(None, bytes, first_line, following)
    }

    /// Checks the lines that come after `last`, or from the start. Events that are appended go on from them.
    #[doc(hidden)]
    pub fn parse_after(last: Option<Event>, bytes: Vec<u8>) -> Result<Chain, Error> {
        Chain::parse_from(last.map(|last| (last.seq() + 1, last.hash())), bytes, 1, &[])
    }

    /// Lines that were checked before, picked from a longer chain. They are only for reading.
    #[doc(hidden)]
    pub fn excerpt(text: String) -> Option<Chain> {
        let mut start = 0;
        let line = |end| {
            let range = std::mem::replace(&mut start, end + 1)..end;
            Some((range.clone(), Header::parse(&text.as_bytes()[range])?))
        };
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).map(line).collect::<Option<_>>()?;
        Some(Chain { text, lines, after: None })
    }

    /// The `seq` that the next event would have.
    #[doc(hidden)]
    pub fn next_seq(&self) -> u64 {
        self.after.map_or(0, |(earlier, _)| earlier) + self.lines.len() as u64
    }

    fn parse_from(
        after: Option<(u64, Hash)>,
        bytes: Vec<u8>,
        first_line: u64,
        following: &[u8],
    ) -> Result<Chain, Error> {
        let (mut lines, (earlier, mut previous), mut start) = (Vec::new(), after.unwrap_or((0, Hash::ZERO)), 0);
        while start < bytes.len() {
            let seq = earlier + lines.len() as u64;
            let number = first_line + seq;
            let Some(end) = memchr::memchr(b'\n', &bytes[start..]).map(|length| start + length) else {
                return Err(unended(number, &bytes[start..]).into());
            };
            let line = &bytes[start..end];
            match (Header::parse(line), envelope::hash_after(&previous, line)) {
                (Some(header), _) if header.version > VERSION => {
                    return Err(Error::Version { line: number, found: header.version });
                }
                (Some(header), Some(hash)) if header.seq == seq => {
                    lines.push((start..end, header));
                    previous = hash;
                }
                _ => {
                    let (cause, detail) = diagnose(&Break { previous, seq, line, later: &bytes[end + 1..], following });
                    return Err(Fault::new(number, cause, detail).into());
                }
            }
            start = end + 1;
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let sound = lines.partition_point(|(range, _)| range.end < error.utf8_error().valid_up_to());
            Fault::new(first_line + earlier + sound as u64, Cause::Edited, "the line is not UTF-8")
        })?;
        Ok(Chain { text, lines, after })
    }

    /// Adds an event.
    pub fn append<T: Payload>(&mut self, stage: &str, data: &T) -> Result<(), Error> {
        self.append_as(stage, T::TYPE, data)
    }

    pub(crate) fn append_as(&mut self, stage: &str, kind: &str, data: &impl serde::Serialize) -> Result<(), Error> {
        envelope::check_name(stage).and(envelope::check_name(kind))?;
        let (previous, seq, start) = (self.head(), self.next_seq(), self.text.len());
        let mut json =
            serde_json::to_string(data).map_err(|source| Error::Payload { seq, kind: kind.into(), source })?;
        if memchr::memchr(b'\n', json.as_bytes()).is_some() {
            // Raw JSON inside a payload may be pretty-printed.
            json = json.replace('\n', " ");
        }
        envelope::write_line(&mut self.text, &previous, seq, stage, kind, &json);
        let range = start..self.text.len() - 1;
        self.lines.extend(Header::parse(self.text[range.clone()].as_bytes()).map(|header| (range, header)));
        Ok(())
    }

    /// The events, in order.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = Event<'_>> + ExactSizeIterator {
        self.lines.iter().map(|(range, header)| Event { line: &self.text[range.clone()], header })
    }

    /// The payloads of one type, in order.
    pub fn all<T: Payload>(&self) -> Result<Vec<T>, Error> {
        self.events().filter(Event::is::<T>).map(|event| event.data()).collect()
    }

    /// The last line's hash, or zeros for an empty chain.
    pub fn head(&self) -> Hash {
        let before = self.after.map_or(Hash::ZERO, |(_, hash)| hash);
        self.events().next_back().map_or(before, |event| event.hash())
    }

    /// The lines, each with its newline.
    pub fn as_bytes(&self) -> &[u8] {
        self.text.as_bytes()
    }

    pub(crate) fn reserve(&mut self, bytes: usize) {
        // It is only a guess, and the text can still grow bit by bit.
        let _ = self.text.try_reserve(bytes);
    }

    pub(crate) fn truncate(&mut self, events: usize) {
        self.lines.truncate(events);
        self.text.truncate(self.lines.last().map_or(0, |(range, _)| range.end + 1));
    }
}
