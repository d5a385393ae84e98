//! What is read of claims: how they stand, what happened to them, and how good the signals were.

use std::collections::BTreeMap;

use assize_event::wire::Payload;
use assize_home::records::claims::{
    ClaimAct, ClaimUpdate, Claimed, Evaluation, Light, Liveness, LookedAt, Operation, Remark,
};
use assize_home::{Home, Ledger};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::evaluate::Bench;
use super::process::{self, Probe};
use super::tables::{Tables, select};
use super::{Claim, Desk, Recent, meaning};
use crate::{Held, LIVE_FOR};

/// Each is evaluated, which takes a moment.
const MOST_LISTED: i64 = 200;

pub struct Status {
    /// The open claims, the latest last.
    pub claims: Vec<Standing>,
    /// How many older ones are open too.
    pub left_out: u64,
    /// The sessions that are at work.
    pub sessions: Vec<Recent>,
    pub looked_at: LookedAt,
}

pub struct Standing {
    pub claim: Claim,
    pub liveness: Liveness,
    /// Why its liveness is not known.
    pub doubt: Option<&'static str>,
    pub evaluation: Evaluation,
}

/// One event of the ledger.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub seq: u64,
    pub r#type: String,
    pub data: Value,
}

#[derive(Default, Serialize)]
pub struct Metrics {
    pub claims: u64,
    pub open: u64,
    pub reclassified: u64,
    pub released_by_operator: u64,
    pub evaluations: u64,
    pub signals: BTreeMap<String, u64>,
    /// The evaluations that were UNKNOWN, by their first reason.
    pub unknowns: BTreeMap<String, u64>,
    /// The latest grade of each evaluation.
    pub verdicts: BTreeMap<String, u64>,
    pub interventions: u64,
}

impl Desk<'_> {
    pub fn status(&self) -> anyhow::Result<Status> {
        let tables = self.journal.tables();
        let (bench, mut claims) = (Bench::new(tables, self.now)?, Vec::new());
        let query = "SELECT json FROM claims WHERE open = 1 ORDER BY last DESC LIMIT ?";
        for claim in select::<Claim>(tables, query, [MOST_LISTED])?.into_iter().rev() {
            let life = bench.life(&claim)?;
            let doubt = (life.liveness == Liveness::Unknown).then(|| meaning(life.why.outcome().0));
            claims.push(Standing { liveness: life.liveness, doubt, evaluation: bench.evaluate(&claim)?, claim });
        }
        let open: i64 = tables.query_row("SELECT count(*) FROM claims WHERE open = 1", [], |row| row.get(0))?;
        let looked_at = LookedAt { claims: claims.len() as u64, ..bench.looked_at(None)? };
        let sessions = bench.sessions.into_iter().filter(|one| one.is_live(self.now.as_millisecond())).collect();
        Ok(Status { left_out: open as u64 - looked_at.claims, claims, sessions, looked_at })
    }

    /// The events of one claim, or all, oldest first.
    pub fn history(&self, claim: Option<&str>) -> anyhow::Result<Vec<Entry>> {
        let tables = self.journal.tables();
        match claim {
            Some(id) => {
                select(tables, "SELECT line FROM claim_events WHERE claim = ? ORDER BY seq", [self.find(id)?.id()])
            }
            None => select(tables, "SELECT line FROM claim_events ORDER BY seq", []),
        }
    }

    pub fn metrics(&self) -> anyhow::Result<Metrics> {
        let (mut metrics, mut grades) = (Metrics::default(), BTreeMap::new());
        metrics.signals.extend([Light::Clear, Light::Conflict, Light::Unknown].map(|light| (light.to_string(), 0)));
        for Entry { r#type, data, .. } in self.history(None)? {
            match r#type.as_str() {
                Claimed::TYPE => (metrics.claims, metrics.open) = (metrics.claims + 1, metrics.open + 1),
                ClaimUpdate::TYPE => {
                    let update: ClaimUpdate = serde_json::from_value(data)?;
                    metrics.reclassified += u64::from(update.reclassified);
                    metrics.open = metrics.open.saturating_sub(u64::from(update.act == ClaimAct::Release));
                    metrics.released_by_operator += u64::from(update.operator.is_some());
                }
                Evaluation::TYPE => {
                    let Evaluation { signal, others, .. } = serde_json::from_value(data)?;
                    metrics.evaluations += 1;
                    *metrics.signals.entry(signal.to_string()).or_default() += 1;
                    if signal == Light::Unknown {
                        let cause = others.into_iter().find(|party| party.signal == signal).map(|party| party.rule);
                        *metrics.unknowns.entry(cause.unwrap_or_else(|| "TOO_MANY_CLAIMS".into())).or_default() += 1;
                    }
                }
                Remark::TYPE => match serde_json::from_value(data)? {
                    Remark { evaluation: Some(number), truth: Some(truth), .. } => drop(grades.insert(number, truth)),
                    _ => metrics.interventions += 1,
                },
                _ => {}
            }
        }
        grades.into_values().for_each(|truth| *metrics.verdicts.entry(truth).or_default() += 1);
        Ok(metrics)
    }
}

/// The claims that may have been held at or after a time, for the report. This takes no lock.
pub fn held(home: &Home, ledger: &Ledger, since: i64) -> anyhow::Result<Vec<Held>> {
    let Some(tables) = home.own_tables::<Tables>(ledger)? else { return Ok(Vec::new()) };
    let query = "SELECT json FROM claims WHERE open IN (0, 1) AND last >= ?1
        UNION ALL SELECT json FROM claims WHERE open = 1 AND last < ?1 AND has_worker";
    let held = |claim: Claim| {
        let is_running = || claim.worker.as_ref().is_some_and(|worker| process::probe(worker) == Probe::Alive);
        let until = match claim.released {
            Some(time) => time.as_millisecond(),
            None if is_running() => i64::MAX,
            None => claim.last_event.as_millisecond() + LIVE_FOR,
        };
        let Claimed { claim: id, declared, observed, time, .. } = claim.made;
        Held {
            id,
            actor: declared.actor,
            session: declared.session,
            operation: declared.operation.to_string(),
            may_write: declared.operation == Operation::Write,
            path: observed.path,
            root: observed.root,
            from: time.as_millisecond(),
            until,
            is_released: claim.released.is_some(),
            intended_with: claim.intended_with,
        }
    };
    Ok(select(&tables, query, [since.saturating_sub(LIVE_FOR)])?.into_iter().map(held).collect())
}
