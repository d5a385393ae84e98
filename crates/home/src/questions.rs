//! What was put to the arbiter: a file each in `questions/`, or a line each in one log where they come in numbers.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use assize_event::Hash;

use crate::records::{Arbitration, Span};
use crate::{Home, Journal, Projection, files};

impl Home {
    fn question_log(&self) -> PathBuf {
        self.root.join("questions").join("log.ndjson")
    }

    /// Returns its digest.
    pub fn keep_question(&self, bytes: &[u8]) -> anyhow::Result<String> {
        let digest = Hash::of(bytes).to_string();
        self.store(&self.root.join("questions"), &digest, bytes).map(|()| digest)
    }

    /// A question and its decision, if they are as the ledger recorded them.
    pub fn question(&self, record: &Arbitration) -> anyhow::Result<Vec<u8>> {
        let digest = &record.question;
        let (place, bytes) = match record.at {
            Some(span) => (format!("{}, at byte {}", self.question_log().display(), span.start), self.logged(span)?),
            None => {
                let path = self.root.join("questions").join(format!("{}.json", digest.replace(['/', '\\'], "")));
                (path.display().to_string(), files::read_recorded(&path)?)
            }
        };
        ensure!(Hash::of(&bytes).as_str() == digest, "{place}: edited: it does not match its digest in the ledger");
        Ok(bytes)
    }

    fn logged(&self, span: Span) -> anyhow::Result<Vec<u8>> {
        let (path, mut bytes) = (self.question_log(), Vec::new());
        let mut read = || {
            let mut log = assize_text::file::open_regular(&path)?;
            log.seek(SeekFrom::Start(span.start))?;
            log.take(span.bytes.min(files::MOST_SMALL_BYTES)).read_to_end(&mut bytes)
        };
        read().map_err(|error| files::unreadable(&path, &error))?;
        Ok(bytes)
    }
}

impl<P: Projection> Journal<'_, P> {
    /// Adds the lines to the log with one sync. What an interrupted writer left stays, and nothing points at it.
    pub fn keep_questions(&self, lines: &[&[u8]]) -> anyhow::Result<Vec<Span>> {
        let path = self.home.question_log();
        let folder = files::folder_of(&path);
        let append = || {
            files::make_folder(folder)?;
            let mut log = files::private().read(true).append(true).open(&path)?;
            let (length, mut last) = (log.metadata()?.len(), [b'\n']);
            if length == 0 {
                // Before the first byte, so that a log with any is known to have its name on disk.
                files::sync_folder(folder)?;
                files::sync_folder(&self.home.root)?;
            } else {
                log.seek(SeekFrom::End(-1))?;
                log.read_exact(&mut last)?;
            }
            let (mut added, mut spans) = (Vec::from_iter((last != *b"\n").then_some(b'\n')), Vec::new());
            for line in lines {
                spans.push(Span { start: length + added.len() as u64, bytes: line.len() as u64 });
                added.extend_from_slice(line);
                added.push(b'\n');
            }
            log.write_all(&added)?;
            log.sync_data()?;
            io::Result::Ok(spans)
        };
        append().with_context(|| format!("cannot write {}", path.display()))
    }
}
