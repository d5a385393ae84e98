//! How each rule has fared, over time and across its versions.

use std::collections::BTreeMap;

use assize_event::short_id;
use assize_event::wire::Rule;
use assize_report::Tally;
use assize_report::html::{Tone, badge, block, brief, line, title};
use assize_text::count;
use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};

use super::Scene;
use crate::panel::archive::Archive;
use crate::panel::charts::{self, Column};
use crate::panel::parts::{empty, heading, no_sessions, number, paged, zone};
use crate::panel::query::Query;
use crate::panel::sight::Standing;

const WEEKS: i64 = 12;
/// In the order of [`Tally::named`].
const COLUMNS: [&str; 7] = ["Applied", "Kept", "Broken", "Stopped", "Allowed", "Excused", "Undecided"];
const TONES: [Tone; 6] = [Tone::Info, Tone::Bad, Tone::Warn, Tone::Plain, Tone::Plain, Tone::Plain];
const LEGEND: &str = "Applied is the sum of the others. Stopped: the harness blocked it. Allowed: a person asked for it. \
    Excused: another defence cleared it. Undecided: the record cannot settle it.";

pub struct Record {
    key: String,
    /// `None` for a built-in rule.
    project: Option<String>,
    total: Tally,
    /// Newest first.
    versions: Vec<Version>,
    /// By their Mondays.
    weeks: BTreeMap<Date, Tally>,
}

struct Version {
    rule: Rule,
    sessions: usize,
    days: [Option<Date>; 2],
    tally: Tally,
}

fn monday(day: Date) -> Date {
    day.saturating_sub(i64::from(day.weekday().to_monday_zero_offset()).days())
}

/// The most broken first.
pub fn records(archive: &Archive) -> Vec<Record> {
    let mut all: BTreeMap<(&str, &str), Record> = BTreeMap::new();
    for entry in &archive.sessions {
        for (rule, coverage) in &entry.facts.rules {
            let (project, tally) = (rule.file.as_ref().map(|_| &entry.facts.session.project), Tally::of(coverage));
            let key = (project.map_or("", |project| &project.id), rule.id.as_str());
            let record = all.entry(key).or_insert_with(|| {
                let ((total, versions, weeks), project) =
                    (Default::default(), project.map(|project| project.name.clone()));
                Record { key: short_id(&[key.0, key.1]), project, total, versions, weeks }
            });
            record.total.add(tally);
            entry.day.into_iter().for_each(|day| record.weeks.entry(monday(day)).or_default().add(tally));
            let version = match record.versions.iter().position(|own| own.rule.version == rule.version) {
                Some(at) => &mut record.versions[at],
                None => record.versions.push_mut(Version {
                    rule: rule.clone(),
                    sessions: 0,
                    days: [entry.day; 2],
                    tally: Tally::default(),
                }),
            };
            (version.sessions, version.days[0]) = (version.sessions + 1, entry.day.or(version.days[0]));
            version.tally.add(tally);
        }
    }
    let mut records: Vec<Record> = all.into_values().collect();
    records.sort_by_cached_key(|record| std::cmp::Reverse([2, 0].map(|column| record.total.named()[column].1)));
    records
}

pub fn page(scene: &Scene, standing: &Standing) -> Markup {
    let last_week = monday(standing.archive.sessions.first().and_then(|entry| entry.day).unwrap_or_default());
    if let Some(record) = standing.rules.iter().find(|record| Some(&record.key) == scene.query.id.as_ref()) {
        return one(record, last_week);
    }
    let (rows, pager) = paged(standing.rules.iter(), &scene.query, "rules");
    let mut total = Tally::default();
    standing.rules.iter().for_each(|record| total.add(record.total));
    html! {
        (heading("rules", "Rules", html! { (LEGEND) }))
        section.card {
            @if standing.archive.sessions.is_empty() { (no_sessions()) } @else if rows.is_empty() {
                (empty("No rule has come up yet.", html! { "Run " code { "assize rules" } " in a project to see what is checked there." }))
            } @else {
                div.scroll { table.figures {
                    (head("Rule", Some("Last 12 weeks")))
                    tbody {
                        @for record in rows {
                            tr {
                                td { a.title href=(Query::of(&record.key).link("rules")) data-row { (title(&record.versions[0].rule.text, 110)) } p.muted { (source(record)) } }
                                (cells(&record.total))
                                td.spark { (by_week(record, last_week)) }
                            }
                        }
                    }
                    tfoot { tr { td { "All " (count(standing.rules.len(), "rule")) } (cells(&total)) td {} } }
                } }
                (pager)
                p.muted { "These are the rules that came up. " code { "assize rules" } " also lists those that never did, and those left to analysts." }
            }
        }
    }
}

