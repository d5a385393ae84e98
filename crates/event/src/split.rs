//! Cuts a stream into frames and ends, unchecked, so that other threads can check them.

use std::io::{self, BufRead, ErrorKind, Read};

use crate::envelope::Header;
use crate::wire::{Payload, SessionBegin, StreamEnd};

/// Text with no envelope is handed on at this size, so that a wrong file is refused without being read whole.
const MOST_FOREIGN_BYTES: usize = 1 << 20;

/// Twice the longest line of a transcript that is read.
pub const MOST_LINE_BYTES: u64 = 256 << 20;
/// Of one session's frame, in a stream or in a home.
pub const MOST_FRAME_BYTES: u64 = 4 << 30;

pub(crate) struct Chunk {
    pub bytes: Vec<u8>,
    pub first_line: u64,
    pub is_end: bool,
    /// The first line of the next chunk.
    pub following: Vec<u8>,
}

pub(crate) struct Splitter<R> {
    input: R,
    /// The line that closed the previous chunk.
    carried: Vec<u8>,
    next_line: u64,
    /// Whether a limit was passed. What follows may never end.
    is_over: bool,
}

impl<R: BufRead> Splitter<R> {
    pub fn new(input: R) -> Splitter<R> {
        Splitter { input, carried: Vec::new(), next_line: 1, is_over: false }
    }

    fn read_line(&mut self, chunk: &mut Vec<u8>) -> io::Result<usize> {
        let length = self.input.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', chunk)?;
        let cause = if length as u64 == MOST_LINE_BYTES && !chunk.ends_with(b"\n") {
            format!("the line is longer than {} MiB", MOST_LINE_BYTES >> 20)
        } else if (chunk.len() - length) as u64 > MOST_FRAME_BYTES {
            format!("the frame is larger than {} GiB", MOST_FRAME_BYTES >> 30)
        } else {
            return Ok(length);
        };
        self.is_over = true;
        Err(io::Error::new(ErrorKind::InvalidData, format!("line {}: {cause}", self.next_line)))
    }

    fn read_chunk(&mut self) -> io::Result<Option<Chunk>> {
        let mut bytes = std::mem::take(&mut self.carried);
        if bytes.is_empty() && self.read_line(&mut bytes)? == 0 {
            return Ok(None);
        }
        let first_line = self.next_line;
        self.next_line += 1;
        let header = Header::parse(&bytes);
        let is_end = header.as_ref().is_some_and(|header| header.is(&bytes, StreamEnd::TYPE));
        while !is_end && (header.is_some() || bytes.len() < MOST_FOREIGN_BYTES) {
            let start = bytes.len();
            if self.read_line(&mut bytes)? == 0 {
                break;
            }
            let line = &bytes[start..];
            if Header::parse(line)
                .is_some_and(|next| next.is(line, SessionBegin::TYPE) || next.is(line, StreamEnd::TYPE))
            {
                self.carried = bytes.split_off(start);
                break;
            }
            self.next_line += 1;
        }
        Ok(Some(Chunk { bytes, first_line, is_end, following: self.carried.clone() }))
    }
}

impl<R: BufRead> Iterator for Splitter<R> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<io::Result<Chunk>> {
        if self.is_over { None } else { self.read_chunk().transpose() }
    }
}
