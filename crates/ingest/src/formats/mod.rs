//! The transcript formats. A new one is a module and a line in [`FORMATS`].

mod aider;
mod amp;
mod atif;
mod chat;
mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod droid;
mod gemini;
mod genai;
pub(crate) mod generic;
mod goose;
mod inspect;
mod opencode;
mod openhands;
mod otel;
mod pi;
mod qwen;
mod saipal;
mod swe;
mod vscode;

use std::path::{Path, PathBuf};

pub(crate) use self::atif::{join_linked, linked_to};
pub(crate) use self::opencode::records_beside;
use crate::documents::Document;
use crate::draft::Draft;
use crate::source::Source;
use crate::{places, records};

/// The first that recognises a file reads it, so those with few marks of their own come last.
#[rustfmt::skip]
pub(crate) static FORMATS: &[&Format] = &[
    &generic::FORMAT,
    &claude::FORMAT,
    &codex::FORMAT,
    &gemini::FORMAT,
    &copilot::FORMAT,
    &qwen::FORMAT,
    &saipal::FORMAT,
    &aider::FORMAT,
    &pi::FORMAT,
    &droid::FORMAT,
    &amp::FORMAT,
    &cline::FORMAT,
    &opencode::FORMAT,
    &goose::FORMAT,
    &cursor::FORMAT,
    &swe::mini::FORMAT,
    &swe::agent::FORMAT,
    &openhands::FORMAT,
    &atif::FORMAT,
    &otel::FORMAT,
    &inspect::FORMAT,
    &chat::ANTHROPIC,
    &chat::OPENAI,
];

pub(crate) struct Format {
    pub name: &'static str,
    /// Raise this when the reader would make other steps of the same file.
    pub version: u32,
    /// The ways in which its versions have stored sessions.
    pub layouts: &'static [Layout],
    pub shows: Shows,
    /// Where the client keeps transcripts, given the user's home folder.
    pub folders: fn(&Path) -> Vec<PathBuf>,
    /// A folder with more of the session in this file.
    pub companions: fn(&Path) -> Option<PathBuf>,
    /// Whether a file belongs to a session and adds nothing to it.
    pub is_sidecar: fn(&Path) -> bool,
}

/// What a format has on record at its best. Rules that need the rest stay undecided, or are bound less well.
#[derive(Clone, Copy)]
pub struct Shows {
    /// What commands printed.
    pub output: bool,
    /// Whether they succeeded.
    pub outcomes: bool,
    pub denials: bool,
    pub times: bool,
    pub cwd: bool,
    pub commit: bool,
    /// The text of the instruction files.
    pub instructions: bool,
}

impl Shows {
    const ALL: Shows =
        Shows { output: true, outcomes: true, denials: true, times: true, cwd: true, commit: true, instructions: true };
    /// All but the proofs of which rules applied.
    const ACTS: Shows = Shows { commit: false, instructions: false, ..Shows::ALL };
}

pub(crate) enum Layout {
    /// One record on each line.
    Lines(LineFormat),
    /// The whole file is one JSON document.
    Document(DocumentFormat),
    /// Any other: a database, an archive, a file of several sessions, or one that stands for a folder of records.
    Store(StoreFormat),
}

pub(crate) struct LineFormat {
    /// Whose transcript a record belongs to, if it shows that.
    pub recognise: fn(&str) -> Option<Head>,
    /// Whether a record that shows nothing may still be this client's.
    pub is_bookkeeping: fn(&str) -> bool,
    pub open: fn(&Opening) -> Box<dyn Reader>,
}

pub(crate) struct DocumentFormat {
    /// Whether a file that starts like this is worth reading to its end.
    pub is_likely: fn(&str) -> bool,
    /// Whose session a document is. `None` if it is of another format; an error if it is of this one, and unusable.
    pub recognise: fn(&str) -> Option<Result<Head, String>>,
    /// The error says why the document gives no session at all.
    pub read: fn(&Document, &mut Draft) -> Result<(), String>,
}

