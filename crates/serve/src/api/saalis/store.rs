//! Decisions in the ledger, and a table of the index that finds them.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};

use assize_desk::questions::{self, Arbitrated};
use assize_event::wire::Resolution;
use assize_event::{Event, Hash};
use assize_home::records::Arbitration;
use assize_home::{Home, Projection};
use jiff::Timestamp;
use rusqlite::{Connection, Params};

use crate::latest::locked;

/// The digits that the ids of a decision, its verdicts and its events have in common.
const SHARED_DIGITS: usize = 30;

pub struct Stored {
    pub arbitrated: Arbitrated,
    /// The latest.
    pub record: Arbitration,
    /// When the arbiter's own decision was recorded.
    pub first_time: Timestamp,
}

impl Stored {
    pub fn id(&self) -> String {
        uuid(&self.record.question)
    }

    /// The id of one of its verdicts or events.
    pub fn id_of_relative(&self, number: u8) -> String {
        uuid(&format!("{}{number:02x}", assize_text::clip(&self.record.question, SHARED_DIGITS)))
    }

    /// `assize arbitrate` takes proposals with no id. Their numbers stand in.
    pub fn proposal_ids(&self) -> impl Iterator<Item = (String, &assize_arbiter::Proposal)> {
        let numbered = self.arbitrated.question.proposals.iter().zip(1_usize..);
        numbered.map(|(proposal, number)| (proposal.id.clone().unwrap_or_else(|| number.to_string()), proposal))
    }

    /// The place in the tally of a proposal that the policies admitted, from 0.
    pub fn side_of(&self, proposal: &assize_arbiter::Proposal) -> Option<usize> {
        self.arbitrated.decision.tally.iter().position(|side| match &proposal.id {
            Some(id) => side.proposals.contains(id),
            None => proposal.gives(&side.answer) && side.agents.contains(&proposal.agent),
        })
    }

    /// A proposal's places in the tally and in the question, from 1.
    pub fn choice(&self, id: &str) -> Option<(usize, usize)> {
        let (at, (_, proposal)) = self.proposal_ids().enumerate().find(|(_, (own, _))| own == id)?;
        Some((self.side_of(proposal)? + 1, at + 1))
    }
}

/// The first 32 digits, grouped as those of a UUID are.
pub fn uuid(digits: &str) -> String {
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| digits.get(group).unwrap_or_default()).join("-")
}

struct Decisions;

impl Projection for Decisions {
    const NAME: &'static str = "decisions";
    const VERSION: u32 = 1;
    const TABLES: &'static [&'static str] = &["decisions"];
    const SCHEMA: &'static str = "
        CREATE TABLE decisions (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, status TEXT NOT NULL,
            first_time TEXT NOT NULL, json TEXT NOT NULL);
        CREATE INDEX decisions_by_status ON decisions (status);";

    fn wants(event: &Event) -> bool {
        event.is::<Arbitration>()
    }

    fn apply(_: &Home, tables: &Connection, event: &Event) -> anyhow::Result<()> {
        let record: Arbitration = event.data()?;
        let upsert =
            "INSERT INTO decisions VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (key) DO UPDATE SET status = ?3, json = ?5";
        let (key, json) = (assize_text::clip(&record.question, SHARED_DIGITS), serde_json::to_string(&record)?);
        let row = (event.seq() as i64, key, record.status.to_string(), record.time.to_string(), json);
        Ok(tables.prepare_cached(upsert)?.execute(row).map(drop)?)
    }
}

fn select(home: &Home, condition: &str, values: impl Params) -> anyhow::Result<Vec<Stored>> {
    let tables = home.projection::<Decisions>()?;
    let mut query = tables.prepare(&format!("SELECT first_time, json FROM decisions WHERE {condition}"))?;
    let rows: Vec<(String, String)> = query.query_map(values, |row| row.try_into())?.collect::<Result<_, _>>()?;
    drop(query);
    // Writers wait for it.
    drop(tables);
    let load = |(first_time, json): (String, String)| {
        let record = serde_json::from_str(&json)?;
        Ok(Stored { arbitrated: Arbitrated::load(home, &record)?, record, first_time: first_time.parse()? })
    };
    rows.into_iter().map(load).collect()
}

pub fn find(home: &Home, id: &str) -> anyhow::Result<Option<Stored>> {
    Ok(find_by_relative(home, id)?.filter(|stored| stored.id() == id))
}

pub fn find_by_relative(home: &Home, id: &str) -> anyhow::Result<Option<Stored>> {
    Ok(select(home, "key = ?", [assize_text::clip(&id.replace('-', ""), SHARED_DIGITS)])?.pop())
}

/// Newest first.
pub fn list(home: &Home, status: Option<Resolution>, places: Range<usize>) -> anyhow::Result<Vec<Stored>> {
    let values = (status.map(|status| status.to_string()), places.len() as i64, places.start as i64);
    select(home, "?1 IS NULL OR status = ?1 ORDER BY seq DESC LIMIT ?2 OFFSET ?3", values)
}

/// False if somebody has answered it already.
pub fn answer(home: &Home, answer: &Arbitration) -> anyhow::Result<bool> {
    let mut journal = home.journal::<Decisions>()?;
    let open = "SELECT 1 FROM decisions WHERE key = ? AND status = 'deferred'";
    let is_open = journal.tables().prepare(open)?.exists([assize_text::clip(&answer.question, SHARED_DIGITS)])?;
    if is_open {
        journal.record(answer)?;
    }
    journal.commit().map(|()| is_open)
}

/// Those who wait while one batch is being synced make up the next, so many clients share one sync.
#[derive(Default)]
pub struct Recorder {
    waiting: Mutex<Vec<Waiting>>,
    turn: Mutex<()>,
}

struct Waiting {
    line: Vec<u8>,
    status: Resolution,
    reply: Sender<Result<Arbitration, String>>,
}

impl Recorder {
    pub fn record(&self, home: &Home, line: Vec<u8>, status: Resolution) -> anyhow::Result<Arbitration> {
        let (reply, outcome) = mpsc::channel();
        locked(&self.waiting).push(Waiting { line, status, reply });
        let _turn = locked(&self.turn);
        if let Ok(outcome) = outcome.try_recv() {
            return outcome.map_err(anyhow::Error::msg);
        }
        let batch = std::mem::take(&mut *locked(&self.waiting));
        let records = write(home, &batch).map_err(|error| format!("{error:#}"));
        for (at, waiting) in batch.iter().enumerate() {
            let _ = waiting.reply.send(records.as_ref().map(|records| records[at].clone()).map_err(String::clone));
        }
        outcome.try_recv()?.map_err(anyhow::Error::msg)
    }
}

fn write(home: &Home, batch: &[Waiting]) -> anyhow::Result<Vec<Arbitration>> {
    let mut journal = home.journal::<Decisions>()?;
    let spans = journal.keep_questions(&batch.iter().map(|one| &one.line[..]).collect::<Vec<_>>())?;
    let record =
        |(one, span): (&Waiting, _)| questions::first_record(Hash::of(&one.line).to_string(), Some(span), one.status);
    let records: Vec<Arbitration> = batch.iter().zip(spans).map(record).collect();
    records.iter().try_for_each(|record| journal.record(record))?;
    journal.commit().map(|()| records)
}
