//! Notes from the person to the agents. Only starting one puts words before an agent, so only that takes a touch.

use assize_hand::{Decision, Proof};
use assize_home::records::requests::{BriefReport, BriefState, Briefed, Wording};
use assize_home::{Hand, Home};
use assize_text::path;
use jiff::Timestamp;
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::evidence::Record;
use crate::signed::Subject;
use crate::tables::{self, key, select};
use crate::{Lamp, Problem, input};

/// A brief as its events leave it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Written {
    pub number: u64,
    pub state: BriefState,
    #[serde(flatten)]
    pub wording: Wording,
    /// From 1. Each edit raises it.
    pub revision: u64,
    #[schemars(with = "String")]
    pub changed: Timestamp,
    /// When this revision was last started. Only what came after counts as evidence.
    #[schemars(with = "Option<String>")]
    pub started: Option<Timestamp>,
    /// The latest since then.
    pub report: Option<BriefReport>,
}

/// A note from the person to the agents.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Brief {
    #[serde(flatten)]
    pub written: Written,
    /// What assize makes of the report's evidence.
    pub lamp: Lamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum BriefEvent {
    Brief(Briefed),
    Report(BriefReport),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BriefQuery {
    /// The whole path of a folder, to get only the briefs for agents that work there.
    pub place: Option<String>,
    /// Whether to list the paused and archived ones too, which are not for agents to follow.
    #[serde(default)]
    pub all: bool,
}

/// An agent's report on a brief.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    /// What was done, or what stood in the way.
    pub text: String,
    /// The id of the session that did the work. Without one there is nothing to check.
    pub session: Option<String>,
    /// Who reports.
    pub agent: Option<String>,
    /// Whether the work could not be done.
    #[serde(default)]
    pub failed: bool,
}

/// Oldest first.
pub fn briefs(home: &Home, query: &BriefQuery) -> anyhow::Result<Vec<Brief>> {
    let place = input::optional(input::place, "place", query.place.as_deref())?;
    let hand = home.hand()?;
    let mut all: Vec<Written> = tables::read(home, |tables| {
        let all = select(tables, "SELECT json FROM briefs ORDER BY number", [])?;
        all.into_iter().map(|one| heeded(tables, &hand, one)).collect()
    })?;
    all.retain(|one| {
        let is_here = place.as_ref().zip(one.wording.place.as_ref()).is_none_or(|(at, own)| path::is_within(at, own));
        is_here && (query.all || one.state == BriefState::Started)
    });
    let record = Record::for_briefs(home, &all)?;
    Ok(all.into_iter().map(|written| Brief { lamp: record.lamp(&written), written }).collect())
}

pub fn brief(home: &Home, number: u64) -> anyhow::Result<Brief> {
    let hand = home.hand()?;
    weighed(home, tables::read(home, |tables| heeded(tables, &hand, find(tables, number)?))?)
}

/// Every wording, change of state and report, oldest first.
pub fn history_of_brief(home: &Home, number: u64) -> anyhow::Result<Vec<BriefEvent>> {
    let query = "SELECT json FROM brief_events WHERE brief = ? ORDER BY seq";
    tables::read(home, |tables| select(tables, query, [key(number)]))
}

/// It is born paused.
pub fn add_brief(home: &Home, wording: &Wording) -> anyhow::Result<Brief> {
    let wording = checked(wording)?;
    let written = tables::write(home, |journal, time| {
        let brief = tables::count(journal.tables(), "SELECT max(number) FROM briefs", [])? + 1;
        journal.record(&Briefed { brief, state: BriefState::Paused, wording, time })?;
        find(journal.tables(), brief)
    })?;
    weighed(home, written)
}

/// New words pause it, so that agents read none that the person has not started.
pub fn edit_brief(home: &Home, number: u64, edit: impl FnOnce(Wording) -> Wording) -> anyhow::Result<Brief> {
    change(home, number, None, |old| {
        let wording = checked(&edit(old.wording.clone()))?;
        Ok((if wording == old.wording { old.state } else { BriefState::Paused }, wording))
    })
}

/// `seen` is the revision that the person was shown.
pub fn start_brief(home: &Home, number: u64, seen: Option<u64>, proof: Option<&Proof>) -> anyhow::Result<Brief> {
    change(home, number, proof, |old| match seen.is_none_or(|seen| seen == old.revision) {
        true => Ok((BriefState::Started, old.wording.clone())),
        false => Err(Problem::Conflict(format!("brief {number} was edited in the meantime: read it again"))),
    })
}

pub fn pause_brief(home: &Home, number: u64) -> anyhow::Result<Brief> {
    change(home, number, None, |old| Ok((BriefState::Paused, old.wording.clone())))
}

