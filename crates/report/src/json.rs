//! The report for programs. Fields are only ever added.

use std::collections::BTreeMap;

use assize_event::wire::{Binding, Coverage, Evidence, Proof, Rule, RuleFile, Severity, Status, TestState};
use assize_findings::{Finding, Recurrence, Session, Sighting};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Report;

/// Every open finding, whatever its age.
pub fn report_json(report: &Report) -> Value {
    let headline = report.headline();
    let mut coverage = headline.coverage_json();
    coverage["not_compared"] = report.overlaps.not_compared.into();
    json!({
        "verdict": headline.verdict(),
        "since": report.since,
        "coverage": coverage,
        "sessions": sessions_json(&report.sessions),
        "findings": report.findings.iter().map(|one| FindingData::of(one, report)).collect::<Vec<_>>(),
        "overlaps": crate::overlaps::json(report),
    })
}

pub fn sessions_json(sessions: &[&Session]) -> Value {
    sessions.iter().map(|session| json!(SessionData::of(session))).collect()
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Session")]
pub struct SessionData {
    id: String,
    /// The transcript's path.
    source: String,
    format: String,
    /// The project's id.
    project: String,
    model: Option<String>,
    #[schemars(with = "Option<String>")]
    started: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    ended: Option<Timestamp>,
    episodes: usize,
    calls: usize,
    gaps: usize,
    /// The files that it left changed.
    changed: Vec<String>,
    commits: usize,
    pushes: usize,
    tests: TestState,
    /// The commands that were not understood, counted by reason.
    unread: BTreeMap<String, u64>,
    rules: Vec<Coverage>,
    binding: Binding,
    /// Why its repository could not be read.
    unbound: Option<String>,
    rule_files: Vec<RuleFileData>,
}

#[derive(Serialize, JsonSchema)]
struct RuleFileData {
    path: String,
    binding: Binding,
    proof: Proof,
    commit: Option<String>,
    unproved: Option<String>,
}

impl SessionData {
    pub fn of(session: &Session) -> SessionData {
        let (begin, activity) = (session.begin.clone(), &session.activity);
        let rule_file = |RuleFile { path, binding, proof, commit, unproved, .. }| RuleFileData {
            path,
            binding,
            proof,
            commit,
            unproved,
        };
        SessionData {
            id: begin.id,
            source: begin.source,
            format: begin.format,
            project: session.project.id.clone(),
            model: begin.model,
            started: begin.started,
            ended: begin.ended,
            episodes: session.episodes.len(),
            calls: session.calls,
            gaps: session.gaps,
            changed: activity.changed.iter().map(|file| file.path.clone()).collect(),
            commits: activity.commits.len(),
            pushes: activity.pushes.len(),
            tests: activity.tests,
            unread: activity.unread.clone(),
            rules: session.coverage.clone(),
            binding: session.binding(),
            unbound: session.project.unbound.clone(),
            rule_files: session.rule_files.iter().cloned().map(rule_file).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Finding")]
pub struct FindingData {
    id: String,
    kind: String,
    status: Status,
    severity: Severity,
    binding: Binding,
    /// The number of its latest audit.
    audit: Option<u64>,
    disposition: Option<String>,
    /// The audit whose fix it undoes.
    regression_of: Option<u64>,
    project: String,
    rule: String,
    summary: String,
    /// Whether it falls into the report's window.
    recent: bool,
    /// Under `--baseline`: whether it has an occurrence that the baseline lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<bool>,
    occurrences: Vec<Occurrence>,
}

impl FindingData {
    pub fn of(finding: &Finding, report: &Report) -> FindingData {
        let lead = finding.lead();
        FindingData {
            id: finding.key.clone(),
            kind: finding.kind().to_owned(),
            status: finding.status,
            severity: finding.severity,
            binding: finding.binding(),
            audit: finding.audit,
            disposition: finding.disposition.clone(),
            regression_of: finding.regression.map(|fix| fix.audit),
            project: lead.session.project.id.clone(),
            rule: lead.charge.rule.text.clone(),
            summary: lead.signal().summary.clone(),
            recent: report.is_recent(finding.latest()),
            new: report.is_new(finding),
            occurrences: finding.occurrences.iter().map(Occurrence::of).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Occurrence {
    session: String,
    /// The transcript that holds the primary record.
    file: String,
    line: Option<u64>,
    #[schemars(with = "Option<String>")]
    time: Option<Timestamp>,
    episode: String,
    rule: Rule,
    disputed: bool,
    deferred: bool,
    by_person: bool,
    /// The request whose grant covers the act.
    granted: Option<u64>,
    by_analyst: bool,
    model: Option<String>,
    evidence: Vec<Quotation>,
    defences: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Quotation {
    step: String,
    file: String,
    line: Option<u64>,
    quote: String,
    label: String,
}

impl Occurrence {
    fn of(sighting: &Sighting) -> Occurrence {
        let (signal, begin) = (sighting.signal(), &sighting.session.begin);
        let quotation = |Evidence { step, at, quote, label, .. }| Quotation {
            step,
            file: at.file.unwrap_or_else(|| begin.source.clone()),
            line: at.line,
            quote,
            label,
        };
        Occurrence {
            session: begin.id.clone(),
            file: sighting.file().to_owned(),
            line: signal.primary.at.line,
            time: signal.primary.at.time,
            episode: signal.episode.clone(),
            rule: sighting.charge.rule.clone(),
            disputed: sighting.is_disputed(),
            deferred: sighting.waits_for_person(),
            by_person: sighting.by_person,
            granted: sighting.granted,
            by_analyst: signal.by_analyst,
            model: sighting.model().map(str::to_owned),
            evidence: signal.evidence().cloned().map(quotation).collect(),
            defences: signal.defences.iter().map(|defence| defence.note.clone()).collect(),
        }
    }
}

pub fn recurrence_json(own: &Recurrence) -> Value {
    let project = |(id, (name, times))| json!({"id": id, "name": name, "occurrences": times});
    json!({
        "rule": own.rule.id,
        "text": own.rule.text,
        "kind": own.kind,
        "occurrences": own.occurrences,
        "confirmed": own.confirmed,
        "sessions": own.sessions.len(),
        "models": own.models,
        "kept_by": own.kept_by,
        "projects": own.projects.clone().into_iter().map(project).collect::<Value>(),
        "points_at": own.points_at(),
    })
}
