//! The list of sessions, and the search through them.

use assize_report::html::{brief, marked, tests_badge, time, title};
use assize_text::count;
use maud::{Markup, html};

use super::Scene;
use crate::Failure;
use crate::panel::archive::reader::Item;
use crate::panel::archive::{Entry, search};
use crate::panel::parts::{empty, heading, no_sessions, number, paged, select};
use crate::panel::query::{Query, step_link};
use crate::panel::sight::Standing;

const MOST_CHOICES: usize = 200;
const BEFORE_HIT: usize = 60;
const EXCERPT_CHARS: usize = 220;

pub fn page(scene: &Scene, standing: &Standing) -> Result<Markup, Failure> {
    let (query, archive) = (&scene.query, &standing.archive);
    let body = match query.q.as_deref().filter(|typed| !typed.trim().is_empty()) {
        _ if archive.sessions.is_empty() => no_sessions(),
        Some(typed) => found(scene, standing, typed)?,
        None => list(query, standing),
    };
    Ok(html! {
        (heading("sessions", "Sessions", html! { (number(archive.sessions.len() as u64)) " in the archive, the latest first." }))
        div.toolbar {
            form.fields data-go="sessions" role="search" {
                input name="q" type="search" value=[&query.q] placeholder="Search messages, commands and output" aria-label="Search" maxlength="400" data-key="/";
                (select("project", "Any project", &query.project, archive.projects.iter().take(MOST_CHOICES).map(String::as_str)))
                (select("agent", "Any agent", &query.agent, archive.agents.iter().take(MOST_CHOICES).map(String::as_str)))
                button { "Search" }
            }
            (query.chips("sessions"))
        }
        section.card { (body) }
    })
}

fn row(entry: &Entry) -> Markup {
    let (facts, traits) = (&entry.facts, entry.traits());
    html! {
        a.title.one-line href=(Query::of(&entry.slot).link("session")) data-row { (title(facts.name(), 200)) }
        p.facts {
            (time(facts.session.begin.ended))
            span { (brief(traits.project, 40)) }
            span { (brief(traits.agent, 40)) }
            @if facts.session.begin.model.is_some() { span { (brief(traits.model, 40)) } }
            span { (count(facts.session.calls, "call")) }
            @if facts.changed > 0 { span { (count(facts.changed, "file")) " changed" } }
            (tests_badge(facts.session.activity.tests))
        }
    }
}

fn list(query: &Query, standing: &Standing) -> Markup {
    let (rows, pager) =
        paged(standing.archive.sessions.iter().filter(|entry| query.allows(entry.traits())), query, "sessions");
    html! {
        @if rows.is_empty() { (empty("No session passes these filters.", html! { "Drop one of them." })) }
        ul.rows { @for entry in rows { li { (row(entry)) } } }
        (pager)
    }
}

fn found(scene: &Scene, standing: &Standing, typed: &str) -> anyhow::Result<Markup> {
    let (query, terms) = (&scene.query, search::terms(typed));
    let found = standing.archive.search(scene.home, &terms, query.at, |entry| query.allows(entry.traits()))?;
    Ok(html! {
        @if found.unindexed > 0 {
            p.notice.info data-unfinished { "Building the search index: " (count(found.unindexed, "older session")) " to go." }
        } @else if found.sessions.is_empty() {
            (empty("No step has all of these words.", html! { "Try fewer, drop a filter, or end a word with " code { "*" } " to match its start." }))
        }
        ul.rows {
            @for (entry, items) in &found.sessions {
                li {
                    (row(entry))
                    @for item in items { a.hit href=(step_link(&entry.slot, item.step.id())) data-row { (excerpt(item, &terms)) } }
                }
            }
        }
        @if let Some(next) = found.next { p.pager { a href=(query.starting_at(next).link("sessions")) { "Older sessions →" } } }
    })
}

fn excerpt(item: &Item, terms: &[&str]) -> Markup {
    let text = item.texts().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let place = |text: &str, term: &str| {
        let term = term.trim_end_matches('*');
        let start = text.to_ascii_lowercase().find(&term.to_ascii_lowercase())?;
        Some(start..start + term.len())
    };
    let start = terms
        .iter()
        .find_map(|term| place(&text, term))
        .map_or(0, |hit| text.floor_char_boundary(hit.start.saturating_sub(BEFORE_HIT)));
    let shown = assize_text::clip(&text[start..], EXCERPT_CHARS);
    let hits: Vec<&str> = terms.iter().filter_map(|term| shown.get(place(shown, term)?)).collect();
    html! { @if start > 0 { "…" } (marked(shown, &hits)) @if start + shown.len() < text.len() { "…" } }
}
