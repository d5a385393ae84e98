//! The panel. Its shell holds no data: a script fetches each page with the token, and posts each action.

mod actions;
mod archive;
mod charts;
mod pages;
mod parts;
mod query;
mod shell;
mod sight;
mod timers;

use std::sync::{Arc, Mutex};

use assize_hand::Challenges;
use assize_home::Home;
use assize_report::html::Light;
use axum::extract::{Path, RawQuery, State};
use axum::response::Html;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

pub(crate) use self::shell::assets;
use self::sight::Sight;
use crate::api::input;
use crate::server::Site;
use crate::{Core, Failure, Latest, blocking, view};

pub(crate) struct Panel {
    is_watching: bool,
    finish_forgetting: fn(&Home) -> anyhow::Result<()>,
    sight: Latest<Sight>,
    challenges: Challenges,
    /// What the two buttons that check something last found.
    home_check: Mutex<Option<Light>>,
    masks_check: Mutex<Option<Light>>,
}

impl Panel {
    pub fn new(is_watching: bool, finish_forgetting: fn(&Home) -> anyhow::Result<()>) -> Panel {
        let (sight, challenges, home_check, masks_check) = Default::default();
        Panel { is_watching, finish_forgetting, sight, challenges, home_check, masks_check }
    }

    fn sight(&self, core: &Core) -> anyhow::Result<Arc<Sight>> {
        self.sight.get(core.home.stamp(), view::FRESH_FOR, |earlier| Ok(Sight::of(core, earlier)))
    }
}

pub(crate) fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/panel/state", get(state))
        .route("/panel/pages/{name}", get(page))
        .route("/panel/actions/{name}", post(actions::act))
}

/// The script asks for this every second, and fetches its page again when `version` has changed.
async fn state(State(site): State<Arc<Site>>) -> Result<Json<Value>, Failure> {
    blocking(move || {
        let sight = site.panel.sight(&site.core)?;
        let standing = sight.standing.as_ref().ok();
        if standing.is_some_and(|standing| standing.archive.unread > 0) {
            site.panel.sight.expire();
        }
        let run = site.core.home.last_run().map(|run| run.time);
        let (findings, hand) = standing.map(|standing| (standing.open_findings, standing.hand.waiting())).unzip();
        Ok(Json(json!({"version": format!("{} {run:?}", sight.time), "badges": {"findings": findings, "hand": hand}})))
    })
    .await
}

async fn page(
    State(site): State<Arc<Site>>,
    Path(name): Path<String>,
    RawQuery(query): RawQuery,
) -> Result<Html<String>, Failure> {
    blocking(move || {
        let (query, sight) = (input::query(query.unwrap_or_default().as_bytes())?, site.panel.sight(&site.core)?);
        Ok(Html(
            pages::draw(&name, &pages::Scene { home: &site.core.home, panel: &site.panel, sight: &sight, query })?.0,
        ))
    })
    .await
}
