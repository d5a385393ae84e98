//! Names the change that best explains a line that does not follow the one before it.

use crate::envelope::{Header, hash_after, split_hash};
use crate::{Cause, Hash};

pub(crate) struct Break<'a> {
    pub previous: Hash,
    /// The `seq` that belongs here.
    pub seq: u64,
    pub line: &'a [u8],
    /// The rest of the chain.
    pub later: &'a [u8],
    /// The first line after the chain.
    pub following: &'a [u8],
}

pub(crate) fn diagnose(at: &Break) -> (Cause, String) {
    if let Some(how) = resaved(at.line) {
        return (Cause::Edited, how.to_owned());
    }
    let later: Vec<&[u8]> = at.later.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).collect();
    let seq_of = |line: &[u8]| Header::parse(line).map(|header| header.seq);
    let found = seq_of(at.line);

    let follows = |other: &[u8]| split_hash(other).and_then(|(_, hash)| hash_after(&hash, at.line)).is_some();
    let belongs_later = later.iter().copied().chain([at.following.trim_ascii_end()]).any(follows);
    let has_twin = later.contains(&at.line);
    if belongs_later && !has_twin {
        return (Cause::Reordered, "this line belongs after a later one".into());
    }
    if let Some(distance) = later.iter().position(|line| hash_after(&at.previous, line).is_some()) {
        return if distance > 0 && !has_twin && found == Some(at.seq + 1) {
            (Cause::Reordered, "the line that belongs here comes later".into())
        } else {
            (Cause::Inserted, "the chain goes on intact without this line".into())
        };
    }

    let next = later.first().and_then(|line| seq_of(line));
    // A frame's first line or a stream's last one, too damaged to be known as such.
    let is_boundary = found == Some(0) || memchr::memmem::find(at.line, b"\"data\":{\"frames\":").is_some();
    match found {
        Some(seq) if seq == at.seq || next == Some(at.seq + 1) || is_boundary => edited(),
        Some(seq) if has_other_seq_only(at, seq) => edited(),
        Some(seq) if seq > at.seq => (Cause::Removed, format!("event {} should stand here, not event {seq}", at.seq)),
        Some(seq) if next == Some(seq + 1) => (Cause::Removed, "the start of this line's frame is gone".into()),
        Some(_) => (Cause::Inserted, "this line is no part of the chain".into()),
        None if later.is_empty() && at.seq > 0 && !has_envelope_parts(at.line) => {
            (Cause::Inserted, "this line is not an event".into())
        }
        None if at.seq == 0 && next.is_none() && !has_envelope_parts(at.line) => {
            (Cause::NotAStream, "this line is not an assize event; transcripts go through assize-ingest first".into())
        }
        None => edited(),
    }
}

fn edited() -> (Cause, String) {
    (Cause::Edited, "the line does not match its hash".into())
}

fn has_envelope_parts(line: &[u8]) -> bool {
    line.starts_with(b"{\"v\":") || split_hash(line).is_some()
}

/// Whether the line would be sound with the right `seq` put back.
fn has_other_seq_only(at: &Break, found: u64) -> bool {
    let field = |seq: u64| format!("\"seq\":{seq},");
    let restored = String::from_utf8_lossy(at.line).replacen(&field(found), &field(at.seq), 1);
    hash_after(&at.previous, restored.as_bytes()).is_some()
}

/// What an editor or a shell redirect did to the whole file.
fn resaved(line: &[u8]) -> Option<&'static str> {
    match line {
        [0xEF, 0xBB, 0xBF, ..] => Some("the file was saved again with a byte order mark"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some("the file was saved again as UTF-16"),
        [.., b'}', b'\r'] if line.starts_with(b"{\"v\":") => Some("the file was saved again with CRLF line endings"),
        _ => None,
    }
}
