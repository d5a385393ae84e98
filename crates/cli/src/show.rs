//! `assize show`: one audit, finding, session or episode.

use anyhow::Context;
use assize_desk::lookup::{self, Found};
use assize_event::Frame;
use assize_event::wire::{Episode, Status};
use assize_findings::{Finding, Ranking};
use assize_home::{Home, Snapshot};
use assize_report::{Filter, FindingData, Report, SessionData, when};
use assize_text::visible;
use serde_json::{Value, json};

use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome};
use crate::inspect::{history, open};
use crate::output;

pub fn show(args: &args::Show) -> Outcome {
    let (home, snapshot, ranking) = open(&args.home)?;
    let ranking = ranking.with_all_on();
    let findings = snapshot.findings(&ranking);
    let found = lookup::find(&args.id, &snapshot, &findings)?.with_context(|| {
        format!(
            "no audit, finding, session or episode has the id `{}`: see `assize report` and `assize sessions`",
            args.id
        )
    })?;
    match args.format {
        ListFormat::Text => output::print(&text(found, &home, &snapshot, &findings)?)?,
        ListFormat::Json => output::print_json(&data(found, &home, &snapshot, &findings, &ranking)?)?,
    }
    Ok(Done::Well)
}

fn text(found: Found, home: &Home, snapshot: &Snapshot, findings: &[Finding]) -> anyhow::Result<String> {
    Ok(match found {
        Found::Audit(audit) => {
            if let Some(standing) =
                snapshot.ledger.findings.get(&audit.finding).filter(|standing| standing.status != Status::Audited)
            {
                output::message(&format!(
                    "this audit's finding has since been {}: see `assize show {}`",
                    standing.status, standing.finding
                ));
            }
            home.audit(audit)?
        }
        Found::Finding(finding) => {
            let reasons = history(snapshot, &finding.key).into_iter().map(|line| format!("{}\n", visible(&line)));
            assize_report::finding_in_full(finding) + &reasons.collect::<String>()
        }
        Found::Withdrawn(standing) => {
            let (key, kind) = (visible(&standing.finding), visible(&standing.kind));
            format!(
                "finding {key} ({kind}) was withdrawn at {}: it no longer follows from the record\n",
                when(Some(standing.time))
            )
        }
        Found::Session(session) => {
            assize_report::session_in_full(session, &home.frame(snapshot.object_of(session))?, findings)?
        }
        Found::Episode(session, id) => {
            let frame = home.frame(snapshot.object_of(session))?;
            assize_report::episode_in_full(&frame, &episode(&frame, id)?)?
        }
    })
}

/// An object whose one key says what was found.
fn data(
    found: Found,
    home: &Home,
    snapshot: &Snapshot,
    findings: &[Finding],
    ranking: &Ranking,
) -> anyhow::Result<Value> {
    Ok(match found {
        Found::Audit(audit) => {
            let status = snapshot.ledger.findings.get(&audit.finding).map(|standing| standing.status);
            let markdown = home.audit(audit)?;
            json!({"audit": {"number": audit.number, "finding": audit.finding, "status": status, "markdown": markdown}})
        }
        Found::Finding(finding) => {
            let report = Report::new(&snapshot.sessions, findings.to_vec(), ranking, &Filter::default());
            json!({"finding": FindingData::of(finding, &report)})
        }
        Found::Withdrawn(standing) => {
            json!({"withdrawn": {"id": standing.finding, "kind": standing.kind, "time": standing.time}})
        }
        Found::Session(session) => json!({"session": SessionData::of(session)}),
        Found::Episode(session, id) => {
            let frame = home.frame(snapshot.object_of(session))?;
            json!({"episode": assize_report::episode_json(&frame, &episode(&frame, id)?)?})
        }
    })
}

fn episode(frame: &Frame, id: &str) -> anyhow::Result<Episode> {
    let episode = frame.all::<Episode>()?.into_iter().find(|episode| episode.id == id);
    episode.context("the index names an episode that its frame lacks: run `assize verify --home`")
}
