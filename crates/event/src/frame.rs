//! One session's chain, from `session.begin` to its last seal.

use std::ops::Deref;

use crate::wire::{Payload, Seal, SessionBegin, Step, stage};
use crate::{Cause, Chain, Error, Event, Fault};

/// One session's events. It reads as a [`Chain`].
#[derive(Clone, Debug)]
pub struct Frame(Chain);

impl Frame {
    /// Starts a frame.
    pub fn new(begin: &SessionBegin) -> Result<Frame, Error> {
        let mut chain = Chain::default();
        chain.append(stage::INGEST, begin)?;
        Ok(Frame(chain))
    }

    /// Checks the lines of one frame.
    pub fn parse(bytes: Vec<u8>) -> Result<Frame, Error> {
        Frame::from_chain(Chain::parse(bytes)?, 1)
    }

    pub(crate) fn from_chain(chain: Chain, first_line: u64) -> Result<Frame, Error> {
        if chain.events().next().is_some_and(|event| event.is::<SessionBegin>()) {
            return Ok(Frame(chain));
        }
        let detail = "a frame starts with `session.begin`; a ledger is checked with `assize verify --home`";
        Err(Fault::new(first_line, Cause::NotAStream, detail).into())
    }

    /// What the frame says of its session.
    pub fn begin(&self) -> Result<SessionBegin, Error> {
        self.events().next().map_or_else(|| Ok(SessionBegin::default()), |event| event.data())
    }

    /// The steps, each with its `seq`.
    pub fn steps(&self) -> Result<Vec<(u64, Step)>, Error> {
        let with_seq = |event: Event| Step::from_event(&event).map(|step| Ok((event.seq(), step?)));
        self.events().filter_map(with_seq).collect()
    }

    /// Adds an event.
    pub fn append<T: Payload>(&mut self, stage: &str, data: &T) -> Result<(), Error> {
        self.0.append(stage, data)
    }

    /// The event that closed a stage's part of the frame.
    pub fn seal_of(&self, stage: &str) -> Option<Event<'_>> {
        self.events().rfind(|event| event.is::<Seal>() && event.stage() == stage)
    }

    /// Drops all that follows a stage's seal.
    pub fn rewind_to(&mut self, stage: &str) -> Result<(), Error> {
        self.0.truncate(self.require_seal(stage)?.seq() as usize + 1);
        Ok(())
    }

    /// Like [`seal_of`](Self::seal_of), with an error that names the missing stage.
    pub fn require_seal(&self, stage: &str) -> Result<Event<'_>, Error> {
        match self.seal_of(stage) {
            Some(seal) => Ok(seal),
            None => Err(Error::Unsealed { session: self.begin()?.id, stage: stage.to_owned() }),
        }
    }
}

impl Deref for Frame {
    type Target = Chain;

    fn deref(&self) -> &Chain {
        &self.0
    }
}
