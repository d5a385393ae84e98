//! Reads the records of a file of JSON lines, as such files really are.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

use assize_text::decode;
pub(crate) use assize_text::json::without_lone_surrogates;
use serde::de::IgnoredAny;

use crate::documents;
use crate::draft::{Draft, Entry};
use crate::formats::Reader;
use crate::limits;
use crate::regroup::Regrouper;
use crate::source::Source;

/// Far above the largest real lines, which hold images.
pub(crate) const MOST_LINE_BYTES: u64 = 128 << 20;
pub(crate) const CUT_SHORT: &str = "the record is cut short";
/// After this many damaged lines, one gap stands for each run of them.
const MOST_GAPS: usize = 1000;
/// How many places in a damaged line are tried as the start of a whole record.
const MOST_RESTARTS: usize = 64;

/// Calls `visit` with the number and text of each line that is not blank, or with why it cannot be read.
pub(crate) fn each_line(
    source: &Source,
    buffer: usize,
    mut visit: impl FnMut(u64, Result<&str, String>) -> ControlFlow<()>,
) -> io::Result<()> {
    lines_in(source.open(buffer)?, |number, line| visit(number, line.map(str::trim_ascii))).map(drop)
}

/// As [`each_line`], but a record that was spread over lines, or put in an array, comes as the line that it once was.
pub(crate) fn each_regrouped(
    opened: (impl BufRead, u64),
    mut visit: impl FnMut(u64, Result<&str, String>) -> ControlFlow<()>,
) -> io::Result<()> {
    let (mut regrouper, mut is_json) = (Regrouper::default(), None);
    let last_line = lines_in(opened, |number, line| {
        let Ok(line) = line else { return visit(number, line) };
        let text = line.trim_ascii();
        // If it stops after an inner object, that must not be taken for a record.
        if !line.ends_with('\n') && regrouper.is_between_records() && is_unfinished(text) {
            visit(number, Err(CUT_SHORT.into()))
        } else if *is_json.get_or_insert_with(|| documents::may_be_json(text)) {
            regrouper.line(number, line.len() - line.trim_ascii_start().len(), text, &mut visit)
        } else {
            visit(number, Ok(text))
        }
    })?;
    if let Some(line) = last_line.and_then(|last| regrouper.unfinished(last)) {
        let _ = visit(line, Err(CUT_SHORT.into()));
    }
    Ok(())
}

/// The lines keep their indentation and their ends. Returns the number of the last, if it came to that.
fn lines_in(
    (mut input, first_line): (impl BufRead, u64),
    mut visit: impl FnMut(u64, Result<&str, String>) -> ControlFlow<()>,
) -> io::Result<Option<u64>> {
    let mut visit_bytes = |number, bytes: Result<&[u8], String>| match bytes.map(decode::lossy_slice) {
        Ok(line) => match line.trim_start_matches('\u{feff}') {
            blank if blank.trim_ascii_start().is_empty() => ControlFlow::Continue(()),
            line => visit(number, Ok(&without_lone_surrogates(line))),
        },
        Err(cause) => visit(number, Err(cause)),
    };
    let mut bytes = Vec::new();
    for number in first_line.. {
        let buffered = match input.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => &[],
            filled => filled?,
        };
        let flow = match memchr::memchr(b'\n', buffered).filter(|&end| (end as u64) < MOST_LINE_BYTES) {
            Some(end) => {
                let flow = visit_bytes(number, Ok(&buffered[..=end]));
                input.consume(end + 1);
                flow
            }
            None => {
                bytes.clear();
                match input.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut bytes)? as u64 {
                    0 => return Ok(Some(number - 1)),
                    MOST_LINE_BYTES if !bytes.ends_with(b"\n") => {
                        input.skip_until(b'\n')?;
                        visit_bytes(number, Err(too_long()))
                    }
                    _ => visit_bytes(number, Ok(&bytes)),
                }
            }
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(None)
}

/// Hands each record of a file to its reader. A line that cannot be read is a gap.
pub(crate) fn read_lines(source: &Source, reader: &mut dyn Reader, draft: &mut Draft) -> io::Result<()> {
    let mut damaged = 0;
    each_regrouped(source.open(256 << 10)?, |number, line| {
        (draft.at.line, draft.at.agent) = (Some(number), draft.subagent.clone());
        let bytes = line.as_ref().ok().map(|line| line.len() as u64);
        let read = |line: &str| each_record(line, |text| reader.record(text, draft));
        if let Err(reason) = line.and_then(|line| limits::within(line, read)) {
            damaged += 1;
            match draft.entries.last_mut() {
                Some(Entry::Gap(gap)) if damaged > MOST_GAPS => gap.bytes = None,
                _ => draft.gap(reason, bytes),
            }
        }
        ControlFlow::Continue(())
    })?;
    reader.finish(draft);
    Ok(())
}

pub(crate) fn too_long() -> String {
    format!("the record is longer than {} MiB", MOST_LINE_BYTES >> 20)
}

fn is_unfinished(text: &str) -> bool {
    text.starts_with('{') && serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}

/// Hands each record of a line to `read`, which returns the bytes that it took. The error says what was damaged; a
/// whole record that was written after a broken one is still read.
pub(crate) fn each_record(line: &str, mut read: impl FnMut(&str) -> serde_json::Result<usize>) -> Result<(), String> {
    let mut rest = line;
    while !rest.is_empty() {
        match read(rest) {
            Ok(taken) => rest = rest[taken..].trim_start_matches([' ', '\t', '\r', ',', '\u{feff}']),
            Err(error) => {
                if !error.is_data()
                    && let Some(record) = final_record(rest)
                {
                    // The line is reported as damaged either way.
                    let _ = read(record);
                }
                return Err(describe(&error));
            }
        }
    }
    Ok(())
}

/// The whole JSON object that a damaged line ends in.
pub(crate) fn final_record(line: &str) -> Option<&str> {
    let starts = line.match_indices("{\"").map(|(at, _)| at).filter(|&at| at > 0).take(MOST_RESTARTS);
    let is_whole = |record: &&str| serde_json::from_str::<IgnoredAny>(record).is_ok();
    starts.map(|at| &line[at..]).find(is_whole)
}

pub(crate) fn describe(error: &serde_json::Error) -> String {
    if error.is_eof() {
        CUT_SHORT.to_owned()
    } else if error.is_data() {
        format!("the record has an unexpected shape: {}", cause(error))
    } else if error.to_string().starts_with("recursion limit") {
        assize_text::nesting::too_deep()
    } else {
        format!("not JSON at column {}", error.column())
    }
}

/// What a parser says of a value's shape. It may quote the value.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    assize_text::clip(&assize_secrets::mask(cause), 160).to_owned()
}
