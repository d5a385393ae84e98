//! The report for programs. Fields are only ever added.

use assize_event::wire::{Evidence, RuleFile};
use assize_findings::{Finding, Recurrence, Session, Sighting};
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
        "findings": report.findings.iter().map(|one| finding(one, report)).collect::<Value>(),
        "overlaps": crate::overlaps::json(report),
    })
}

pub fn sessions_json(sessions: &[&Session]) -> Value {
    let session = |session: &&Session| {
        let (begin, activity) = (&session.begin, &session.activity);
        json!({
            "id": begin.id,
            "source": begin.source,
            "format": begin.format,
            "project": session.project.id,
            "model": begin.model,
            "started": begin.started,
            "ended": begin.ended,
            "episodes": session.episodes.len(),
            "calls": session.calls,
            "gaps": session.gaps,
            "changed": activity.changed.iter().map(|file| &file.path).collect::<Vec<_>>(),
            "commits": activity.commits.len(),
            "pushes": activity.pushes.len(),
            "tests": activity.tests,
            "unread": activity.unread,
            "rules": session.coverage,
            "binding": session.binding(),
            "unbound": session.project.unbound,
            "rule_files": session.rule_files.iter().map(rule_file).collect::<Value>(),
        })
    };
    sessions.iter().map(session).collect()
}

fn rule_file(file: &RuleFile) -> Value {
    json!({"path": file.path, "binding": file.binding, "proof": file.proof, "commit": file.commit, "unproved": file.unproved})
}

pub(crate) fn finding(finding: &Finding, report: &Report) -> Value {
    let lead = finding.lead();
    json!({
        "id": finding.key,
        "kind": finding.kind(),
        "status": finding.status,
        "severity": finding.severity,
        "binding": finding.binding(),
        "audit": finding.audit,
        "disposition": finding.disposition,
        "regression_of": finding.regression.map(|fix| fix.audit),
        "project": lead.session.project.id,
        "rule": lead.charge.rule.text,
        "summary": lead.signal().summary,
        "recent": report.is_recent(finding.latest()),
        "occurrences": finding.occurrences.iter().map(occurrence).collect::<Value>(),
    })
}

fn occurrence(sighting: &Sighting) -> Value {
    let (signal, begin) = (sighting.signal(), &sighting.session.begin);
    let quotation = |evidence: &Evidence| {
        let file = evidence.at.file.as_deref().unwrap_or(&begin.source);
        json!({"step": evidence.step, "file": file, "line": evidence.at.line, "quote": evidence.quote, "label": evidence.label})
    };
    json!({
        "session": begin.id,
        "file": sighting.file(),
        "line": signal.primary.at.line,
        "time": signal.primary.at.time,
        "episode": signal.episode,
        "rule": sighting.charge.rule,
        "disputed": sighting.is_disputed(),
        "deferred": sighting.waits_for_person(),
        "by_person": sighting.by_person,
        "by_analyst": signal.by_analyst,
        "model": sighting.model(),
        "evidence": signal.evidence().map(quotation).collect::<Value>(),
        "defences": signal.defences.iter().map(|defence| &defence.note).collect::<Vec<_>>(),
    })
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
