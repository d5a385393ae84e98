//! The brake. Anybody can pull it, and lifting it lowers scrutiny.

use assize_home::Home;
use assize_home::records::hand::{Brake, Decision};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Way, words};

/// If it is pulled already, the first reason stays.
pub fn pull(home: &Home, reason: &str) -> anyhow::Result<()> {
    let reason = words(reason, "the reason")?;
    home.create()?;
    let mut writer = home.write_at_a_glance(Vec::new())?;
    if writer.snapshot.ledger.hand.brake.is_some() {
        return Ok(());
    }
    writer.record(&Brake { pulled: true, reason, time: Timestamp::now() })?;
    writer.commit(&[]).map(drop)
}

pub fn lift(home: &Home, way: Way) -> anyhow::Result<()> {
    let mut writer = home.write_at_a_glance(Vec::new())?;
    if writer.snapshot.ledger.hand.brake.is_some() {
        let lifted = Brake { pulled: false, reason: String::new(), time: Timestamp::now() };
        writer = way.clear(writer, &Decision::of(&lifted)?)?;
        writer.record(&lifted)?;
    }
    writer.commit(&[]).map(drop)
}

/// The brake, which stops analysts, publishing and all grants.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Brake")]
pub struct State {
    pub pulled: bool,
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    pub reason: Option<String>,
}

impl State {
    pub fn of(home: &Home) -> anyhow::Result<State> {
        let (since, reason) = home.hand()?.brake.clone().map(|brake| (brake.time, brake.reason)).unzip();
        Ok(State { pulled: since.is_some(), since, reason: reason.filter(|reason| !reason.is_empty()) })
    }
}
