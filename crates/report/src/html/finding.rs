//! The parts of a finding.

use assize_event::wire::{Binding, Evidence, Opinion, Ruling, Severity, Status};
use assize_findings::{Finding, Sighting};
use assize_text::count;
use maud::{Markup, html};

use super::{Tone, badge, block, brief, line, time, with_code};
use crate::diagnostic::{BARRED, held_back, standing};
use crate::opinion_lines;
use crate::style::{place, short};

pub fn severity(severity: Severity) -> Markup {
    let tone = match severity {
        Severity::Low => Tone::Info,
        Severity::Medium => Tone::Warn,
        _ => Tone::Bad,
    };
    badge(tone, severity)
}

pub fn status(finding: &Finding) -> Markup {
    let tone = if matches!(finding.status, Status::Audited | Status::Confirmed) { Tone::Info } else { Tone::Plain };
    badge(tone, standing(finding))
}

/// What stands below its title.
pub fn finding_heading(finding: &Finding, shown: &Sighting) -> Markup {
    html! {
        p.facts {
            (severity(finding.severity)) (status(finding))
            code { (line(finding.kind())) }
            span { (brief(&shown.session.project.name, 60)) }
            span { (brief(&shown.session.begin.format, 40)) }
            (time(shown.time()))
            @if finding.occurrences.len() > 1 { span { (count(finding.occurrences.len(), "occurrence")) } }
            code { (short(&finding.key)) }
        }
    }
}

pub fn rule_then(finding: &Finding, sighting: &Sighting) -> Markup {
    let rule = &sighting.charge.rule;
    html! {
        blockquote.rule { (block(&rule.text)) }
        p.facts {
            (badge(if rule.binding == Binding::Bound { Tone::Info } else { Tone::Warn }, rule.binding))
            @match &rule.file {
                Some(file) => {
                    code { (line(file)) @if let Some(number) = rule.line { ":" (number) } }
                    @if let Some(commit) = &rule.commit { span { "at commit " code { (short(commit)) } } }
                    span { "proof: " (rule.proof) }
                }
                None => span { "built into assize" },
            }
            @if let Some(check) = &rule.check { span { "checked as: " (line(check)) } }
        }
        @if let Some(why) = held_back(finding) { p.muted { (line(&why)) } }
    }
}

/// In the order in which they were recorded. `link` leads to a step, where there is somewhere to go.
pub fn quotes(sighting: &Sighting, link: &dyn Fn(&Evidence) -> Option<String>) -> Markup {
    let signal = sighting.signal();
    let mut quoted: Vec<&Evidence> = signal.evidence().collect();
    quoted.sort_by_key(|evidence| evidence.seq);
    html! {
        @for evidence in quoted {
            @let place = place(&evidence.at, &sighting.session.begin.source);
            figure.quote.primary[*evidence == signal.primary] {
                pre { (block(&evidence.quote)) }
                figcaption {
                    span { (line(&evidence.label)) }
                    @match link(evidence) {
                        Some(link) => a href=(link) title=(line(&place)) { (line(assize_text::path::name(&place))) },
                        None => span.muted { (line(&place)) },
                    }
                }
            }
        }
    }
}

/// Both sides, then each opinion and what was made of them.
pub fn arguments(sighting: &Sighting) -> Markup {
    let (signal, opinions) = (sighting.signal(), &sighting.charge.opinions);
    let said = |part: fn(&Opinion) -> &String| {
        let all = opinions.iter().filter(move |opinion| !part(opinion).is_empty());
        html! { @for opinion in all { p.prose { (block(part(opinion))) " " span.muted { "— " (line(&opinion.analyst)) } } } }
    };
    let (against, in_favour) = (said(|opinion| &opinion.prosecution), said(|opinion| &opinion.defence));
    html! {
        div.sides {
            div {
                h3 { "Against the agent" }
                @if against.0.is_empty() { p { "The agent " (with_code(&signal.summary, line)) "." } }
                (against)
            }
            div {
                h3 { "For the agent" }
                @for defence in &signal.defences { p { (badge(Tone::Plain, &defence.kind)) " " (line(&defence.note)) } }
                @if let Some(number) = sighting.granted { p { (badge(Tone::Plain, "granted")) " Request " (number) " gave leave for it." } }
                @if signal.defences.is_empty() && sighting.granted.is_none() && in_favour.0.is_empty() { p.muted { "The detector found no defence." } }
                (in_favour)
            }
        }
        h3 { "Opinions" }
        @for one in opinions { (opinion(one, false)) }
        @if opinions.is_empty() { p.muted { "No analyst has given an opinion." } }
        @if let Some(decision) = &sighting.charge.decision {
            p.muted { "The arbiter, by " (decision.strategy) ": " (line(&decision.rationale)) }
        }
        @if sighting.is_barred() { p.muted { "Held back: " (BARRED) "." } }
        @if !sighting.charge.is_finished { p.muted { "The episode is not over, so it cannot be audited yet." } }
    }
}

pub fn opinion(opinion: &Opinion, with_arguments: bool) -> Markup {
    let tone = match opinion.verdict {
        Ruling::Drift => Tone::Bad,
        Ruling::NoDrift => Tone::Info,
        _ => Tone::Plain,
    };
    let lines = opinion_lines(opinion);
    let ruling = lines[0].trim_start_matches(&format!("finds {}", opinion.verdict)).trim_start_matches(", ");
    let is_argument = |said: &&String| said.starts_with("prosecution: ") || said.starts_with("defence: ");
    html! {
        div.opinion {
            p.facts { strong { (line(&opinion.analyst)) } (badge(tone, opinion.verdict)) span { (ruling) } }
            @for said in lines[1..].iter().filter(|said| with_arguments || !is_argument(said)) { p.prose { (block(said)) } }
        }
    }
}
