//! Any question, with proposals from any agents.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each is compared with every other.
const MOST_PROPOSALS: usize = 2000;

/// What `assize arbitrate` reads.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Question {
    /// What is to be decided.
    pub question: String,
    pub proposals: Vec<Proposal>,
    /// The agents that do not weigh 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<Agent>,
    /// Whatever else a judge should know.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub context: Value,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Agent {
    pub id: String,
    /// From 0. The default is 1.
    pub weight: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Proposal {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Who proposes it.
    #[serde(alias = "agent_id")]
    pub agent: String,
    /// Any JSON. Equal answers add up; in text, case and spacing at the ends make no difference.
    #[serde(alias = "content")]
    pub answer: Value,
    /// From 0 to 1. In a vote, the default is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The argument for it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// Any JSON. A judge reads it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Value>,
}

impl Proposal {
    pub fn gives(&self, answer: &Value) -> bool {
        match (&self.answer, answer) {
            (Value::String(own), Value::String(other)) => own.trim().to_lowercase() == other.trim().to_lowercase(),
            (Value::Number(own), Value::Number(other)) if own.is_f64() || other.is_f64() => {
                own.as_f64() == other.as_f64()
            }
            (own, other) => own == other,
        }
    }
}

/// What is wrong with a question.
#[derive(Debug)]
pub struct Flaw {
    /// The way to the field, such as `proposals.0.confidence`.
    pub field: String,
    /// What to correct.
    pub message: String,
}

impl Question {
    pub fn check(&self) -> Result<(), Flaw> {
        let flaw = |field: &str, message: &str| Err(Flaw { field: field.into(), message: message.into() });
        if self.question.trim().is_empty() {
            return flaw("question", "`question` is blank");
        }
        if self.proposals.is_empty() {
            return flaw("proposals", "`proposals` is empty, so there is nothing to decide");
        }
        if self.proposals.len() > MOST_PROPOSALS {
            return flaw("proposals", &format!("there are more than {MOST_PROPOSALS} proposals"));
        }
        let mut ids = BTreeSet::new();
        for (proposal, number) in self.proposals.iter().zip(1..) {
            let own = |field: &str, message: String| flaw(&format!("proposals.{}.{field}", number - 1), &message);
            if proposal.agent.trim().is_empty() || proposal.answer.is_null() {
                let field = if proposal.answer.is_null() { "answer" } else { "agent" };
                return own(field, format!("proposal {number} needs an `agent` and an `answer`"));
            }
            if proposal.confidence.is_some_and(|confidence| !(0.0..=1.0).contains(&confidence)) {
                return own("confidence", format!("the `confidence` of proposal {number} must be from 0 to 1"));
            }
            if let Some(id) = proposal.id.as_ref().filter(|id| !ids.insert(*id)) {
                return own("id", format!("two proposals have the id `{id}`"));
            }
        }
        let mut agents = BTreeSet::new();
        match self.agents.iter().enumerate().find(|(_, agent)| !agents.insert(&agent.id)) {
            Some((at, agent)) => flaw(&format!("agents.{at}.id"), &format!("`agents` lists `{}` twice", agent.id)),
            None => Ok(()),
        }
    }

    pub(crate) fn weights(&self) -> BTreeMap<String, f64> {
        self.agents.iter().filter_map(|agent| Some((agent.id.clone(), agent.weight?))).collect()
    }
}

pub fn question_schema() -> (&'static str, Value) {
    ("question", schemars::schema_for!(Question).to_value())
}
