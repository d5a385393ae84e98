//! The report as one file, which loads nothing and runs nothing.

use assize_findings::Finding;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{STYLE, arguments, finding_heading, line, overlaps, projects, quotes, rule_then, time, title, verdict};
use crate::Report;
use crate::style::place;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub fn report_html(report: &Report) -> String {
    let headline = report.headline();
    let is_recent = |finding: &&Finding| report.is_recent(finding.latest());
    let (recent, older): (Vec<&Finding>, Vec<&Finding>) = report.findings.iter().partition(is_recent);
    let latest: Option<Timestamp> = report.sessions.iter().filter_map(|session| session.begin.ended).max();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "assize: " (headline.verdict()) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main.sheet {
                    header.heading {
                        h1 { "assize report" }
                        p { (verdict(&headline)) }
                        @if latest.is_some() { p { "The latest step is of " (time(latest)) "." } }
                    }
                    @for (title, findings) in [("Findings", recent), ("Older findings, still open", older)] {
                        @if !findings.is_empty() { h2.part { (title) } }
                        @for finding in findings { (card(finding)) }
                    }
                    @if !report.overlaps.found.is_empty() {
                        section.card { h2 { "Overlaps" } (overlaps(&report.overlaps.found, &|_| None)) }
                    }
                    section.card { (projects(report, usize::MAX)) }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn card(finding: &Finding) -> Markup {
    let lead = finding.lead();
    html! {
        section.card id=(finding.key) {
            h2 { "The agent " (title(&lead.signal().summary, 240)) }
            (finding_heading(finding, &lead))
            (quotes(&lead, &|_| None))
            h3 { "The rule as it stood" }
            (rule_then(finding, &lead))
            (arguments(&lead))
            @if finding.occurrences.len() > 1 {
                details {
                    summary { "Every occurrence" }
                    ul.files {
                        @for one in &finding.occurrences {
                            li { (time(one.time())) " " code { (line(&place(&one.signal().primary.at, one.file()))) } }
                        }
                    }
                }
            }
        }
    }
}
