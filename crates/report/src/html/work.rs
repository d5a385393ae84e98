//! What was done in a report's window: in each project, and where sessions met.

use assize_event::wire::TestState;
use assize_findings::{DAY, Session};
use assize_overlap::{Overlap, Side};
use assize_text::count;
use maud::{Markup, html};

use super::{Light, Tone, badge, block, brief, line};
use crate::day::{self, tests_in_words};
use crate::overlaps::{account, name, summary};
use crate::{Report, text};

const MOST_FILES: usize = 200;

/// The morning's questions, for the `most` busiest projects.
pub fn projects(report: &Report, most: usize) -> Markup {
    let days = day::by_project(report);
    html! {
        h2 { "Projects" span.muted { (text::since(report)) } }
        @if days.is_empty() { p.muted { "No session falls into this time." } }
        @for day in days.iter().take(most) {
            div.project {
                h3 { (brief(&day.name, 80)) " " span.muted { (count(day.sessions.len(), "session")) } }
                dl {
                    dt { "Changed" }
                    dd {
                        @if day.files.is_empty() { (day.changed(0)) } @else {
                            details {
                                summary { (day.changed(0)) }
                                ul.files { @for file in day.files.iter().take(MOST_FILES) { li { code { (line(file)) } } } }
                                @if day.files.len() > MOST_FILES { p.muted { "and " (day.files.len() - MOST_FILES) " more" } }
                            }
                        }
                    }
                    dt { "Allowed" } dd { (day.allowed()) }
                    dt { "Verified" } dd { (day.verified()) }
                }
            }
        }
        @if days.len() > most { p.muted { "And " (count(days.len() - most, "more project")) ": see the sessions." } }
    }
}

/// For each of the `most` busiest projects, what the tests say of the latest session that changed its code.
pub fn test_lights(report: &Report, most: usize, link: &dyn Fn(&Session) -> String) -> Vec<Light> {
    let light = |day: &day::Day| {
        let changed_code = day.sessions.iter().filter(|session| session.activity.tests != TestState::NotNeeded);
        let session = changed_code.max_by_key(|session| session.begin.ended)?;
        let (state, run) = (session.activity.tests, session.activity.last_run.as_ref());
        let title = format!("{}: {}", day.name, tests_in_words(state));
        let shown = run.map(|run| crate::style::one_line(&format!("{}: {}", run.label, run.quote), 160));
        let (shown, ran) = (shown.unwrap_or_default(), run.and_then(|run| run.at.time));
        let light = match state {
            TestState::Passed => Light::green(title, shown, ran, DAY),
            TestState::Failed => Light::red(title, shown).at(ran),
            _ => Light::unchecked(title, "That is the latest session that changed code. Run the tests to know."),
        };
        Some(light.link(link(session)))
    };
    day::by_project(report).iter().take(most).filter_map(light).collect()
}

pub fn tests_badge(state: TestState) -> Markup {
    let (tone, word) = match state {
        TestState::NotNeeded => return html! {},
        TestState::Passed => (Tone::Good, "tests passed"),
        TestState::Failed => (Tone::Bad, "tests failed"),
        TestState::Stale => (Tone::Warn, "tests stale"),
        TestState::NotRun => (Tone::Plain, "no tests run"),
        _ => (Tone::Plain, "test result unclear"),
    };
    html! { span title=(tests_in_words(state)) { (badge(tone, word)) } }
}

pub fn overlaps(all: &[Overlap], link: &dyn Fn(&Side) -> Option<String>) -> Markup {
    html! {
        @for overlap in all {
            div.overlap {
                p.facts {
                    (badge(if overlap.intended { Tone::Plain } else { Tone::Warn }, name(overlap.kind)))
                    strong { (brief(&summary(overlap), 240)) }
                    @if overlap.intended { span { "intended" } }
                }
                @for side in overlap.files.iter().take(1).flat_map(|file| &file.sides) {
                    @let (deed, place) = account(side, overlap.kind);
                    figure.quote {
                        @if !side.quote.is_empty() { pre { (block(&side.quote)) } }
                        figcaption {
                            span { (line(&deed)) }
                            @match link(side) {
                                Some(link) => a href=(link) { (line(assize_text::path::name(&place))) },
                                None => span.muted { (line(&place)) },
                            }
                        }
                    }
                }
            }
        }
    }
}
