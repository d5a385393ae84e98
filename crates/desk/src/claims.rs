//! What is said of claims on files, to people and to programs.

use std::collections::BTreeMap;

use assize_home::records::claims::{
    ClaimAct, ClaimUpdate, Evaluation, Light, Liveness, LookedAt, Operation, Party, Testimony,
};
use assize_overlap::{Claim, Entry, Metrics, Standing, Status, meaning};
use assize_text::{clip, count, visible};
use jiff::Timestamp;
use serde_json::{Value, json};

pub struct Answer {
    pub text: String,
    pub json: Value,
    pub signal: Option<Light>,
}

fn answer(lines: Vec<String>, json: Value, signal: Option<Light>) -> Answer {
    Answer { text: lines.iter().map(|line| format!("{}\n", visible(line))).collect(), json, signal }
}

fn age(time: Timestamp, now: Timestamp) -> String {
    match now.as_second().saturating_sub(time.as_second()).max(0) {
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds @ ..7200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}

fn title(claim: &Claim) -> String {
    let declared = &claim.made.declared;
    let relay = declared.recorded_by.as_ref().map(|name| format!(", on the word of {name}")).unwrap_or_default();
    let seen =
        if claim.is_reclassified { format!(" (observed; declared {})", declared.operation) } else { String::new() };
    format!("{}{seen} {} as {}{relay}", claim.operation(), claim.shown(), declared.actor)
}

fn party(party: &Party, now: Timestamp) -> String {
    let (id, actor, when) = (&party.id, &party.actor, age(party.time, now));
    let who = match party.evidence {
        Testimony::Transcript => {
            let did = if party.operation == Operation::Write { "wrote" } else { "read" };
            let line = party.line.map(|line| format!(", line {line}")).unwrap_or_default();
            format!("session {id} ({actor}{line}) {did} it {when}")
        }
        Testimony::Observed => format!("{actor} claimed it {when}, and was seen to write it (claim {id})"),
        evidence => {
            let state = if party.liveness == Liveness::Inactive { ", released" } else { "" };
            format!("{actor} claimed {} {when} (claim {id}, {evidence}{state})", party.operation)
        }
    };
    let notes: String = party.notes.iter().map(|note| format!(", {note}")).collect();
    format!("  {who}: {} [{}{notes}]", meaning(&party.rule), party.rule)
}

fn looked_at(seen: &LookedAt, claims: &str, now: Timestamp) -> String {
    let sessions = match seen.transcripts_read {
        None => "no transcript, since this home has read none: an agent that does not claim is not seen".to_owned(),
        Some(time) => {
            let grown = format!("; {} grown since, so run `assize run`", count(seen.grown as usize, "transcript"));
            let (sessions, grown) =
                (count(seen.sessions as usize, "session"), if seen.grown > 0 { &*grown } else { "" });
            format!("{sessions} of the last 24 hours (transcripts last taken in {}{grown})", age(time, now))
        }
    };
    format!("  looked at {} in this home, and at {sessions}", count(seen.claims as usize, claims))
}

fn basis(claim: &Claim, evaluation: &Evaluation) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", evaluation.signal, title(claim))];
    lines.extend(evaluation.others.iter().map(|other| party(other, evaluation.time)));
    lines.extend((evaluation.left_out > 0).then(|| format!("  and {} more", evaluation.left_out)));
    lines.extend(evaluation.unresolved.iter().map(|reason| format!("  {reason}")));
    lines.extend((!evaluation.notes.is_empty()).then(|| format!("  notes: {}", evaluation.notes.join(", "))));
    let may_be_own = |other: &Party| other.evidence == Testimony::Transcript && other.signal != Light::Clear;
    if claim.made.declared.session.is_none() && evaluation.others.iter().any(may_be_own) {
        lines.push("  if that session is your own, claim with --session ID".to_owned());
    }
    lines.push(looked_at(&evaluation.looked_at, "other claim", evaluation.time));
    lines
}

fn claim_json(claim: &Claim, evaluation: Option<&Evaluation>) -> Value {
    let mut value = json!({
        "claim_id": claim.id(),
        "operation": claim.operation(),
        "evidence": claim.testimony(),
        "declared": claim.made.declared,
        "observed": claim.made.observed,
        "ready": claim.ready,
        "claimed": claim.made.time,
        "released": claim.released,
        "signal": null,
    });
    if let (Value::Object(fields), Value::Object(more)) = (&mut value, json!(evaluation)) {
        fields.extend(more);
        for other in fields["others"].as_array_mut().into_iter().flatten() {
            other["reason"] = meaning(other["rule"].as_str().unwrap_or_default()).into();
        }
    }
    value
}

/// The token is shown once, to the claimant.
pub fn evaluated(claim: &Claim, evaluation: Option<&(u64, Evaluation)>, token: Option<&str>) -> Answer {
    let (number, evaluation) = evaluation.map(|(number, evaluation)| (*number, evaluation)).unzip();
    let mut lines = evaluation.map_or_else(|| vec![format!("Recorded: {}", title(claim))], |own| basis(claim, own));
    let mut json = claim_json(claim, evaluation);
    json["evaluation_id"] = json!(number);
    lines.push(format!("claim {}", claim.id()));
    if let Some(token) = token {
        lines.push(format!("instance {token}"));
        json["instance_id"] = token.into();
    }
    lines.extend(number.map(|number| format!("evaluation {number}")));
    answer(lines, json, evaluation.map(|own| own.signal))
}

