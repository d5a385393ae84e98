//! Sessions, findings and blocks by day, agent, model and project. Every figure leads to its rows.

use std::collections::BTreeMap;

use assize_findings::Finding;
use assize_report::html::{Tone, brief};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use maud::{Markup, html};

use super::Scene;
use crate::panel::archive::Archive;
use crate::panel::charts::{self, Column};
use crate::panel::parts::{day_of, heading, no_sessions, number, switch, zone};
use crate::panel::query::{Query, Traits};
use crate::panel::sight::{self, Standing};

const SPANS: [u8; 3] = [7, 30, 90];
const USUAL_SPAN: u8 = 30;
const MOST_NAMES: usize = 10;
/// Each with the page that has its rows.
const MEASURES: [(&str, &str, Tone); 3] = [
    ("Sessions", "sessions", Tone::Info),
    ("Open findings", "findings", Tone::Bad),
    ("Guardrail blocks", "blocks", Tone::Warn),
];
const GROUPS: [&str; 3] = ["Agent", "Model", "Project"];

type Counts = [u64; MEASURES.len()];

pub struct Window {
    span: u8,
    is_past: bool,
    days: BTreeMap<Date, Counts>,
    /// For each of the groups, the busiest first.
    groups: [Vec<(String, Counts)>; GROUPS.len()],
}

/// They end today or, if nothing happened for a week, on the day of the latest step.
pub fn windows(archive: &Archive, findings: &[Finding]) -> Vec<Window> {
    let (today, latest) = (day_of(Some(Timestamp::now())), archive.sessions.first().and_then(|entry| entry.day));
    let Some((today, latest)) = today.zip(latest) else { return Vec::new() };
    let is_past = latest.saturating_add(7.days()) <= today;
    let last = if is_past { latest } else { today };
    let sessions = archive.sessions.iter().map(|entry| (0, entry.traits()));
    let open = findings.iter().filter(|finding| finding.is_open()).map(|finding| (1, sight::latest(finding).1));
    let counted: Vec<(usize, Traits)> =
        sessions.chain(open).chain(archive.blocks().map(|(_, _, traits)| (2, traits))).collect();
    let window = |span: u8| {
        let each_day = (0..i64::from(span)).map(|back| (last.saturating_sub(back.days()), Counts::default()));
        let (mut days, mut groups) = (BTreeMap::from_iter(each_day), GROUPS.map(|_| BTreeMap::<&str, Counts>::new()));
        for &(measure, traits) in &counted {
            let Some(on_day) = traits.day.and_then(|day| days.get_mut(&day)) else { continue };
            on_day[measure] += 1;
            for (group, name) in groups.iter_mut().zip([traits.agent, traits.model, traits.project]) {
                group.entry(name).or_default()[measure] += 1;
            }
        }
        let groups = groups.map(|group| {
            let mut rows: Vec<_> = group.into_iter().map(|(name, counts)| (name.to_owned(), counts)).collect();
            rows.sort_by_key(|(_, counts)| std::cmp::Reverse(*counts));
            rows
        });
        Window { span, is_past, days, groups }
    };
    SPANS.map(window).into()
}

pub fn page(scene: &Scene, standing: &Standing) -> Markup {
    let span = scene.query.days.filter(|days| SPANS.contains(days)).unwrap_or(USUAL_SPAN);
    let Some(window) = standing.dashboards.iter().find(|window| window.span == span) else {
        return html! { (heading("dashboard", "Dashboard", html! {})) section.card { (no_sessions()) } };
    };
    let scope = Query {
        from: window.days.keys().next().copied(),
        to: window.days.keys().next_back().copied(),
        ..Query::default()
    };
    let [first, last] = [scope.from, scope.to].map(Option::unwrap_or_default);
    let about = html! {
        (first) " to " (last) @if window.is_past { ", the day of the latest step" } ". Days are those of " (zone())
        ". A session counts on the day of its last step, and a finding on that of its last occurrence."
    };
    let choice = |days: u8| {
        (format!("{days} days"), Query { days: Some(days), ..Query::default() }.link("dashboard"), days == span)
    };
    html! {
        (heading("dashboard", "Dashboard", about))
        div.toolbar { (switch(SPANS.map(choice))) }
        div.thirds {
            @for (measure, (title, page, _)) in MEASURES.iter().enumerate() {
                @let counts = window.days.values().map(|counts| counts[measure]);
                section.card {
                    h2 { (title) }
                    p.facts { a.figure href=(scope.link(page)) data-row { (number(counts.clone().sum())) } span { "at most " (counts.max().unwrap_or_default()) " a day" } }
                    (by_day(window, measure))
                    p.axis { span { (first.strftime("%-d %b")) } span { (last.strftime("%-d %b")) } }
                }
            }
        }
        @for (group, rows) in window.groups.iter().enumerate() { section.card { (by_name(group, rows, &scope)) } }
    }
}

fn by_day(window: &Window, measure: usize) -> Markup {
    let (_, page, tone) = MEASURES[measure];
    let column = |(day, counts): (&Date, &Counts)| match counts[measure] {
        0 => Column::default(),
        count => Column {
            parts: vec![(tone, count)],
            label: format!("{day}: {count}"),
            link: Some(format!("#/{page}?from={day}&to={day}")),
        },
    };
    charts::columns(&window.days.iter().map(column).collect::<Vec<_>>())
}

fn by_name(group: usize, rows: &[(String, Counts)], scope: &Query) -> Markup {
    let highest = |measure: usize| rows.iter().map(|(_, counts)| counts[measure]).max().unwrap_or_default();
    let narrowed = |name: &String| {
        let mut query = scope.clone();
        *[&mut query.agent, &mut query.model, &mut query.project][group] = Some(name.clone());
        query
    };
    html! {
        table.bars {
            thead { tr { th { (GROUPS[group]) } @for (title, ..) in MEASURES { th { (title) } } } }
            tbody {
                @for (name, counts) in rows.iter().take(MOST_NAMES) {
                    tr {
                        td { (brief(name, 60)) }
                        @for (measure, (_, page, tone)) in MEASURES.iter().enumerate() {
                            td { a href=(narrowed(name).link(page)) { span { (number(counts[measure])) } (charts::bar(*tone, counts[measure], highest(measure))) } }
                        }
                    }
                }
            }
        }
        @if rows.len() > MOST_NAMES { p.muted { "And " (rows.len() - MOST_NAMES) " more, with fewer sessions." } }
    }
}
