//! Finds what a typed id means.

use anyhow::{Context, bail};
use assize_findings::{Finding, Session, distinct};
use assize_home::Snapshot;
use assize_home::records::{Minted, Standing};

/// Audit numbers are shorter than this, and the ids that reports print are not.
const PRINTED_ID_LENGTH: usize = 8;

pub enum Found<'a> {
    Audit(&'a Minted),
    Finding(&'a Finding<'a>),
    /// A finding that no longer follows from the record.
    Withdrawn(&'a Standing),
    Session(&'a Session),
    Episode(&'a Session, &'a str),
}

impl Found<'_> {
    fn name(&self) -> (&'static str, &str) {
        match self {
            Found::Audit(audit) => ("audit of", &audit.finding),
            Found::Finding(finding) => ("finding", &finding.key),
            Found::Withdrawn(standing) => ("finding", &standing.finding),
            Found::Session(session) => ("session", &session.begin.id),
            Found::Episode(_, id) => ("episode", id),
        }
    }
}

/// `None` if nothing has such an id. One that several things start with is an error.
pub fn find<'a>(id: &str, snapshot: &'a Snapshot, findings: &'a [Finding<'a>]) -> anyhow::Result<Option<Found<'a>>> {
    let number = id.parse::<u64>().ok().filter(|_| id.len() < PRINTED_ID_LENGTH && !id.starts_with('0'));
    if let Some(audit) = snapshot.ledger.audits.iter().find(|audit| Some(audit.number) == number) {
        return Ok(Some(Found::Audit(audit)));
    }
    // A short number means an audit, and never the start of some hash.
    if id.is_empty()
        || number.is_some_and(|number| number < 1000) && !snapshot.sessions.iter().any(|session| session.begin.id == id)
    {
        return Ok(None);
    }
    let sessions = distinct(&snapshot.sessions);
    let withdrawn = snapshot
        .ledger
        .findings
        .values()
        .filter(|standing| findings.iter().all(|finding| finding.key != standing.finding));
    let episodes =
        sessions.iter().flat_map(|session| session.episodes.iter().map(|episode| Found::Episode(session, episode)));
    let everything = findings
        .iter()
        .map(Found::Finding)
        .chain(withdrawn.map(Found::Withdrawn))
        .chain(sessions.iter().map(|session| Found::Session(session)))
        .chain(episodes);
    let mut matches: Vec<Found> = everything.filter(|found| found.name().1.starts_with(id)).collect();
    if matches.iter().any(|found| found.name().1 == id) {
        matches.retain(|found| found.name().1 == id);
    }
    // A fork has its parent's episodes.
    matches.dedup_by(|later, earlier| later.name() == earlier.name());
    if matches.len() > 1 {
        let names: Vec<String> = matches.iter().map(|found| format!("{} {}", found.name().0, found.name().1)).collect();
        bail!("`{id}` starts several ids, so type more of one: {}", assize_text::list(&names, 5));
    }
    Ok(matches.pop())
}

/// The finding that an id means, whether it is the finding's own or its audit's number.
pub fn finding<'a>(id: &str, snapshot: &'a Snapshot, findings: &'a [Finding<'a>]) -> anyhow::Result<&'a Finding<'a>> {
    match find(id, snapshot, findings)? {
        Some(Found::Finding(finding)) => Ok(finding),
        Some(Found::Audit(audit)) => findings
            .iter()
            .find(|finding| finding.key == audit.finding)
            .context("that audit's finding was withdrawn: `assize show` still prints the audit"),
        Some(Found::Withdrawn(_)) => bail!("finding `{id}` was withdrawn, so there is nothing to decide"),
        _ => bail!("no finding has the id `{id}`: `assize report --all` lists them"),
    }
}
