//! Checks every touch on a ledger again, with no server and no authenticator.

use std::collections::HashSet;

use assize_home::{Home, Ledger, Touched};
use assize_text::{count, visible};

use crate::webauthn;

#[derive(Default)]
pub struct Review {
    pub faults: Vec<String>,
    /// What a reader should know even if all is sound.
    pub notes: Vec<String>,
}

/// `ledger` is a whole one.
pub fn review(home: &Home, ledger: &Ledger) -> Review {
    let (Ledger { hand, cover, .. }, mut nonces) = (ledger, HashSet::new());
    let (mut faults, mut notes) = (Vec::new(), Vec::new());
    for Touched { seq, touch, key } in &cover.touches {
        let is_fresh = nonces.insert(&touch.assertion.nonce);
        let fault = webauthn::check(touch, key.as_ref()).err().map(|fault| fault.0);
        let fault = fault.or_else(|| (!is_fresh).then(|| "it has been used before".to_owned()));
        faults.extend(fault.map(|fault| (seq, format!("the touch is false: {fault}"))));
    }
    let unproven = |kind| format!("unsigned: this `{kind}` lowers scrutiny, and lacks the proof that it needs");
    faults.extend(cover.unproven.iter().map(|(seq, kind)| (seq, unproven(kind))));
    faults.sort();
    let mut faults: Vec<String> =
        faults.into_iter().map(|(seq, fault)| format!("ledger.ndjson: line {}: {fault}", seq + 1)).collect();
    let damaged = hand.signed_config().and_then(|signed| home.check_copies(signed).err());
    faults.extend(damaged.map(|error| format!("{error:#}")));
    if has_false_index(home, ledger) {
        faults.push("index.db: edited: it disagrees with the ledger on the keys or the brake; delete it".to_owned());
    }

    if !cover.touches.is_empty() {
        notes.push(format!(
            "{} checked; {} enrolled",
            count(cover.touches.len(), "touch"),
            count(hand.keys.len(), "key")
        ));
    }
    notes.extend(hand.keys.iter().map(|key| format!("key {}: {}", key.fingerprint(), visible(&key.name))));
    notes.extend(hand.completed_losses.iter().map(|loss| {
        format!("all keys were removed without a touch at {:.0}, as lost: {}", loss.time, visible(&loss.reason))
    }));
    Review { faults, notes }
}

fn has_false_index(home: &Home, ledger: &Ledger) -> bool {
    // A writer may have come between the two.
    let is_still_current = || home.ledger().is_ok_and(|now| now.head() == ledger.head());
    home.hand().is_ok_and(|known| *known != ledger.hand) && is_still_current()
}
