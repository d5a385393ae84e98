//! The rows behind the dashboard's guardrail blocks.

use std::collections::HashSet;

use assize_event::wire::Denier;
use assize_report::html::{Tone, badge, brief, time};
use maud::{Markup, html};

use super::Scene;
use crate::panel::archive::facts::Block;
use crate::panel::archive::{Archive, Entry};
use crate::panel::parts::{day_of, empty, heading, paged};
use crate::panel::query::{Traits, step_link};
use crate::panel::sight::Standing;

/// Each once, though a resume repeats it.
pub fn all(archive: &Archive) -> impl Iterator<Item = (&Entry, &Block, Traits<'_>)> {
    let mut seen = HashSet::new();
    let all = archive.sessions.iter().flat_map(|entry| entry.facts.blocks.iter().rev().map(move |block| (entry, block)));
    all.filter(move |(_, block)| seen.insert(&block.step))
        .map(|(entry, block)| (entry, block, Traits { day: day_of(block.time).or(entry.day), ..entry.traits() }))
}

pub fn page(scene: &Scene, standing: &Standing) -> Markup {
    let (rows, pager) = paged(all(&standing.archive).filter(|(.., traits)| scene.query.allows(*traits)), &scene.query, "blocks");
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
                        a.title href=(step_link(&entry.slot, &block.step)) data-row { code { (brief(&block.what, 160)) } }
                        p.facts { (badge(Tone::Warn, format!("by {}", by(block.by)))) span { (brief(traits.project, 60)) } span { (brief(traits.agent, 40)) } (time(block.time)) }
                    }
                }
            }
            (pager)
        }
    }
}
