//! One file, or what came through a pipe. Readers get its content decoded, however it was saved.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use assize_event::build;
use assize_event::wire::Skipped;
use assize_platform::time_of_change;
pub(crate) use assize_text::decode::plain_name;
use assize_text::file::open_regular;
use assize_text::{decode, json};
use tempfile::TempDir;

use crate::{documents, regroup};

/// How many times over a transcript usually grows when it is unpacked.
const USUAL_GROWTH: u64 = 10;

pub(crate) struct Source {
    /// The absolute path, or `-`.
    pub name: String,
    /// Roughly the bytes to read.
    pub size: u64,
    pub view: View,
    content: Content,
    /// Why the content ended before its end, once it has been read that far.
    damage: OnceLock<String>,
    /// The content as a file of its own, in a private folder.
    copy: Option<(PathBuf, TempDir)>,
}

/// What is undone before a reader sees the content.
#[derive(Clone, Copy)]
pub(crate) enum View {
    AsSaved,
    /// The array around a single document.
    Unwrapped,
    /// The pretty-printing of records, or the array around them.
    Regrouped,
}

enum Content {
    File { path: PathBuf, state: Option<FileState>, is_packed: bool },
    Piped { bytes: Vec<u8>, first_line: u64 },
}

/// Length, time of modification and time of change. A program that edits a file can put back all but the last.
type FileState = [u64; 3];

impl Source {
    pub fn file(path: PathBuf, metadata: &Metadata) -> Source {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let state = modified.map(|since| [metadata.len(), since.as_nanos() as u64, time_of_change(metadata)]);
        Source::new(name_of(&path), metadata.len(), Content::File { path, state, is_packed: false })
    }

    pub fn piped(name: &str, bytes: Vec<u8>, first_line: u64) -> Source {
        Source::new(name.to_owned(), bytes.len() as u64, Content::Piped { bytes, first_line })
    }

    fn new(name: String, size: u64, content: Content) -> Source {
        Source { name, size, view: View::AsSaved, content, damage: OnceLock::new(), copy: None }
    }

    /// The content, and the number of its first line. A damaged archive just ends: see [`Source::damage`].
    pub fn open(&self, buffer: usize) -> io::Result<(Box<dyn BufRead + '_>, u64)> {
        let (input, first_line) = match &self.content {
            Content::File { path, .. } => (decode::reader(BufReader::with_capacity(buffer, open_regular(path)?))?, 1),
            Content::Piped { bytes, first_line } => (decode::reader(&bytes[..])?, *first_line),
        };
        let input = UpToDamage { input, damage: &self.damage, has_ended: false };
        let text = match self.view {
            View::AsSaved => return Ok((Box::new(input), first_line)),
            View::Unwrapped => json::unwrapped(&decode::text(input, documents::MOST_BYTES)?).unwrap_or_default(),
            View::Regrouped => regroup::as_lines(decode::text(input, documents::MOST_BYTES)?.as_bytes())?,
        };
        Ok((Box::new(Cursor::new(text)), first_line))
    }

    /// The start of the content, with little of any image in it. It also shows whether the file is larger than it looks.
    pub fn opening(&mut self) -> io::Result<Vec<u8>> {
        let mut opening = Vec::new();
        if let Content::File { path, is_packed: is_packed @ false, .. } = &mut self.content {
            open_regular(path)?.take(4).read_to_end(&mut opening)?;
            *is_packed = decode::packing(&opening).is_some();
            self.size = self.size.saturating_mul(if *is_packed { USUAL_GROWTH } else { 1 });
        }
        documents::opening_of(self.open(documents::OPENING_BYTES)?.0)
    }

    pub fn damage(&self) -> Option<&str> {
        self.damage.get().map(String::as_str)
    }

    pub fn set_damage(&self, cause: &str) {
        self.damage.get_or_init(|| cause.to_owned());
    }

    /// `None` for text that came through a pipe.
    pub fn path(&self) -> Option<&Path> {
        match (&self.copy, &self.content) {
            (Some((path, _)), _) | (None, Content::File { path, .. }) => Some(path),
            (None, Content::Piped { .. }) => None,
        }
    }

    /// Where it was found, even if it is read from a copy.
    pub fn found_at(&self) -> Option<&Path> {
        if let Content::File { path, .. } = &self.content { Some(path) } else { None }
    }

    /// Makes [`Source::path`] lead to the content itself, since a database can be opened in no other way.
    pub fn put_on_disk(&mut self) -> io::Result<()> {
        if self.copy.is_none() && !matches!(self.content, Content::File { is_packed: false, .. }) {
            let folder = private_folder()?;
            let path = folder.path().join("content");
            io::copy(&mut self.open(documents::OPENING_BYTES)?.0, &mut File::create(&path)?)?;
            self.copy = Some((path, folder));
        }
        Ok(())
    }

    /// Changes when the file does.
    pub fn stamp(&self) -> Option<String> {
        self.state().map(|state| format!("{} {state:?}", self.name))
    }

    pub fn state(&self) -> Option<FileState> {
        if let Content::File { state, .. } = self.content { state } else { None }
    }
}

/// Bytes that are not UTF-8 are spelt out, so that two files never have one name.
fn name_of(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    let spelt_out = || chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect();
    path.to_str().map_or_else(spelt_out, str::to_owned)
}

fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    if let Some(private) = assize_platform::permissions(0o700) {
        builder.permissions(private);
    }
    builder.tempdir()
}

struct UpToDamage<'a> {
    input: Box<dyn BufRead + 'a>,
    damage: &'a OnceLock<String>,
    has_ended: bool,
}

impl BufRead for UpToDamage<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.has_ended {
            return Ok(&[]);
        }
        match self.input.fill_buf() {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                self.damage.get_or_init(|| error.to_string());
                self.has_ended = true;
                Ok(&[])
            }
            filled => filled,
        }
    }

    fn consume(&mut self, length: usize) {
        self.input.consume(length);
    }
}

impl Read for UpToDamage<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&length| self.consume(length))
    }
}

pub(crate) fn skipped(path: &str, reason: impl Into<String>) -> Skipped {
    let [path, reason] = [path, &reason.into()].map(|text| assize_secrets::mask(text).into_owned());
    build!(Skipped { path, reason })
}
