//! This crate's events as tables of the index, so that no answer reads more than a few rows.

use assize_event::Event;
use assize_event::wire::Payload;
use assize_home::records::hand::Touch;
use assize_home::records::requests::{
    BriefReport, Briefed, Granted, LightPosted, RequestUpdate, Requested, Revoked, StandingGrant,
};
use assize_home::{Home, Ledger, Projection};
use jiff::Timestamp;
use rusqlite::{Connection, Params};
use serde::de::DeserializeOwned;

use crate::{briefs, lights, request, signed, standing};

pub(crate) struct Tables;

pub(crate) type Journal<'h> = assize_home::Journal<'h, Tables>;

impl Projection for Tables {
    const NAME: &'static str = "requests";
    const VERSION: u32 = 1;
    const TABLES: &'static [&'static str] =
        &["requests", "request_classes", "request_touches", "briefs", "brief_events", "lights"];
    /// Times are milliseconds. A request is open for as long as its `until` lies ahead.
    const SCHEMA: &'static str = "
        CREATE TABLE requests (number INTEGER PRIMARY KEY, state TEXT NOT NULL, until INTEGER NOT NULL,
            passes INTEGER NOT NULL, class TEXT, answered INTEGER, json TEXT NOT NULL);
        CREATE INDEX requests_by_end ON requests (until, state, passes, class);
        CREATE INDEX requests_by_class ON requests (class, answered);
        CREATE TABLE request_classes (name TEXT PRIMARY KEY, json TEXT NOT NULL);
        CREATE TABLE request_touches (seq INTEGER PRIMARY KEY, nonce TEXT UNIQUE, subject TEXT, json TEXT NOT NULL);
        CREATE INDEX request_touches_by_subject ON request_touches (subject);
        CREATE TABLE briefs (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
        CREATE TABLE brief_events (seq INTEGER PRIMARY KEY, brief INTEGER NOT NULL, json TEXT NOT NULL);
        CREATE INDEX brief_events_by_brief ON brief_events (brief);
        CREATE TABLE lights (name TEXT PRIMARY KEY, json TEXT NOT NULL);";

    fn wants(event: &Event) -> bool {
        event.stage() == Self::NAME
    }

    fn apply(_: &Home, tables: &Connection, event: &Event) -> anyhow::Result<()> {
        match event.kind() {
            Requested::TYPE => request::on_requested(tables, event.data()?)?,
            Granted::TYPE => request::on_granted(tables, event.seq(), event.data()?)?,
            Revoked::TYPE => request::on_revoked(tables, event.data()?)?,
            RequestUpdate::TYPE => request::on_update(tables, event.data()?)?,
            StandingGrant::TYPE => standing::on_switch(tables, event.seq(), event.data()?)?,
            Briefed::TYPE => briefs::on_briefed(tables, event.seq(), event.data()?)?,
            BriefReport::TYPE => briefs::on_report(tables, event.seq(), event.data()?)?,
            LightPosted::TYPE => lights::on_posted(tables, &event.data()?)?,
            Touch::TYPE => signed::on_touch(tables, event.seq(), &event.data()?)?,
            _ => {}
        }
        Ok(())
    }
}

/// Whether a whole ledger has any of this crate's events.
pub fn has_any(ledger: &Ledger) -> bool {
    ledger.has_stage(Tables::NAME)
}

/// Takes no lock.
pub(crate) fn read<T>(home: &Home, look: impl FnOnce(&Connection) -> anyhow::Result<T>) -> anyhow::Result<T> {
    look(&home.projection::<Tables>()?)
}

/// The time is taken after the wait for the lock, so that it follows the order of the ledger.
pub(crate) fn write<T>(
    home: &Home,
    change: impl FnOnce(&mut Journal, Timestamp) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut journal = home.journal()?;
    let result = change(&mut journal, Timestamp::now())?;
    journal.commit().map(|()| result)
}

/// The values whose JSON a query selects.
pub(crate) fn select<T: DeserializeOwned>(
    tables: &Connection,
    query: &str,
    values: impl Params,
) -> anyhow::Result<Vec<T>> {
    let mut rows = tables.prepare_cached(query)?;
    let texts = rows.query_map(values, |row| row.get::<_, String>(0))?;
    texts.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}

pub(crate) fn count(tables: &Connection, query: &str, values: impl Params) -> anyhow::Result<u64> {
    let number: Option<i64> = tables.prepare_cached(query)?.query_row(values, |row| row.get(0))?;
    Ok(number.unwrap_or_default().unsigned_abs())
}

/// A number as SQLite has it. One that is too large is after all others.
pub(crate) fn key(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