pub fn why(claim: &Claim, (number, stored): &(u64, Evaluation), current: &Evaluation) -> Answer {
    let mut lines =
        vec![format!("Evaluation {number} of claim {}, at {}:", claim.id(), assize_report::when(Some(stored.time)))];
    lines.extend(basis(claim, stored));
    lines.extend([String::new(), "Now:".to_owned()].into_iter().chain(basis(claim, current)));
    let mut json = claim_json(claim, Some(stored));
    (json["evaluation_id"], json["current"]) = (json!(number), claim_json(claim, Some(current)));
    answer(lines, json, Some(current.signal))
}

pub fn updated(update: &ClaimUpdate) -> Answer {
    let revision = update.observed.as_ref().and_then(|content| content.revision.as_deref());
    let what = match update.act {
        ClaimAct::Ready => format!("is ready, at revision {}", revision.map_or("none", |hash| clip(hash, 12))),
        ClaimAct::Release => {
            format!("is released{}", update.operator.as_ref().map_or(String::new(), |name| format!(" by {name}")))
        }
        ClaimAct::Note => "has the note".to_owned(),
    };
    let more = if update.reclassified { "; the content changed, so it is now an observed WRITE" } else { "" };
    let mut json = json!(update);
    json["claim_id"] = update.claim.as_str().into();
    answer(vec![format!("Claim {} {what}{more}.", update.claim)], json, None)
}

pub fn recorded(what: &str, number: u64) -> Answer {
    answer(vec![format!("Recorded the {what}, as event {number}.")], json!({"seq": number}), None)
}

pub fn status(status: &Status, now: Timestamp) -> Answer {
    let (mut lines, mut claims) = (Vec::new(), Vec::new());
    for Standing { claim, liveness, doubt, evaluation } in &status.claims {
        let (since, doubt_shown) = (age(claim.made.time, now), doubt.map(|why| format!(": {why}")).unwrap_or_default());
        let ready = if claim.ready.is_some() { ", ready" } else { "" };
        let (signal, project) = (evaluation.signal, &claim.made.declared.project);
        lines.push(format!(
            "{signal:<8} {} {project}: {}, {since}{ready}, {liveness}{doubt_shown}",
            claim.id(),
            title(claim)
        ));
        lines.extend(
            evaluation.others.iter().filter(|one| one.signal != Light::Clear).take(3).map(|one| party(one, now)),
        );
        let json = claims.push_mut(claim_json(claim, Some(evaluation)));
        (json["liveness"], json["liveness_reason"]) = (json!(liveness), json!(doubt));
        json["age_seconds"] = (now.as_second() - claim.made.time.as_second()).into();
    }
    lines.extend(lines.is_empty().then(|| "No open claim.".to_owned()));
    lines.extend(
        (status.left_out > 0)
            .then(|| format!("and {} open (assize overlap history)", count(status.left_out as usize, "older claim"))),
    );
    let mut sessions = Vec::new();
    for session in &status.sessions {
        let last = Timestamp::from_millisecond(session.last_active).unwrap_or(now);
        lines.push(format!(
            "At work: session {} ({}) in {}, {}",
            session.id,
            session.format,
            session.root,
            age(last, now)
        ));
        sessions.push(json!({"id": session.id, "format": session.format, "project": session.project, "root": session.root, "last_active": last}));
    }
    lines.push(looked_at(&status.looked_at, "claim", now));
    let json =
        json!({"claims": claims, "left_out": status.left_out, "sessions": sessions, "looked_at": status.looked_at});
    answer(lines, json, status.claims.iter().map(|one| one.evaluation.signal).min())
}

pub fn history(entries: &[Entry]) -> Answer {
    let line = |Entry { seq, r#type, data }: &Entry| {
        let word = |pointer: &str| data.pointer(pointer).map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
        let kind = match r#type.as_str() {
            "claim-update" => word("/act").unwrap_or_default(),
            "claim-remark" => if data["truth"].is_null() { "intervention" } else { "verdict" }.to_owned(),
            other => other.trim_start_matches("claim-").to_owned(),
        };
        let details = [
            ("", "/claim"),
            ("", "/signal"),
            ("", "/declared/operation"),
            ("", "/observed/path"),
            ("as ", "/declared/actor"),
            ("on the word of ", "/declared/recorded_by"),
            ("of evaluation ", "/evaluation"),
            ("", "/truth"),
            ("by operator ", "/operator"),
            ("reclassified=", "/reclassified"),
            ("intended with ", "/relates_to"),
            ("intended with ", "/declared/relates_to"),
            ("- ", "/note"),
            ("- ", "/declared/note"),
        ];
        let details: String = details.iter().filter_map(|(lead, at)| Some(format!(" {lead}{}", word(at)?))).collect();
        let time = word("/time").and_then(|time| time.parse().ok());
        format!("{seq:>6} {} {kind:<12}{details}", assize_report::when(time))
    };
    let lines = entries.iter().map(line).chain(entries.is_empty().then(|| "No claim was ever made.".to_owned()));
    answer(lines.collect(), json!({"events": entries}), None)
}

pub fn metrics(metrics: &Metrics) -> Answer {
    let each = |counts: &BTreeMap<String, u64>| match counts.is_empty() {
        true => "none".to_owned(),
        false => counts.iter().map(|(name, number)| format!("{number} {name}")).collect::<Vec<_>>().join(", "),
    };
    let Metrics { claims, open, reclassified, released_by_operator: by_operator, evaluations, .. } = metrics;
    let lines = vec![
        format!(
            "claims         {claims} ({open} open, {reclassified} reclassified, {by_operator} released by an operator)"
        ),
        format!("evaluations    {evaluations} ({})", each(&metrics.signals)),
        format!("unknowns       {}", each(&metrics.unknowns)),
        format!("verdicts       {}", each(&metrics.verdicts)),
        format!("interventions  {}", metrics.interventions),
    ];
    answer(lines, json!(metrics), None)
}
