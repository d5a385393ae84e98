//! A decision as saalis's clients read it.

use assize_arbiter::{Bar, Proposal, shown};
use assize_event::wire::{Resolution, Strategy};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::store::Stored;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "DecisionVerdict")]
pub struct Verdict {
    pub id: String,
    pub decision_id: String,
    pub winner_proposal_id: Option<String>,
    /// The strategy that gave this result: after a fallback, not the one that was asked for.
    pub strategy_name: &'static str,
    explanation: Explanation,
    pub policy_result: PolicyResult,
    pub status: Status,
    #[schemars(with = "String")]
    created_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct Explanation {
    summary: String,
    rationale: String,
    dissents: Vec<String>,
    /// For each proposal that the policies admitted: the score of all that agree with it.
    score_breakdown: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct PolicyResult {
    pub allowed: bool,
    pub reason: String,
    matched_rule: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "DecisionStatus")]
pub enum Status {
    Resolved,
    PendingHuman,
    PolicyBlocked,
}

impl Status {
    pub fn resolution(self) -> Resolution {
        match self {
            Status::Resolved => Resolution::Resolved,
            Status::PendingHuman => Resolution::Deferred,
            Status::PolicyBlocked => Resolution::Undecided,
        }
    }
}

impl Verdict {
    /// As it stands.
    pub fn of(stored: &Stored) -> Verdict {
        let (by_arbiter, record) = (Verdict::by_arbiter(stored), &stored.record);
        let Some(chosen) = record.chosen else { return by_arbiter };
        let response = record.response.as_ref();
        let named = response.and_then(|own| stored.proposal_ids().nth(own.proposal.checked_sub(1)?));
        let winner = named.or_else(|| best_of(stored, chosen.wrapping_sub(1)));
        let explanation = Explanation {
            summary: format!("Answered by {}", response.map_or("a person", |own| &own.operator)),
            rationale: response.map(|own| own.reason.clone()).unwrap_or_default(),
            dissents: Vec::new(),
            ..by_arbiter.explanation
        };
        Verdict {
            id: stored.id_of_relative(0xf1),
            winner_proposal_id: winner.map(|(id, _)| id),
            strategy_name: name_of(Strategy::Defer),
            explanation,
            status: Status::Resolved,
            created_at: record.time,
            ..by_arbiter
        }
    }

    /// Before any person answered.
    pub fn by_arbiter(stored: &Stored) -> Verdict {
        let decision = &stored.arbitrated.decision;
        let won = decision.tally.iter().position(|side| Some(&side.answer) == decision.answer.as_ref());
        let winner = won.and_then(|side| best_of(stored, side));
        let (mut score_breakdown, mut dissents) = (Map::new(), Vec::new());
        for (id, proposal) in stored.proposal_ids() {
            let Some(side) = stored.side_of(proposal) else { continue };
            let score = decision.tally[side].score;
            dissents.extend(
                won.is_some_and(|won| won != side).then(|| format!("{id}, by {}, scores {score}", proposal.agent)),
            );
            score_breakdown.insert(id, score.into());
        }
        let left_out: Vec<String> =
            decision.excluded.iter().map(|one| format!("{}: {}", one.agent, one.reason)).collect();
        let (status, summary) = match (decision.status, &winner) {
            (Resolution::Resolved, Some((_, proposal))) => {
                let answer = shown(&proposal.answer);
                (
                    Status::Resolved,
                    format!("The proposal of {} wins: {}", proposal.agent, assize_text::clip(&answer, 200)),
                )
            }
            (Resolution::Deferred, _) => (Status::PendingHuman, "It waits for a person".to_owned()),
            _ => (Status::PolicyBlocked, "The policies admit no proposal".to_owned()),
        };
        let is_blocked = status == Status::PolicyBlocked;
        let matched_rule = decision.excluded.first().filter(|_| is_blocked).map(|one| match Bar::behind(&one.reason) {
            Bar::Blocked => "blocklist_agent",
            Bar::Evidence => "require_evidence",
            Bar::Confidence => "min_confidence",
        });
        let fallback =
            decision.fallback.as_ref().map(|own| format!(" It stood in for the {}: {}", own.from, own.reason));
        let rationale = decision.rationale.clone() + &fallback.unwrap_or_default();
        Verdict {
            id: stored.id_of_relative(0xf0),
            decision_id: stored.id(),
            winner_proposal_id: winner.map(|(id, _)| id),
            strategy_name: if is_blocked { "policy" } else { name_of(decision.strategy) },
            explanation: Explanation { summary, rationale, dissents, score_breakdown },
            policy_result: PolicyResult { allowed: !is_blocked, reason: left_out.join("; "), matched_rule },
            status,
            created_at: stored.first_time,
        }
    }
}

/// Of the proposals that agree, the first of the surest.
fn best_of(stored: &Stored, side: usize) -> Option<(String, &Proposal)> {
    let own = stored.proposal_ids().filter(|(_, proposal)| stored.side_of(proposal) == Some(side));
    own.reduce(|best, other| if other.1.confidence > best.1.confidence { other } else { best })
}

fn name_of(strategy: Strategy) -> &'static str {
    match strategy {
        Strategy::Vote => "WeightedVote",
        Strategy::Judge => "LLMJudge",
        Strategy::Defer => "DeferToHuman",
        _ => "Unanimity",
    }
}