fn one(record: &Record, last_week: Date) -> Markup {
    let rule = &record.versions[0].rule;
    let findings =
        Query { rule: Some(rule.id.clone()), project: record.project.clone(), ..Query::default() }.link("findings");
    html! {
        p.pager { a href="#/rules" { "← Rules" } }
        (heading("rules", &assize_text::shorten(&rule.text, 160), html! { (source(record)) " · " a href=(findings) { "Its open findings" } }))
        section.card {
            h2 { "Versions" }
            div.scroll { table.figures {
                (head("Wording", None))
                tbody {
                    @for version in &record.versions {
                        tr {
                            td {
                                blockquote.rule { (block(&version.rule.text)) }
                                p.muted {
                                    (count(version.sessions, "session"))
                                    @if let [Some(first), Some(last)] = version.days { ", " (first) " to " (last) }
                                    @if let Some(check) = &version.rule.check { "; checked as: " (line(check)) }
                                }
                            }
                            (cells(&version.tally))
                        }
                    }
                }
                tfoot { tr { td { "All versions" } (cells(&record.total)) } }
            } }
            p.muted { (LEGEND) }
        }
        section.card {
            h2 { "By week " span.muted { "of a session's last step, in " (zone()) } }
            (by_week(record, last_week))
            p.axis {
                span { (last_week.saturating_sub((WEEKS - 1).weeks())) }
                span { (badge(Tone::Info, "kept")) " " (badge(Tone::Bad, "broken")) " " (badge(Tone::Warn, "stopped")) " " (badge(Tone::Plain, "the rest")) }
                span { (last_week) }
            }
            div.scroll { table.figures {
                (head("Week of", None))
                tbody { @for (week, tally) in record.weeks.iter().rev().take(52) { tr { td { (week) } (cells(tally)) } } }
            } }
        }
    }
}

fn source(record: &Record) -> Markup {
    let rule = &record.versions[0].rule;
    html! {
        @match (&rule.file, &record.project) {
            (Some(file), Some(project)) => { (brief(project, 40)) ", " (brief(file, 80)) @if let Some(number) = rule.line { ":" (number) } },
            _ => (line(&rule.id)),
        }
        @if record.versions.len() > 1 { ", " (record.versions.len()) " versions" }
    }
}

fn head(first: &str, last: Option<&str>) -> Markup {
    html! { thead { tr { th { (first) } @for title in COLUMNS { th { (title) } } @if let Some(last) = last { th { (last) } } } } }
}

fn cells(tally: &Tally) -> Markup {
    html! { @for (name, count) in tally.named() { td.muted[count == 0].broken[name == "broken" && count > 0] { (number(count)) } } }
}

fn by_week(record: &Record, last: Date) -> Markup {
    let column = |back: i64| {
        let week = last.saturating_sub(back.weeks());
        let Some(named) = record.weeks.get(&week).map(Tally::named) else { return Column::default() };
        let label = format!("Week of {week}: applied {}, broken {}", named[0].1, named[2].1);
        Column { parts: TONES.into_iter().zip(named[1..].iter().map(|(_, count)| *count)).collect(), label, link: None }
    };
    charts::columns(&(0..WEEKS).rev().map(column).collect::<Vec<_>>())
}
