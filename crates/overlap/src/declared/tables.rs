//! Claims, their events and recent sessions as tables of the index, so that a question about one file reads few rows.

use std::collections::BTreeMap;

use anyhow::bail;
use assize_event::Event;
use assize_event::wire::Payload;
use assize_home::records::Admitted;
use assize_home::records::claims::{ClaimUpdate, Claimed, Evaluation, Process, Remark};
use assize_home::{Home, Projection};
use rusqlite::{Connection, OptionalExtension, Params};
use serde::de::DeserializeOwned;

use super::claim::Claim;
use super::sessions;

/// Of each sort, an evaluation reads no more than so many claims, however many there are.
pub(super) const MOST_OPEN: usize = 100;
const MOST_RELEASED: usize = 5;
const MOST_WORKERS: usize = 8;

pub(super) struct Tables;

impl Projection for Tables {
    const NAME: &'static str = "overlap";
    /// Raise the first term when the tables would be filled otherwise.
    const VERSION: u32 = 2_000 + assize_findings::Session::VERSION;
    const TABLES: &'static [&'static str] =
        &["claims", "claim_events", "claim_workers", "recent_sessions", "recent_touches", "recent_reading"];
    const SCHEMA: &'static str = "
        CREATE TABLE claims (seq INTEGER PRIMARY KEY, id TEXT NOT NULL, open INTEGER NOT NULL, path TEXT NOT NULL,
            shared TEXT, file_id TEXT, last INTEGER NOT NULL, has_worker INTEGER NOT NULL, json TEXT NOT NULL);
        CREATE INDEX claims_by_id ON claims (id);
        CREATE INDEX claims_by_path ON claims (open, path);
        CREATE INDEX claims_by_shared ON claims (open, shared);
        CREATE INDEX claims_by_file ON claims (open, file_id);
        CREATE INDEX claims_by_time ON claims (open, last);
        CREATE TABLE claim_events (seq INTEGER PRIMARY KEY, type TEXT NOT NULL, claim TEXT, line TEXT NOT NULL);
        CREATE INDEX claim_events_by_claim ON claim_events (claim);
        CREATE TABLE claim_workers (instance TEXT, json TEXT, seq INTEGER NOT NULL, PRIMARY KEY (instance, json));
        CREATE TABLE recent_sessions (
            slot TEXT PRIMARY KEY, object TEXT NOT NULL, id TEXT NOT NULL, ended INTEGER NOT NULL, json TEXT NOT NULL);
        CREATE INDEX recent_sessions_by_time ON recent_sessions (ended);
        CREATE TABLE recent_touches (slot TEXT NOT NULL, path TEXT NOT NULL, shared TEXT NOT NULL, time INTEGER NOT NULL,
            json TEXT NOT NULL);
        CREATE INDEX recent_touches_by_slot ON recent_touches (slot);
        CREATE INDEX recent_touches_by_path ON recent_touches (path, time);
        CREATE INDEX recent_touches_by_shared ON recent_touches (shared, time);
        CREATE TABLE recent_reading (one INTEGER PRIMARY KEY, time INTEGER NOT NULL);";

    fn wants(event: &Event) -> bool {
        event.stage() == Self::NAME || event.is::<Admitted>()
    }

    fn apply(home: &Home, tables: &Connection, event: &Event) -> anyhow::Result<()> {
        let seq = event.seq() as i64;
        let claim = match event.kind() {
            Admitted::TYPE => return sessions::admit(home, tables, &event.data()?),
            Claimed::TYPE => Some(store(tables, seq, seq, &Claim::new(event.data()?))?),
            ClaimUpdate::TYPE => {
                let update: ClaimUpdate = event.data()?;
                let (place, mut claim) = find(tables, &update.claim)?;
                claim.apply(update);
                Some(store(tables, place, seq, &claim)?)
            }
            Evaluation::TYPE => Some(event.data::<Evaluation>()?.claim),
            Remark::TYPE => {
                let graded = event.data::<Remark>()?.evaluation.map(|number| number as i64);
                let query = "SELECT claim FROM claim_events WHERE seq = ?";
                tables.query_row(query, [graded], |row| row.get(0)).optional()?.flatten()
            }
            _ => None,
        };
        let row = (seq, event.kind(), claim, event.line());
        Ok(tables.prepare_cached("INSERT INTO claim_events VALUES (?, ?, ?, ?)")?.execute(row).map(drop)?)
    }

    fn last_own_line(tables: &Connection) -> Option<String> {
        tables.query_row("SELECT line FROM claim_events ORDER BY seq DESC LIMIT 1", [], |row| row.get(0)).ok()
    }
}

