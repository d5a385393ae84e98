//! Full-text search. The index is built by the first search, and holds words but no text.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use assize_home::Home;
use rayon::prelude::*;
use rusqlite::Connection;

use super::reader::{self, Book, ITEMS_ON_PAGE, Item};
use super::{Archive, BATCH, Entry, PATIENCE};
use crate::latest::locked;

const CACHE: &str = "search.db";
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS frames (number INTEGER PRIMARY KEY, object TEXT NOT NULL UNIQUE);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, content = '', contentless_delete = 1);";
/// A row's id is its frame's number and then its item's, in so many bits.
const ITEM_BITS: u32 = 22;
const SESSIONS_ON_PAGE: usize = 15;
const HITS_IN_SESSION: usize = 3;
/// A filter may turn down any number of sessions that have the words.
const MOST_PROBES: usize = 1000;
const MOST_WORDS: usize = 12;

pub struct Found<'a> {
    pub sessions: Vec<(&'a Entry, Vec<Item>)>,
    /// Where the next page starts.
    pub next: Option<u64>,
    /// How many sessions have yet to be indexed.
    pub unindexed: usize,
}

/// What was typed, as words and "quoted phrases".
pub fn terms(typed: &str) -> Vec<&str> {
    let parts = typed.split('"').enumerate();
    let terms =
        parts.flat_map(|(at, part)| if at % 2 == 1 { vec![part.trim()] } else { part.split_whitespace().collect() });
    terms.filter(|term| term.contains(char::is_alphanumeric)).take(MOST_WORDS).collect()
}

/// Each term is quoted, so that none is an operator.
fn expression(terms: &[&str]) -> String {
    let quoted = |term: &&str| {
        format!("\"{}\"{}", term.replace(char::is_control, " "), if term.ends_with('*') { "*" } else { "" })
    };
    terms.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

impl Archive {
    /// Newest session first, from the row `start` down.
    pub fn search(
        &self,
        home: &Home,
        terms: &[&str],
        start: Option<u64>,
        allows: impl Fn(&Entry) -> bool,
    ) -> anyhow::Result<Found<'_>> {
        let open = || {
            let mut index = home.cache(CACHE, super::VERSION, SCHEMA)?;
            self.numbers(home, &mut index).map(|numbers| (index, numbers))
        };
        let (index, (numbers, unindexed)) =
            open().or_else(|_| home.drop_cache(CACHE).map_err(Into::into).and_then(|()| open()))?;
        let mut query =
            index.prepare("SELECT rowid FROM words WHERE words MATCH ? AND rowid < ? ORDER BY rowid DESC LIMIT ?")?;
        let (expression, mut below) =
            (expression(terms), start.and_then(|start| start.try_into().ok()).or(Some(i64::MAX)));
        let mut hits = Vec::new();
        for _ in 0..MOST_PROBES {
            let Some(end) = below.filter(|_| hits.len() < SESSIONS_ON_PAGE && !terms.is_empty()) else { break };
            let rows: Vec<i64> = query
                .query_map((&expression, end, HITS_IN_SESSION as i64), |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            let number = rows.first().map(|row| row >> ITEM_BITS);
            below = number.map(|number| number << ITEM_BITS);
            let entry =
                number.and_then(|number| self.sessions.get(*numbers.get(&number)?)).filter(|entry| allows(entry));
            let items = rows
                .iter()
                .rev()
                .filter(|row| Some(*row >> ITEM_BITS) == number)
                .map(|row| (row % (1 << ITEM_BITS)) as usize);
            hits.extend(entry.map(|entry| (entry, items.collect::<Vec<_>>())));
        }
        let sessions = hits
            .into_par_iter()
            .map(|(entry, places)| Ok((entry, items_at(home, entry, &places)?)))
            .collect::<anyhow::Result<_>>()?;
        Ok(Found { sessions, next: below.filter(|_| !terms.is_empty()).map(i64::unsigned_abs), unindexed })
    }

    /// Brings the index as far as it can in a moment.
    fn numbers(&self, home: &Home, index: &mut Connection) -> anyhow::Result<(Arc<HashMap<i64, usize>>, usize)> {
        let mut complete = locked(&self.searchable);
        if let Some(numbers) = &*complete {
            return Ok((numbers.clone(), 0));
        }
        let (change, started) = (index.transaction()?, Instant::now());
        let mut stored: BTreeMap<String, i64> = change
            .prepare("SELECT object, number FROM frames")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let (mut numbers, mut missing) = (HashMap::new(), Vec::new());
        for (place, entry) in self.sessions.iter().enumerate() {
            match stored.remove(&entry.object) {
                Some(number) => drop(numbers.insert(number, place)),
                None => missing.push(place),
            }
        }
        for number in stored.into_values().filter(|_| self.unread == 0) {
            change.execute(
                "DELETE FROM words WHERE rowid >= ? AND rowid < ?",
                (number << ITEM_BITS, (number + 1) << ITEM_BITS),
            )?;
            change.execute("DELETE FROM frames WHERE number = ?", [number])?;
        }
        for batch in missing.chunks(BATCH).take_while(|_| started.elapsed() < PATIENCE) {
            // A frame that is damaged has a light of its own. One that the system fails to read is tried again.
            let read = |&place: &usize| {
                let frame = home.frame_if_intact(&self.sessions[place].object)?;
                anyhow::Ok(frame.and_then(|frame| reader::items(&frame).ok()).unwrap_or_default())
            };
            for (&place, items) in batch.iter().zip(batch.par_iter().map(read).collect::<Vec<_>>()) {
                numbers.insert(add(&change, &self.sessions[place], &items?)?, place);
            }
        }
        change.commit()?;
        let (unindexed, numbers) = (self.sessions.len() - numbers.len() + self.unread, Arc::new(numbers));
        *complete = (unindexed == 0).then(|| numbers.clone());
        Ok((numbers, unindexed))
    }
}

/// Returns the frame's number, which follows the time of its last step.
fn add(index: &Connection, entry: &Entry, items: &[Item]) -> rusqlite::Result<i64> {
    let second = entry.facts.session.begin.ended.map_or(0, |time| time.as_second().clamp(0, 1 << 33));
    let mut number = second << 7;
    while index.prepare_cached("INSERT OR IGNORE INTO frames VALUES (?, ?)")?.execute((number, &entry.object))? == 0 {
        let taken = "SELECT max(number) FROM frames WHERE number >= ?1 AND number < ?1 + 128";
        match index.query_row("SELECT number FROM frames WHERE object = ?", [&entry.object], |row| row.get(0)) {
            Ok(own) => return Ok(own),
            Err(_) => number = index.query_row(taken, [number], |row| row.get::<_, i64>(0))? + 1,
        }
    }
    let mut insert = index.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?;
    for (item, at) in items.iter().zip(0..1 << ITEM_BITS) {
        insert.execute((number << ITEM_BITS | at, item.texts().collect::<Vec<_>>().join("\n")))?;
    }
    Ok(number)
}

/// `places` are in order.
fn items_at(home: &Home, entry: &Entry, places: &[usize]) -> anyhow::Result<Vec<Item>> {
    let (mut book, mut items) = (Book::open(home, &entry.object, &entry.facts)?, Vec::new());
    for on_page in places.chunk_by(|one, other| one / ITEMS_ON_PAGE == other / ITEMS_ON_PAGE) {
        let page = book.take(on_page[0] / ITEMS_ON_PAGE)?.items.into_iter().enumerate();
        items.extend(
            page.filter(|(at, _)| on_page.iter().any(|place| place % ITEMS_ON_PAGE == *at)).map(|(_, item)| item),
        );
    }
    Ok(items)
}
