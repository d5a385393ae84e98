//! Reads the formats in which a whole file is one JSON document, on one line or on many.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use assize_text::{decode, json};
use serde::de::IgnoredAny;

use crate::formats::{DocumentFormat, FORMATS, Format, Head, Layout, document_formats};
use crate::records;
use crate::source::Source;

/// A document is held in memory whole.
pub(crate) const MOST_BYTES: u64 = 512 << 20;
/// A document shows within this much what it may be, so that other JSON files are not read to their end.
pub(crate) const OPENING_BYTES: usize = 16 << 10;
const IMAGE_BYTES: usize = 256;

pub(crate) struct Document {
    pub text: String,
    first_line: u64,
}

impl Document {
    pub fn of(source: &Source) -> io::Result<Document> {
        let (bytes, first_line) = start_of(source, MOST_BYTES + 1)?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(io::Error::other(format!("the document is larger than {} MiB", MOST_BYTES >> 20)));
        }
        let mut text = decode::lossy(bytes);
        if let Cow::Owned(repaired) = records::without_lone_surrogates(&text) {
            text = repaired;
        }
        // Any other document that is cut short may be half written, and whole a moment later.
        if source.damage().is_some() {
            close(&mut text);
        }
        if let Some(left_out) = crate::limits::prune(&mut text).map_err(io::Error::other)? {
            source.set_damage(&left_out);
        }
        Ok(Document { text, first_line })
    }

    /// `None` if it is of no such format. The error says what is wrong with one that is.
    pub fn recognise(&self) -> Option<(&'static Format, &'static DocumentFormat, Result<Head, String>)> {
        // A tool that sorts keys can put a format's own marks after its messages.
        let closing = &self.text[self.text.ceil_char_boundary(self.text.len().saturating_sub(OPENING_BYTES))..];
        let ends = &(decode::lossy(opening_of(self.text.as_bytes()).ok()?) + closing);
        let mut layouts = FORMATS.iter().flat_map(|format| format.layouts.iter().map(move |layout| (*format, layout)));
        layouts.find_map(|(format, layout)| match layout {
            Layout::Document(whole) if (whole.is_likely)(ends) => Some((format, whole, (whole.recognise)(&self.text)?)),
            _ => None,
        })
    }

    /// Why it is not one JSON value.
    pub fn fault(&self) -> Option<String> {
        serde_json::from_str::<IgnoredAny>(&self.text).err().map(|error| describe(&error))
    }

    /// Gives the line on which each part starts. The parts are slices of `text`, and come in their order.
    pub fn line_finder(&self) -> impl FnMut(&str) -> u64 {
        let (mut line, mut counted) = (self.first_line, 0);
        move |part| {
            let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()).clamp(counted, self.text.len());
            line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[counted..start]).count() as u64;
            counted = start;
            line
        }
    }
}

/// Ends a document that is cut short after the last whole item of its outermost list: half a step could mislead.
fn close(text: &mut String) {
    // The bracket that each open value needs, and where its last whole item ends.
    let mut open: Vec<(char, usize)> = Vec::new();
    for (at, token) in json::tokens(text) {
        match token {
            "{" => open.push(('}', at + 1)),
            "[" => open.push((']', at + 1)),
            "}" | "]" => {
                open.pop();
                open.last_mut().into_iter().for_each(|(_, end)| *end = at + 1);
            }
            "," => open.last_mut().into_iter().for_each(|(_, end)| *end = at),
            _ => {}
        }
    }
    open.truncate(open.iter().position(|&(bracket, _)| bracket == ']').unwrap_or(0) + 1);
    if let Some(&(_, end)) = open.last() {
        text.truncate(end);
        text.extend(open.iter().rev().map(|&(bracket, _)| bracket));
    }
}

/// Why a text is not one JSON document of the expected shape.
pub(crate) fn describe(error: &serde_json::Error) -> String {
    let place = format!("line {}, column {}", error.line(), error.column());
    if error.is_eof() {
        "it is cut short".to_owned()
    } else if error.is_data() {
        format!("{}, at {place}", records::cause(error))
    } else if error.to_string().starts_with("trailing characters") {
        format!("more follows it at {place}: keep one session in a file")
    } else {
        format!("not JSON at {place}")
    }
}

/// The first bytes. An image in the first message must not hide all that follows, so only its start is kept.
pub(crate) fn opening_of(input: impl BufRead) -> io::Result<Vec<u8>> {
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let (mut input, mut opening) = (input.take(records::MOST_LINE_BYTES), Vec::with_capacity(OPENING_BYTES));
    loop {
        input.by_ref().take((OPENING_BYTES - opening.len()) as u64).read_to_end(&mut opening)?;
        let run = opening.iter().rev().take_while(is_base64).count();
        if opening.len() < OPENING_BYTES || run < 2 * IMAGE_BYTES || opening.contains(&0) {
            return Ok(opening);
        }
        opening.truncate(opening.len() - run + IMAGE_BYTES);
        input.skip_until(b'"')?;
        opening.push(b'"');
    }
}

/// Whether a file that starts like this is worth reading to its end.
pub(crate) fn is_likely(bytes: &[u8]) -> bool {
    let opening = decode::lossy_slice(&bytes[..bytes.len().min(OPENING_BYTES)]);
    may_be_json(&opening) && document_formats().any(|format| (format.is_likely)(&opening))
}

/// A comment or a code fence in front is a fault to name, and no reason to pass the file over.
pub(crate) fn may_be_json(opening: &str) -> bool {
    opening.trim_start().starts_with(['{', '[', '/', '`'])
}

pub(crate) fn start_of(source: &Source, most: u64) -> io::Result<(Vec<u8>, u64)> {
    let (input, first_line) = source.open(OPENING_BYTES)?;
    let mut bytes = Vec::new();
    input.take(most).read_to_end(&mut bytes)?;
    Ok((bytes, first_line))
}