pub fn archive_brief(home: &Home, number: u64) -> anyhow::Result<Brief> {
    change(home, number, None, |old| Ok((BriefState::Archived, old.wording.clone())))
}

pub fn report_on_brief(home: &Home, number: u64, new: NewReport) -> anyhow::Result<Brief> {
    let text = input::text("text", &new.text)?;
    let session = input::optional(input::name, "session", new.session.as_deref())?;
    let agent = input::optional(input::name, "agent", new.agent.as_deref())?;
    let written = tables::write(home, |journal, time| {
        if heeded(journal.tables(), journal.hand(), find(journal.tables(), number)?)?.state != BriefState::Started {
            return Err(Problem::Conflict(format!("brief {number} is not started, so it takes no report")).into());
        }
        journal.record(&BriefReport { brief: number, text, failed: new.failed, session, agent, time })?;
        find(journal.tables(), number)
    })?;
    weighed(home, written)
}

fn change(
    home: &Home,
    number: u64,
    proof: Option<&Proof>,
    next: impl FnOnce(&Written) -> Result<(BriefState, Wording), Problem>,
) -> anyhow::Result<Brief> {
    let written = tables::write(home, |journal, time| {
        let old = heeded(journal.tables(), journal.hand(), find(journal.tables(), number)?)?;
        let (state, wording) = next(&old)?;
        if (state, &wording) != (old.state, &old.wording) {
            let briefed = Briefed { brief: number, state, wording, time };
            if state == BriefState::Started {
                assize_hand::admit(journal, &Decision::of(&briefed)?, proof)?;
            }
            journal.record(&briefed)?;
            return find(journal.tables(), number);
        }
        Ok(old)
    })?;
    weighed(home, written)
}

/// One that no enrolled key has started is paused.
fn heeded(tables: &Connection, hand: &Hand, mut brief: Written) -> anyhow::Result<Written> {
    let Written { number, state, changed: time, .. } = brief;
    let started = Briefed { brief: number, state, wording: brief.wording.clone(), time };
    if state == BriefState::Started && !Subject::Brief(number).is_signed(tables, hand, &started)? {
        brief.state = BriefState::Paused;
    }
    Ok(brief)
}

fn weighed(home: &Home, written: Written) -> anyhow::Result<Brief> {
    Ok(Brief { lamp: Record::for_briefs(home, std::slice::from_ref(&written))?.lamp(&written), written })
}

fn checked(wording: &Wording) -> Result<Wording, Problem> {
    Ok(Wording {
        title: input::name("title", &wording.title)?,
        text: input::text("text", &wording.text)?,
        place: input::optional(input::place, "place", wording.place.as_deref())?,
        light: input::optional(input::name, "light", wording.light.as_deref())?,
    })
}

fn stored(tables: &Connection, number: u64) -> anyhow::Result<Option<Written>> {
    Ok(select(tables, "SELECT json FROM briefs WHERE number = ?", [key(number)])?.pop())
}

fn find(tables: &Connection, number: u64) -> anyhow::Result<Written> {
    let missing = || Problem::Missing(format!("there is no brief {number}: `assize briefs --all` lists them"));
    Ok(stored(tables, number)?.ok_or_else(missing)?)
}

fn store(tables: &Connection, seq: u64, event: &BriefEvent, brief: &Written) -> anyhow::Result<()> {
    let (number, event) = (key(brief.number), serde_json::to_string(event)?);
    tables.execute("REPLACE INTO briefs VALUES (?, ?)", (number, serde_json::to_string(brief)?))?;
    tables.execute("INSERT INTO brief_events VALUES (?, ?, ?)", (key(seq), number, event))?;
    Ok(())
}

pub(crate) fn on_briefed(tables: &Connection, seq: u64, event: Briefed) -> anyhow::Result<()> {
    let Briefed { brief: number, state, wording, time: changed } = event.clone();
    Subject::Brief(number).decided_at(tables, seq)?;
    let mut brief = match stored(tables, number)? {
        Some(old) if old.wording == wording => Written { state, changed, ..old },
        old => {
            let revision = old.map_or(1, |old| old.revision + 1);
            Written { number, state, wording, revision, changed, started: None, report: None }
        }
    };
    if state == BriefState::Started {
        (brief.started, brief.report) = (Some(changed), None);
    }
    store(tables, seq, &BriefEvent::Brief(event), &brief)
}

pub(crate) fn on_report(tables: &Connection, seq: u64, event: BriefReport) -> anyhow::Result<()> {
    let brief = Written { report: Some(event.clone()), ..find(tables, event.brief)? };
    store(tables, seq, &BriefEvent::Report(event), &brief)
}
