//! The bodies that saalis's clients send.

use assize_arbiter::{MOST_WEIGHT, Question};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::store::uuid;
use crate::Failure;

/// A question, with proposals from agents.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "ResolveRequest")]
pub struct Asked {
    question: String,
    #[schemars(length(min = 1, max = 2000))]
    proposals: Vec<Proposal>,
    /// Whoever is not listed weighs 1.
    #[serde(default)]
    agents: Vec<Agent>,
    /// Whatever else a judge should know.
    #[serde(default)]
    context: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
struct Proposal {
    /// One is made if it has none.
    id: Option<String>,
    agent_id: String,
    /// Equal contents add up.
    content: Content,
    #[serde(default = "one")]
    #[schemars(range(min = 0, max = 1))]
    confidence: f64,
    #[serde(default)]
    evidence: Vec<Evidence>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "it must be text or an object")]
enum Content {
    Text(String),
    Object(Map<String, Value>),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(rename = "ProposalEvidence")]
struct Evidence {
    kind: EvidenceKind,
    payload: Value,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EvidenceKind {
    Citation,
    ToolCall,
    ChainOfThought,
    Human,
}

#[derive(Deserialize, JsonSchema)]
struct Agent {
    /// The `agent_id` of its proposals.
    id: Option<String>,
    #[serde(default = "one")]
    #[schemars(range(min = 0, max = MOST_WEIGHT))]
    weight: f64,
}

/// A person's answer to a deferred decision.
#[derive(Deserialize, JsonSchema)]
pub struct HumanResponse {
    pub winner_proposal_id: String,
    pub rationale: String,
    pub operator_id: String,
}

fn one() -> f64 {
    1.0
}

impl Asked {
    pub fn question(self) -> Result<Question, Failure> {
        if let Some(at) = self.agents.iter().position(|agent| !(0.0..=MOST_WEIGHT).contains(&agent.weight)) {
            return Err(Failure::invalid(format!("agents.{at}.weight"), format!("use 0 to {MOST_WEIGHT}")));
        }
        let proposal = |own: Proposal| {
            Ok(assize_arbiter::Proposal {
                id: Some(id_or_new(own.id)?),
                agent: own.agent_id,
                answer: json!(own.content),
                confidence: Some(own.confidence),
                reason: String::new(),
                evidence: own.evidence.iter().map(|evidence| json!(evidence)).collect(),
            })
        };
        let agent = |own: Agent| Ok(assize_arbiter::Agent { id: id_or_new(own.id)?, weight: Some(own.weight) });
        let question = Question {
            question: self.question,
            proposals: self.proposals.into_iter().map(proposal).collect::<anyhow::Result<_>>()?,
            agents: self.agents.into_iter().map(agent).collect::<anyhow::Result<_>>()?,
            context: if self.context.is_empty() { Value::Null } else { self.context.into() },
        };
        match question.check() {
            Ok(()) => Ok(question),
            Err(flaw) if flaw.field.ends_with(".agent") => Err(Failure::invalid(flaw.field + "_id", "it is blank")),
            Err(flaw) => Err(Failure::invalid(flaw.field, flaw.message)),
        }
    }
}

fn id_or_new(id: Option<String>) -> anyhow::Result<String> {
    id.filter(|id| !id.is_empty()).map_or_else(|| crate::guard::random_hex().map(|digits| uuid(&digits)), Ok)
}
