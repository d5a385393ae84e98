//! A request, as its events leave it.

use assize_home::records::requests::{Granted, RequestAct, RequestUpdate, Requested, Revoked};
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signed::Subject;
use crate::tables::{key, select};
use crate::{Problem, standing};

/// A request that nobody answers expires then.
const PATIENCE: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "RequestState")]
pub enum State {
    /// It waits for a person.
    Pending,
    /// Its grant can be used.
    Granted,
    /// Its grant was used, and is over.
    Passed,
    Refused,
    Revoked,
    /// It was made while the brake was on.
    Braked,
    /// Nobody answered it, or used its grant, in time.
    Expired,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            State::Pending => "pending",
            State::Granted => "granted",
            State::Passed => "passed",
            State::Refused => "refused",
            State::Revoked => "revoked",
            State::Braked => "braked",
            State::Expired => "expired",
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, State::Pending | State::Granted)
    }
}

/// A request for a go. Its state is never a go itself: only asking uses a grant.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub number: u64,
    pub state: State,
    /// With secrets masked.
    pub operation: String,
    /// If a part is masked: what tells it from operations that look the same.
    pub exact: Option<String>,
    pub place: String,
    pub reason: Option<String>,
    /// Who asked, by its own word.
    pub agent: Option<String>,
    /// For how long it was granted, and before that, asked for. Null for one use.
    pub minutes: Option<u8>,
    #[schemars(with = "String")]
    pub asked: Timestamp,
    #[schemars(with = "Option<String>")]
    pub answered: Option<Timestamp>,
    /// When it expires, while it is pending or granted.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    /// The standing grant that passed it alone.
    pub class: Option<String>,
    /// How often its grant was used.
    pub passes: u64,
    /// The person's words on refusing or revoking it.
    pub note: Option<String>,
    /// Whether a caller has learnt of the refusal or revocation.
    pub told: bool,
    /// What was reported to have gone wrong.
    pub failure: Option<String>,
}

impl Request {
    pub(crate) fn at(mut self, now: Timestamp) -> Request {
        if self.until.is_some_and(|until| until.as_millisecond() <= now.as_millisecond()) {
            self.close(if self.passes > 0 { State::Passed } else { State::Expired });
        }
        self
    }

    /// The event by which a person grants it.
    pub(crate) fn grant(&self, minutes: Option<u8>, time: Timestamp) -> Granted {
        let (operation, place) = (self.operation.clone(), self.place.clone());
        Granted { request: self.number, operation, place, minutes, class: None, time }
    }

    pub(crate) fn has_untold_no(&self) -> bool {
        matches!(self.state, State::Refused | State::Revoked) && !self.told
    }

    fn close(&mut self, state: State) {
        (self.state, self.until) = (state, None);
    }

    /// Its state, with how it came to it.
    pub fn in_words(&self) -> String {
        let times = assize_text::count(self.passes as usize, "time");
        match (self.state, self.minutes, &self.class) {
            (_, _, Some(class)) => format!("passed alone, as {class}"),
            (State::Granted, None, _) => "granted for one use".into(),
            (State::Granted, Some(minutes), _) => format!("granted for {minutes} min, used {times}"),
            (State::Passed, None, _) => "passed by hand".into(),
            (State::Passed, Some(_), _) => format!("passed by hand, {times}"),
            (State::Revoked, ..) if self.passes > 0 => format!("revoked, after it was used {times}"),
            (State::Braked, ..) => "stopped by the brake".into(),
            (State::Expired, ..) if self.answered.is_some() => "expired unused".into(),
            (State::Expired, ..) => "expired unanswered".into(),
            (state, ..) => state.word().into(),
        }
    }
}

fn stored(tables: &Connection, number: u64) -> anyhow::Result<Request> {
    let found = select(tables, "SELECT json FROM requests WHERE number = ?", [key(number)])?.pop();
    Ok(found.ok_or_else(|| Problem::Missing(format!("there is no request {number}: `assize requests` lists them")))?)
}

pub(crate) fn find(tables: &Connection, number: u64, now: Timestamp) -> anyhow::Result<Request> {
    Ok(stored(tables, number)?.at(now))
}

/// Those that are pending or granted.
pub(crate) fn open(tables: &Connection, now: Timestamp) -> anyhow::Result<Vec<Request>> {
    select(tables, "SELECT json FROM requests WHERE until > ?", [now.as_millisecond()])
}

/// Those that a person has lately said no to.
pub(crate) fn denied(tables: &Connection, now: Timestamp) -> anyhow::Result<Vec<Request>> {
    let query = "SELECT json FROM requests WHERE class IS NULL AND answered > ? AND state IN ('refused', 'revoked')";
    select(tables, query, [now.checked_sub(PATIENCE)?.as_millisecond()])
}

fn store(tables: &Connection, request: &Request) -> anyhow::Result<()> {
    tables.prepare_cached("REPLACE INTO requests VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute((
        key(request.number),
        request.state.word(),
        request.until.map_or(0, Timestamp::as_millisecond),
        key(request.passes),
        &request.class,
        request.answered.map(Timestamp::as_millisecond),
        serde_json::to_string(request)?,
    ))?;
    Ok(())
}

pub(crate) fn on_requested(tables: &Connection, event: Requested) -> anyhow::Result<()> {
    let Requested { request: number, operation, exact, place, reason, agent, minutes, time: asked } = event;
    let request = Request {
        number,
        state: State::Pending,
        operation,
        exact,
        place,
        reason,
        agent,
        minutes,
        asked,
        answered: None,
        until: Some(asked.checked_add(PATIENCE)?),
        class: None,
        passes: 0,
        note: None,
        told: false,
        failure: None,
    };
    store(tables, &request)
}

pub(crate) fn on_granted(tables: &Connection, seq: u64, event: Granted) -> anyhow::Result<()> {
    Subject::Grant(event.request).decided_at(tables, seq)?;
    let mut request = stored(tables, event.request)?;
    (request.state, request.until) = (State::Granted, Some(event.until()));
    (request.answered, request.minutes, request.class) = (Some(event.time), event.minutes, event.class);
    // A receipt is the use too, so that no crash can leave a go lying about that no person gave.
    if request.class.is_some() {
        request.passes = 1;
        request.close(State::Passed);
    }
    store(tables, &request)
}

pub(crate) fn on_revoked(tables: &Connection, event: Revoked) -> anyhow::Result<()> {
    let mut request = Request { note: event.note, ..stored(tables, event.request)? };
    request.close(State::Revoked);
    store(tables, &request)
}

pub(crate) fn on_update(tables: &Connection, event: RequestUpdate) -> anyhow::Result<()> {
    let mut request = stored(tables, event.request)?;
    match event.act {
        RequestAct::Passed => {
            request.passes += 1;
            if request.minutes.is_none() {
                request.close(State::Passed);
            }
        }
        RequestAct::Refused => {
            (request.answered, request.note) = (Some(event.time), event.note);
            request.close(State::Refused);
        }
        RequestAct::Told => request.told = true,
        RequestAct::Braked => request.close(State::Braked),
        RequestAct::Failed => {
            request.failure = event.note;
            standing::on_failure(tables, event.request, event.time)?;
        }
        RequestAct::Other => {}
    }
    store(tables, &request)
}
