//! Requests to forget sessions.

use std::collections::BTreeSet;

use assize_event::map_ordered;
use assize_event::wire::Payload;
use assize_findings::Session;
use assize_hand::{Decision, Intent};
use assize_home::records::{Admitted, Forgotten};
use assize_home::{Erasure, Home, Request, Snapshot, Tombstone, Tombstones};
use serde_json::{Map, json};

pub type Stored<'a> = (&'a Admitted, &'a Session);

pub fn stored(snapshot: &Snapshot) -> impl Iterator<Item = Stored<'_>> {
    snapshot.ledger.sessions.values().zip(&snapshot.sessions)
}

pub fn tombstones(home: &Home, chosen: Vec<Stored>) -> anyhow::Result<Vec<Tombstone>> {
    let mut all = Vec::new();
    map_ordered(
        chosen.into_iter().map(|one| (one, 0)),
        |(admitted, session)| Tombstone::of(session, home.frame_if_intact(&admitted.object)?.as_ref()),
        |tombstone| tombstone.map(|tombstone| all.push(tombstone)),
    )?;
    Ok(all)
}

/// A person's request, and what they would sign for it: the slots that they named, and all that go with those.
pub fn request(home: &Home, snapshot: &Snapshot, chosen: Vec<Stored>) -> anyhow::Result<(Request, Decision)> {
    let named: Vec<&String> = chosen.iter().map(|(admitted, _)| &admitted.slot).collect();
    let (request, mut intents) = (Request { by_retention: false, sessions: tombstones(home, chosen)? }, Vec::new());
    if snapshot.ledger.hand.has_keys() && !named.is_empty() {
        let erasure = Erasure::of(home, snapshot, &Tombstones::from_iter(request.sessions.clone()))?;
        let slots: BTreeSet<&String> = erasure.gone.iter().map(|admitted| &admitted.slot).collect();
        let data = Map::from_iter([("slots".into(), json!(slots)), ("named".into(), json!(named))]);
        intents.push(Intent::new(Forgotten::TYPE, data));
    }
    Ok((request, Decision(intents)))
}
