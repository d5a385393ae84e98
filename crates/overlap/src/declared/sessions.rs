//! The reads and writes of the last day's sessions, which count as claims that nobody had to make.

use std::path::Path;

use assize_event::wire::{TouchKind, Trail};
use assize_findings::Session;
use assize_home::Home;
use assize_home::records::Admitted;
use assize_home::records::claims::Declaration;
use assize_text::path;
use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use super::claim::shared_path;
use super::tables::{overlapping, select};
use crate::observed::{Checkouts, is_contained, root_of, stretches};
use crate::{DAY, LIVE_FOR, Links};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recent {
    pub slot: String,
    pub id: String,
    pub format: String,
    pub project: String,
    pub root: String,
    parent: Option<String>,
    /// A resume or a fork starts with the same one.
    first_episode: Option<String>,
    /// The names under which it ran `assize overlap claim`.
    actors: Vec<String>,
    /// Its transcript, if that is a file of its own, which grows only when this session works.
    transcript: Option<String>,
    read: i64,
    /// The start of its latest stretch of work.
    since: i64,
    /// Its latest step; or, once it is [looked at](recent), the time at which its transcript last grew.
    pub last_active: i64,
    #[serde(skip)]
    pub has_grown: bool,
}

/// A session's last read of a file, or its last write.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Touched {
    pub slot: String,
    pub path: String,
    pub is_write: bool,
    pub time: i64,
    pub line: Option<u64>,
    /// Whether the session has since taken the write back, or made a commit.
    is_settled: bool,
}

impl Recent {
    pub fn is_live(&self, now: i64) -> bool {
        now.saturating_sub(self.last_active) <= LIVE_FOR
    }

    pub(super) fn holds(&self, touched: &Touched, now: i64) -> bool {
        let since = if touched.is_write { self.since } else { now - LIVE_FOR };
        self.is_live(now) && touched.time >= since && !touched.is_settled
    }

    pub(super) fn is_kin(&self, other: &Recent) -> bool {
        self.parent.as_ref() == Some(&other.id)
            || other.parent.as_ref() == Some(&self.id)
            || self.first_episode.is_some() && self.first_episode == other.first_episode
    }

    pub(super) fn is_claimant(&self, declared: &Declaration) -> bool {
        let is_named = |name: &String| *name == self.id || Some(name) == self.parent.as_ref();
        is_named(&declared.actor)
            || declared.session.as_ref().map_or_else(|| self.actors.contains(&declared.actor), is_named)
    }
}

