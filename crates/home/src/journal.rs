//! Events that are added to the ledger in a moment, however long it is, and tables of the index that follow them.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Context;
use assize_event::wire::Payload;
use assize_event::{Chain, Event};
use assize_findings::Session;
use rusqlite::Connection;
use rusqlite::types::Value;

use crate::appender::Appender;
use crate::records::Admitted;
use crate::tail::Mark;
use crate::{Cover, Hand, Home, LEDGER, Ledger, STAGE, catalog};

/// Tables that are a function of the ledger. They are built again whenever they are missing or in doubt.
pub trait Projection {
    /// Also the `stage` of its own events. [`Ledger`](crate::Ledger) must not need those: a glance passes them over.
    const NAME: &'static str;
    /// Raise this when the tables would be made or filled otherwise.
    const VERSION: u32;
    const TABLES: &'static [&'static str];
    /// Creates the tables and their indexes.
    const SCHEMA: &'static str;

    fn wants(event: &Event) -> bool;

    /// Called for each event that it wants, in order. The frame that an old admission names may be gone.
    fn apply(home: &Home, tables: &Connection, event: &Event) -> anyhow::Result<()>;

    /// The last of its own events that the tables have taken, for [`Home::own_tables`].
    fn last_own_line(_tables: &Connection) -> Option<String> {
        None
    }
}

/// Holds the home's lock. If it is dropped before [`commit`](Journal::commit), nothing is written.
pub struct Journal<'a, P> {
    pub(crate) home: &'a Home,
    index: Connection,
    appender: Appender,
    /// The end of the ledger, and then what was recorded.
    chain: Chain,
    stored_bytes: usize,
    first_seq: u64,
    torn_tail: Vec<u8>,
    hand: Arc<Hand>,
    cover: Cover,
    projection: PhantomData<P>,
}

impl Home {
    /// Waits for other writers, and brings the projection up to date.
    pub fn journal<P: Projection>(&self) -> anyhow::Result<Journal<'_, P>> {
        let mut appender = self.lock()?;
        let open = || {
            let index = self.change_index()?;
            let end = self.catch_up::<P>(&index, self.progress::<P>(&index))?;
            anyhow::Ok((index, end))
        };
        let (index, (chain, torn_tail)) = match open() {
            Err(error) if error.is::<rusqlite::Error>() => {
                self.remove_index().map_err(Into::into).and_then(|()| open()).context("cannot write the index")?
            }
            opened => opened?,
        };
        let (stored_bytes, first_seq) = (chain.as_bytes().len(), chain.next_seq());
        if !torn_tail.is_empty() {
            appender.keep_only(stored_bytes);
        }
        let (hand, cover, projection) = (self.hand_from(Some(&index))?, Cover::default(), PhantomData);
        Ok(Journal { home: self, index, appender, chain, stored_bytes, first_seq, torn_tail, hand, cover, projection })
    }

    /// A projection's tables, up to date, for reading. This takes no lock and writes nothing. Writers wait for the
    /// connection to end, so drop it before printing.
    pub fn projection<P: Projection>(&self) -> anyhow::Result<Connection> {
        let memory = || Connection::open_in_memory().and_then(|own| own.execute_batch("BEGIN").map(|()| own));
        if let Ok(index) = self.read_index()
            && let Some((mark, tail)) = self.progress::<P>(&index)
        {
            if tail.as_ref().is_some_and(|tail| !tail.events().any(|event| P::wants(&event))) {
                return Ok(index);
            }
            let copy = memory()?;
            if copy_tables::<P>(&index, &copy).is_ok() {
                drop(index);
                return self.catch_up::<P>(&copy, Some((mark, tail))).map(|_| copy);
            }
        }
        let fresh = memory()?;
        self.catch_up::<P>(&fresh, None).map(|_| fresh)
    }

    /// The same, for a reader that needs only what follows from the projection's own events. `None` if there are none.
    pub fn own_tables<P: Projection>(&self, ledger: &Ledger) -> anyhow::Result<Option<Connection>> {
        let last = ledger.chain.events().rfind(|event| event.stage() == P::NAME).map(|event| event.line());
        let Some(last) = last.or(ledger.journals.get(P::NAME).map(String::as_str)) else { return Ok(None) };
        let is_current = |index: &Connection| {
            Mark::of(index, (P::NAME, P::VERSION)).is_some() && P::last_own_line(index).as_deref() == Some(last)
        };
        self.read_index().ok().filter(is_current).map_or_else(|| self.projection::<P>(), Ok).map(Some)
    }

    /// For [`Projection::apply`]: a frame's summary, from `tables` if those are the index, or else from the archive.
    /// A session that the catalog knows to have ended before the second `since` is not read.
    pub fn recent_summary(
        &self,
        tables: &Connection,
        admitted: &Admitted,
        since: i64,
    ) -> anyhow::Result<Option<Session>> {
        let (object, old) = (&admitted.object, "SELECT 1 FROM slots WHERE slot = ? AND quiet_since < ?");
        if tables.prepare_cached(old).and_then(|mut query| query.exists((&admitted.slot, since))).unwrap_or(false) {
            return Ok(None);
        }
        let query = "SELECT summary FROM sessions WHERE object = ? AND version = ?";
        let json = tables.query_row(query, (object, Session::VERSION), |row| row.get::<_, String>(0)).ok();
        match json.and_then(|json| serde_json::from_str(&json).ok()) {
            Some(summary) => Ok(Some(summary)),
            None => Ok(self.frame_if_intact(object)?.and_then(|frame| Session::of(&frame).ok())),
        }
    }

    /// How far the tables have come, and the rest of the ledger if that can be read alone.
    fn progress<P: Projection>(&self, index: &Connection) -> Option<(Mark, Option<Chain>)> {
        let mark = Mark::of(index, (P::NAME, P::VERSION))?;
        let tail = self.tail_after(index, &mark);
        Some((mark, tail))
    }

    /// Returns as much of the ledger as it had to read, and its torn tail.
    fn catch_up<P: Projection>(
        &self,
        tables: &Connection,
        progress: Option<(Mark, Option<Chain>)>,
    ) -> anyhow::Result<(Chain, Vec<u8>)> {
        let (mark, (chain, torn_tail)) = match progress {
            Some((mark, Some(tail))) => (Some(mark), (tail, Vec::new())),
            _ => {
                let whole = self.chain()?;
                (progress.map(|(mark, _)| mark).filter(|mark| mark.is_in(&whole.0)), whole)
            }
        };
        if mark.is_none() {
            P::TABLES.iter().try_for_each(|table| tables.execute_batch(&format!("DROP TABLE IF EXISTS {table}")))?;
            tables.execute_batch(P::SCHEMA)?;
        }
        let first_seq = mark.map_or(0, |mark| mark.next_seq());
        let mut wanted = chain.events().filter(|event| event.seq() >= first_seq && P::wants(event));
        wanted.try_for_each(|event| P::apply(self, tables, &event))?;
        drop(wanted);
        Ok((chain, torn_tail))
    }
}

