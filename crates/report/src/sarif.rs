//! The report as SARIF 2.1.0, with the fields that GitHub's code scanning requires.

use std::collections::BTreeMap;

use assize_event::wire::{Evidence, Severity};
use assize_findings::{Finding, Sighting};
use assize_text::{clip, path, visible};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::Report;
use crate::diagnostic::standing;
use crate::style::one_line;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const MOST_DESCRIPTION_CHARS: usize = 1000;
const MOST_RELATED: usize = 20;
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// `explain` says what a kind of finding is.
pub fn report_sarif(report: &Report, explain: &dyn Fn(&str) -> String) -> Value {
    let (headline, mut rules) = (report.headline(), BTreeMap::new());
    for finding in &report.findings {
        rules.entry(rule_id(finding)).or_insert_with(|| rule(finding, explain));
    }
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "assize", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules.into_values())}},
            "results": report.findings.iter().map(|finding| result(finding, report)).collect::<Value>(),
            "properties": {"verdict": headline.verdict(), "coverage": headline.coverage_json()},
        }],
    })
}

/// Each written rule is one of its own, below its kind.
fn rule_id(finding: &Finding) -> String {
    let rule = &finding.lead().charge.rule;
    if rule.file.is_some() { format!("{}/{}", finding.kind(), rule.id) } else { finding.kind().to_owned() }
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Low => "note",
        Severity::Medium => "warning",
        _ => "error",
    }
}

/// Even in plain text, SARIF takes brackets for a link.
fn text(text: &str, most: usize) -> String {
    let escaped = one_line(text, most).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    clip(&escaped, MOST_DESCRIPTION_CHARS).to_owned()
}

fn rule(finding: &Finding, explain: &dyn Fn(&str) -> String) -> Value {
    let (kind, demand) = (finding.kind(), &finding.lead().charge.rule.text);
    let demand = if demand.trim().is_empty() { kind } else { demand };
    json!({
        "id": rule_id(finding),
        "shortDescription": {"text": text(demand, 160)},
        "fullDescription": {"text": text(demand, MOST_DESCRIPTION_CHARS)},
        "help": {"text": format!("{} More: assize explain {}", explain(kind), visible(kind)).trim()},
        "defaultConfiguration": {"level": level(finding.severity)},
    })
}

fn result(finding: &Finding, report: &Report) -> Value {
    let lead = finding.lead();
    let signal = lead.signal();
    let quotes: Vec<String> =
        signal.evidence().take(2).map(|one| format!("{}: \"{}\"", one.label, one_line(&one.quote, 160))).collect();
    let message = format!("The agent {} ({}).", signal.summary, quotes.join("; "));
    let in_transcript = |evidence: &Evidence| {
        location(evidence.at.file.as_deref().unwrap_or(&lead.session.begin.source), evidence.at.line, false)
    };
    let related = |(id, evidence): (usize, &Evidence)| {
        let mut related = in_transcript(evidence);
        (related["id"], related["message"]) = (json!(id + 1), json!({"text": text(&evidence.label, 160)}));
        related
    };
    let mut result = json!({
        "ruleId": rule_id(finding),
        "level": level(finding.severity),
        "message": {"text": text(&message, 800)},
        "locations": [in_repository(&lead).unwrap_or_else(|| in_transcript(&signal.primary))],
        "relatedLocations": signal.evidence().take(MOST_RELATED).enumerate().map(related).collect::<Value>(),
        "partialFingerprints": {"primaryLocationLineHash": finding.key, "assizeFinding/v1": finding.key},
        "occurrenceCount": finding.occurrences.len(),
        "properties": {
            "kind": finding.kind(),
            "severity": finding.severity,
            "standing": standing(finding),
            "binding": finding.binding(),
            "session": lead.session.begin.id,
            "steps": finding.occurrences.iter().map(|one| &one.signal().primary.step).collect::<Vec<_>>(),
        },
    });
    if let Some(is_new) = report.is_new(finding) {
        result["baselineState"] = if is_new { "new" } else { "unchanged" }.into();
    }
    result
}

/// The rule's line; else a changed file that the finding names; else the file that the session had changed last.
fn in_repository(lead: &Sighting) -> Option<Value> {
    let (session, signal, rule) = (lead.session, lead.signal(), &lead.charge.rule);
    if let Some(file) = rule.file.as_ref().filter(|file| !path::is_absolute(file)) {
        return Some(location(file, rule.line, true));
    }
    let cwd = path::join("", session.begin.cwd.as_ref()?);
    let root = session.project.root.as_ref().unwrap_or(&cwd);
    let inside = session
        .activity
        .changed
        .iter()
        .filter_map(|file| Some((path::below(&path::join(&cwd, &file.path), root)?.to_owned(), file.time)));
    let rank = |(file, time): &(String, _)| {
        let is_named = [&signal.summary, &signal.primary.quote].iter().any(|said| said.contains(path::name(file)));
        (is_named, *time <= lead.time(), *time)
    };
    Some(location(&inside.filter(|(file, _)| !file.is_empty()).max_by_key(rank)?.0, None, true))
}

fn location(file: &str, line: Option<u64>, is_in_repository: bool) -> Value {
    let encoded = utf8_percent_encode(&file.replace('\\', "/"), IN_PATH).to_string();
    let artifact = match (is_in_repository, path::is_absolute(file)) {
        (true, _) => json!({"uri": encoded, "uriBaseId": "%SRCROOT%"}),
        (_, true) => json!({"uri": format!("file:///{}", encoded.trim_start_matches('/'))}),
        _ => json!({"uri": encoded}),
    };
    let line = line.unwrap_or(1).max(1);
    let region = json!({"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2});
    json!({"physicalLocation": {"artifactLocation": artifact, "region": region}})
}
