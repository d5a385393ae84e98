//! The rows behind the dashboard's guardrail blocks.

use assize_event::wire::Denier;
use assize_report::html::{Tone, badge, brief, time};
use maud::{Markup, html};

use super::Scene;
use crate::panel::parts::{empty, heading, paged};
use crate::panel::query::step_link;
use crate::panel::sight::Standing;

pub fn page(scene: &Scene, standing: &Standing) -> Markup {
    let (rows, pager) =
        paged(standing.archive.blocks().filter(|(.., traits)| scene.query.allows(*traits)), &scene.query, "blocks");
    let by = |denier| match denier {
        Denier::Human => "you",
        Denier::Hook => "a hook",
        _ => "a permission rule",
    };
    html! {
        (heading("dashboard", "Guardrail blocks", html! { "Calls that were denied, and hooks that stopped an agent, as the transcripts record them." }))
        div.toolbar { (scene.query.chips("blocks")) }
        section.card {
            @if rows.is_empty() { (empty("Nothing was blocked.", html! { "Drop a filter, or go back to the " a href="#/dashboard" { "dashboard" } "." })) }
            ul.rows {
                @for (entry, block, traits) in rows {
                    li {
                        a.title.one-line href=(step_link(&entry.slot, &block.step)) data-row { code { (brief(&block.what, 160)) } }
                        p.facts { (badge(Tone::Warn, format!("by {}", by(block.by)))) span { (brief(traits.project, 60)) } span { (brief(traits.agent, 40)) } (time(block.time)) }
                    }
                }
            }
            (pager)
        }
    }
}
