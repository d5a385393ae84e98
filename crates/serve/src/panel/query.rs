//! What a page is asked for, and links to pages.

use assize_findings::Session;
use jiff::civil::Date;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::parts::UNKNOWN;

/// One set of fields serves all pages, so that a filter carries over from a chart to its rows.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Query {
    pub id: Option<String>,
    /// A step's id, or `line:N`.
    pub step: Option<String>,
    pub q: Option<String>,
    pub from: Option<Date>,
    pub to: Option<Date>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub project: Option<String>,
    pub kind: Option<String>,
    pub rule: Option<String>,
    pub status: Option<String>,
    pub days: Option<u8>,
    /// Where in a list the page starts.
    pub at: Option<u64>,
}

/// What charts and filters know of a session, a finding or a block.
#[derive(Clone, Copy)]
pub struct Traits<'a> {
    pub day: Option<Date>,
    pub agent: &'a str,
    pub model: &'a str,
    /// Its name.
    pub project: &'a str,
}

impl<'a> Traits<'a> {
    pub fn of(session: &'a Session, day: Option<Date>) -> Traits<'a> {
        let model = session.begin.model.as_deref().unwrap_or(UNKNOWN);
        Traits { day, agent: &session.begin.format, model, project: &session.project.name }
    }
}

impl Query {
    pub fn of(id: &str) -> Query {
        Query { id: Some(id.to_owned()), ..Query::default() }
    }

    pub fn link(&self, page: &str) -> String {
        match serde_urlencoded::to_string(self).unwrap_or_default().as_str() {
            "" => format!("#/{page}"),
            query => format!("#/{page}?{query}"),
        }
    }

    pub fn starting_at(&self, at: u64) -> Query {
        Query { at: Some(at), step: None, ..self.clone() }
    }

    pub fn start(&self) -> usize {
        self.at.unwrap_or_default().min(u32::MAX.into()) as usize
    }

    pub fn allows(&self, traits: Traits) -> bool {
        let fits = |wanted: &Option<String>, own: &str| wanted.as_ref().is_none_or(|wanted| wanted == own);
        traits.day >= self.from
            && self.to.is_none_or(|to| traits.day.is_some_and(|day| day <= to))
            && fits(&self.agent, traits.agent)
            && fits(&self.model, traits.model)
            && fits(&self.project, traits.project)
    }

    /// The filters in force, each with a link that drops it.
    pub fn chips(&self, page: &str) -> Markup {
        let rest = || Query { at: None, ..self.clone() };
        let days = self.from.or(self.to).map(|_| match (self.from, self.to) {
            (Some(from), Some(to)) if from == to => from.to_string(),
            (from, to) => [from, to].map(|day| day.map_or("…".to_owned(), |day| day.to_string())).join(" to "),
        });
        let chips = [
            (days, Query { from: None, to: None, ..rest() }),
            (self.agent.clone(), Query { agent: None, ..rest() }),
            (self.model.clone(), Query { model: None, ..rest() }),
            (self.project.clone(), Query { project: None, ..rest() }),
            (self.kind.clone(), Query { kind: None, ..rest() }),
            (self.rule.as_ref().map(|_| "one rule".to_owned()), Query { rule: None, ..rest() }),
        ];
        html! {
            div.chips {
                @for (name, without) in chips {
                    @if let Some(name) = name {
                        a.chip href=(without.link(page)) title="Drop this filter" { (assize_report::html::brief(&name, 60)) " ×" }
                    }
                }
            }
        }
    }
}

pub fn step_link(session: &str, step: &str) -> String {
    Query { step: Some(step.to_owned()), ..Query::of(session) }.link("session")
}
