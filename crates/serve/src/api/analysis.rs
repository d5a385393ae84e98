//! Cases and opinions, for an analyst that comes for them.

use assize_desk::cases::{self, Receipt};
use assize_event::wire::{Case, Opinion};
use assize_findings::distinct;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::paging::{Limit, Page, Paging};
use crate::{Core, Failure};

/// Whose opinions these are. The default is `agent`.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "^[A-Za-z0-9_.-]{1,64}$"))]
pub struct Analyst(pub String);

impl Default for Analyst {
    fn default() -> Analyst {
        Analyst(cases::NAMELESS.to_owned())
    }
}

impl TryFrom<String> for Analyst {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Analyst, &'static str> {
        cases::analyst_name(&name).map(Analyst)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CaseQuery {
    analyst: Analyst,
    limit: Limit,
    /// The `next` of the page before.
    offset: u32,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OpinionQuery {
    /// A session's id.
    session: Option<String>,
    limit: Limit,
    /// The `next` of the page before.
    offset: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct StoredOpinion {
    session: String,
    opinion: Opinion,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Submission {
    #[serde(default)]
    analyst: Analyst,
    #[schemars(schema_with = "complete_opinion")]
    opinion: Value,
}

fn complete_opinion(_: &mut SchemaGenerator) -> Schema {
    assize_judge::opinion_schema().try_into().unwrap_or_default()
}

pub fn cases(core: &Core, _: &str, CaseQuery { analyst, limit, offset }: CaseQuery) -> Result<Page<Case>, Failure> {
    let paging = Paging { limit, offset };
    Ok(paging.page(cases::waiting(&core.home, core.view()?.whole(&core.home)?, &analyst.0, paging.places())?))
}

pub fn opinions(core: &Core, _: &str, query: OpinionQuery) -> Result<Page<StoredOpinion>, Failure> {
    let (view, paging, mut found) = (core.view()?, Paging { limit: query.limit, offset: query.offset }, Vec::new());
    let whole = view.whole(&core.home)?;
    for session in distinct(&whole.sessions).into_iter().rev() {
        let id = &session.begin.id;
        let may_have_any = !session.charges.is_empty()
            || session.examined > 0
            || !core.home.opinions(id).is_ok_and(|stored| stored.is_empty());
        if query.session.as_ref().map_or(may_have_any, |wanted| wanted == id) && found.len() < paging.places().end {
            let opinions = core.home.frame(whole.object_of(session))?.all::<Opinion>()?;
            found.extend(opinions.into_iter().map(|opinion| StoredOpinion { session: id.clone(), opinion }));
        }
    }
    Ok(paging.cut(found))
}

pub fn submit(core: &Core, _: &str, Submission { analyst, opinion }: Submission) -> Result<Receipt, Failure> {
    Ok(cases::submit(&core.home, &opinion.to_string(), &analyst.0)?)
}
