//! What the panel takes from every frame. It is kept in the home's `cache/`, so that a frame is read once.

pub mod doing;
pub mod facts;
pub mod reader;
pub mod search;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use assize_findings::distinct;
use assize_home::records::Admitted;
use assize_home::{Home, Ledger};
use jiff::civil::Date;
use rayon::prelude::*;
use rusqlite::Connection;

use self::facts::{Block, Facts};
use self::reader::Book;
use super::parts::day_of;
use super::query::Traits;

const CACHE: &str = "panel.db";
/// Raise the first term when [`Facts`] or a page of the reader would be made otherwise.
const VERSION: i32 = 1_000 + assize_findings::Session::VERSION as i32;
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS facts (object TEXT PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS pages (object TEXT, number INTEGER, packed BLOB NOT NULL, PRIMARY KEY (object, number));
    CREATE TABLE IF NOT EXISTS places (object TEXT, step TEXT, page INTEGER, PRIMARY KEY (object, step)) WITHOUT ROWID;";
/// Reading stops after this, so that a large home shows its newest sessions at once, and the rest as they come.
const PATIENCE: Duration = Duration::from_millis(1500);
const BATCH: usize = 16;

pub struct Entry {
    pub slot: String,
    pub object: String,
    pub facts: Arc<Facts>,
    /// Of its last step.
    pub day: Option<Date>,
}

pub struct Archive {
    /// Each session once, by its last step, newest first.
    pub sessions: Vec<Entry>,
    /// How many frames have yet to be read.
    pub unread: usize,
    /// The frames that cannot be read, each with the reason.
    pub damaged: Vec<String>,
    pub agents: BTreeSet<String>,
    pub projects: BTreeSet<String>,
    /// Each one's places among the sessions and in its own, and its day.
    blocks: Vec<(usize, usize, Option<Date>)>,
    by_object: HashMap<String, Arc<Facts>>,
    /// The object and slot of each slot, and of each session's id.
    places: HashMap<String, (String, String)>,
    /// Once every session is in the search index: the place in `sessions` of each of its numbers.
    searchable: Mutex<Option<Arc<HashMap<i64, usize>>>>,
}

impl Entry {
    pub fn traits(&self) -> Traits<'_> {
        Traits::of(&self.facts.session, self.day)
    }
}

fn cache(home: &Home) -> anyhow::Result<Connection> {
    home.cache(CACHE, VERSION, SCHEMA)
}

impl Archive {
    pub fn of(home: &Home, ledger: &Ledger, earlier: Option<&Archive>) -> anyhow::Result<Archive> {
        let read = || load(home, ledger, earlier.map(|earlier| &earlier.by_object));
        let (by_object, damaged) =
            read().or_else(|_| home.drop_cache(CACHE).map_err(Into::into).and_then(|()| read()))?;
        let entry = |admitted: &Admitted| {
            let mut facts = by_object.get(&admitted.object)?.clone();
            if admitted.outlived {
                Arc::make_mut(&mut facts).session.is_outlived = true;
            }
            let (slot, object) = (admitted.slot.clone(), admitted.object.clone());
            Some(Entry { slot, object, day: day_of(facts.session.begin.ended), facts })
        };
        let mut sessions: Vec<Entry> = ledger.sessions.values().filter_map(entry).collect();
        let unread = ledger.sessions.len().saturating_sub(sessions.len() + damaged.len());
        let counted = distinct(sessions.iter().map(|entry| &entry.facts.session));
        let mut counted: BTreeSet<_> = counted.into_iter().map(std::ptr::from_ref).collect();
        sessions.retain(|entry| counted.remove(&std::ptr::from_ref(&entry.facts.session)));
        sessions.sort_by_key(|entry| std::cmp::Reverse(entry.facts.session.begin.ended));

        let by_id =
            sessions.iter().map(|one| (one.facts.session.begin.id.clone(), (one.object.clone(), one.slot.clone())));
        let by_slot = ledger.sessions.values().map(|one| (one.slot.clone(), (one.object.clone(), one.slot.clone())));
        let names = |name: fn(Traits) -> &str| {
            BTreeSet::from_iter(sessions.iter().map(|entry| name(entry.traits())))
                .into_iter()
                .map(str::to_owned)
                .collect()
        };
        let (agents, projects, places) =
            (names(|own| own.agent), names(|own| own.project), by_id.chain(by_slot).collect());
        Ok(Archive {
            blocks: distinct_blocks(&sessions),
            sessions,
            unread,
            damaged,
            agents,
            projects,
            by_object,
            places,
            searchable: Mutex::default(),
        })
    }

