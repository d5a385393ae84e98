//! One line: `{"v":1,"seq":0,"stage":"…","type":"…","data":{…},"hash":"…"}`.

use std::fmt::Write;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::wire::Payload;
use crate::{Error, Hash};

pub(crate) const VERSION: u64 = 1;
const HASH_OPEN: &str = ",\"hash\":\"";
const HASH_CLOSE: &str = "\"}";
const HASH_FIELD_LEN: usize = HASH_OPEN.len() + 64 + HASH_CLOSE.len();

/// The envelope's fields, as places in their line.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub version: u64,
    pub seq: u64,
    pub stage: Range<usize>,
    pub kind: Range<usize>,
    pub data: usize,
}

impl Header {
    pub fn parse(line: &[u8]) -> Option<Header> {
        Header::in_written_order(line).or_else(|| Header::in_any_order(line))
    }

    /// Reads our own layout without touching the payload.
    fn in_written_order(line: &[u8]) -> Option<Header> {
        let field = |from: usize, opening: &[u8], closing: u8| {
            let start = from + opening.len();
            let length = line.get(from..)?.strip_prefix(opening)?.iter().position(|&byte| byte == closing)?;
            Some(start..start + length)
        };
        let number = |range: Range<usize>| std::str::from_utf8(&line[range]).ok()?.parse().ok();
        let version = field(0, b"{\"v\":", b',')?;
        let seq = field(version.end, b",\"seq\":", b',')?;
        let stage = field(seq.end, b",\"stage\":\"", b'"')?;
        let kind = field(stage.end, b"\",\"type\":\"", b'"')?;
        let data = line.len() - line[kind.end..].strip_prefix(b"\",\"data\":")?.len();
        Some(Header { version: number(version)?, seq: number(seq)?, stage, kind, data })
    }

    /// Other writers may order the fields differently, or add their own.
    fn in_any_order(line: &[u8]) -> Option<Header> {
        #[derive(Deserialize)]
        struct Fields<'a> {
            v: u64,
            seq: u64,
            stage: &'a str,
            r#type: &'a str,
            #[serde(borrow)]
            data: &'a RawValue,
        }
        let fields: Fields = serde_json::from_slice(line).ok()?;
        let place = |part: &str| {
            let start = part.as_ptr().addr() - line.as_ptr().addr();
            start..start + part.len()
        };
        let (stage, kind, data) = (place(fields.stage), place(fields.r#type), place(fields.data.get()).start);
        Some(Header { version: fields.v, seq: fields.seq, stage, kind, data })
    }

    pub fn is(&self, line: &[u8], kind: &str) -> bool {
        &line[self.kind.clone()] == kind.as_bytes()
    }
}

/// A line's hashed part and the hash that it states.
pub(crate) fn split_hash(line: &[u8]) -> Option<(&[u8], Hash)> {
    let (body, field) = line.split_at(line.len().checked_sub(HASH_FIELD_LEN)?);
    let hex = field.strip_prefix(HASH_OPEN.as_bytes())?.strip_suffix(HASH_CLOSE.as_bytes())?;
    Some((body, Hash::from_hex(hex)?))
}

/// The line's hash, if it is the right one after `previous`.
pub(crate) fn hash_after(previous: &Hash, line: &[u8]) -> Option<Hash> {
    let (body, stated) = split_hash(line)?;
    (previous.link(body) == stated).then_some(stated)
}

/// Appends one line, newline included, and returns its hash.
pub(crate) fn write_line(out: &mut String, previous: &Hash, seq: u64, stage: &str, kind: &str, data: &str) -> Hash {
    let start = out.len();
    // Writing to a string cannot fail.
    let _ = write!(out, "{{\"v\":{VERSION},\"seq\":{seq}");
    out.extend([",\"stage\":\"", stage, "\",\"type\":\"", kind, "\",\"data\":", data]);
    let hash = previous.link(&out.as_bytes()[start..]);
    out.extend([HASH_OPEN, hash.as_str(), HASH_CLOSE, "\n"]);
    hash
}

/// Stage and type names are written without escapes, so they must need none.
pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    let plain = name.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\');
    if plain { Ok(()) } else { Err(Error::Name(name.to_owned())) }
}

/// One line of a chain. Its payload is parsed only when asked for.
#[derive(Clone, Copy, Debug)]
pub struct Event<'a> {
    pub(crate) line: &'a str,
    pub(crate) header: &'a Header,
}

impl<'a> Event<'a> {
    /// Its position in the chain, from 0.
    pub fn seq(&self) -> u64 {
        self.header.seq
    }

    /// The stage that wrote it.
    pub fn stage(&self) -> &'a str {
        &self.line[self.header.stage.clone()]
    }

    /// The envelope's `type`.
    pub fn kind(&self) -> &'a str {
        &self.line[self.header.kind.clone()]
    }

    /// The whole line, without its newline.
    pub fn line(&self) -> &'a str {
        self.line
    }

    /// The line's hash.
    pub fn hash(&self) -> Hash {
        split_hash(self.line.as_bytes()).map_or(Hash::ZERO, |(_, hash)| hash)
    }

    /// Whether the payload is a `T`.
    pub fn is<T: Payload>(&self) -> bool {
        self.kind() == T::TYPE
    }

    /// Parses the payload, into a wire type or a smaller one of your own.
    pub fn data<T: Deserialize<'a>>(&self) -> Result<T, Error> {
        T::deserialize(&mut serde_json::Deserializer::from_str(&self.line[self.header.data..]))
            .map_err(|source| Error::Payload { seq: self.seq(), kind: self.kind().to_owned(), source })
    }
}
