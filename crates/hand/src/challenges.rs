//! The nonces that a server has given out. Each serves once, and none outlives the server.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use assize_home::Hand;
use assize_home::records::hand::{Assertion, Decision, Intent, Key};
use serde::Serialize;

use crate::{Refused, webauthn};

const LIFETIME: Duration = Duration::from_mins(5);
const MOST_OPEN: usize = 256;

#[derive(Default)]
pub struct Challenges(Mutex<VecDeque<(String, Instant)>>);

/// What the browser needs to ask for a touch. All is in base64url.
#[derive(Serialize)]
pub struct Challenge {
    nonce: String,
    challenge: String,
    /// The ids of the credentials that may answer.
    keys: Vec<String>,
}

/// An assertion whose nonce was fresh. Nothing else of it has been checked.
pub struct Proof {
    pub(crate) assertion: Assertion,
    pub(crate) origin: String,
}

impl Challenges {
    /// `origin` is the server's own.
    pub fn issue(&self, hand: &Hand, decision: &Decision, origin: &str) -> anyhow::Result<Challenge> {
        if !webauthn::works_at(origin) {
            return Err(Refused("a key works only when the panel is opened as http://localhost".to_owned()).into());
        }
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("cannot make a challenge: {error}"))?;
        let (nonce, mut open) = (webauthn::encode(&random), self.open());
        if open.len() == MOST_OPEN {
            open.pop_front();
        }
        open.push_back((nonce.clone(), Instant::now()));
        let known = hand.keys.iter().cloned().chain(decision.0.iter().filter_map(Intent::event::<Key>));
        let mut keys: Vec<String> = known.map(|key| key.id).filter(|id| hand.signer(id, decision).is_some()).collect();
        keys.sort();
        keys.dedup();
        Ok(Challenge { challenge: webauthn::challenge(&nonce, origin, decision), nonce, keys })
    }

    /// Uses the nonce up, whether or not the proof then holds.
    pub fn redeem(&self, assertion: Assertion, origin: &str) -> Result<Proof, Refused> {
        let mut open = self.open();
        let issued = open.iter().position(|(nonce, _)| *nonce == assertion.nonce).and_then(|at| open.remove(at));
        match issued {
            Some((_, time)) if time.elapsed() < LIFETIME => Ok(Proof { assertion, origin: origin.to_owned() }),
            _ => Err(Refused("the touch is refused: it has been used before, or has expired".to_owned())),
        }
    }

    fn open(&self) -> MutexGuard<'_, VecDeque<(String, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
