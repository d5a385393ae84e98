//! Files with one message on each line, or one conversation.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::path::Path;

use assize_event::short_id;

use super::conversation::{Conversation, speaker};
use crate::draft::Draft;
use crate::formats::{self, Format, Head, Member};
use crate::recent::Recent;
use crate::records;
use crate::source::Source;
use crate::whole::{self, Whole};

/// A header may come before the first message.
const OPENING_LINES: usize = 4;

static FILES: Recent<File> = Recent::new();

struct File {
    whole: Whole,
    sessions: Vec<Session>,
}

struct Session {
    format: &'static Format,
    /// `None` if it is the whole file.
    line: Option<Range<usize>>,
    /// The damaged lines that follow it, with why.
    faults: Vec<(u64, String)>,
}

pub(super) fn is_likely(_: &Path, opening: &[u8]) -> bool {
    let opening = assize_text::decode::lossy_slice(opening);
    opening.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']) && super::is_likely(&opening)
}

pub(super) fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    opens_with_messages(source).then_some(())?;
    let file = match File::of(source) {
        Ok(file) => file,
        Err(error) => return Some(Err(error)),
    };
    let member = |(index, session): (usize, &Session)| {
        let key = index.to_string();
        // The first keeps the id that it had while it was the whole file.
        let id = if index == 0 { String::new() } else { short_id(&[&source.name, &key]) };
        let size = session.line.as_ref().map_or(source.size, |line| line.len() as u64);
        (super::head(session.format, id), Member { key, size, stamp: None })
    };
    (!file.sessions.is_empty()).then(|| Ok(file.sessions.iter().enumerate().map(member).collect()))
}

/// Clients whose lines look like these have the first claim.
fn opens_with_messages(source: &Source) -> bool {
    let (mut lines, mut is_claimed) = (Vec::new(), false);
    let read = records::each_line(source, 8 << 10, |_, line| {
        let line = line.unwrap_or_default();
        is_claimed = formats::recognise(line).is_some();
        lines.push(line.to_owned());
        if is_claimed || lines.len() == OPENING_LINES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let is_ours = |line: &String| speaker(&whole::value(line)).is_some() || Conversation::of(line).format().is_some();
    let is_document = || lines[0].ends_with(['{', '[', ',']);
    read.is_ok() && !is_claimed && lines.len() > 1 && !is_document() && lines.iter().any(is_ours)
}

impl File {
    fn of(source: &Source) -> Result<File, String> {
        let whole = Whole::of(source)?;
        let mut sessions = conversations(&whole);
        if sessions.is_empty() {
            let format = Conversation::of_records(whole.records()).format();
            sessions.extend(format.map(|format| Session { format, line: None, faults: Vec::new() }));
        }
        Ok(File { whole, sessions })
    }
}

/// In a log of requests, a line that goes on from an earlier one takes its place.
fn conversations(whole: &Whole) -> Vec<Session> {
    let (mut sessions, mut faults) = (Vec::<Session>::new(), Vec::new());
    let mut by_digest: HashMap<String, usize> = HashMap::new();
    for line in whole.text.lines().filter(|line| !line.trim().is_empty()) {
        let conversation = Conversation::of(line);
        let Some(format) = conversation.format() else {
            let fault = (whole.line_of(line), "the line holds no conversation that can be read".to_owned());
            sessions.last_mut().map_or(&mut faults, |last| &mut last.faults).push(fault);
            continue;
        };
        let mut digests = conversation.digests();
        let own = digests.pop().unwrap_or_default();
        let index = digests.iter().rev().find_map(|digest| by_digest.remove(digest)).unwrap_or(sessions.len());
        by_digest.insert(own, index);
        let line = Some(whole.range_of(line));
        match sessions.get_mut(index) {
            Some(earlier) => (earlier.format, earlier.line) = (format, line),
            None => sessions.push(Session { format, line, faults: std::mem::take(&mut faults) }),
        }
    }
    sessions
}

pub(super) fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let file = FILES.get(source, File::of)?;
    let session = member.key.parse().ok().and_then(|index: usize| file.sessions.get(index));
    let session = session.ok_or("the file changed while it was read")?;
    let conversation = match session.line.clone() {
        Some(line) => Conversation::of(&file.whole.text[line]),
        None => Conversation::of_records(file.whole.records()),
    };
    conversation.read(|part| file.whole.line_of(part), draft);
    for (line, reason) in &session.faults {
        draft.at.line = Some(*line);
        draft.gap(reason.clone(), None);
    }
    Ok(())
}
