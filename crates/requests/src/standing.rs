//! Standing grants: classes of operations that pass with no person, up to a daily cap.

use assize_hand::{Decision, Proof};
use assize_home::records::requests::{Requested, StandingGrant, Terms};
use assize_home::{Hand, Home};
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signed::Subject;
use crate::tables::{self, Journal, select};
use crate::{Problem, input};

const DAY: SignedDuration = SignedDuration::from_hours(24);
const MOST_PATTERNS: usize = 50;
const MOST_DAILY: u32 = 1000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Class {
    pub name: String,
    #[serde(flatten)]
    pub terms: Terms,
    pub armed: bool,
    /// When it was armed or disarmed.
    #[schemars(with = "String")]
    pub since: Timestamp,
    /// The request whose failure disarmed it.
    pub disarmed_by: Option<u64>,
    /// How many it passed in the last 24 hours.
    pub passed_today: u64,
    /// Whether it is not armed only because no enrolled key signed it.
    pub unsigned: bool,
}

impl Class {
    pub fn in_words(&self) -> String {
        match self.disarmed_by {
            _ if self.armed => format!("armed, {} of {} in the last day", self.passed_today, self.terms.daily_cap),
            _ if self.unsigned => "disarmed, since no enrolled key signed it".into(),
            Some(request) => format!("disarmed by the failure of request {request}"),
            None => "disarmed".into(),
        }
    }
}

pub fn classes(home: &Home) -> anyhow::Result<Vec<Class>> {
    let hand = home.hand()?;
    tables::read(home, |tables| heeded(tables, &hand, Timestamp::now()))
}

/// Takes the place of a class of that name. While a key is enrolled, this takes a touch.
pub fn arm(home: &Home, name: &str, terms: &Terms, proof: Option<&Proof>) -> anyhow::Result<Class> {
    let (class, Terms { operations, place, daily_cap }) = (input::name("class", name)?, terms);
    input::require((1..=MOST_PATTERNS).contains(&operations.len()), "operation", format!("give 1 to {MOST_PATTERNS}"))?;
    input::require((1..=MOST_DAILY).contains(daily_cap), "daily cap", format!("use 1 to {MOST_DAILY}"))?;
    let operations = operations.iter().map(|one| input::pattern(one)).collect::<Result<_, _>>()?;
    let terms = Some(Terms { operations, place: input::place("place", place)?, daily_cap: *daily_cap });
    tables::write(home, |journal, time| {
        journal.hand().require_no_brake()?;
        let armed = StandingGrant { class, terms, time };
        assize_hand::admit(journal, &Decision::of(&armed)?, proof)?;
        journal.record(&armed)?;
        find(journal.tables(), &armed.class, time)
    })
}

pub fn disarm(home: &Home, name: &str) -> anyhow::Result<Class> {
    tables::write(home, |journal, time| {
        if find(journal.tables(), name, time)?.armed {
            journal.record(&StandingGrant { class: name.to_owned(), terms: None, time })?;
        }
        find(journal.tables(), name, time)
    })
}

/// The name of a class that passes it alone.
pub(crate) fn passing(journal: &Journal, asked: &Requested, now: Timestamp) -> anyhow::Result<Option<String>> {
    let passes = |class: &Class| {
        class.armed
            && class.passed_today < u64::from(class.terms.daily_cap)
            && class.terms.cover(&asked.operation, &asked.place)
    };
    Ok(heeded(journal.tables(), journal.hand(), now)?.into_iter().find(passes).map(|class| class.name))
}

fn heeded(tables: &Connection, hand: &Hand, now: Timestamp) -> anyhow::Result<Vec<Class>> {
    let mut classes = all(tables, now)?;
    for class in classes.iter_mut().filter(|class| class.armed) {
        let armed = StandingGrant { class: class.name.clone(), terms: Some(class.terms.clone()), time: class.since };
        class.armed = Subject::Class(&class.name).is_signed(tables, hand, &armed)?;
        class.unsigned = !class.armed;
    }
    Ok(classes)
}

fn all(tables: &Connection, now: Timestamp) -> anyhow::Result<Vec<Class>> {
    let mut classes: Vec<Class> = select(tables, "SELECT json FROM request_classes ORDER BY name", [])?;
    let (receipts, since) = ("SELECT count(*) FROM requests WHERE class = ? AND answered > ?", now.checked_sub(DAY)?);
    for class in &mut classes {
        class.passed_today = tables::count(tables, receipts, (&class.name, since.as_millisecond()))?;
    }
    Ok(classes)
}

fn find(tables: &Connection, name: &str, now: Timestamp) -> anyhow::Result<Class> {
    let missing = || Problem::Missing(format!("there is no standing grant `{name}`: `assize standing` lists them"));
    Ok(all(tables, now)?.into_iter().find(|class| class.name == name).ok_or_else(missing)?)
}

fn store(tables: &Connection, class: &Class) -> anyhow::Result<()> {
    tables.execute("REPLACE INTO request_classes VALUES (?, ?)", (&class.name, serde_json::to_string(class)?))?;
    Ok(())
}

pub(crate) fn on_switch(tables: &Connection, seq: u64, event: StandingGrant) -> anyhow::Result<()> {
    Subject::Class(&event.class).decided_at(tables, seq)?;
    let StandingGrant { class: name, terms, time: since } = event;
    let class = match terms {
        Some(terms) => Class { name, terms, armed: true, since, disarmed_by: None, passed_today: 0, unsigned: false },
        None => Class { armed: false, since, ..find(tables, &name, since)? },
    };
    store(tables, &class)
}

pub(crate) fn on_failure(tables: &Connection, request: u64, since: Timestamp) -> anyhow::Result<()> {
    let mut armed = all(tables, since)?.into_iter().filter(|class| class.armed);
    armed.try_for_each(|class| store(tables, &Class { armed: false, since, disarmed_by: Some(request), ..class }))
}