fn copy_tables<P: Projection>(from: &Connection, to: &Connection) -> rusqlite::Result<()> {
    to.execute_batch(P::SCHEMA)?;
    for table in P::TABLES {
        let mut query = from.prepare(&format!("SELECT * FROM {table}"))?;
        let width = query.column_count();
        let mut insert = to.prepare(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; width].join(",")))?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let values: Vec<Value> = (0..width).map(|at| row.get(at)).collect::<Result<_, _>>()?;
            insert.execute(rusqlite::params_from_iter(values))?;
        }
    }
    Ok(())
}

impl<P: Projection> Journal<'_, P> {
    /// With all that has been recorded so far.
    pub fn tables(&self) -> &Connection {
        &self.index
    }

    /// The `seq` that the next event gets.
    pub fn next_seq(&self) -> u64 {
        self.chain.next_seq()
    }

    /// No journal changes it.
    pub fn hand(&self) -> &Hand {
        &self.hand
    }

    /// While a key is enrolled, an event that lowers scrutiny is refused unless its touch has been recorded.
    pub fn record(&mut self, event: &impl Payload) -> anyhow::Result<()> {
        self.cover.require(&self.hand, event)?;
        self.chain.append(P::NAME, event)?;
        self.chain.events().rev().take(1).try_for_each(|event| {
            self.cover.apply(&self.hand, &event)?;
            P::apply(self.home, &self.index, &event)
        })
    }

    pub fn commit(mut self) -> anyhow::Result<()> {
        if !self.torn_tail.is_empty() {
            self.chain.append(STAGE, &self.home.set_aside(LEDGER.to_owned(), &self.torn_tail)?)?;
        }
        let (added, start) = (&self.chain.as_bytes()[self.stored_bytes..], self.appender.length());
        if !added.is_empty() {
            self.appender.append(added)?;
        }
        // The events count by now. Tables that have missed them catch up next time.
        let _ = Mark::store(&self.index, (P::NAME, P::VERSION), &self.chain, self.appender.length())
            .and_then(|()| catalog::pass_over(&self.index, &self.chain, self.first_seq, start..self.appender.length()))
            .and_then(|()| self.appender.note_as_checked(&self.index))
            .and_then(|()| self.hand.remember(&self.index, self.appender.stamp()))
            .and_then(|()| self.index.execute_batch("COMMIT"));
        Ok(())
    }
}