pub(super) fn admit(home: &Home, tables: &Connection, admitted: &Admitted) -> anyhow::Result<()> {
    let (read, horizon) = (admitted.time.as_millisecond(), Timestamp::now().as_millisecond() - DAY);
    tables.prepare_cached("REPLACE INTO recent_reading VALUES (1, ?)")?.execute([read])?;
    if read < horizon || admitted.outlived {
        return Ok(());
    }
    let gone = "slot = ?1 OR ended < ?2";
    let touches = format!("DELETE FROM recent_touches WHERE slot IN (SELECT slot FROM recent_sessions WHERE {gone})");
    for query in [touches, format!("DELETE FROM recent_sessions WHERE {gone}")] {
        tables.prepare_cached(&query)?.execute((&admitted.slot, horizon))?;
    }
    // A frame that is gone has been superseded, and one that is damaged is for `verify` to report.
    let Some(session) = home.recent_summary(tables, admitted, horizon / 1000)?.filter(|session| !is_contained(session))
    else {
        return Ok(());
    };
    let Some([since, ended]) = stretches(&session.footprint.turns).pop().filter(|last| last[1] >= horizon) else {
        return Ok(());
    };
    let (begin, footprint) = (&session.begin, &session.footprint);
    let mut actors: Vec<String> = footprint.claimed_as.iter().map(|(actor, _)| actor.clone()).collect();
    actors.sort();
    actors.dedup();
    let recent = Recent {
        slot: admitted.slot.clone(),
        id: begin.id.clone(),
        format: begin.format.clone(),
        project: session.project.id.clone(),
        root: Links::default().resolve(&root_of(&session)),
        parent: begin.parent.clone(),
        first_episode: session.episodes.first().cloned(),
        actors,
        transcript: matches!(path::extension(&begin.source), "jsonl" | "json").then(|| begin.source.clone()),
        read,
        since,
        last_active: ended,
        has_grown: false,
    };
    let row = (&admitted.slot, &admitted.object, &begin.id, ended, serde_json::to_string(&recent)?);
    tables.prepare_cached("INSERT INTO recent_sessions VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
    add_touches(tables, &admitted.slot, &session, horizon)
}

fn add_touches(tables: &Connection, slot: &str, session: &Session, horizon: i64) -> anyhow::Result<()> {
    let (mut links, root, trails) = (Links::default(), root_of(session), &session.footprint.trails);
    let mut resolve = |file: &str| links.resolve(file);
    let mut checkouts = Checkouts::of(&[session], &mut resolve);
    let commits = trails.iter().flat_map(|trail| &trail.touches).filter(|touch| touch.kind == TouchKind::Commit);
    let last_commit = commits.map(|touch| touch.time).max();
    for Trail { path: file, touches, .. } in trails {
        let write = touches.iter().rfind(|touch| crate::observed::is_write(touch));
        let read = touches.last().filter(|touch| touch.kind == TouchKind::Read);
        for touch in write.into_iter().chain(read).filter(|touch| touch.time >= horizon) {
            let Some(place) = checkouts.locate(&root, file) else { continue };
            let is_write = touch.kind != TouchKind::Read;
            let is_settled = is_write && (touch.undone.is_some() || last_commit >= Some(touch.time));
            let (slot, path, time, line) = (slot.to_owned(), place.path.clone(), touch.time, touch.line);
            let touched = Touched { slot, path, is_write, time, line, is_settled };
            let shared = shared_path(&place.checkout.project, place.inner());
            let row = (&touched.slot, &touched.path, shared, time, serde_json::to_string(&touched)?);
            tables.prepare_cached("INSERT INTO recent_touches VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
        }
    }
    Ok(())
}

/// The sessions of the last 24 hours (or the one in a slot), the latest first, with their transcripts looked at.
pub(super) fn recent(tables: &Connection, now: i64, slot: Option<&str>, most: usize) -> anyhow::Result<Vec<Recent>> {
    let mut sessions: Vec<Recent> = match slot {
        Some(slot) => {
            select(tables, "SELECT json FROM recent_sessions WHERE slot = ? AND ended >= ?", (slot, now - DAY))
        }
        None => {
            let query = "SELECT json FROM recent_sessions WHERE ended >= ? ORDER BY ended DESC LIMIT ?";
            select(tables, query, (now - DAY, most as i64))
        }
    }?;
    for session in &mut sessions {
        let changed = session.transcript.as_ref().and_then(|file| Path::new(file).metadata().ok()?.modified().ok());
        let changed = changed.and_then(|time| Timestamp::try_from(time).ok()).map(|time| time.as_millisecond());
        if let Some(changed) = changed.filter(|&changed| changed > session.read) {
            (session.last_active, session.has_grown) = (session.last_active.max(changed), true);
        }
    }
    Ok(sessions)
}

/// How many sessions of the last 24 hours are known, and when a transcript was last taken in.
pub(super) fn coverage(tables: &Connection, now: i64) -> anyhow::Result<(u64, Option<Timestamp>)> {
    let count = "SELECT count(*) FROM recent_sessions WHERE ended >= ?";
    let sessions: i64 = tables.query_row(count, [now - DAY], |row| row.get(0))?;
    let read = tables.query_row("SELECT time FROM recent_reading", [], |row| row.get(0)).optional()?;
    Ok((sessions as u64, read.map(crate::observed::timestamp)))
}

/// What sessions did to a file or below a folder, in any checkout.
pub(super) fn touches(
    tables: &Connection,
    paths: [Option<&str>; 2],
    is_folder: bool,
    most: usize,
) -> anyhow::Result<Vec<Touched>> {
    let mut all = Vec::new();
    for (column, path) in ["path", "shared"].into_iter().zip(paths).filter_map(|(column, path)| Some((column, path?))) {
        let conditions = overlapping(column, path, is_folder);
        for (condition, value) in conditions.into_iter().filter(|(_, value)| *value == path) {
            let query = format!("SELECT json FROM recent_touches WHERE {condition} ORDER BY time DESC LIMIT ?2");
            all.extend(select(tables, &query, (value, most as i64))?);
        }
    }
    Ok(all)
}
