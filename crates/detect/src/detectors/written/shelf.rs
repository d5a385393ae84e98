//! The files of rules that a session is held against. Each text is compiled once, for all sessions.

use std::ops::Range;
use std::sync::Arc;

use assize_event::Hash;
use assize_event::wire::{RuleFile, RuleFileKind};
use assize_rules::{Book, PackError};
use assize_text::Memo;

use super::VIOLATED;
use crate::docket::Docket;
use crate::model::Session;

/// Enough for the versions that are met together. It bounds the memory that a fleet's many projects would take.
const MOST_BYTES: usize = 16 << 20;
/// About what a book takes for each byte of its text, and for each rule.
const BYTES_PER_BYTE: usize = 2;
const BYTES_PER_RULE: usize = 8 << 10;

type Compiled = Result<Arc<Book>, PackError>;

pub(crate) struct Shelf {
    given: Vec<(RuleFile, Arc<Book>)>,
    compiled: Memo<String, Compiled>,
}

impl Default for Shelf {
    fn default() -> Shelf {
        Shelf { given: Vec::new(), compiled: Memo::new(MOST_BYTES) }
    }
}

/// One version of one file, and the steps that it governed.
pub(super) struct Volume<'a> {
    pub file: &'a RuleFile,
    pub book: Arc<Book>,
    pub steps: Range<usize>,
    /// Whether the operator gave it, for all projects.
    pub is_given: bool,
}

impl Shelf {
    pub fn give(&mut self, file: RuleFile) -> Result<(), PackError> {
        let book = Arc::new(Book::of(&file)?);
        self.given.push((file, book));
        Ok(())
    }

    pub fn given(&self) -> impl Iterator<Item = &RuleFile> {
        self.given.iter().map(|(file, _)| file)
    }

    /// The operator's first, so that a new version of a committed rule can be tried.
    pub(super) fn in_force<'a>(&'a self, session: &'a Session, docket: &mut Docket) -> Vec<Volume<'a>> {
        let (record, all) = (session.record, 0..session.record.steps.len());
        let given = |(file, book): &'a (RuleFile, Arc<Book>)| Volume {
            file,
            book: book.clone(),
            steps: all.clone(),
            is_given: true,
        };
        let mut volumes: Vec<Volume> = self.given.iter().map(given).collect();
        for file in record.rule_files.iter().filter(|file| file.kind != RuleFileKind::Protocol) {
            if let Some(limit) = &file.unread {
                docket.undecided(&VIOLATED, &format!("{}: {limit}", file.path));
                continue;
            }
            match self.book(file) {
                Ok(book) => volumes.push(Volume { file, book, steps: record.governed_by(file), is_given: false }),
                Err(error) => docket.undecided(&VIOLATED, &format!("{}:{}: {}", file.path, error.line, error.message)),
            }
        }
        for Volume { file, book, .. } in &volumes {
            book.unread
                .iter()
                .for_each(|(line, limit)| docket.undecided(&VIOLATED, &format!("{}:{line}: {limit}", file.path)));
        }
        volumes
    }

    fn book(&self, file: &RuleFile) -> Compiled {
        let key = format!("{} {}", file.kind, Hash::of(file.text.as_bytes()));
        self.compiled.get(&key, || {
            let book = Book::of(file).map(Arc::new);
            let rules = book.as_ref().map_or(0, |book| book.rules.len());
            (book, file.text.len() * BYTES_PER_BYTE + rules * BYTES_PER_RULE)
        })
    }
}
