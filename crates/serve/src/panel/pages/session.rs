//! The reader: one page of a session.

use assize_event::wire::Opinion;
use assize_findings::Finding;
use assize_report::html::{Tone, badge, brief, line, opinion, tests_badge, time};
use assize_text::count;
use maud::{Markup, html};

use super::{Scene, steps};
use crate::Failure;
use crate::panel::archive::reader::Heading;
use crate::panel::parts::{form, heading};
use crate::panel::query::{Query, step_link};
use crate::panel::sight::Standing;

pub fn page(scene: &Scene, standing: &Standing) -> Result<Markup, Failure> {
    let query = &scene.query;
    let opened = standing.archive.open(scene.home, query.id.as_deref().unwrap_or_default())?;
    let (slot, facts, mut book) =
        opened.ok_or_else(|| Failure::not_found("No session has that id. It may have been forgotten."))?;
    let of_step = query.step.as_deref().map(|step| book.page_of(step)).transpose()?.flatten();
    let number = of_step.unwrap_or(query.start());
    let (page, begin) = (book.take(number)?, &facts.session.begin);
    let has_signals = page.items.iter().flat_map(|item| &item.signals).any(|signal| !signal.is_cleared());
    let is_own = |finding: &&Finding| finding.occurrences.iter().any(|one| one.session.begin.id == begin.id);
    let findings: Vec<&Finding> = standing.view.findings().iter().take_while(|_| has_signals).filter(is_own).collect();
    let setting = steps::Setting { slot: &slot, findings: &findings, is_open: false, target: query.step.as_deref() };
    let analysts = assize_desk::second::analysts(scene.home).unwrap_or_default();
    let link = |number: usize| Query::of(&slot).starting_at(number as u64).link("session");
    let pager = html! {
        @if page.of > 1 {
            p.pager {
                @if number > 0 { a href=(link(0)) { "First" } a href=(link(number - 1)) data-key="k" { "← Earlier" } }
                span.muted { "Page " (number + 1) " of " (page.of) }
                @if number + 1 < page.of { a href=(link(number + 1)) data-key="j" { "Later →" } a href=(link(page.of - 1)) { "Last" } }
            }
        }
    };
    let about = html! {
        span.facts {
            span { (brief(&facts.session.project.name, 60)) @if let Some(branch) = &begin.branch { " on " (brief(branch, 60)) } }
            span { (brief(&begin.format, 40)) }
            @if let Some(model) = &begin.model { span { (brief(model, 40)) } }
            (time(begin.started))
            span { (count(facts.episodes, "episode")) ", " (count(facts.session.calls, "call")) ", " (count(facts.changed, "file")) " changed, " (count(facts.commits, "commit")) }
            (tests_badge(facts.session.activity.tests))
        }
    };
    Ok(html! {
        p.pager { a href="#/sessions" { "← Sessions" } }
        (heading("sessions", &assize_text::shorten(facts.name(), 120), about))
        div.reader {
            div {
                (pager)
                section.card {
                    @if page.items.is_empty() { p.muted { "There are no steps here. " a href=(link(0)) { "Go to the start." } } }
                    @for item in &page.items {
                        @if let Some((heading, opinions)) = &item.opens { (episode(heading, opinions, &slot, &analysts)) }
                        (steps::item(item, &setting))
                    }
                }
                (pager)
                p.muted { "Session " code { (line(&begin.id)) } ", read from " code { (line(&begin.source)) } }
                @if analysts.is_empty() { p.muted { "For a second opinion on an episode, add " code { "[analysts.NAME]" } " to the config." } }
            }
            aside aria-label="Episodes" {
                h3 { "Episodes" }
                @for one in &page.outline {
                    a.flagged[one.has_signal] href=(step_link(&slot, &one.step)) {
                        span.muted { (one.number) } @if one.title.is_empty() { "No request" } @else { (brief(&one.title, 60)) }
                    }
                }
            }
        }
    })
}

fn episode(heading: &Heading, opinions: &[Opinion], slot: &str, analysts: &[String]) -> Markup {
    let ask = html! {
        select name="analyst" aria-label="Analyst" hidden[analysts.len() == 1] { @for name in analysts { option value=(name) { (brief(name, 40)) } } }
        button.quiet { "Second opinion" }
    };
    html! {
        div.episode {
            h2 { "Episode " (heading.number) }
            @if !heading.is_finished { (badge(Tone::Plain, "not finished")) }
            @if !analysts.is_empty() { (form("second-opinion", &[("session", slot), ("episode", &heading.id)], ask)) }
        }
        @for one in opinions { (opinion(one, true)) }
    }
}
