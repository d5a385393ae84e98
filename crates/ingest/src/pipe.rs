//! Cuts what came through a pipe into its transcripts, of which there may be several, one after another.

use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use assize_text::{decode, json};
use serde::de::IgnoredAny;

use crate::documents::OPENING_BYTES;
use crate::formats::{self, Head};
use crate::sniff;
use crate::source::Source;

/// Packed or unpacked.
const MOST_BYTES: u64 = 4 << 30;
/// A value that goes on over many lines and then fails is tried again from each of them, so many times in all.
const MOST_FALSE_STARTS: usize = 64;

fn all_of(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.take(MOST_BYTES).read_to_end(&mut bytes)? as u64 == MOST_BYTES {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it brings over {} GiB", MOST_BYTES >> 30)));
    }
    Ok(bytes)
}

pub(crate) fn sources(name: &str, pipe: impl Read) -> io::Result<Vec<Source>> {
    let whole = Source::piped(name, all_of(pipe)?, 1);
    let Ok(bytes) = whole.open(OPENING_BYTES).map(|(input, _)| all_of(input)) else { return Ok(vec![whole]) };
    let bytes = bytes?;
    let opening = &bytes[..bytes.len().min(OPENING_BYTES)];
    let is_json = matches!(opening.trim_ascii_start(), [b'{' | b'[', ..]);
    let is_store = !is_json && formats::store_formats().any(|store| (store.is_likely)(Path::new(name), opening));
    // A pipe with nothing in it is named among the files that gave no frame.
    if is_store || decode::unsupported(opening).is_some() || bytes.trim_ascii().is_empty() {
        return Ok(vec![whole]);
    }
    let damage = whole.damage().map(str::to_owned);
    drop(whole);

    let (mut sources, mut first_line) = (Vec::new(), 1);
    for piece in pieces(&bytes).into_iter().map(|range| &bytes[range]) {
        if !piece.trim_ascii().is_empty() {
            sources.push(Source::piped(name, piece.to_vec(), first_line));
        }
        first_line += memchr::memchr_iter(b'\n', piece).count() as u64;
    }
    if let (Some(last), Some(cause)) = (sources.last(), damage) {
        last.set_damage(&cause);
    }
    Ok(sources)
}

/// What a line, or a value over several lines, means for the transcript that is being read.
enum Unit {
    Record(Option<Head>),
    /// Those that follow one another are read together, since a session may be spread over them.
    Stored,
    Session,
}

fn pieces(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut cuts, mut current, mut is_in_store, mut offset) = (vec![0], None::<Head>, false, 0);
    let mut false_starts = 0;
    while offset < bytes.len() {
        let (unit, length) = unit_at(&bytes[offset..], &mut false_starts);
        match unit {
            Unit::Session => {
                cuts.extend([offset, offset + length]);
                (current, is_in_store) = (None, false);
            }
            Unit::Stored => {
                cuts.extend(current.take().map(|_| offset));
                is_in_store = true;
            }
            Unit::Record(Some(head)) => {
                let is_another = current
                    .as_ref()
                    .is_some_and(|open| open.format.name != head.format.name || !open.is_continued_by(&head));
                if std::mem::take(&mut is_in_store) || is_another {
                    cuts.push(offset);
                    current = None;
                }
                current.get_or_insert(head);
            }
            Unit::Record(None) => {}
        }
        offset += length;
    }
    cuts.push(bytes.len());
    cuts.array_windows().map(|&[start, end]| start..end).collect()
}

fn unit_at(bytes: &[u8], false_starts: &mut usize) -> (Unit, usize) {
    let line = &bytes[..memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1)];
    let head_of = |text: &str| formats::recognise(&json::without_lone_surrogates(text)).map(|(head, _)| head);
    let start = line.len() - line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_start().len();
    let is_array = line[start..].starts_with(b"[");
    let head = (!is_array).then(|| head_of(&decode::lossy_slice(line))).flatten();
    let reach = if *false_starts < MOST_FALSE_STARTS { bytes } else { line };
    let mut values = serde_json::Deserializer::from_slice(&reach[start..]).into_iter::<IgnoredAny>();
    let is_value = head.is_none() && (is_array || line[start..].starts_with(b"{"));
    let value = is_value.then(|| values.next()).flatten();
    if !matches!(value, Some(Ok(_))) {
        let error = value.and_then(Result::err);
        *false_starts += usize::from(error.as_ref().is_some_and(|error| error.line() > 3));
        // What is left of an array that is cut short is one transcript, whatever its lines look like.
        let is_cut_array = is_array && reach.len() == bytes.len() && error.is_some_and(|error| error.is_eof());
        return if is_cut_array { (Unit::Session, bytes.len()) } else { (Unit::Record(head), line.len()) };
    }
    let length = start + values.byte_offset();
    let text = decode::lossy_slice(&bytes[start..length]);
    let head = (!is_array && length > line.len()).then(|| head_of(&json::compact(&text))).flatten();
    let unit = match head {
        // A client's bookkeeping may quote a whole request.
        None if !is_array && has_type(&text) => Unit::Record(None),
        None if !is_array && sniff::is_stored(&text) => Unit::Stored,
        None if sniff::is_session(&text) => Unit::Session,
        head => Unit::Record(head),
    };
    (unit, length)
}

fn has_type(object: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Typed {
        #[serde(rename = "type")]
        _kind: IgnoredAny,
    }
    serde_json::from_str::<Typed>(object).is_ok()
}
