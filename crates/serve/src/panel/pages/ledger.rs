//! Every event of the ledger, the latest first, each with whether its hash holds.

use assize_home::{Line, Soundness};
use assize_report::html::{Tone, badge, block, brief, lights, time};
use maud::{Markup, html};
use serde_json::Value;

use super::{Scene, overview};
use crate::panel::parts::{empty, heading, paged, select};

const MOST_SHOWN_CHARS: usize = 20_000;

pub fn page(scene: &Scene) -> Markup {
    let (query, sight) = (&scene.query, scene.sight);
    let is_chosen = |(_, line): &(usize, &Line)| {
        query.kind.as_ref().is_none_or(|kind| *kind == line.kind)
            && query.q.as_ref().is_none_or(|text| line.text.contains(text.trim()))
    };
    let (rows, pager) = paged(sight.lines.iter().enumerate().rev().filter(is_chosen), query, "ledger");
    html! {
        (heading("ledger", "Ledger", html! { "Every event, the latest first. New ones appear as they are written." }))
        section.card { (lights([overview::ledger_light(sight)])) }
        div.toolbar {
            form.fields data-go="ledger" role="search" {
                input name="q" type="search" value=[&query.q] placeholder="An id, a digest or any text" aria-label="Filter" maxlength="400" data-key="/";
                (select("kind", "Any type", &query.kind, sight.kinds.iter().map(String::as_str)))
                button { "Filter" }
            }
        }
        section.card {
            @if sight.lines.is_empty() { (empty("The ledger is empty.", html! { "It fills when " code { "assize run" } " reads a session." })) }
            @else if rows.is_empty() { (empty("No event passes this filter.", html! { a href="#/ledger" { "Show all of them." } })) }
            @for (at, line) in rows { (event(at + 1, line)) }
            (pager)
        }
    }
}

fn event(number: usize, line: &Line) -> Markup {
    let value: Value = serde_json::from_str(&line.text).unwrap_or_default();
    let fields = value["data"].as_object().into_iter().flatten().filter(|(name, _)| *name != "time");
    let field = |(name, value): (&String, &Value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let short =
            assize_text::pattern!(r"\b([0-9a-f]{8})[0-9a-f-]{12,}").replace_all(assize_text::clip(&text, 200), "$1");
        format!("{name} {}", assize_text::clip(&short, 60))
    };
    html! {
        details.event id={ "line-" (number) } {
            summary data-row {
                span.serial { (number) }
                @match line.soundness {
                    Soundness::Chained => (badge(Tone::Good, "chained")),
                    Soundness::Broken => (badge(Tone::Bad, "broken")),
                    Soundness::AfterBreak => (badge(Tone::Plain, "after a break")),
                }
                span.tool { (brief(&line.kind, 30)) }
                span.subject { (brief(&fields.take(4).map(field).collect::<Vec<_>>().join(" · "), 140)) }
                @if let Some(at) = value["data"]["time"].as_str().and_then(|text| text.parse::<jiff::Timestamp>().ok()) { span.muted { (time(at)) } }
            }
            pre.output { (block(assize_text::clip(&line.text, MOST_SHOWN_CHARS))) }
        }
    }
}
