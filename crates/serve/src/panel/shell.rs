//! The page around the pages, with its script and style. None of it has data, so it takes no token.

use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;
use maud::{DOCTYPE, Markup, html};

use crate::server::Site;

const TABS: [(&str, &str); 10] = [
    ("overview", "Overview"),
    ("dashboard", "Dashboard"),
    ("findings", "Findings"),
    ("sessions", "Sessions"),
    ("rules", "Rules"),
    ("agents", "Agents"),
    ("schedule", "Schedule"),
    ("ledger", "Ledger"),
    ("privacy", "Privacy"),
    ("hand", "Your hand"),
];
const KEYS: [(&str, &str); 6] = [
    ("1 … 9, 0", "go to a tab"),
    ("j, k", "next and previous row, finding or page"),
    ("Enter", "open the row"),
    ("c, d", "confirm or dismiss the finding that is open"),
    ("/", "search"),
    ("?", "show this"),
];
const ICON: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#3552b8"/><path d="M4 8.5l3 3 5-7" fill="none" stroke="#fff" stroke-width="2"/></svg>"##;

pub(crate) fn assets() -> Router<Arc<Site>> {
    let style = async || {
        ([(CONTENT_TYPE, "text/css")], [assize_report::html::STYLE, include_str!("assets/panel.css")].concat())
    };
    let script = |text: &'static str| get(async move || ([(CONTENT_TYPE, "text/javascript")], text));
    Router::new()
        .route("/", get(async || Html(shell().0)))
        .route("/panel.css", get(style))
        .route("/panel.js", script(include_str!("assets/panel.js")))
        .route("/actions.js", script(include_str!("assets/actions.js")))
        .route("/keys.js", script(include_str!("assets/keys.js")))
        .route("/icon.svg", get(async || ([(CONTENT_TYPE, "image/svg+xml")], ICON)))
}

fn shell() -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "assize" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/panel.css";
                script type="module" src="/panel.js" {}
            }
            body.panel {
                nav aria-label="Tabs" {
                    a.brand href="#/overview" { img src="/icon.svg" alt="" width="20" height="20"; "assize" }
                    div.tabs {
                        @for (name, title) in TABS { a href={ "#/" (name) } data-tab=(name) { (title) span.count {} } }
                    }
                    div.tools {
                        button.quiet #theme type="button" { "Theme" }
                        button.quiet #show-keys type="button" { "Shortcuts" }
                    }
                }
                div.stage {
                    p.notice.bad #offline role="alert" hidden {
                        "The server does not answer, so nothing here is current. Start it again with " code { "assize serve" } "."
                    }
                    main #page tabindex="-1" { p.muted { "Reading the home…" } noscript { "The panel needs JavaScript. Without it, use assize report --format html." } }
                }
                p #toast role="status" hidden {}
                template #locked {
                    form.card.empty #unlock {
                        h1 { "The panel needs its token" }
                        p { "Open the link that " code { "assize serve" } " printed, or enter the value of " code { "ASSIZE_TOKEN" } "." }
                        div.fields { input name="token" type="password" aria-label="Token" required; button.primary { "Open" } }
                    }
                }
                dialog.card #keys {
                    h2 { "Shortcuts" }
                    dl { @for (key, effect) in KEYS { dt { kbd { (key) } } dd { (effect) } } }
                    p.muted { "Esc closes this." }
                }
            }
        }
    }
}
