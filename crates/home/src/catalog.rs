//! The ledger's state as tables of the index, so that a command can load only the sessions that concern it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use anyhow::{Context, ensure};
use assize_event::wire::Payload;
use assize_event::{Chain, Event};
use assize_findings::{DAY, Session, Totals};
use rusqlite::{Connection, Params};

use crate::grants::GrantBook;
use crate::records::{Admitted, Superseded};
use crate::tail::{Follower, Mark};
use crate::{Home, Ledger, Recipe, STAGE, Snapshot, Staged, index};

/// `events` has all that make up a [`Ledger`] but the admissions, whose outcome is `slots`. A slot has a time in
/// `quiet_since` if no finding can turn on it, so that only a report on that day needs it.
pub(crate) const TABLES: &str = "
    CREATE TABLE IF NOT EXISTS events (seq INTEGER PRIMARY KEY, line TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS slots (
        slot TEXT PRIMARY KEY, session TEXT NOT NULL, recipe TEXT NOT NULL, quiet_since INTEGER, admitted TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS slots_by_session ON slots (session);
    CREATE INDEX IF NOT EXISTS slots_by_recipe ON slots (recipe);
    CREATE INDEX IF NOT EXISTS slots_by_time ON slots (quiet_since);
    CREATE TABLE IF NOT EXISTS subagents (subagent TEXT, session TEXT, PRIMARY KEY (subagent, session)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS journals (stage TEXT PRIMARY KEY, last_line TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS totals (json TEXT PRIMARY KEY) WITHOUT ROWID;";
/// Raise the first term when the tables would be filled otherwise.
const FOLLOWER: Follower = ("catalog", 1_000 + Session::VERSION);

/// A catalog that agrees with the ledger.
pub(crate) struct Catalog {
    pub index: Connection,
    mark: Mark,
    /// What journals have added since.
    tail: Chain,
}

impl Home {
    pub(crate) fn catalog(&self) -> Option<Catalog> {
        let index = self.read_index().ok()?;
        let mark = Mark::of(&index, FOLLOWER)?;
        let tail = self.tail_after(&index, &mark).filter(|tail| tail.events().all(|event| event.stage() != STAGE))?;
        Some(Catalog { index, mark, tail })
    }

    /// Whether a catalog that commands would use says anything but what the ledger and the frames do.
    pub fn has_false_catalog(&self, whole: &Snapshot) -> bool {
        let is_of_this_ledger = |catalog: &Catalog| catalog.tail.head() == whole.ledger.head();
        self.catalog().filter(is_of_this_ledger).is_some_and(|catalog| catalog.check(whole).is_err())
    }
}

impl Catalog {
    pub fn mark(&self) -> &Mark {
        &self.mark
    }

    /// A [glance](Home::glance), with the `named` sessions, and those that staged frames could replace, repeat or take in.
    pub fn snapshot(self, home: &Home, staged: &[Staged], named: &[&str]) -> anyhow::Result<Snapshot> {
        let mut slots = self.slots_of_interest(staged)?;
        for id in named {
            slots.extend(select(&self.index, "session = ?", [id])?.into_iter().map(|one| (one.slot.clone(), one)));
        }
        let mut query = self.index.prepare("SELECT object, summary FROM sessions WHERE object = ? AND version = ?")?;
        let summary = |one: &Admitted| query.query_row((&one.object, Session::VERSION), |row| row.try_into());
        let summaries = slots.values().map(summary).collect::<Result<_, _>>()?;
        drop(query);
        let (earlier, all) = (self.events()?, self.totals()?);
        let journals = self.journals()?;
        drop(self.index);

        let mut ledger = Ledger::of(&earlier, self.tail)?;
        (ledger.sessions, ledger.journals) = (slots, journals);
        let sessions = home.summaries(&ledger, index::parse_summaries(summaries))?;
        Ok(Snapshot { left_out: Some(all.minus(sessions.iter().sum())), ledger, sessions })
    }

    fn slots_of_interest(&self, staged: &[Staged]) -> anyhow::Result<BTreeMap<String, Admitted>> {
        let by_slot = |all: Vec<Admitted>| all.into_iter().map(|admitted| (admitted.slot.clone(), admitted));
        let mut slots: BTreeMap<_, _> = by_slot(select(&self.index, "quiet_since IS NULL", [])?).collect();
        for begin in staged.iter().map(|one| &one.session.begin) {
            let parents = "session IN (SELECT session FROM subagents WHERE subagent = ?)";
            slots.extend(by_slot(select(&self.index, parents, [&begin.id])?));
            for id in begin.subagents.iter().chain([&begin.id]) {
                slots.extend(by_slot(select(&self.index, "session = ?", [id])?));
            }
        }
        // Those so far may not count, or may be about to change. The window starts no earlier than the others' does.
        let mut query =
            self.index.prepare("SELECT slot, quiet_since FROM slots WHERE quiet_since NOT NULL ORDER BY 2 DESC")?;
        let mut latest_first = query.query_map([], |row| <(String, i64)>::try_from(row))?;
        let latest = latest_first.find(|row| !matches!(row, Ok((slot, _)) if slots.contains_key(slot))).transpose()?;
        if let Some((_, latest)) = latest {
            let start = latest.saturating_sub(DAY.as_secs() + 1);
            slots.extend(by_slot(select(&self.index, "quiet_since >= ?", [start])?));
        }
        Ok(slots)
    }

    fn events(&self) -> anyhow::Result<Chain> {
        let mut query = self.index.prepare("SELECT line || char(10) FROM events ORDER BY seq")?;
        let lines = query.query_map([], |row| row.get::<_, String>(0))?.collect::<Result<_, _>>()?;
        Chain::excerpt(lines).context("the index is damaged")
    }

    fn journals(&self) -> rusqlite::Result<BTreeMap<String, String>> {
        self.index.prepare("SELECT stage, last_line FROM journals")?.query_map([], |row| row.try_into())?.collect()
    }

    fn totals(&self) -> anyhow::Result<Totals> {
        Ok(serde_json::from_str(&self.index.query_row("SELECT json FROM totals", [], |row| row.get::<_, String>(0))?)?)
    }

    fn check(&self, whole: &Snapshot) -> anyhow::Result<()> {
        let (events, expected) = (self.events()?, whole.ledger.chain.events().filter(is_state));
        let known = events.events().chain(self.tail.events().filter(is_state));
        ensure!(known.map(|event| event.line()).eq(expected.map(|event| event.line())));
        ensure!(self.totals()? == whole.sessions.iter().sum());
        let mut query = self.index.prepare("SELECT quiet_since, admitted FROM slots ORDER BY slot")?;
        let rows: Vec<(Option<i64>, String)> = query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        ensure!(rows.len() == whole.sessions.len());
        for ((stored_time, json), (admitted, time)) in rows.into_iter().zip(quiet_times(whole)) {
            ensure!(json == serde_json::to_string(admitted)? && (stored_time.is_none() || stored_time == time));
        }
        Ok(())
    }
}

pub(crate) fn select(index: &Connection, condition: &str, values: impl Params) -> anyhow::Result<Vec<Admitted>> {
    let mut query = index.prepare_cached(&format!("SELECT admitted FROM slots WHERE {condition}"))?;
    query.query_and_then(values, |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?))?.collect()
}

/// Brings the catalog from a mark, or from nothing, to the end of a snapshot whose ledger has `bytes`.
pub(crate) fn update(index: &Connection, snapshot: &Snapshot, from: Option<&Mark>, bytes: u64) -> anyhow::Result<()> {
    match from {
        Some(_) => ensure!(Mark::of(index, FOLLOWER).as_ref() == from, "the index has been replaced"),
        None => {
            index.execute_batch("DELETE FROM events; DELETE FROM slots; DELETE FROM subagents; DELETE FROM journals")?
        }
    }
    let (chain, first_seq, mut changed) = (&snapshot.ledger.chain, from.map_or(0, Mark::next_seq), BTreeSet::new());
    let mut journals = BTreeMap::new();
    for event in chain.events().filter(|event| event.seq() >= first_seq) {
        if is_state(&event) {
            index.prepare_cached("INSERT INTO events VALUES (?, ?)")?.execute((event.seq() as i64, event.line()))?;
        } else if event.is::<Admitted>() {
            changed.insert(event.data::<Admitted>()?.slot);
        } else if event.stage() != STAGE {
            journals.insert(event.stage(), event.line());
        }
    }
    journals.into_iter().try_for_each(|row| index.execute("REPLACE INTO journals VALUES (?, ?)", row).map(drop))?;
    for ((admitted, time), session) in quiet_times(snapshot).zip(&snapshot.sessions) {
        if changed.contains(&admitted.slot) {
            let (recipe, json) = (Recipe::of(admitted).to_string(), serde_json::to_string(admitted)?);
            let row = (&admitted.slot, &admitted.session, recipe, time, json);
            index.prepare_cached("REPLACE INTO slots VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
            for subagent in &session.begin.subagents {
                index.prepare_cached("REPLACE INTO subagents VALUES (?, ?)")?.execute((subagent, &admitted.session))?;
            }
        } else if time.is_none() && !changed.is_empty() {
            let wake = "UPDATE slots SET quiet_since = NULL WHERE slot = ? AND quiet_since NOT NULL";
            index.prepare_cached(wake)?.execute([&admitted.slot])?;
        }
    }
    if snapshot.left_out.is_none() {
        drop_other_slots(index, &snapshot.ledger)?;
    }
    let totals = serde_json::to_string(&snapshot.left_out.unwrap_or_default().plus(snapshot.sessions.iter().sum()))?;
    index.execute("DELETE FROM totals WHERE json <> ?", [&totals])?;
    index.execute("INSERT OR IGNORE INTO totals VALUES (?)", [&totals])?;
    Ok(Mark::store(index, FOLLOWER, chain, bytes)?)
}

/// Moves a catalog that was up to date past a journal's new events, which start at `first_seq` and fill these `bytes`
/// of the ledger. Else each command would read them all, until the next run.
pub(crate) fn pass_over(index: &Connection, chain: &Chain, first_seq: u64, bytes: Range<u64>) -> rusqlite::Result<()> {
    let added = || chain.events().rev().take_while(|event| event.seq() >= first_seq);
    let was_current = Mark::of(index, FOLLOWER).is_some_and(|mark| {
        mark.bytes == bytes.start && added().last().is_some_and(|first| mark.is_followed_by(&first))
    });
    match added().next() {
        Some(last) if was_current && added().all(|event| event.stage() != STAGE && !is_state(&event)) => {
            index.execute("REPLACE INTO journals VALUES (?, ?)", (last.stage(), last.line()))?;
            Mark::store(index, FOLLOWER, chain, bytes.end)
        }
        _ => Ok(()),
    }
}

fn drop_other_slots(index: &Connection, whole: &Ledger) -> rusqlite::Result<()> {
    let slots: Vec<String> =
        index.prepare("SELECT slot FROM slots")?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let mut others = slots.iter().filter(|slot| !whole.sessions.contains_key(*slot));
    others.try_for_each(|slot| index.execute("DELETE FROM slots WHERE slot = ?", [slot]).map(drop))
}

fn is_state(event: &Event) -> bool {
    GrantBook::needs(event) || event.stage() == STAGE && !matches!(event.kind(), Admitted::TYPE | Superseded::TYPE)
}

/// Each slot with its session's last second, unless it bears on findings, or may count as one with another session.
fn quiet_times(snapshot: &Snapshot) -> impl Iterator<Item = (&Admitted, Option<i64>)> {
    let (mut copies, mut joined) = (HashMap::<&String, usize>::new(), BTreeSet::new());
    for begin in snapshot.sessions.iter().map(|session| &session.begin) {
        *copies.entry(&begin.id).or_default() += 1;
        joined.extend(&begin.subagents);
    }
    snapshot.ledger.sessions.values().zip(&snapshot.sessions).map(move |(admitted, session)| {
        let begin = &session.begin;
        let has_kin = copies[&begin.id] > 1
            || joined.contains(&begin.id)
            || begin.subagents.iter().any(|subagent| copies.contains_key(subagent));
        (admitted, begin.ended.filter(|_| !has_kin && !session.bears_on_findings()).map(|time| time.as_second()))
    })
}
