//! The files of rules that a session is held against. Each text is compiled once, for all sessions.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use assize_event::Hash;
use assize_event::wire::{RuleFile, RuleFileKind};
use assize_rules::{Book, PackError};

use super::VIOLATED;
use crate::docket::Docket;
use crate::model::Session;

/// Enough for the versions that are met together. It bounds the memory that a fleet's many projects would take.
const MOST_BOOKS: usize = 512;

type Compiled = Result<Arc<Book>, PackError>;

#[derive(Default)]
pub(crate) struct Shelf {
    given: Vec<(RuleFile, Arc<Book>)>,
    compiled: Mutex<HashMap<String, Arc<OnceLock<Compiled>>>>,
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
        let cell = {
            let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
            if compiled.len() >= MOST_BOOKS {
                compiled.clear();
            }
            Arc::clone(compiled.entry(key).or_default())
        };
        cell.get_or_init(|| Book::of(file).map(Arc::new)).clone()
    }
}
