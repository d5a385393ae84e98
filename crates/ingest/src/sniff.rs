//! Recognises a file by its content.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use assize_event::wire::Skipped;
use assize_text::decode;

use crate::discover::Sources;
use crate::documents::{self, Document};
use crate::formats::{self, FORMATS, Format, Head, StoreFormat, generic};
use crate::plan::{Part, Way};
use crate::records;
use crate::source::{Source, View, plain_name, skipped};

/// A transcript shows its format within this many records that are not a client's bookkeeping.
const MOST_FOREIGN_LINES: usize = 40;
const EMPTY: &str = "empty";
const NO_CONVERSATION: &str = "no conversation in it";
const NO_TRANSCRIPT: &str = "not a transcript in a known format";

type Found = Result<(Head, Way), String>;

/// What a file turned out to be.
pub(crate) struct Sniffed {
    pub parts: Result<Vec<Part>, Skipped>,
    /// Whether it would be skipped again, for as long as the file itself stays the same.
    pub is_skipped_for_good: bool,
    /// Where sessions are named after their file, only its content shows that it is a copy of another.
    pub content: Option<blake3::Hash>,
}

pub(crate) fn file(mut source: Source, sources: &Sources) -> Sniffed {
    let plain = |parts| Sniffed { parts: Ok(parts), is_skipped_for_good: false, content: None };
    if let Some(converter) = sources.converters.iter().find(|converter| converter.takes(&source)) {
        let head = Head { format: &generic::FORMAT, id: String::new(), parent: None, copies: None };
        return plain(vec![Part { source: Arc::new(source), head, way: Way::Converted(converter.clone()) }]);
    }
    if FORMATS.iter().any(|format| (format.is_sidecar)(Path::new(plain_name(&source.name)))) {
        return plain(Vec::new());
    }
    match conversations(&mut source) {
        Ok(found) => {
            let is_nameless = found.first().is_some_and(|(head, _)| head.id.is_empty());
            let digest = || Some(blake3::Hasher::new().update_reader(source.open(64 << 10).ok()?.0).ok()?.finalize());
            let (content, source) = (is_nameless.then(digest).flatten(), Arc::new(source));
            let part = |(head, way)| Part::new(source.clone(), head, way);
            Sniffed { content, ..plain(found.into_iter().map(part).collect()) }
        }
        Err(reason) => {
            let is_by_content = [NO_CONVERSATION, NO_TRANSCRIPT, EMPTY].iter().any(|own| reason.starts_with(own));
            // A store can have its sessions in other files.
            let is_skipped_for_good =
                is_by_content && source.opening().is_ok_and(|opening| likely_stores(&source, &opening).is_empty());
            let parts = Err(skipped(&source.name, source.damage().unwrap_or(&reason)));
            Sniffed { parts, is_skipped_for_good, content: None }
        }
    }
}

/// Whether a store would find a session in this text alone.
pub(crate) fn is_stored(text: &str) -> bool {
    let mut source = Source::piped("-", text.into(), 1);
    source.opening().is_ok_and(|opening| members(&mut source, &opening).is_some())
}

/// Whether one JSON value in a pipe is a transcript by itself, and no record of a longer one.
pub(crate) fn is_session(text: &str) -> bool {
    let mut source = Source::piped("-", text.into(), 1);
    if text.starts_with('[') {
        return conversations(&mut source).is_ok();
    }
    Document::of(&source).is_ok_and(|document| document.recognise().is_some())
}

/// A file that gives nothing as it is may do so once a formatter's work is undone.
fn conversations(source: &mut Source) -> Result<Vec<(Head, Way)>, String> {
    let opening = source.opening().map_err(|error| error.to_string())?;
    found_in(source, &opening).or_else(|reason| {
        let inner = opening.trim_ascii_start().strip_prefix(b"[").unwrap_or(&opening);
        let name = Path::new(plain_name(&source.name));
        let may_be_stored = formats::store_formats().any(|store| (store.is_likely)(name, inner));
        let views = [
            (View::Unwrapped, is_array(&opening) && (may_be_stored || documents::is_likely(inner))),
            (View::Regrouped, is_reshaped(&opening) && may_be_stored),
        ];
        let attempt = |(view, _)| {
            source.view = view;
            let opening = source.opening().ok()?;
            found_in(source, &opening).ok()
        };
        views.into_iter().filter(|(_, may_help)| *may_help).find_map(attempt).ok_or(reason)
    })
}

