//! Requests and standing grants, on the page of the person's hand.

use assize_report::html::{Tone, badge, line, time};
use assize_requests::{Class, Request, State};
use maud::{Markup, html};

use super::hand::Affairs;
use crate::panel::parts::{ago, button, form, number};

const MINUTES: [u8; 5] = [1, 5, 15, 30, 60];

/// The operation is shown whole: the person decides on what they see.
pub fn request(request: &Request) -> Markup {
    let number = request.number.to_string();
    let own = [("number", number.as_str())];
    let tone = if request.state.is_open() { Tone::Warn } else { Tone::Plain };
    let grant = html! {
        select name="minutes" aria-label="For how long" {
            option value="" { "for one use" }
            @for minutes in MINUTES.into_iter().chain(request.minutes.filter(|own| !MINUTES.contains(own))) { option value=(minutes) { "for " (minutes) " min" } }
        }
        button.primary { "Grant" }
    };
    html! {
        li id={ "request-" (number) } {
            pre.input { (line(&request.operation)) }
            p.facts {
                (badge(tone, request.in_words())) span { "Request " (number) } code { (line(&request.place)) } (ago(Some(request.asked)))
                @if let Some(agent) = &request.agent { span { "by " (line(agent)) } }
                @if let Some(minutes) = request.minutes.filter(|_| request.state == State::Pending) { span { "it asks for " (minutes) " min" } }
                @if request.state == State::Granted { span { "until " (time(request.until)) } }
            }
            @for (label, words) in [("Its reason", &request.reason), ("Your answer", &request.note), ("It failed", &request.failure)] {
                @if let Some(words) = words { p { span.muted { (label) ": " } (line(words)) } }
            }
            @match request.state {
                State::Pending => div.fields { (form("grant", &own, grant)) (button("refuse", &own, "Refuse")) },
                State::Granted => (button("revoke", &own, "Revoke")),
                _ if request.passes > 0 && request.failure.is_none() => (form("fail", &own, html! { button.quiet { "Report that it failed" } })),
                _ => {},
            }
        }
    }
}

pub fn sections(affairs: &Affairs) -> Markup {
    let counts = &affairs.counts;
    html! {
        section.card #requests {
            h2 { "Requests" }
            div.totals {
                @for (count, what) in [(counts.stopped, "stopped"), (counts.passed_alone, "passed alone"), (counts.passed_by_hand, "passed by hand")] {
                    p { span.figure { (number(count)) } " " span.muted { (what) } }
                }
            }
            ul.rows { @for one in affairs.open.iter().filter(|one| one.state == State::Granted) { (request(one)) } }
            @if !affairs.recent.is_empty() {
                details #receipts { summary { "The latest answers and receipts" } ul.rows { @for one in &affairs.recent { (request(one)) } } }
            }
        }
        section.card #standing {
            h2 { "Standing grants" }
            p.muted { "They pass low-risk operations alone, up to a daily cap. One reported failure disarms them all." }
            ul.rows { @for one in &affairs.classes { (class(one)) } }
            details #new-class {
                summary { "Arm a new one" }
                form.stacked data-post="arm" {
                    label { "Name" input name="class" required maxlength="100"; }
                    label { "Commands, one on each line, in which * stands for a name" textarea name="operations" rows="2" required placeholder="systemctl restart staging-*" {} }
                    label { "The whole path of the folder in and below which it holds" input name="place" required; }
                    label { "How many may pass in 24 hours" input name="daily_cap" type="number" min="1" value="5" required; }
                    button.primary { "Arm" }
                }
            }
        }
    }
}

fn class(class: &Class) -> Markup {
    let (terms, cap) = (&class.terms, class.terms.daily_cap.to_string());
    let operations = terms.operations.join("\n");
    html! {
        li.spread {
            div {
                p.facts { strong { (line(&class.name)) } (badge(if class.armed { Tone::Info } else { Tone::Plain }, class.in_words())) code { (line(&terms.place)) } }
                @for operation in &terms.operations { p { code { (line(operation)) } } }
            }
            @if class.armed { (button("disarm", &[("class", &class.name)], "Disarm")) } @else {
                (button("arm", &[("class", &class.name), ("operations", &operations), ("place", &terms.place), ("daily_cap", &cap)], "Arm again"))
            }
        }
    }
}
