//! Puts a touch on the ledger, ahead of the events that it allows.

use assize_home::records::hand::{Decision, Touch};
use assize_home::{Hand, Journal, NeedsTouch, Projection, Writer};
use jiff::Timestamp;

use crate::{Proof, Refused, webauthn};

/// A hold on the home's lock.
pub trait Book {
    fn hand(&self) -> &Hand;
    fn record_touch(&mut self, touch: &Touch) -> anyhow::Result<()>;
}

impl Book for Writer<'_> {
    fn hand(&self) -> &Hand {
        &self.snapshot.ledger.hand
    }

    fn record_touch(&mut self, touch: &Touch) -> anyhow::Result<()> {
        self.record(touch)
    }
}

impl<P: Projection> Book for Journal<'_, P> {
    fn hand(&self) -> &Hand {
        Journal::hand(self)
    }

    fn record_touch(&mut self, touch: &Touch) -> anyhow::Result<()> {
        self.record(touch)
    }
}

/// After this, the decision's events can be recorded. It fails with [`NeedsTouch`] or [`Refused`].
pub fn admit(book: &mut impl Book, decision: &Decision, proof: Option<&Proof>) -> anyhow::Result<()> {
    if !book.hand().guards(decision) {
        return Ok(());
    }
    let Proof { assertion, origin } = proof.ok_or_else(|| NeedsTouch(decision.clone()))?;
    let touch = Touch {
        decision: decision.clone(),
        origin: origin.clone(),
        assertion: assertion.clone(),
        time: Timestamp::now(),
    };
    webauthn::check(&touch, book.hand().signer(&assertion.key, decision).as_ref())
        .map_err(|fault| Refused(format!("the touch is refused: {fault}")))?;
    book.record_touch(&touch)
}

/// Whether a key that is still enrolled signed it.
pub fn holds(hand: &Hand, touch: &Touch) -> bool {
    webauthn::check(touch, hand.keys.iter().find(|key| key.id == touch.assertion.key)).is_ok()
}