fn found_in(source: &mut Source, opening: &[u8]) -> Result<Vec<(Head, Way)>, String> {
    match (members(source, opening), decode::unsupported(opening)) {
        (Some(members), _) => members,
        (None, Some(cause)) => Err(cause.to_owned()),
        (None, None) if opening.is_empty() => Err(EMPTY.to_owned()),
        (None, None) => single(source, opening).map(|one| vec![one]),
    }
}

fn is_reshaped(opening: &[u8]) -> bool {
    let mut lines = opening.trim_ascii_start().split(|&byte| byte == b'\n');
    is_array(opening) || lines.next().is_some_and(|first| first.trim_ascii_end() == b"{")
}

fn is_array(opening: &[u8]) -> bool {
    opening.trim_ascii_start().starts_with(b"[")
}

fn likely_stores(source: &Source, opening: &[u8]) -> Vec<&'static StoreFormat> {
    let name = Path::new(plain_name(&source.name));
    formats::store_formats().filter(|store| (store.is_likely)(name, opening)).collect()
}

fn members(source: &mut Source, opening: &[u8]) -> Option<Result<Vec<(Head, Way)>, String>> {
    let likely = likely_stores(source, opening);
    let is_binary = opening[..opening.len().min(32)].contains(&0);
    if is_binary
        && !likely.is_empty()
        && let Err(error) = source.put_on_disk()
    {
        return Some(Err(format!("cannot make a temporary copy: {error}")));
    }
    let (store, listed) = likely.into_iter().find_map(|store| Some((store, (store.list)(source)?)))?;
    Some(listed.and_then(|members| match members.as_slice() {
        [] => Err(NO_CONVERSATION.to_owned()),
        _ => Ok(members.into_iter().map(|(head, member)| (head, Way::Member(store, member))).collect()),
    }))
}

/// One value over many lines, or an array, may be a document. It may also be a file of lines that was saved so.
fn single(source: &Source, opening: &[u8]) -> Found {
    let is_reshaped = is_reshaped(opening);
    let early = (!is_reshaped).then(|| by_lines(source));
    if let Some(Ok(found)) = early {
        return Ok(found);
    }
    let by_lines = || early.unwrap_or_else(|| by_lines(source));
    let document = match documents::is_likely(opening).then(|| Document::of(source)) {
        None => return by_lines(),
        Some(Err(error)) => return by_lines().map_err(|_| error.to_string()),
        Some(Ok(document)) => document,
    };
    let Some((format, layout, head)) = document.recognise() else {
        let is_one_value = is_reshaped || !opening.trim_ascii_start().starts_with(b"{");
        let fault = || document.fault().filter(|_| is_one_value).map(|fault| format!("{NO_TRANSCRIPT}: {fault}"));
        return by_lines().map_err(|reason| fault().filter(|_| reason.starts_with(NO_TRANSCRIPT)).unwrap_or(reason));
    };
    let is_array = is_array(opening);
    let whole = head.map(|head| (head, Way::Document(layout)));
    if !is_array && whole.is_ok() && document.fault().is_none() {
        return whole;
    }
    let rank = |of: &Format| FORMATS.iter().position(|known| std::ptr::eq(*known, of));
    match by_lines() {
        Ok(lines) if !is_array || rank(lines.0.format) < rank(format) => Ok(lines),
        Ok(lines) if whole.is_err() && (rank(lines.0.format) == rank(format) || document.fault().is_none()) => {
            Ok(lines)
        }
        _ => whole,
    }
}

fn by_lines(source: &Source) -> Found {
    let (mut found, mut foreign_lines, mut problem) = (None, 0, None);
    let opened = source.open(8 << 10).map_err(|error| error.to_string())?;
    let read = records::each_regrouped(opened, |number, line| {
        match line {
            Ok(text) => {
                found = formats::recognise(text).map(|(head, lines)| (head, Way::Lines(lines)));
                if text.starts_with("{\"v\":") && text.contains("\"stage\":") {
                    problem = Some("an assize stream, not a transcript: use `assize report FILE`".to_owned());
                }
                let is_bookkeeping = || formats::line_formats().any(|format| (format.is_bookkeeping)(text));
                foreign_lines += usize::from(found.is_none() && !is_bookkeeping());
            }
            Err(cause) => {
                problem.get_or_insert(format!("{NO_TRANSCRIPT}: on line {number}, {cause}"));
                foreign_lines += 1;
            }
        }
        if found.is_some() || foreign_lines > MOST_FOREIGN_LINES {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    found.ok_or_else(|| match read {
        Err(error) => error.to_string(),
        Ok(()) if foreign_lines == 0 => NO_CONVERSATION.to_owned(),
        Ok(()) => problem.unwrap_or(NO_TRANSCRIPT.to_owned()),
    })
}
