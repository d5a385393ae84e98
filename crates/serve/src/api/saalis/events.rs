//! saalis's audit events. They are not stored: each follows from a decision and its records in the ledger.

use jiff::{Timestamp, civil, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::store::Stored;
use super::verdict::{Status, Verdict};
use crate::Failure;
use crate::api::paging::Limit;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "AuditEvent")]
pub struct Event {
    pub id: String,
    event_type: Kind,
    payload: Value,
    #[schemars(with = "String")]
    timestamp: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AuditEventType")]
enum Kind {
    ArbitrationStarted,
    PolicyChecked,
    StrategyResolved,
    HumanDeferred,
    VerdictIssued,
    HumanResponded,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EventQuery {
    event_type: Option<Kind>,
    /// A time with no offset is in UTC.
    #[schemars(extend("format" = "date-time"))]
    since: Option<String>,
    #[schemars(extend("format" = "date-time"))]
    until: Option<String>,
    limit: Limit,
}

impl EventQuery {
    pub fn select(&self, all: Vec<Event>) -> Result<Vec<Event>, Failure> {
        let (since, until) = (time("since", &self.since, Timestamp::MIN)?, time("until", &self.until, Timestamp::MAX)?);
        let is_chosen = |event: &Event| {
            self.event_type.is_none_or(|kind| kind == event.event_type) && (since..=until).contains(&event.timestamp)
        };
        Ok(all.into_iter().filter(is_chosen).take(self.limit.0).collect())
    }
}

fn time(field: &str, text: &Option<String>, or_else: Timestamp) -> Result<Timestamp, Failure> {
    let Some(text) = text else { return Ok(or_else) };
    let in_utc = || Some(text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp());
    text.parse().ok().or_else(in_utc).ok_or_else(|| Failure::invalid(field, "give a time such as 2026-03-01T10:00:00Z"))
}

/// Oldest first.
pub fn of(stored: &Stored) -> Vec<Event> {
    let (verdict, decided, record) = (Verdict::by_arbiter(stored), stored.first_time, &stored.record);
    let (asked, policy) =
        (stored.arbitrated.asked.as_ref().map_or(decided, |asked| asked.time), &verdict.policy_result);
    let winner = &verdict.winner_proposal_id;
    let mut all = Vec::new();
    let mut add = |event_type: Kind, timestamp, mut payload: Value| {
        payload["decision_id"] = json!(verdict.decision_id);
        all.push(Event { id: stored.id_of_relative(event_type as u8), event_type, payload, timestamp });
    };
    add(Kind::ArbitrationStarted, asked, json!({"question": stored.arbitrated.question.question}));
    add(Kind::PolicyChecked, asked, json!({"phase": "pre", "allowed": policy.allowed, "reason": policy.reason}));
    if policy.allowed {
        add(Kind::StrategyResolved, decided, json!({"strategy": verdict.strategy_name, "winner_proposal_id": winner}));
    }
    if verdict.status == Status::PendingHuman {
        add(Kind::HumanDeferred, decided, json!({"verdict_id": verdict.id}));
    }
    add(
        Kind::VerdictIssued,
        decided,
        json!({"verdict_id": verdict.id, "status": verdict.status, "winner_proposal_id": winner}),
    );
    if record.chosen.is_some() {
        let (operator, rationale) = record.response.as_ref().map(|own| (&own.operator, &own.reason)).unzip();
        let winner = Verdict::of(stored).winner_proposal_id;
        add(
            Kind::HumanResponded,
            record.time,
            json!({"winner_proposal_id": winner, "operator_id": operator, "rationale": rationale}),
        );
    }
    all
}
