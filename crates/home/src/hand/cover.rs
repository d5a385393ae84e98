//! Which events need a touch, and whether each has had one. The signatures are for `assize_hand` to check.

use std::collections::BTreeMap;

use assize_event::wire::Payload;
use assize_event::{Error, Event};
use serde_json::{Map, Value};

use super::Hand;
use crate::records::hand::{Brake, Decision, Intent, Key, KeyLoss, LossStep, Proposal, SignedConfig, Touch};
use crate::records::requests::{Briefed, Granted, StandingGrant};
use crate::records::{Consent, Dismissal, Disposition, Forgotten, SinkSwitch};

type Test = fn(&Map<String, Value>) -> bool;

/// For each type of event that can lower scrutiny: whether one with this data does.
fn lowers_scrutiny(kind: &str) -> Option<Test> {
    Some(match kind {
        Dismissal::TYPE | Forgotten::TYPE | Key::TYPE | SignedConfig::TYPE => |_| true,
        Disposition::TYPE => |data| data.contains_key("dismisses"),
        SinkSwitch::TYPE => |data| data.contains_key("enabled"),
        Consent::TYPE => |data| data.get("given") != Some(&Value::Bool(false)),
        // A receipt of a standing grant rests on the touch that armed it.
        Granted::TYPE => |data| !data.contains_key("class"),
        StandingGrant::TYPE => |data| data.contains_key("terms"),
        Briefed::TYPE => |data| data.get("state").is_some_and(|state| state == "started"),
        Brake::TYPE => |data| data.get("pulled") != Some(&Value::Bool(true)),
        KeyLoss::TYPE => |data| data.get("step").is_some_and(|step| step != "reported" && step != "called-off"),
        _ => return None,
    })
}

#[derive(Debug, thiserror::Error)]
#[error("a key is enrolled, so this takes a touch: do it under \"Your hand\" in `assize serve`")]
pub struct NeedsTouch(pub Decision);

pub struct Touched {
    pub seq: u64,
    pub touch: Touch,
    /// The key that it names, if that could sign at the time.
    pub key: Option<Key>,
}

#[derive(Default)]
pub struct Cover {
    /// The decisions that wait for a touch, by id.
    pub proposals: BTreeMap<String, Proposal>,
    pub touches: Vec<Touched>,
    /// The `seq` and type of each event that lacks its touch.
    pub unproven: Vec<(u64, String)>,
    /// What was signed, and has not happened yet.
    signed: Vec<Intent>,
    last_forgotten: Option<Value>,
}

enum Standing {
    Free,
    Signed(usize),
    Lacking,
}

impl Hand {
    /// Whoever enrols the first key signs that with the key itself.
    pub fn signer(&self, id: &str, decision: &Decision) -> Option<Key> {
        match self.has_keys() {
            true => self.keys.iter().find(|key| key.id == id).cloned(),
            false => decision.0.iter().filter_map(Intent::event::<Key>).find(|key| key.id == id),
        }
    }

    /// Whether any of it takes a touch.
    pub fn guards(&self, decision: &Decision) -> bool {
        let lowers = |intent: &Intent| self.test_of(&intent.kind).is_some_and(|lowers| lowers(&intent.data));
        decision.0.iter().any(lowers)
    }

    fn test_of(&self, kind: &str) -> Option<Test> {
        if self.has_keys() || kind == Key::TYPE || kind == KeyLoss::TYPE { lowers_scrutiny(kind) } else { None }
    }
}

impl Cover {
    /// For an event that is about to be recorded.
    pub(crate) fn require<T: Payload>(&self, hand: &Hand, event: &T) -> anyhow::Result<()> {
        if hand.test_of(T::TYPE).is_some()
            && let Standing::Lacking =
                self.standing(hand, T::TYPE, serde_json::from_value(serde_json::to_value(event)?)?)
        {
            return Err(NeedsTouch(Decision::of(event)?).into());
        }
        Ok(())
    }

    /// Returns whether the event has the touch that it needs, if it needs one.
    pub(crate) fn apply(&mut self, hand: &Hand, event: &Event) -> Result<bool, Error> {
        match event.kind() {
            Touch::TYPE => {
                let touch: Touch = event.data()?;
                let key = hand.signer(&touch.assertion.key, &touch.decision);
                if key.is_some() {
                    self.proposals.remove(&touch.decision.id());
                    self.signed.extend(touch.decision.0.iter().cloned());
                }
                self.touches.push(Touched { seq: event.seq(), touch, key });
            }
            Proposal::TYPE => match event.data::<Proposal>()? {
                proposal if proposal.refused => drop(self.proposals.remove(&proposal.decision.id())),
                proposal => drop(self.proposals.insert(proposal.decision.id(), proposal)),
            },
            kind if hand.test_of(kind).is_some() => {
                let data: Map<String, Value> = event.data()?;
                let request = data.get("request").filter(|_| kind == Forgotten::TYPE).cloned();
                match self.standing(hand, kind, data) {
                    Standing::Free => {}
                    Standing::Signed(at) => drop(self.signed.remove(at)),
                    Standing::Lacking => {
                        self.unproven.push((event.seq(), kind.to_owned()));
                        return Ok(false);
                    }
                }
                self.last_forgotten = request.or(self.last_forgotten.take());
                // A first key starts with nothing that earlier ones left.
                if !hand.has_keys() {
                    self.proposals.clear();
                    self.signed.clear();
                }
            }
            _ => {}
        }
        Ok(true)
    }

    fn standing(&self, hand: &Hand, kind: &str, data: Map<String, Value>) -> Standing {
        if !hand.test_of(kind).is_some_and(|lowers| lowers(&data)) {
            return Standing::Free;
        }
        if kind == KeyLoss::TYPE {
            let loss = serde_json::from_value::<KeyLoss>(data.into()).ok().filter(|it| it.step == LossStep::Completed);
            let is_due = loss.zip(hand.loss.as_ref()).is_some_and(|(loss, report)| loss.time >= report.due());
            return if is_due { Standing::Free } else { Standing::Lacking };
        }
        let intent = Intent::new(kind, data);
        let found = match kind {
            Forgotten::TYPE if self.needs_no_touch_to_forget(hand, &intent) => return Standing::Free,
            // The sessions may grow before they are erased, so only their slots are signed.
            Forgotten::TYPE => self.signed.iter().position(|signed| {
                signed.kind == kind && intent.list("slots").all(|slot| signed.list("slots").any(|own| own == slot))
            }),
            _ => self.signed.iter().position(|signed| *signed == intent),
        };
        found.map_or(Standing::Lacking, Standing::Signed)
    }

    /// Retention was signed with the config, and an erasure that was interrupted is recorded a second time.
    fn needs_no_touch_to_forget(&self, hand: &Hand, intent: &Intent) -> bool {
        let has_expired = intent.data.get("by_retention") == Some(&Value::Bool(true));
        has_expired && hand.signed_config().is_some_and(|config| config.expires_sessions)
            || intent.list("slots").next().is_none() && intent.data.get("request") == self.last_forgotten.as_ref()
    }
}
