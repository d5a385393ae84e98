//! One file for each page.

mod agents;
mod blocks;
mod briefs;
pub mod dashboard;
pub mod finding;
mod findings;
mod grants;
pub mod hand;
mod ledger;
pub mod overview;
pub mod privacy;
pub mod rules;
mod schedule;
mod session;
mod sessions;
mod steps;

use assize_home::Home;
use assize_report::html::line;
use assize_text::count;
use maud::{Markup, html};

use super::Panel;
use super::parts::{empty, heading};
use super::query::Query;
use super::sight::{Sight, Standing};
use crate::Failure;

/// What a page is drawn from.
pub struct Scene<'a> {
    pub home: &'a Home,
    pub panel: &'a Panel,
    pub sight: &'a Sight,
    pub query: Query,
}

pub fn draw(name: &str, scene: &Scene) -> Result<Markup, Failure> {
    let page: fn(&Scene, &Standing) -> Result<Markup, Failure> = match name {
        // These have most to say when the home cannot be read.
        "overview" => return Ok(overview::page(scene)),
        "ledger" => return Ok(ledger::page(scene)),
        "schedule" => return Ok(schedule::page(scene)),
        "hand" if scene.sight.standing.is_err() => {
            return Ok(hand::page(&hand::Affairs::of(scene.home, &scene.home.ledger()?)?));
        }
        "dashboard" => |scene, standing| Ok(dashboard::page(scene, standing)),
        "blocks" => |scene, standing| Ok(blocks::page(scene, standing)),
        "findings" => |scene, standing| Ok(findings::page(scene, standing)),
        "finding" => finding::page,
        "sessions" => sessions::page,
        "session" => session::page,
        "rules" => |scene, standing| Ok(rules::page(scene, standing)),
        "agents" => |_, standing| Ok(agents::page(standing)),
        "privacy" => |scene, standing| Ok(privacy::page(scene, standing)),
        "hand" => |_, standing| Ok(hand::page(&standing.hand)),
        _ => return Err(Failure::not_found("there is no such page")),
    };
    Ok(match &scene.sight.standing {
        Ok(standing) => html! { (progress(standing)) (page(scene, standing)?) },
        Err(cause) => html! {
            (heading(name, "The home cannot be read", line(cause)))
            section.card { (empty("Nothing here could be trusted.", html! { "See the " a href="#/ledger" { "ledger" } ", or run " code { "assize verify --home DIR" } "." })) }
        },
    })
}

fn progress(standing: &Standing) -> Markup {
    html! {
        @if standing.archive.unread > 0 {
            p.notice.info { "Reading the archive: " (count(standing.archive.unread, "session")) " to go. Lists and charts lack them until then." }
        }
    }
}
