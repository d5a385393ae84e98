//! Who is working, who is waiting for the person, and who ran into whom.

use assize_findings::DAY;
use assize_overlap::Side;
use assize_report::html::{Tone, badge, brief, overlaps};
use assize_text::count;
use jiff::Timestamp;
use maud::{Markup, html};

use crate::panel::archive::Entry;
use crate::panel::archive::doing::State;
use crate::panel::parts::{ROWS, ago, empty, heading, no_sessions};
use crate::panel::query::{Query, step_link};
use crate::panel::sight::Standing;

const IN_BRIEF: usize = 5;
const GROUPS: [(State, &str, &str); 3] = [
    (State::Waiting, "Waiting for you", ""),
    (State::Working, "Working", ""),
    (
        State::Silent,
        "Silent",
        "It stopped in the middle of its work: it may be asking for permission, or have been closed.",
    ),
];

/// Those with a step in the last day, the latest first.
fn recent(standing: &Standing, now: Timestamp) -> impl Iterator<Item = &Entry> + Clone {
    let is_recent =
        move |entry: &&Entry| entry.facts.session.begin.ended.is_some_and(|time| now.duration_since(time) < DAY);
    standing.archive.sessions.iter().take_while(is_recent)
}

fn nobody(standing: &Standing) -> Markup {
    let Some(latest) = standing.archive.sessions.first() else { return no_sessions() };
    let next = html! {
        a href=(Query::of(&latest.slot).link("session")) { "The latest session" } " ended " (ago(latest.facts.session.begin.ended))
        ". A new one shows here within seconds."
    };
    empty("No agent has worked in the last 24 hours.", next)
}

fn state_badge(state: State) -> Markup {
    match state {
        State::Waiting => badge(Tone::Warn, "waiting"),
        State::Working => badge(Tone::Info, "working"),
        State::Silent => badge(Tone::Plain, "silent"),
    }
}

fn row(entry: &Entry, now: Timestamp, in_full: bool) -> Markup {
    let (doing, begin) = (&entry.facts.doing, &entry.facts.session.begin);
    let (own, state) = (&doing.own, doing.state(now));
    let since = if state == State::Working { own.requested.or(begin.started) } else { begin.ended };
    html! {
        li {
            a.title.one-line href=(step_link(&entry.slot, &own.last_step)) data-row { (brief(if own.request.is_empty() { entry.facts.name() } else { &own.request }, 110)) }
            p.facts {
                (state_badge(state)) span { "since " (ago(since)) }
                span { (brief(&entry.facts.session.project.name, 40)) } span { (brief(&begin.format, 40)) }
                @if in_full {
                    @if let Some(branch) = &begin.branch { span { "on " (brief(branch, 40)) } }
                    @if let Some(cwd) = &begin.cwd { code { (brief(cwd, 80)) } }
                } @else if !doing.subagents.is_empty() { span { (count(doing.subagents.len(), "subagent")) } }
            }
            @if in_full {
                @if !own.last.is_empty() { p.last { (brief(&own.last, 200)) } }
                @for one in &doing.subagents {
                    p.facts.delegated {
                        (state_badge(one.state(now))) a href=(step_link(&entry.slot, &one.last_step)) { "Subagent: " (brief(&one.request, 90)) }
                        span { "since " (ago(one.requested)) } code { (brief(&one.last, 80)) }
                    }
                }
            }
        }
    }
}

pub fn in_brief(standing: &Standing) -> Markup {
    let now = Timestamp::now();
    let shown: Vec<&Entry> = recent(standing, now).take(IN_BRIEF + 1).collect();
    html! {
        @if shown.is_empty() { (nobody(standing)) }
        ul.rows { @for entry in shown.iter().take(IN_BRIEF) { (row(entry, now, false)) } }
        @if shown.len() > IN_BRIEF { p { a href="#/agents" { "All agents" } } }
    }
}

pub fn page(standing: &Standing) -> Markup {
    let (now, found) = (Timestamp::now(), &standing.overlaps.found);
    let link = |side: &Side| {
        let step = side.step.clone().or(side.line.map(|line| format!("line:{line}")));
        Some(step_link(side.session.as_ref()?, &step.unwrap_or_default()))
    };
    html! {
        (heading("agents", "Agents", html! { "The sessions of the last 24 hours, as their transcripts stand." }))
        @if recent(standing, now).next().is_none() {
            section.card {
                (nobody(standing))
                @if !standing.archive.sessions.is_empty() { h2 { "Where they left off" } }
                ul.rows { @for entry in standing.archive.sessions.iter().take(IN_BRIEF) { (row(entry, now, true)) } }
            }
        }
        @for (state, title, about) in GROUPS {
            @let group = recent(standing, now).filter(|entry| entry.facts.doing.state(now) == state);
            @let size = group.clone().count();
            @if size > 0 {
                section.card {
                    h2 { (title) " " span.muted { (size) } }
                    @if !about.is_empty() { p.muted { (about) } }
                    ul.rows { @for entry in group.take(ROWS) { (row(entry, now, true)) } }
                    @if size > ROWS { p { a href="#/sessions" { "The rest are among the sessions." } } }
                }
            }
        }
        section.card {
            h2 { "Overlaps " span.muted { "in the 24 hours up to the latest step" } }
            @if found.is_empty() { (empty("No session ran into another.", html! { code { "assize report --all" } " has the older ones, and " code { "assize overlap status" } " the claims." })) }
            (overlaps(&found[..found.len().min(ROWS)], &link))
        }
    }
}