    /// The latest first.
    pub fn blocks(&self) -> impl Iterator<Item = (&Entry, &Block, Traits<'_>)> {
        self.blocks.iter().map(|&(session, block, day)| {
            let entry = &self.sessions[session];
            (entry, &entry.facts.blocks[block], Traits { day, ..entry.traits() })
        })
    }

    /// By its slot or its id. It comes with its slot.
    pub fn open(&self, home: &Home, id: &str) -> anyhow::Result<Option<(String, Arc<Facts>, Book)>> {
        let Some((object, slot)) = self.places.get(id) else { return Ok(None) };
        let facts = match self.by_object.get(object) {
            Some(facts) => facts.clone(),
            None => Arc::new(Facts::of(&home.frame(object)?)?),
        };
        Ok(Some((slot.clone(), facts.clone(), Book::open(home, object, &facts)?)))
    }
}

/// Each once, though a resume repeats it.
fn distinct_blocks(sessions: &[Entry]) -> Vec<(usize, usize, Option<Date>)> {
    let (mut seen, mut all) = (BTreeSet::new(), Vec::new());
    for (place, entry) in sessions.iter().enumerate() {
        let own = entry.facts.blocks.iter().enumerate().filter(|(_, block)| seen.insert(&block.step));
        all.extend(own.map(|(at, block)| (block.time, (place, at, day_of(block.time).or(entry.day)))));
    }
    all.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    all.into_iter().map(|(_, block)| block).collect()
}

type Loaded = (HashMap<String, Arc<Facts>>, Vec<String>);

fn load(home: &Home, ledger: &Ledger, earlier: Option<&HashMap<String, Arc<Facts>>>) -> anyhow::Result<Loaded> {
    let current: BTreeSet<&String> = ledger.sessions.values().map(|admitted| &admitted.object).collect();
    if current.is_empty() {
        return Ok(Loaded::default());
    }
    let (mut cache, started) = (cache(home)?, Instant::now());
    let mut known = earlier.cloned().map_or_else(|| stored(&cache), Ok)?;
    let released: Vec<_> = known.extract_if(|object, _| !current.contains(object)).collect();
    let change = cache.transaction()?;
    for (table, (object, _)) in released.iter().flat_map(|one| ["facts", "pages", "places"].map(|table| (table, one))) {
        change.execute(&format!("DELETE FROM {table} WHERE object = ?"), [object])?;
    }
    let mut missing: Vec<&Admitted> = ledger.sessions.values().filter(|one| !known.contains_key(&one.object)).collect();
    missing.sort_by_key(|admitted| std::cmp::Reverse(admitted.time));
    let mut damaged = Vec::new();
    for batch in missing.chunks(BATCH).take_while(|_| started.elapsed() < PATIENCE) {
        let read = |admitted: &&Admitted| {
            let frame = home.frame(&admitted.object)?;
            let facts = Facts::of(&frame)?;
            anyhow::Ok((facts.is_long().then(|| reader::packed(&frame)).transpose()?, facts))
        };
        for (admitted, read) in batch.iter().zip(batch.par_iter().map(read).collect::<Vec<_>>()) {
            match read {
                Err(error) => damaged.push(format!("{error:#}")),
                Ok((pages, facts)) => {
                    change.execute(
                        "REPLACE INTO facts VALUES (?, ?)",
                        (&admitted.object, serde_json::to_string(&facts)?),
                    )?;
                    pages.iter().try_for_each(|pages| reader::store(&change, &admitted.object, pages))?;
                    known.insert(admitted.object.clone(), Arc::new(facts));
                }
            }
        }
    }
    change.commit()?;
    Ok((known, damaged))
}

fn stored(cache: &Connection) -> anyhow::Result<HashMap<String, Arc<Facts>>> {
    let mut query = cache.prepare("SELECT object, json FROM facts")?;
    let rows: Vec<(String, String)> = query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    rows.into_par_iter().map(|(object, json)| Ok((object, Arc::new(serde_json::from_str(&json)?)))).collect()
}