fn store(tables: &Connection, place: i64, seq: i64, claim: &Claim) -> anyhow::Result<String> {
    tables.prepare_cached("REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
        place,
        claim.id(),
        claim.released.is_none(),
        &claim.made.observed.path,
        claim.shared_path(),
        claim.content().file_id.as_ref().or(claim.made.observed.content.file_id.as_ref()),
        claim.last_event.as_millisecond(),
        claim.worker.is_some(),
        serde_json::to_string(claim)?,
    ))?;
    if let Some(worker) = &claim.worker {
        let row = (&claim.made.instance, serde_json::to_string(worker)?, seq);
        tables.prepare_cached("REPLACE INTO claim_workers VALUES (?, ?, ?)")?.execute(row)?;
    }
    Ok(claim.id().to_owned())
}

/// The values whose JSON a query selects.
pub(super) fn select<T: DeserializeOwned>(
    tables: &Connection,
    query: &str,
    values: impl Params,
) -> anyhow::Result<Vec<T>> {
    let mut query = tables.prepare_cached(query)?;
    query.query_and_then(values, |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?)?))?.collect()
}

/// The claim whose id starts so, and its place in the table.
pub(super) fn find(tables: &Connection, id: &str) -> anyhow::Result<(i64, Claim)> {
    let mut query = tables.prepare_cached("SELECT seq, json FROM claims WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2")?;
    let rows: Vec<(i64, String)> = query.query_map([id], |row| row.try_into())?.collect::<Result<_, _>>()?;
    match rows.as_slice() {
        [(place, json)] if id.len() >= 4 => Ok((*place, serde_json::from_str(json)?)),
        [_, _] if id.len() >= 4 => bail!("several claims start with {id}: give more of the id"),
        _ => bail!("there is no claim {id}: `assize overlap status` lists the open ones"),
    }
}

/// Conditions on a column of paths, each with its value, that together select all that a target overlaps.
pub(super) fn overlapping<'p>(column: &str, path: &'p str, is_folder: bool) -> Vec<(String, &'p str)> {
    let above = path.rmatch_indices('/').map(|(slash, _)| &path[..slash.max(1)]);
    let exact = std::iter::once(path).chain(above).map(|path| (format!("{column} = ?1"), path));
    let below = format!("{column} > rtrim(?1, '/') || '/' AND {column} < rtrim(?1, '/') || '0'");
    exact.chain(is_folder.then_some((below, path))).collect()
}

pub(super) struct Candidates {
    /// The latest first.
    pub claims: Vec<Claim>,
    /// Whether more claims on the file are open than were read.
    pub is_cut: bool,
}

/// The claims that name the same file in any way, and the latest open ones, whose paths may have come to name it.
pub(super) fn candidates(
    tables: &Connection,
    subject: &Claim,
    path: &str,
    ids: &[&String],
) -> anyhow::Result<Candidates> {
    let (observed, shared) = (&subject.made.observed, subject.shared_path());
    let mut conditions = overlapping("path", &observed.path, observed.is_folder);
    conditions.extend((path != observed.path).then(|| ("path = ?1".to_owned(), path)));
    conditions.extend(shared.iter().flat_map(|shared| overlapping("shared", shared, observed.is_folder)));
    conditions.extend(ids.iter().map(|id| ("file_id = ?1".to_owned(), id.as_str())));
    let (mut places, mut is_cut) = (BTreeMap::new(), false);
    for (condition, value) in conditions {
        // Below a folder, the order of the index is by name, and to sort by age would read them all.
        let order = if condition.contains('>') { "" } else { "ORDER BY seq DESC" };
        let mut query = tables
            .prepare_cached(&format!("SELECT seq, id FROM claims WHERE {condition} AND open = ?2 {order} LIMIT ?3"))?;
        for (open, most) in [(true, MOST_OPEN + 1), (false, MOST_RELEASED)] {
            let rows = query.query_map((value, open, most as i64), |row| <(i64, String)>::try_from(row))?;
            let rows = rows.collect::<Result<Vec<_>, _>>()?;
            is_cut |= rows.len() > MOST_OPEN;
            places.extend(rows);
        }
    }
    let mut query = tables.prepare_cached("SELECT seq, id FROM claims WHERE open = 1 ORDER BY last DESC LIMIT ?")?;
    places.extend(
        query.query_map([MOST_OPEN as i64], |row| <(i64, String)>::try_from(row))?.collect::<Result<Vec<_>, _>>()?,
    );
    let mut claims = Vec::new();
    for (place, _) in places.into_iter().rev().filter(|(_, id)| id != subject.id()) {
        claims.extend(select(tables, "SELECT json FROM claims WHERE seq = ?", [place])?);
    }
    Ok(Candidates { claims, is_cut })
}

/// The latest processes that have shown a claim's token.
pub(super) fn workers(tables: &Connection, claim: &Claim) -> anyhow::Result<Vec<Process>> {
    let query = "SELECT json FROM claim_workers WHERE instance = ? ORDER BY seq DESC LIMIT ?";
    select(tables, query, (&claim.made.instance, MOST_WORKERS as i64))
}