pub(crate) struct StoreFormat {
    /// Whether a file of this name that starts with these bytes is worth opening.
    pub is_likely: fn(&Path, &[u8]) -> bool,
    /// Its sessions. `None` if it is of another format; an error if it is of this one, and unusable.
    pub list: fn(&Source) -> Option<Listing>,
    pub read: fn(&Source, &Member, &mut Draft) -> Result<(), String>,
}

pub(crate) type Listing = Result<Vec<(Head, Member)>, String>;

/// One session's place in a store.
pub(crate) struct Member {
    /// What the reader finds it by.
    pub key: String,
    /// Roughly the bytes to read.
    pub size: u64,
    /// Changes when the session does. `None` where only the file's own size and time can tell.
    pub stamp: Option<String>,
}

/// What the start of a file says of it.
pub(crate) struct Head {
    pub format: &'static Format,
    /// Empty if the record does not say.
    pub id: String,
    /// The session or subagent that delegated to this one.
    pub parent: Option<String>,
    /// The session whose records this file may repeat.
    pub copies: Option<String>,
}

impl Head {
    /// As a `parent`: the session after which the file's folder is named.
    pub const FOLDER: &str = "..";

    /// Whether a later record with this head is still part of the same file.
    pub fn is_continued_by(&self, later: &Head) -> bool {
        later.id.is_empty() || later.id == self.id || self.copies.as_ref() == Some(&later.id)
    }
}

pub(crate) struct Opening<'a> {
    pub source: &'a str,
    /// Subagents whose steps come from files of their own, so that echoes of them can be passed over.
    pub with_own_file: &'a [&'a str],
}

pub(crate) trait Reader {
    /// Reads the first record in `text`, and returns the bytes that it took.
    fn record(&mut self, text: &str, draft: &mut Draft) -> serde_json::Result<usize>;

    /// Adds whatever was held back for a record that never came.
    fn finish(&mut self, _draft: &mut Draft) {}
}

fn layouts() -> impl Iterator<Item = &'static Layout> {
    FORMATS.iter().flat_map(|format| format.layouts)
}

pub(crate) fn line_formats() -> impl Iterator<Item = &'static LineFormat> {
    layouts().filter_map(|layout| if let Layout::Lines(lines) = layout { Some(lines) } else { None })
}

pub(crate) fn document_formats() -> impl Iterator<Item = &'static DocumentFormat> {
    layouts().filter_map(|layout| if let Layout::Document(whole) = layout { Some(whole) } else { None })
}

pub(crate) fn store_formats() -> impl Iterator<Item = &'static StoreFormat> {
    layouts().filter_map(|layout| if let Layout::Store(store) = layout { Some(store) } else { None })
}

pub(crate) fn recognise(line: &str) -> Option<(Head, &'static LineFormat)> {
    let by_any_format = |record: &str| line_formats().find_map(|format| Some(((format.recognise)(record)?, format)));
    let line = line.trim_start_matches('\u{feff}').trim_ascii();
    let line = &*assize_text::nesting::pruned(line);
    let is_damaged = || crate::json::first::<serde::de::IgnoredAny>(line).is_err();
    by_any_format(line).or_else(|| records::final_record(line).filter(|_| is_damaged()).and_then(by_any_format))
}

/// A file of settings that a client keeps beside its transcripts.
fn side_file(file: &Path) -> Option<String> {
    const MOST_BYTES: u64 = 4 << 20;
    file.metadata().ok().filter(|about| about.is_file() && about.len() <= MOST_BYTES)?;
    std::fs::read_to_string(file).ok()
}

/// The folder that an environment variable names.
fn folder_from(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    folder.inspect(|folder| places::note_variable(variable, folder))
}

/// What a folder holds, in the order of the names. Nothing, if it cannot be read.
fn entries_of(folder: &Path) -> Vec<PathBuf> {
    places::note_listed(folder);
    let mut entries: Vec<PathBuf> =
        folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}
