//! One finding: the rule as it stood, the evidence in context, both arguments, the audit, and the person's decision.

use assize_event::wire::Evidence;
use assize_findings::{Finding, Sighting};
use assize_report::html::{arguments, block, finding_heading, line, quotes, rule_then, time};
use maud::{Markup, html};

use super::findings::{is_chosen, title};
use super::{Scene, steps};
use crate::Failure;
use crate::panel::archive::reader;
use crate::panel::parts::{form, heading, paged};
use crate::panel::query::{Query, step_link};
use crate::panel::sight::{Standing, slot_of};

/// The items shown on either side of one that is quoted.
const CONTEXT: usize = 2;

/// Of the occurrences that a decision would cover.
pub fn digest(finding: &Finding) -> String {
    assize_event::short_id(&finding.occurrences.iter().map(|one| one.signal().id.as_str()).collect::<Vec<_>>())
}

pub fn page(scene: &Scene, standing: &Standing) -> Result<Markup, Failure> {
    let (query, all) = (&scene.query, standing.view.findings());
    let place = all.iter().position(|finding| Some(&finding.key) == query.id.as_ref());
    let place = place.ok_or_else(|| Failure::not_found("No finding has that id. It may have been withdrawn."))?;
    let (finding, ledger) = (&all[place], &standing.view.glance().ledger);
    let chosen = finding.occurrences.iter().find(|one| Some(&one.signal().id) == query.step.as_ref());
    let shown = chosen.copied().unwrap_or_else(|| finding.lead());
    let slot = slot_of(&standing.view, shown.session);
    let link =
        |other: &Finding| Query { id: Some(other.key.clone()), step: None, at: None, ..query.clone() }.link("finding");
    let (before, after) = (
        all[..place].iter().rfind(|one| is_chosen(one, query)),
        all[place + 1..].iter().find(|one| is_chosen(one, query)),
    );
    let audits = ledger.audits.iter().filter(|audit| audit.finding == finding.key);
    let decide = html! {
        input name="reason" placeholder="Why, for the ledger (optional)" aria-label="Reason" maxlength="400";
        // Enter in the field must not pick a side.
        button hidden disabled {}
        button.primary name="ruling" value="confirm" data-key="c" { "Confirm " kbd { "c" } }
        button name="ruling" value="dismiss" data-key="d" { "Dismiss " kbd { "d" } }
    };
    Ok(html! {
        // A decision moves the finding in the list, and "next" must stay the one that it was.
        p.pager data-keep {
            a href=(Query { id: None, step: None, at: None, ..query.clone() }.link("findings")) { "← Findings" }
            @if let Some(other) = before { a href=(link(other)) data-key="k" { "Previous " kbd { "k" } } }
            @if let Some(other) = after { a href=(link(other)) data-key="j" { "Next " kbd { "j" } } }
        }
        (heading("findings", &title(&shown), html! {}))
        (finding_heading(finding, &shown))
        div.toolbar { (form("decide", &[("id", &finding.key), ("seen", &digest(finding))], decide)) }
        @for ruled in ledger.history().iter().filter(|ruled| ruled.finding == finding.key) {
            p.notice.info { (ruled.how) " at " (time(ruled.time)) ": " (line(&ruled.said)) }
        }
        section.card {
            h2 { "The rule as it stood" }
            (rule_then(finding, &shown))
            h3 { "The evidence" }
            (quotes(&shown, &|evidence: &Evidence| Some(step_link(&slot, &evidence.step))))
            (arguments(&shown))
        }
        section.card { h2 { "In context" } (context(scene, standing, &shown, &slot)) }
        @if finding.occurrences.len() > 1 { section.card { h2 { "Occurrences" } (occurrences(finding, &shown, query)) } }
        @for audit in audits {
            details.card id={ "audit-" (audit.number) } {
                summary { strong { "Audit " (audit.number) } " " span.muted { "written at " (time(audit.time)) } }
                @match scene.home.audit(audit) {
                    Ok(text) => { p.muted { "It matches its digest in the ledger, " code { (audit.digest) } } pre.output { (block(&text)) } },
                    Err(error) => p.notice.bad { (line(&format!("{error:#}"))) },
                }
            }
        }
    })
}

/// From the frame itself, checked against the ledger, and never from a cache.
fn context(scene: &Scene, standing: &Standing, shown: &Sighting, slot: &str) -> Markup {
    let object = standing.view.glance().object_of(shown.session);
    let items = match scene.home.frame(object).and_then(|frame| reader::items(&frame)) {
        Ok(items) => items,
        Err(error) => return html! { p.notice.bad { (line(&format!("{error:#}"))) } },
    };
    let is_quoted =
        |at: &usize| items[*at].names().any(|name| shown.signal().evidence().any(|evidence| evidence.step == name));
    let quoted: Vec<usize> = (0..items.len()).filter(is_quoted).collect();
    let near: Vec<usize> =
        (0..items.len()).filter(|at| quoted.iter().any(|own| own.abs_diff(*at) <= CONTEXT)).collect();
    html! {
        @for (run, places) in near.chunk_by(|one, next| one + 1 == *next).enumerate() {
            @if run > 0 { p.skipped { "other steps in between" } }
            @for at in places { (steps::item(&items[*at], &steps::Setting { slot, findings: &[], is_open: quoted.contains(at), target: None })) }
        }
        p.muted { "From frame " code { (assize_text::clip(object, 12)) } ", which matches its digest in the ledger." }
    }
}

fn occurrences(finding: &Finding, shown: &Sighting, query: &Query) -> Markup {
    let (rows, pager) = paged(finding.occurrences.iter().rev(), query, "finding");
    html! {
        ul.files {
            @for one in rows {
                li.facts {
                    @if one.signal().id == shown.signal().id { strong { (time(one.time())) } } @else {
                        a href=(Query { step: Some(one.signal().id.clone()), ..query.clone() }.link("finding")) { (time(one.time())) }
                    }
                    span { (one.status) }
                    code { (assize_report::html::brief(&one.signal().primary.quote, 100)) }
                }
            }
        }
        (pager)
    }
}
