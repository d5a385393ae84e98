//! What a home has already, for a run that wants to read only the rest.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};

use rusqlite::Connection;

use crate::records::Admitted;
use crate::{Home, catalog};

/// What the stages after ingest made a frame with.
#[derive(Clone, Copy, PartialEq)]
pub struct Recipe<'a> {
    pub versions: [u32; 2],
    pub rules: Option<&'a str>,
    pub judged: Option<&'a str>,
}

impl<'a> Recipe<'a> {
    pub fn of(admitted: &'a Admitted) -> Recipe<'a> {
        Recipe { versions: admitted.versions, rules: admitted.rules.as_deref(), judged: admitted.judged.as_deref() }
    }
}

impl fmt::Display for Recipe<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {} {}", self.versions, self.rules.unwrap_or("-"), self.judged.unwrap_or("-"))
    }
}

type BySession = HashMap<String, Vec<Admitted>>;

pub struct Holdings<'a> {
    home: &'a Home,
    /// The fingerprints of the files whose frames are in the archive, and follow the recipe.
    inputs: HashSet<u128>,
    /// The frames that follow another.
    pub others: Vec<Admitted>,
    /// Its catalog agreed with the ledger.
    index: Mutex<Option<Connection>>,
    /// Stands in for the catalog.
    from_ledger: OnceLock<BySession>,
}

impl Home {
    /// Takes no lock. A home that does not exist holds nothing.
    pub fn holdings(&self, recipe: Recipe) -> anyhow::Result<Holdings<'_>> {
        let (index, from_ledger) = (Mutex::default(), OnceLock::new());
        let empty = Holdings { home: self, inputs: HashSet::new(), others: Vec::new(), index, from_ledger };
        if !self.exists()? {
            return Ok(Holdings { from_ledger: BySession::new().into(), ..empty });
        }
        let mut present = self.present_objects();
        let from_catalog = self.catalog().and_then(|catalog| {
            let others = catalog::select(&catalog.index, "recipe < ?1 OR recipe > ?1", [recipe.to_string()]).ok()?;
            for other in &others {
                present.remove(&number(&other.object));
            }
            let inputs = inputs(&catalog.index, &present).ok()?;
            catalog.index.execute_batch("COMMIT").ok()?;
            Some((inputs, others, catalog.index))
        });
        if let Some((inputs, others, index)) = from_catalog {
            return Ok(Holdings { inputs, others, index: Mutex::new(Some(index)), ..empty });
        }
        let ledger = self.ledger()?;
        let (current, others): (Vec<&Admitted>, Vec<&Admitted>) =
            ledger.sessions.values().partition(|admitted| Recipe::of(admitted) == recipe);
        let current = current.iter().map(|one| number(&one.object)).filter(|one| present.contains(one)).collect();
        let inputs = self.read_index().and_then(|index| inputs(&index, &current)).unwrap_or_default();
        let others = others.into_iter().cloned().collect();
        Ok(Holdings { inputs, others, from_ledger: by_session(ledger.sessions.into_values()).into(), ..empty })
    }

    /// One listing costs far less than a look for each frame.
    fn present_objects(&self) -> HashSet<u128> {
        let entries = self.root.join("objects").read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_suffix(".zst").map(number)).collect()
    }
}

impl Holdings<'_> {
    /// Whether files with this fingerprint would give nothing new.
    pub fn has_input(&self, fingerprint: &str) -> bool {
        self.inputs.contains(&number(fingerprint))
    }

    /// The frames in force that have this session's id.
    pub fn frames_of(&self, session: &str) -> anyhow::Result<Vec<Admitted>> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Ok(frames)) = index.as_ref().map(|index| catalog::select(index, "session = ?", [session])) {
            return Ok(frames);
        }
        *index = None;
        if self.from_ledger.get().is_none() {
            let all = by_session(self.home.ledger()?.sessions.into_values());
            self.from_ledger.get_or_init(|| all);
        }
        Ok(self.from_ledger.get().and_then(|all| all.get(session)).cloned().unwrap_or_default())
    }
}

fn inputs(index: &Connection, objects: &HashSet<u128>) -> rusqlite::Result<HashSet<u128>> {
    let mut query = index.prepare("SELECT object, fingerprint FROM inputs")?;
    let (mut rows, mut inputs) = (query.query([])?, HashSet::with_capacity(objects.len()));
    while let Some(row) = rows.next()? {
        if objects.contains(&number(row.get_ref(0)?.as_str()?)) {
            inputs.insert(number(row.get_ref(1)?.as_str()?));
        }
    }
    Ok(inputs)
}

fn by_session(frames: impl Iterator<Item = Admitted>) -> BySession {
    let mut all = BySession::new();
    frames.for_each(|admitted| all.entry(admitted.session.clone()).or_default().push(admitted));
    all
}

/// The start of a digest, which is enough to tell it from the others.
fn number(hex: &str) -> u128 {
    u128::from_str_radix(hex.get(..32).unwrap_or(hex), 16).unwrap_or_default()
}
