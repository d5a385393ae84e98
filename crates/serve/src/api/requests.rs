//! Requests for a go, briefs, lights and the brake. Nothing here can grant, or lift the brake.

use assize_hand::brake::{self, State};
use assize_requests::{Answer, Ask, Brief, BriefQuery, Light, NewLight, NewReport, Page, Query, Request};

use super::input::{Nothing, Reason, number};
use crate::{Core, Failure};

pub fn list(core: &Core, _: &str, query: Query) -> Result<Page, Failure> {
    Ok(assize_requests::requests(&core.home, &query)?)
}

pub fn ask(core: &Core, _: &str, ask: Ask) -> Result<Answer, Failure> {
    Ok(assize_requests::ask(&core.home, ask)?)
}

pub fn show(core: &Core, id: &str, _: Nothing) -> Result<Request, Failure> {
    Ok(assize_requests::request(&core.home, number(id)?)?)
}

pub fn fail(core: &Core, id: &str, reason: Reason) -> Result<Request, Failure> {
    Ok(assize_requests::report_failure(&core.home, number(id)?, reason.words()?)?)
}

pub fn briefs(core: &Core, _: &str, query: BriefQuery) -> Result<Vec<Brief>, Failure> {
    Ok(assize_requests::briefs(&core.home, &query)?)
}

pub fn report(core: &Core, id: &str, report: NewReport) -> Result<Brief, Failure> {
    Ok(assize_requests::report_on_brief(&core.home, number(id)?, report)?)
}

pub fn lights(core: &Core, _: &str, _: Nothing) -> Result<Vec<Light>, Failure> {
    Ok(assize_requests::lights(&core.home)?)
}

pub fn post_light(core: &Core, _: &str, light: NewLight) -> Result<Light, Failure> {
    Ok(assize_requests::post_light(&core.home, light)?)
}

pub fn brake(core: &Core, _: &str, _: Nothing) -> Result<State, Failure> {
    Ok(State::of(&core.home)?)
}

pub fn pull_brake(core: &Core, _: &str, reason: Reason) -> Result<State, Failure> {
    brake::pull(&core.home, reason.words()?)?;
    Ok(State::of(&core.home)?)
}
