//! The HTTP API. One list of operations gives both the routes and the OpenAPI document.

pub mod analysis;
pub mod input;
mod openapi;
mod operation;
pub mod paging;
pub mod record;
pub mod requests;
pub mod saalis;

use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use self::operation::Operation;
use crate::server::Site;
use crate::{Failure, blocking};

fn operations() -> Vec<Operation> {
    let (decisions, answer) = ("/v1/decisions", "/v1/decisions/{id}/human_response");
    vec![
        Operation::post("/v1/decisions/resolve", "resolve", "Make one answer of several proposals", saalis::resolve),
        Operation::post(answer, "respond", "Answer a deferred decision", saalis::respond).for_person(),
        Operation::get(decisions, "decisions", "The decisions, newest first", saalis::decisions),
        Operation::get("/v1/decisions/{id}", "decision", "A decision's verdict", saalis::decision),
        Operation::get("/v1/decisions/{id}/audit", "events", "A decision's events, oldest first", saalis::events),
        Operation::get("/v1/audit/events/{id}", "event", "One event of a decision", saalis::event),
        Operation::get("/v1/sessions", "sessions", "The sessions, newest first", record::sessions),
        Operation::get("/v1/sessions/{id}", "session", "One session", record::session),
        Operation::get("/v1/findings", "findings", "The findings, worst first", record::findings),
        Operation::get("/v1/findings/{id}", "finding", "One finding", record::finding),
        Operation::post("/v1/findings/{id}/confirm", "confirm", "Confirm a finding", record::confirm).for_person(),
        Operation::post("/v1/findings/{id}/dismiss", "dismiss", "Dismiss a finding", record::dismiss).for_person(),
        Operation::get("/v1/audits", "audits", "The audits, oldest first", record::audits),
        Operation::get("/v1/audits/{id}", "audit", "One audit", record::audit),
        Operation::get("/v1/overlap", "overlaps", "Where sessions ran into one another, worst first", record::overlaps),
        Operation::get("/v1/overlap/claims", "claims", "The open claims, and the sessions at work", record::claims),
        Operation::get("/v1/cases", "cases", "The cases that wait for an analyst, most urgent first", analysis::cases),
        Operation::get("/v1/opinions", "opinions", "The opinions, newest session first", analysis::opinions),
        Operation::post("/v1/opinions", "submit", "Hand in an opinion on a case", analysis::submit),
        Operation::get("/v1/requests", "requests", "The requests for a go, newest first", requests::list),
        Operation::post("/v1/requests", "request", "Ask for a go, or use the grant for it", requests::ask),
        Operation::get("/v1/requests/{id}", "show_request", "One request. This uses no grant", requests::show),
        Operation::post("/v1/requests/{id}/failure", "fail", "Report that an operation went wrong", requests::fail),
        Operation::get("/v1/briefs", "briefs", "The person's briefs", requests::briefs),
        Operation::post("/v1/briefs/{id}/reports", "report", "Report on a brief", requests::report),
        Operation::get("/v1/lights", "lights", "The results of outside checks, worst first", requests::lights),
        Operation::post("/v1/lights", "post_light", "Post the result of an outside check", requests::post_light),
        Operation::get("/v1/brake", "brake", "Whether the brake is pulled", requests::brake),
        Operation::post("/v1/brake", "pull_brake", "Pull the brake", requests::pull_brake),
    ]
}

pub(crate) fn routes(site: &Arc<Site>) -> Router<Arc<Site>> {
    let ready = async |State(site): State<Arc<Site>>| {
        // The cause may name a path, and this route takes no token.
        let unready =
            |_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the home cannot be used: run `assize verify --home`");
        blocking(move || saalis::probe(&site.core).map_err(unready)).await.map(|()| Json(json!({"status": "ok"})))
    };
    let metrics = async |State(site): State<Arc<Site>>| {
        let text = site.core.arbiter.metrics.text().map_err(Failure::from);
        text.map(|text| ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text))
    };
    let open = Router::new()
        .route("/healthz", get(async || Json(json!({"status": "ok"}))))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(async || Json(openapi::document(&operations()))));
    operations().into_iter().fold(open, |router, operation| router.route(operation.path, operation.route(site)))
}
