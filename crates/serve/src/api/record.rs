//! Sessions, findings, audits and overlaps.

use assize_desk::{claims, decide, lookup};
use assize_event::wire::{Severity, Status};
use assize_findings::{Finding, distinct};
use assize_hand::Way;
use assize_home::Home;
use assize_home::records::Minted;
use assize_overlap::{Desk, Overlap};
use assize_report::{Filter, FindingData, SessionData};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::input::{self, Nothing, Reason};
use super::paging::{Limit, Page, Paging};
use crate::view::View;
use crate::{Core, Failure};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SessionQuery {
    /// A project's name or id.
    project: Option<String>,
    /// Such as `claude-code` or `codex`.
    agent: Option<String>,
    limit: Limit,
    /// The `next` of the page before.
    offset: u32,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FindingQuery {
    /// Without it, all but the dismissed ones.
    status: Option<Status>,
    /// A kind, or a family such as `git`.
    kind: Option<String>,
    /// This or above.
    severity: Option<Severity>,
    /// A project's name or id.
    project: Option<String>,
    /// A session's id.
    session: Option<String>,
    limit: Limit,
    /// The `next` of the page before.
    offset: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Decided {
    receipt: String,
    /// The audits that followed.
    audits: Vec<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Audit {
    #[serde(flatten)]
    record: Minted,
    /// Checked against `digest`.
    markdown: String,
}

pub fn sessions(core: &Core, _: &str, query: SessionQuery) -> Result<Page<SessionData>, Failure> {
    let (view, SessionQuery { project, agent, limit, offset }) = (core.view()?, query);
    let filter = Filter { projects: Vec::from_iter(project), agents: Vec::from_iter(agent), ..Filter::default() };
    let chosen = distinct(&view.whole(&core.home)?.sessions).into_iter().rev().filter(|one| filter.allows_session(one));
    Ok(Paging { limit, offset }.cut(chosen).map(SessionData::of))
}

pub fn session(core: &Core, id: &str, _: Nothing) -> Result<SessionData, Failure> {
    let view = core.view()?;
    let found = distinct(&view.whole(&core.home)?.sessions).into_iter().rfind(|session| session.begin.id == id);
    found.map(SessionData::of).ok_or_else(|| Failure::not_found("no session has that id"))
}

pub fn findings(core: &Core, _: &str, query: FindingQuery) -> Result<Page<FindingData>, Failure> {
    let (view, FindingQuery { status, kind, severity, project, session, limit, offset }) = (core.view()?, query);
    let filter = Filter { projects: Vec::from_iter(project), kinds: Vec::from_iter(kind), ..Filter::default() };
    // A mistyped filter must not read as a quiet day.
    if !assize_desk::kinds::names().iter().any(|kind| filter.allows_kind(kind)) {
        return Err(Failure::invalid("kind", "no such kind: `assize explain` lists them"));
    }
    let is_chosen = |finding: &&Finding| {
        let mut sessions = finding.occurrences.iter().map(|sighting| sighting.session);
        status.map_or(finding.is_open(), |status| finding.status == status)
            && filter.allows_kind(finding.kind())
            && Some(finding.severity) >= severity
            && sessions.any(|one| filter.allows_session(one) && session.as_ref().is_none_or(|id| one.begin.id == *id))
    };
    let (page, report) = (Paging { limit, offset }.cut(view.findings().iter().filter(is_chosen)), view.report());
    Ok(page.map(|finding| FindingData::of(finding, &report)))
}

fn find<'v>(view: &'v View, id: &str) -> Result<&'v Finding<'v>, Failure> {
    lookup::finding(id, view.glance(), view.findings()).map_err(|error| Failure::not_found(error.to_string()))
}

pub fn finding(core: &Core, id: &str, _: Nothing) -> Result<FindingData, Failure> {
    let view = core.view()?;
    Ok(FindingData::of(find(&view, id)?, &view.report()))
}

pub fn confirm(core: &Core, id: &str, reason: Reason) -> Result<Decided, Failure> {
    rule_on(core, id, true, &reason)
}

pub fn dismiss(core: &Core, id: &str, reason: Reason) -> Result<Decided, Failure> {
    rule_on(core, id, false, &reason)
}

fn rule_on(core: &Core, id: &str, confirms: bool, reason: &Reason) -> Result<Decided, Failure> {
    let view = core.view()?;
    let decided = decide::finding(&core.home, &view.ranking, find(&view, id)?, confirms, reason.words()?, Way::Queue)?;
    Ok(Decided { receipt: decided.receipt, audits: decided.minted })
}

fn with_text(home: &Home, record: &Minted) -> anyhow::Result<Audit> {
    Ok(Audit { markdown: home.audit(record)?, record: record.clone() })
}

pub fn audits(core: &Core, _: &str, paging: Paging) -> Result<Page<Audit>, Failure> {
    Ok(paging.cut(&core.view()?.glance().ledger.audits).try_map(|record| with_text(&core.home, record))?)
}

pub fn audit(core: &Core, id: &str, _: Nothing) -> Result<Audit, Failure> {
    let (view, number) = (core.view()?, input::number(id)?);
    let record = view.glance().ledger.audits.iter().find(|audit| audit.number == number);
    Ok(with_text(&core.home, record.ok_or_else(|| Failure::not_found("no audit has that number"))?)?)
}

pub fn overlaps(core: &Core, _: &str, paging: Paging) -> Result<Page<Overlap>, Failure> {
    let view = core.view()?;
    let whole = view.whole(&core.home)?;
    Ok(paging.cut(assize_desk::overlaps::among(&distinct(&whole.sessions), Some((&core.home, &whole.ledger)))?.found))
}

pub fn claims(core: &Core, _: &str, _: Nothing) -> Result<Value, Failure> {
    let desk = Desk::open(&core.home)?;
    let answer = claims::status(&desk.status()?, desk.now);
    desk.close()?;
    Ok(answer.json)
}
