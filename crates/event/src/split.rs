//! Cuts a stream into frames and ends, unchecked, so that other threads can check them.

use std::io::{self, BufRead};

use crate::envelope::Header;
use crate::wire::{Payload, SessionBegin, StreamEnd};

/// Text with no envelope is handed on at this size, so that a wrong file is refused without being read whole.
const MOST_FOREIGN_BYTES: usize = 1 << 20;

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
}

impl<R: BufRead> Splitter<R> {
    pub fn new(input: R) -> Splitter<R> {
        Splitter { input, carried: Vec::new(), next_line: 1 }
    }

    fn read_chunk(&mut self) -> io::Result<Option<Chunk>> {
        let mut bytes = std::mem::take(&mut self.carried);
        if bytes.is_empty() && self.input.read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        let first_line = self.next_line;
        self.next_line += 1;
        let header = Header::parse(&bytes);
        let is_end = header.as_ref().is_some_and(|header| header.is(&bytes, StreamEnd::TYPE));
        while !is_end && (header.is_some() || bytes.len() < MOST_FOREIGN_BYTES) {
            let start = bytes.len();
            if self.input.read_until(b'\n', &mut bytes)? == 0 {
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
        self.read_chunk().transpose()
    }
}
