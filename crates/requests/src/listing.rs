//! Requests, read a page at a time.

use assize_home::Home;
use jiff::Timestamp;
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tables::{self, key, select};
use crate::{Request, State, input};

const USUAL_LIMIT: u32 = 100;
const MOST_LIMIT: u32 = 1000;
/// [`Request::at`] in SQL, for the time `?1`.
const STATE: &str = "CASE WHEN until = 0 OR until > ?1 THEN state WHEN passes > 0 THEN 'passed' ELSE 'expired' END";

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "RequestQuery")]
pub struct Query {
    pub state: Option<State>,
    /// Only the receipts of this standing grant.
    pub class: Option<String>,
    /// Only those with a lower number.
    pub before: Option<u64>,
    /// 100 unless given.
    #[schemars(range(min = 1, max = 1000))]
    pub limit: Option<u32>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "RequestPage")]
pub struct Page {
    /// Newest first.
    pub requests: Vec<Request>,
    /// The `before` of the next page, if there is one.
    pub next: Option<u64>,
    pub counts: Counts,
}

/// Of all requests, whatever was asked for.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "RequestCounts")]
pub struct Counts {
    pub pending: u64,
    /// Those whose grant can be used now.
    pub granted: u64,
    /// Those that ended without a go.
    pub stopped: u64,
    /// Goes that a standing grant gave.
    pub passed_alone: u64,
    /// Goes that a person's grant gave.
    pub passed_by_hand: u64,
}

pub fn request(home: &Home, number: u64) -> anyhow::Result<Request> {
    tables::read(home, |tables| crate::request::find(tables, number, Timestamp::now()))
}

pub fn requests(home: &Home, query: &Query) -> anyhow::Result<Page> {
    let limit = query.limit.unwrap_or(USUAL_LIMIT);
    input::require((1..=MOST_LIMIT).contains(&limit), "limit", format!("use 1 to {MOST_LIMIT}"))?;
    // The few that are open are found by their index.
    let open = if query.state.is_some_and(State::is_open) {
        "INDEXED BY requests_by_end WHERE until > ?1 AND"
    } else {
        "WHERE"
    };
    let sql = format!(
        "SELECT json FROM requests {open} (?2 IS NULL OR {STATE} = ?2) AND (?3 IS NULL OR class = ?3) AND number < ?4
         ORDER BY number DESC LIMIT ?5"
    );
    tables::read(home, |tables| {
        let (now, before) = (Timestamp::now(), query.before.map_or(i64::MAX, key));
        let values = (now.as_millisecond(), query.state.map(State::word), &query.class, before, limit + 1);
        let mut requests: Vec<_> = select(tables, &sql, values)?.into_iter().map(|one: Request| one.at(now)).collect();
        let has_more = requests.len() > limit as usize;
        requests.truncate(limit as usize);
        let next = requests.last().filter(|_| has_more).map(|last| last.number);
        Ok(Page { requests, next, counts: counts(tables, now)? })
    })
}

fn counts(tables: &Connection, now: Timestamp) -> anyhow::Result<Counts> {
    let sums = "SELECT total(until > ?1 AND state = 'pending'), total(until > ?1 AND state = 'granted'),
        total(until <= ?1 AND passes = 0), total(class NOT NULL), total(iif(class IS NULL, passes, 0)) FROM requests";
    let sums: (f64, f64, f64, f64, f64) = tables.query_row(sums, [now.as_millisecond()], |row| row.try_into())?;
    let [pending, granted, stopped, passed_alone, passed_by_hand] = <[f64; 5]>::from(sums).map(|sum| sum as u64);
    Ok(Counts { pending, granted, stopped, passed_alone, passed_by_hand })
}
