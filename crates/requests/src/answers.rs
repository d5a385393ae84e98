//! What a person says to a request, and what is reported of its operation.

use assize_hand::{Decision, Proof};
use assize_home::Home;
use assize_home::records::requests::{RequestAct, RequestUpdate, Revoked};
use jiff::Timestamp;

use crate::tables::{self, Journal};
use crate::{Problem, Request, State, input, request};

/// For one use, unless `minutes` are given. While a key is enrolled, this takes a touch.
pub fn grant(home: &Home, number: u64, minutes: Option<u8>, proof: Option<&Proof>) -> anyhow::Result<Request> {
    let minutes = input::minutes(minutes)?;
    change(home, number, |journal, request, time| {
        journal.hand().require_no_brake()?;
        require(request.state == State::Pending, &request, "only a pending one can be granted")?;
        let granted = request.grant(minutes, time);
        assize_hand::admit(journal, &Decision::of(&granted)?, proof)?;
        journal.record(&granted)
    })
}

pub fn refuse(home: &Home, number: u64, note: Option<&str>) -> anyhow::Result<Request> {
    let note = input::optional(input::note, "reason", note)?;
    change(home, number, |journal, request, time| {
        require(request.state == State::Pending, &request, "only a pending one can be refused")?;
        journal.record(&RequestUpdate { request: number, act: RequestAct::Refused, note, time })
    })
}

pub fn revoke(home: &Home, number: u64, note: Option<&str>) -> anyhow::Result<Request> {
    let note = input::optional(input::note, "reason", note)?;
    change(home, number, |journal, request, time| {
        require(request.state == State::Granted, &request, "only a grant that can still be used can be revoked")?;
        journal.record(&Revoked { request: number, note, time })
    })
}

/// Disarms every standing grant. Anybody may, since it only raises scrutiny.
pub fn report_failure(home: &Home, number: u64, note: &str) -> anyhow::Result<Request> {
    let note = Some(input::note("reason", note)?);
    change(home, number, |journal, request, time| {
        require(request.passes > 0, &request, "only one that had its go can have failed")?;
        journal.record(&RequestUpdate { request: number, act: RequestAct::Failed, note, time })
    })
}

fn change(
    home: &Home,
    number: u64,
    record: impl FnOnce(&mut Journal, Request, Timestamp) -> anyhow::Result<()>,
) -> anyhow::Result<Request> {
    tables::write(home, |journal, time| {
        let request = request::find(journal.tables(), number, time)?;
        record(journal, request, time)?;
        request::find(journal.tables(), number, time)
    })
}

fn require(holds: bool, request: &Request, rule: &str) -> Result<(), Problem> {
    let conflict = || Problem::Conflict(format!("request {} is {}: {rule}", request.number, request.state.word()));
    holds.then_some(()).ok_or_else(conflict)
}
