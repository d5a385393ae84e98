//! The decisions that commands have asked for, and that wait for a touch.

use assize_home::records::hand::{Decision, Proposal};
use assize_home::{Home, Ledger, Writer};
use jiff::Timestamp;

use crate::{Proof, Refused, admit};

/// More than a person would read.
const MOST_WAITING: usize = 500;

#[derive(Debug, thiserror::Error)]
#[error("not done yet: decision {id} waits for a touch of your key, under \"Your hand\" in `assize serve`")]
pub struct Queued {
    pub id: String,
}

/// How a decision comes by the touch that it may need.
#[derive(Clone, Copy)]
pub enum Way<'p> {
    /// It waits for the panel.
    Queue,
    /// It is made in the panel. With no proof, the error is [`NeedsTouch`](crate::NeedsTouch).
    Touch(Option<&'p Proof>),
}

impl Way<'_> {
    /// After this, the decision's events can be recorded.
    pub fn clear<'h>(self, mut writer: Writer<'h>, decision: &Decision) -> anyhow::Result<Writer<'h>> {
        match self {
            Way::Queue => or_queue(writer, decision),
            Way::Touch(proof) => admit(&mut writer, decision, proof).map(|()| writer),
        }
    }
}

/// Gives the writer back if the decision needs no touch. Otherwise it is queued, and the error is [`Queued`].
pub fn or_queue<'h>(mut writer: Writer<'h>, decision: &Decision) -> anyhow::Result<Writer<'h>> {
    let (ledger, id) = (&writer.snapshot.ledger, decision.id());
    if !ledger.hand.guards(decision) {
        return Ok(writer);
    }
    if !ledger.cover.proposals.contains_key(&id) {
        if ledger.cover.proposals.len() >= MOST_WAITING {
            return Err(Refused(format!("{MOST_WAITING} decisions wait for a touch already: see `assize hand`")).into());
        }
        writer.record(&Proposal { decision: decision.clone(), refused: false, time: Timestamp::now() })?;
    }
    writer.commit(&[])?;
    Err(Queued { id }.into())
}

/// With their ids, oldest first.
pub fn waiting(ledger: &Ledger) -> Vec<(&String, &Proposal)> {
    let mut all: Vec<_> = ledger.cover.proposals.iter().filter(|_| ledger.hand.has_keys()).collect();
    all.sort_by_key(|(_, proposal)| proposal.time);
    all
}

/// `start` is the start of its id, which is returned whole.
pub fn refuse(home: &Home, start: &str) -> anyhow::Result<String> {
    let mut writer = home.write_at_a_glance(Vec::new())?;
    let mut found = waiting(&writer.snapshot.ledger);
    found.retain(|(id, _)| !start.is_empty() && id.starts_with(start));
    let (id, decision) = match found[..] {
        [(id, proposal)] => (id.clone(), proposal.decision.clone()),
        [] => return Err(Refused(format!("no decision that waits has the id `{start}`: see `assize hand`")).into()),
        _ => return Err(Refused(format!("`{start}` starts several ids, so type more of one")).into()),
    };
    writer.record(&Proposal { decision, refused: true, time: Timestamp::now() })?;
    writer.commit(&[]).map(|_| id)
}
