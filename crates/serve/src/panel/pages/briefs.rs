//! Briefs and the lights of outside checks, on the page of the person's hand.

use assize_home::records::requests::{BriefState, Wording};
use assize_report::html::{Light, Tone, badge, block, lights, line, time};
use assize_requests::{Brief, Colour, Lamp};
use jiff::SignedDuration;
use maud::{Markup, html};

use super::hand::Affairs;
use crate::panel::parts::{button, empty};

/// A brief's proof is a fact of the past, which does not turn stale.
const FOR_GOOD: SignedDuration = SignedDuration::MAX;

fn light(title: String, lamp: &Lamp, fresh_for: SignedDuration) -> Light {
    match lamp.colour {
        Colour::Red => Light::red(title, &lamp.proof).at(lamp.checked),
        Colour::Grey => Light::unchecked(title, &lamp.proof),
        Colour::Stale => Light::green(title, &lamp.proof, lamp.checked, SignedDuration::ZERO),
        Colour::Green => Light::green(title, &lamp.proof, lamp.checked, fresh_for),
    }
}

fn of_check(check: &assize_requests::Light) -> Light {
    light(
        check.name.clone(),
        &check.lamp,
        check.fresh_until.duration_since(check.lamp.checked.unwrap_or(check.fresh_until)),
    )
}

fn of_brief(Brief { written, lamp }: &Brief) -> Light {
    light(format!("Brief {}: {}", written.number, written.wording.title), lamp, FOR_GOOD)
}

pub fn lights_of(affairs: &Affairs) -> impl Iterator<Item = Light> {
    let started = affairs.briefs.iter().filter(|brief| brief.written.state == BriefState::Started);
    affairs.checks.iter().map(of_check).chain(started.map(of_brief))
}

pub fn sections(affairs: &Affairs) -> Markup {
    let (archived, current): (Vec<&Brief>, Vec<&Brief>) =
        affairs.briefs.iter().partition(|one| one.written.state == BriefState::Archived);
    html! {
        section.card #briefs {
            h2 { "Briefs" }
            p.muted { "Notes to your agents, who read them with " code { "assize briefs" } " or by MCP once you have started them." }
            ul.rows { @for one in current { (brief(one)) } }
            details #new-brief { summary { "Write a brief" } (editor(None)) }
            @if !archived.is_empty() { details #archived { summary { "Archived" } ul.rows { @for one in archived.into_iter().rev() { (brief(one)) } } } }
        }
        section.card #checks {
            h2 { "Outside checks" }
            @if affairs.checks.is_empty() { (empty("No check has posted a result.", html! { "End a backup or a probe with " code { "assize lights post NAME passed --proof TEXT" } "." })) }
            (lights(affairs.checks.iter().map(of_check)))
        }
    }
}

fn brief(brief: &Brief) -> Markup {
    let written = &brief.written;
    let (number, revision, is_started) =
        (written.number.to_string(), written.revision.to_string(), written.state == BriefState::Started);
    let own = [("number", number.as_str()), ("revision", revision.as_str())];
    html! {
        li id={ "brief-" (number) } {
            p.facts {
                strong { (line(&written.wording.title)) } (badge(if is_started { Tone::Info } else { Tone::Plain }, written.state.word()))
                @if let Some(place) = &written.wording.place { code { (line(place)) } }
                (time(written.changed))
            }
            p.prose { (block(&written.wording.text)) }
            @if let Some(report) = &written.report { figure.quote { pre { (block(&report.text)) } figcaption { "The agent's report, at " (time(report.time)) } } }
            @if written.started.is_some() { (lights([of_brief(brief)])) }
            div.fields {
                @if is_started { (button("pause-brief", &own, "Pause")) } @else { (button("start-brief", &own, "Start")) }
                @if written.state != BriefState::Archived { (button("archive-brief", &own, "Archive")) }
            }
            details id={ "edit-" (number) "-" (revision) } { summary { "Edit, which pauses it" } (editor(Some((&number, &written.wording)))) }
        }
    }
}

fn editor(old: Option<(&str, &Wording)>) -> Markup {
    let (number, wording) = old.unzip();
    html! {
        form.stacked data-post=(if old.is_some() { "edit-brief" } else { "add-brief" }) {
            input type="hidden" name="number" value=[number];
            label { "Title" input name="title" required maxlength="100" value=[wording.map(|own| &own.title)]; }
            label { "Text" textarea name="text" rows="4" required { (wording.map_or("", |own| &own.text)) } }
            label { "Only for agents in this folder (optional)" input name="place" value=[wording.and_then(|own| own.place.as_ref())]; }
            label { "The outside check that shows it done (optional)" input name="light" value=[wording.and_then(|own| own.light.as_ref())]; }
            button.primary { "Save" }
        }
    }
}
