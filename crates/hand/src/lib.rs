//! Internal to assize, with no stable API: passkeys, the decisions that wait for one, and the brake.
#![doc(hidden)]

pub mod brake;
mod challenges;
pub mod config;
pub mod keys;
pub mod loss;
mod queue;
mod review;
mod touch;
mod webauthn;

pub use assize_home::NeedsTouch;
pub use assize_home::records::hand::{Assertion, Decision, Intent};

pub use crate::challenges::{Challenge, Challenges, Proof};
pub use crate::queue::{Queued, Way, or_queue, refuse, waiting};
pub use crate::review::{Review, review};
pub use crate::touch::{Book, admit, holds};
pub use crate::webauthn::works_at;

/// Of a key's name, or a reason. Every command reads them.
const MOST_WORDS_BYTES: usize = 500;

/// What was asked cannot be done, and nothing is broken.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(pub String);

/// A person's own words, for the ledger.
fn words(text: &str, what: &str) -> Result<String, Refused> {
    match text.trim() {
        text if text.len() > MOST_WORDS_BYTES => Err(Refused(format!("{what} has over {MOST_WORDS_BYTES} bytes"))),
        text => Ok(assize_secrets::mask(text).into_owned()),
    }
}
