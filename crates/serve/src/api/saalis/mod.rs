//! The arbiter, behind the routes and bodies of saalis's sidecar.

mod asked;
mod events;
mod metrics;
pub mod settings;
mod store;
mod verdict;

use std::time::{Duration, Instant};

use assize_arbiter::Question;
use assize_desk::questions::{self, Arbitrated, Asking};
use assize_event::wire::Resolution;
use assize_home::Home;
use assize_home::records::Response;
use assize_judge::Settings;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use self::asked::{Asked, HumanResponse};
use self::events::{Event, EventQuery};
use self::metrics::Metrics;
use self::store::{Recorder, Stored};
use self::verdict::{Status, Verdict};
use super::input::Nothing;
use super::paging::{Limit, Page, Paging};
use crate::{Core, Failure, Latest};

/// An edit of the config shows at once. A signature on it, which is in the ledger, shows after this.
const SETTINGS_FRESH_FOR: Duration = Duration::from_secs(1);
const MOST_RESPONSE_BYTES: usize = 4000;

pub struct Arbiter {
    settings: Latest<Settings>,
    recorder: Recorder,
    pub metrics: Metrics,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DecisionQuery {
    status: Option<Status>,
    limit: Limit,
    /// The `next` of the page before.
    offset: u32,
}

impl Arbiter {
    pub fn new() -> anyhow::Result<Arbiter> {
        Ok(Arbiter { settings: Latest::default(), recorder: Recorder::default(), metrics: Metrics::new()? })
    }

    /// A variable that is wrong would fail every question, so it stops the server from starting.
    pub fn check_variables(&self, home: &Home) -> anyhow::Result<()> {
        if settings::has_variables() { assize_judge::can_arbitrate(&settings::of(home)?, home) } else { Ok(()) }
    }

    /// Returns once the decision is on disk.
    pub fn decide(&self, home: &Home, question: &Question) -> Result<Stored, Failure> {
        let (started, time) = (Instant::now(), Timestamp::now());
        let settings = self.settings.get(home.config_stamp(), SETTINGS_FRESH_FOR, |_| settings::of(home))?;
        settings.arbiter.weighed_for(question).map_err(|why| Failure::invalid("agents", why))?;
        let question = questions::masked(question)?;
        let decision = assize_judge::arbitrate(&question, &settings, Some(home)).map_err(Failure::refused)?;
        let nonce = getrandom::u64().map_err(|error| anyhow::anyhow!("cannot make an id: {error}"))?;
        let arbitrated = Arbitrated { question, decision, asked: Some(Asking { nonce, time }) };
        let line = serde_json::to_vec(&arbitrated)?;
        serde_json::from_slice::<Arbitrated>(&line).map_err(|_| Failure::invalid("", "it is nested too deeply"))?;
        let recorded = self.recorder.record(home, line, arbitrated.decision.status);
        let record = recorded.inspect_err(|_| self.metrics.count_failed_write())?;
        let stored = Stored { first_time: record.time, arbitrated, record };
        self.metrics.count(&Verdict::of(&stored), started.elapsed());
        Ok(stored)
    }
}

pub fn probe(core: &Core) -> anyhow::Result<()> {
    settings::of(&core.home)?;
    store::find(&core.home, "").map(drop)
}

pub fn resolve(core: &Core, _: &str, asked: Asked) -> Result<Verdict, Failure> {
    Ok(Verdict::of(&core.arbiter.decide(&core.home, &asked.question()?)?))
}

pub fn respond(core: &Core, id: &str, response: HumanResponse) -> Result<Verdict, Failure> {
    let stored = store::find(&core.home, id)?.filter(|one| one.arbitrated.decision.status == Resolution::Deferred);
    let stored = stored.ok_or_else(|| Failure::not_found("no decision with that id was deferred"))?;
    let answered_before = || Failure::refused("that decision was already resolved");
    if stored.record.chosen.is_some() {
        return Err(answered_before());
    }
    let (chosen, proposal) = stored.choice(&response.winner_proposal_id).ok_or_else(|| {
        Failure::invalid("winner_proposal_id", "it must be the id of a proposal that the policies admitted")
    })?;
    let words = |field: &str, text: &str| match text.len() <= MOST_RESPONSE_BYTES {
        true => Ok(assize_secrets::mask(text).into_owned()),
        false => Err(Failure::invalid(field, format!("it may have {MOST_RESPONSE_BYTES} bytes at most"))),
    };
    let (operator, reason) = (words("operator_id", &response.operator_id)?, words("rationale", &response.rationale)?);
    let answer = questions::answered(&stored.record, chosen, Some(Response { proposal, operator, reason }));
    match store::answer(&core.home, &answer)? {
        true => Ok(Verdict::of(&Stored { record: answer, ..stored })),
        false => Err(answered_before()),
    }
}

pub fn decisions(core: &Core, _: &str, query: DecisionQuery) -> Result<Page<Verdict>, Failure> {
    let paging = Paging { limit: query.limit, offset: query.offset };
    let found = store::list(&core.home, query.status.map(Status::resolution), paging.places())?;
    Ok(paging.page(found).map(|stored| Verdict::of(&stored)))
}

pub fn decision(core: &Core, id: &str, _: Nothing) -> Result<Verdict, Failure> {
    let stored = store::find(&core.home, id)?.ok_or_else(|| Failure::not_found("no decision has that id"))?;
    Ok(Verdict::of(&stored))
}

pub fn events(core: &Core, id: &str, query: EventQuery) -> Result<Vec<Event>, Failure> {
    query.select(store::find(&core.home, id)?.as_ref().map(events::of).unwrap_or_default())
}

pub fn event(core: &Core, id: &str, _: Nothing) -> Result<Event, Failure> {
    let all = store::find_by_relative(&core.home, id)?.as_ref().map(events::of).unwrap_or_default();
    all.into_iter().find(|event| event.id == id).ok_or_else(|| Failure::not_found("no event has that id"))
}
