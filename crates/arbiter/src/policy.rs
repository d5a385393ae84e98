//! Whose proposals count, and for how much.

use std::collections::BTreeMap;

use assize_event::wire::Strategy;
use serde::{Deserialize, Serialize};

use crate::{Proposal, Question};

/// `[arbiter]` in the config.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Unanimity, unless one is named.
    pub strategy: Option<Strategy>,
    /// The analyst who settles disagreements.
    pub judge: Option<String>,
    /// What stands in for a judge that gives no answer.
    pub fallback: Strategy,
    /// Whoever is not listed weighs 1.
    pub weights: BTreeMap<String, f64>,
    pub min_confidence: Option<f64>,
    pub blocked: Vec<String>,
    /// How many agents must be left once the other policies have been applied.
    pub quorum: usize,
    pub require_evidence: bool,
}

impl Default for Policy {
    fn default() -> Policy {
        Policy {
            strategy: None,
            judge: None,
            fallback: Strategy::Vote,
            weights: BTreeMap::new(),
            min_confidence: None,
            blocked: Vec::new(),
            quorum: 1,
            require_evidence: false,
        }
    }
}

/// Far above any sensible weight, and far below what a sum could overflow with.
pub const MOST_WEIGHT: f64 = 1e9;
const BLOCKED: &str = "it is blocked";
const UNSUPPORTED: &str = "it gives no evidence";

/// The policy that left a proposal out.
pub enum Bar {
    Blocked,
    Evidence,
    Confidence,
}

impl Bar {
    /// From the reason that a decision records.
    pub fn behind(reason: &str) -> Bar {
        match reason {
            BLOCKED => Bar::Blocked,
            UNSUPPORTED => Bar::Evidence,
            _ => Bar::Confidence,
        }
    }
}

impl Policy {
    /// The error says what to correct.
    pub fn check(&self) -> Result<(), String> {
        if let Some((agent, _)) = self.weights.iter().find(|(_, weight)| !(0.0..=MOST_WEIGHT).contains(*weight)) {
            Err(format!("the weight of `{agent}` must be from 0 to {MOST_WEIGHT}"))
        } else if self.min_confidence.is_some_and(|least| !(0.0..=1.0).contains(&least)) {
            Err("the minimum confidence must be from 0 to 1".into())
        } else if self.strategy == Some(Strategy::Judge) && self.judge.is_none() {
            Err("the strategy `judge` needs a `judge`: name an analyst".into())
        } else if self.fallback == Strategy::Judge {
            Err("the judge cannot be its own fallback: use `vote`, `unanimity` or `defer`".into())
        } else {
            Ok(())
        }
    }

    /// The operator's weights outrank those that come with a question.
    pub fn weighed_for(&self, question: &Question) -> Result<Policy, String> {
        let mut weights = question.weights();
        weights.extend(self.weights.clone());
        let policy = Policy { weights, ..self.clone() };
        policy.check().map(|()| policy)
    }

    /// Why a proposal does not count.
    pub(crate) fn objection(&self, proposal: &Proposal) -> Option<String> {
        match (self.min_confidence, proposal.confidence) {
            _ if self.blocked.contains(&proposal.agent) => Some(BLOCKED.into()),
            _ if self.require_evidence && proposal.evidence.is_empty() => Some(UNSUPPORTED.into()),
            (Some(least), Some(own)) if own < least => Some(format!("its confidence, {own}, is below {least}")),
            (Some(least), None) if least > 0.0 => Some(format!("it states no confidence, and {least} is required")),
            _ => None,
        }
    }

    pub(crate) fn score(&self, proposal: &Proposal) -> f64 {
        self.weights.get(&proposal.agent).unwrap_or(&1.0) * proposal.confidence.unwrap_or(1.0)
    }
}
