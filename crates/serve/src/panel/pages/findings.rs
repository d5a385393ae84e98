//! The list of findings.

use assize_event::wire::Status;
use assize_findings::{Finding, Sighting};
use assize_report::html::{finding_heading, line, with_code};
use assize_text::shorten;
use maud::{Markup, html};

use super::Scene;
use crate::panel::parts::{empty, heading, no_sessions, paged, switch};
use crate::panel::query::Query;
use crate::panel::sight::{self, Standing};

const STATUSES: [(Option<&str>, &str); 4] =
    [(None, "Open"), (Some("undecided"), "To review"), (Some("audited"), "Audited"), (Some("dismissed"), "Dismissed")];

pub fn title(sighting: &Sighting) -> String {
    format!("The agent {}", shorten(&sighting.signal().summary, 200))
}

pub fn is_chosen(finding: &Finding, query: &Query) -> bool {
    let has_status = match query.status.as_deref() {
        Some("undecided") => {
            finding.status == Status::Suspected || finding.occurrences.iter().any(Sighting::waits_for_person)
        }
        Some("audited") => finding.audit.is_some(),
        Some("dismissed") => !finding.is_open(),
        _ => finding.is_open(),
    };
    has_status
        && query.kind.as_ref().is_none_or(|kind| kind == finding.kind())
        && query.rule.as_ref().is_none_or(|rule| *rule == finding.lead().signal().rule)
        && query.allows(sight::latest(finding).1)
}

pub fn page(scene: &Scene, standing: &Standing) -> Markup {
    let query = &scene.query;
    let (rows, pager) = paged(standing.view.findings().iter().filter(|one| is_chosen(one, query)), query, "findings");
    let choice = |(status, label): (Option<&str>, &str)| {
        let link = Query { status: status.map(str::to_owned), at: None, ..query.clone() }.link("findings");
        (label.to_owned(), link, query.status.as_deref() == status)
    };
    html! {
        (heading("findings", "Findings", standing.verdict.clone()))
        div.toolbar { (switch(STATUSES.map(choice))) (query.chips("findings")) }
        section.card {
            @if standing.archive.sessions.is_empty() { (no_sessions()) } @else if rows.is_empty() {
                (empty("No finding is on this list.", html! { "Choose another list, or drop a filter. " a href="#/rules" { "Rules" } " shows what was checked." }))
            }
            ul.rows {
                @for finding in rows {
                    @let link = Query { id: Some(finding.key.clone()), at: None, ..query.clone() }.link("finding");
                    li { a.title href=(link) data-row { (with_code(&title(&finding.lead()), line)) } (finding_heading(finding, &sight::latest(finding).0)) }
                }
            }
            (pager)
        }
    }
}
