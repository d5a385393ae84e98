//! Questions that were put to the arbiter, and people's answers to those that it deferred.

use assize_arbiter::Question;
use assize_event::wire::{Decision, Resolution};
use assize_home::Home;
use assize_home::records::{Arbitration, Response, Span};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// What `questions/` keeps of each.
#[derive(Deserialize, Serialize)]
pub struct Arbitrated {
    pub question: Question,
    pub decision: Decision,
    /// Present where each asking is a decision of its own, even of the same question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<Asking>,
}

#[derive(Deserialize, Serialize)]
pub struct Asking {
    pub nonce: u64,
    pub time: Timestamp,
}

/// A question may be sent to a judge, and stored.
pub fn masked(question: &Question) -> anyhow::Result<Question> {
    let mut value = json!(question);
    assize_secrets::mask_json(&mut value);
    Ok(serde_json::from_value(value)?)
}

pub fn first_record(digest: String, at: Option<Span>, status: Resolution) -> Arbitration {
    Arbitration { question: digest, at, status, chosen: None, response: None, time: Timestamp::now() }
}

pub fn short_id(record: &Arbitration) -> &str {
    assize_text::clip(&record.question, 24)
}

/// `chosen` is a place in the tally, from 1.
pub fn answered(record: &Arbitration, chosen: usize, response: Option<Response>) -> Arbitration {
    let (status, time) = (Resolution::Resolved, Timestamp::now());
    Arbitration { status, chosen: Some(chosen), response, time, ..record.clone() }
}

/// `None` if somebody has answered it already.
pub fn answer(
    home: &Home,
    record: &Arbitration,
    chosen: usize,
    response: Option<Response>,
) -> anyhow::Result<Option<Arbitration>> {
    let (mut writer, answer) = (home.write(Vec::new())?, answered(record, chosen, response));
    if writer.snapshot.ledger.questions.get(&record.question).is_none_or(|now| now.chosen.is_some()) {
        return Ok(None);
    }
    writer.record(&answer)?;
    writer.commit(&[]).map(|_| Some(answer))
}

impl Arbitrated {
    pub fn load(home: &Home, record: &Arbitration) -> anyhow::Result<Arbitrated> {
        Ok(serde_json::from_slice(&home.question(record)?)?)
    }

    /// The answer of a person, if `record` has one.
    pub fn chosen(&self, record: &Arbitration) -> Option<&Value> {
        Some(&self.decision.tally.get(record.chosen?.checked_sub(1)?)?.answer)
    }

    /// `record` is its latest in the ledger.
    pub fn json(&self, record: Option<&Arbitration>) -> Value {
        let (mut value, chosen) = (json!(self.decision), record.and_then(|record| self.chosen(record)));
        (value["id"], value["question"]) = (json!(record.map(short_id)), json!(self.question.question));
        (value["answer"], value["by_person"]) =
            (json!(chosen.or(self.decision.answer.as_ref())), json!(chosen.is_some()));
        if chosen.is_some() {
            value["status"] = json!(Resolution::Resolved);
        }
        value
    }
}
