//! The keys, the brake and the signed config, which every command needs before it has read the ledger.

mod cover;
mod signed;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;
use assize_event::wire::Payload;
use assize_event::{Error, Event};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use self::cover::{Cover, NeedsTouch, Touched};
pub use self::signed::{ChangedFile, WrittenConfig};
use crate::records::hand::{Brake, Key, KeyLoss, LossStep, SignedConfig};
use crate::{Home, Memo, STAGE, memos, tail};

const MEMO: &str = "hand";
/// Raise this when [`Hand`] changes.
const VERSION: &str = "1";

/// The last one that was read, with its home and the ledger's stamp. A command reads its config many times.
static LAST: Mutex<Option<(StampedLedger, Arc<Hand>)>> = Mutex::new(None);
type StampedLedger = (PathBuf, String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hand {
    pub keys: Vec<Key>,
    /// While it is pulled.
    pub brake: Option<Brake>,
    /// The report of a loss that has been neither called off nor completed.
    pub loss: Option<KeyLoss>,
    /// Each time that all keys were removed without a touch.
    pub completed_losses: Vec<KeyLoss>,
    config: Option<SignedConfig>,
}

#[derive(Debug, thiserror::Error)]
#[error("the brake is pulled, which stops analysts, publishing and grants: see `assize brake`")]
pub struct Braked;

impl Hand {
    pub fn has_keys(&self) -> bool {
        !self.keys.is_empty()
    }

    pub fn require_no_brake(&self) -> Result<(), Braked> {
        self.brake.as_ref().map_or(Ok(()), |_| Err(Braked))
    }

    /// The config that is obeyed in place of `config.toml`.
    pub fn signed_config(&self) -> Option<&SignedConfig> {
        self.config.as_ref().filter(|_| self.has_keys())
    }

    /// For an event that its [`Cover`] allows.
    pub(crate) fn apply(&mut self, event: &Event) -> Result<(), Error> {
        match event.kind() {
            _ if event.stage() != STAGE => {}
            Key::TYPE => {
                let key: Key = event.data()?;
                self.keys.retain(|own| own.id != key.id);
                self.keys.extend((!key.removed).then_some(key));
                self.loss.take_if(|_| self.keys.is_empty());
            }
            KeyLoss::TYPE => {
                let loss: KeyLoss = event.data()?;
                self.loss = (loss.step == LossStep::Reported).then(|| loss.clone());
                if loss.step == LossStep::Completed {
                    self.keys.clear();
                    self.completed_losses.push(loss);
                }
            }
            Brake::TYPE => self.brake = Some(event.data::<Brake>()?).filter(|brake| brake.pulled),
            SignedConfig::TYPE => self.config = Some(event.data()?),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn remember(&self, index: &Connection, stamp: Option<&str>) -> rusqlite::Result<()> {
        let value = serde_json::to_vec(self).unwrap_or_default();
        Memo { name: MEMO.to_owned(), key: VERSION.to_owned(), is_of_ledger: true, value }.store(index, stamp)
    }
}

impl Home {
    /// Takes no lock and writes nothing. With an index, it takes the same time on any home.
    pub fn hand(&self) -> anyhow::Result<Arc<Hand>> {
        self.hand_from(None)
    }

    pub(crate) fn hand_from(&self, index: Option<&Connection>) -> anyhow::Result<Arc<Hand>> {
        let path = self.ledger_path();
        let stamp = match path.metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Arc::default());
            }
            metadata => tail::stamp(&metadata.with_context(|| format!("cannot read {}", path.display()))?),
        };
        let (of, last) = ((path, stamp), || LAST.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((_, hand)) = last().as_ref().filter(|(known, _)| *known == of) {
            return Ok(hand.clone());
        }
        let recall = |index: &Connection| serde_json::from_slice(&memos::recall(index, MEMO, VERSION, &of.1)?).ok();
        let recalled = index.map_or_else(|| recall(&self.read_index().ok()?), recall);
        let hand = Arc::new(recalled.map_or_else(|| self.hand_in_ledger(), Ok)?);
        *last() = Some((of, Arc::clone(&hand)));
        Ok(hand)
    }

    /// Most ledgers have neither a key nor a brake, and need not be checked for this.
    fn hand_in_ledger(&self) -> anyhow::Result<Hand> {
        let path = self.ledger_path();
        let bytes = assize_text::file::read_lines(&path, assize_event::MOST_LINE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let has = |kind: &str| memchr::memmem::find(&bytes, format!(r#""type":"{kind}""#).as_bytes()).is_some();
        Ok(if has(Key::TYPE) || has(Brake::TYPE) { self.ledger()?.hand } else { Hand::default() })
    }
}
