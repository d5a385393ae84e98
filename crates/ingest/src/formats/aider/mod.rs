//! Aider: `.aider.chat.history.md` at the top of a repository, with one session after another.

mod edits;
mod records;
mod session;

use std::collections::HashMap;
use std::io::{self, BufRead, Read};
use std::path::Path;

use assize_event::short_id;
use assize_text::pattern;

use self::records::{Speaker, records};
use super::{Format, Head, Layout, Member, Shows, StoreFormat, folder_from};
use crate::documents;
use crate::draft::Draft;
use crate::records::MOST_LINE_BYTES;
use crate::source::Source;

const HISTORY: &str = ".aider.chat.history.md";
const HEADING: &str = "# aider chat started at ";

pub(super) static FORMAT: Format = Format {
    name: "aider",
    version: 1,
    layouts: &[Layout::Store(StoreFormat { is_likely, list, read })],
    shows: Shows { output: false, outcomes: false, ..Shows::ACTS },
    folders: |home| vec![folder_from("AIDER_CHAT_HISTORY_FILE").unwrap_or_else(|| home.join(HISTORY))],
    companions: |_| None,
    is_sidecar: |file| file.ends_with(".aider.input.history") || file.ends_with(".aider.llm.history"),
};

/// Other Markdown may quote a history, so only a history by name may have lost its start.
fn is_likely(file: &Path, opening: &[u8]) -> bool {
    let opening = assize_text::decode::lossy_slice(opening);
    opening.trim_start_matches('\u{feff}').trim_start().starts_with(HEADING)
        || has_its_name(file) && pattern!(r"(?m)^(?:# aider chat started at |#### |> )").is_match(&opening)
}

fn has_its_name(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(HISTORY))
}

/// The local time in a session's heading.
fn started(line: &str) -> Option<jiff::civil::DateTime> {
    line.trim_start_matches('\u{feff}').strip_prefix(HEADING)?.trim_end().parse().ok()
}

fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    Some(sessions(source).map_err(|error| error.to_string()))
}

fn sessions(source: &Source) -> io::Result<Vec<(Head, Member)>> {
    let (mut input, mut number) = source.open(64 << 10)?;
    let (mut found, mut bytes, mut offset, mut first_line) = (Vec::new(), Vec::new(), 0, number);
    // Of a session that is too large, only the start is held.
    let (mut left_out, mut twins) = (0, HashMap::new());
    loop {
        let before = bytes.len();
        let mut length = input.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut bytes)?;
        if length as u64 == MOST_LINE_BYTES && !bytes.ends_with(b"\n") {
            length += input.skip_until(b'\n')?;
        }
        let is_over = length == 0;
        if is_over || started(&String::from_utf8_lossy(&bytes[before..])).is_some() {
            let text = String::from_utf8_lossy(&bytes[..before]);
            if let Some(id) = id_of(&text, &mut twins) {
                let grown = if left_out > 0 { left_out.to_string() } else { String::new() };
                let (key, stamp) = (format!("{offset} {first_line}"), Some(short_id(&[&text]) + &grown));
                let head = Head { format: &FORMAT, id, parent: None, copies: None };
                found.push((head, Member { key, size: (before + left_out) as u64, stamp }));
            }
            bytes.drain(..before);
            (offset, first_line) = (offset + before + left_out, number);
            left_out = length - bytes.len();
        } else {
            bytes.truncate(if bytes.len() as u64 > MOST_LINE_BYTES { before } else { bytes.len() });
            left_out += length - (bytes.len() - before);
        }
        if is_over {
            return Ok(found);
        }
        number += 1;
    }
}

/// The start time and how the session opens, since scripts start many in one second. `None` while nothing has happened.
fn id_of(text: &str, earlier: &mut HashMap<String, usize>) -> Option<String> {
    let records = records(text);
    let first =
        records.iter().position(|record| record.by != Speaker::Client || record.text.starts_with("Running "))?;
    let time = text.lines().next().and_then(started).map(|time| time.to_string()).unwrap_or_default();
    let opening = records[..=first].iter().filter_map(|record| record.text.lines().next());
    let id = short_id(&[&time, &assize_secrets::mask(&opening.collect::<String>())]);
    Some(match *earlier.entry(id.clone()).and_modify(|twins| *twins += 1).or_insert(1) {
        1 => id,
        number => format!("{id}.{number}"),
    })
}

fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    if member.size > documents::MOST_BYTES {
        return Err(format!("the session is larger than {} MiB", documents::MOST_BYTES >> 20));
    }
    let place = member.key.split_once(' ').and_then(|(offset, line)| offset.parse().ok().zip(line.parse().ok()));
    let (offset, first_line) = place.unwrap_or((0, 1));
    let text = slice(source, offset, member.size).map_err(|error| error.to_string())?;
    let folder = source.path().filter(|file| has_its_name(file)).and_then(Path::parent);
    draft.begin.cwd = folder.map(|folder| folder.to_string_lossy().into_owned());
    // The heading has no zone, and the same file must give the same steps on any machine.
    let time = text.lines().next().and_then(started);
    draft.at.time = time.and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time).ok());
    if time.is_none() {
        draft.gap("the start of the session is missing".into(), None);
    }
    session::read(&records(&text), first_line, draft);
    Ok(())
}

fn slice(source: &Source, offset: u64, size: u64) -> io::Result<String> {
    let (mut input, _) = source.open(256 << 10)?;
    io::copy(&mut input.by_ref().take(offset), &mut io::sink())?;
    let mut bytes = Vec::new();
    input.take(size).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
