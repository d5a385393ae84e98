//! The way back from lost keys. An agent can take it too, so it is slow and loud.

use assize_home::records::hand::{KeyLoss, LossStep};
use assize_home::{Hand, Home};
use jiff::{SignedDuration, Timestamp};

use crate::{Refused, words};

/// For how long every command says that the keys were removed.
const LOUD_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Reports the loss or, once that report is due, removes all keys. Returns when it will be due, if it is not yet.
pub fn report(home: &Home, reason: &str) -> anyhow::Result<Option<Timestamp>> {
    let (reason, mut writer) = (words(reason, "the reason")?, home.write_at_a_glance(Vec::new())?);
    let (hand, time) = (&writer.snapshot.ledger.hand, Timestamp::now());
    let step = match &hand.loss {
        _ if !hand.has_keys() => return Err(Refused("no key is enrolled".to_owned()).into()),
        Some(report) if time < report.due() => return Ok(Some(report.due())),
        Some(_) => LossStep::Completed,
        None => LossStep::Reported,
    };
    writer.record(&KeyLoss { step, reason, time })?;
    Ok(writer.commit(&[])?.ledger.hand.loss.as_ref().map(KeyLoss::due))
}

pub fn call_off(home: &Home) -> anyhow::Result<()> {
    let mut writer = home.write_at_a_glance(Vec::new())?;
    let report = writer.snapshot.ledger.hand.loss.clone();
    let report = report.ok_or_else(|| Refused("no key is reported lost".to_owned()))?;
    writer.record(&KeyLoss { step: LossStep::CalledOff, time: Timestamp::now(), ..report })?;
    writer.commit(&[]).map(drop)
}

/// The removal that everybody should still be told of.
pub fn recent(hand: &Hand) -> Option<&KeyLoss> {
    hand.completed_losses.last().filter(|loss| Timestamp::now().duration_since(loss.time) < LOUD_FOR)
}
