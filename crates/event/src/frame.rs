//! One session's chain, from `session.begin` to its last seal.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use crate::steps::{self, Steps};
use crate::wire::{Payload, Seal, SessionBegin, Step, stage};
use crate::{Cause, Chain, Error, Event, Fault};

/// One session's events. It reads as a [`Chain`].
#[derive(Clone, Debug)]
pub struct Frame {
    chain: Chain,
    held: OnceLock<Steps>,
}

impl Frame {
    /// Starts a frame.
    pub fn new(begin: &SessionBegin) -> Result<Frame, Error> {
        let mut chain = Chain::default();
        chain.append(stage::INGEST, begin)?;
        Ok(Frame { chain, held: OnceLock::new() })
    }

    /// Checks the lines of one frame.
    pub fn parse(bytes: Vec<u8>) -> Result<Frame, Error> {
        Frame::from_chain(Chain::parse(bytes)?, 1)
    }

    pub(crate) fn from_chain(chain: Chain, first_line: u64) -> Result<Frame, Error> {
        if chain.events().next().is_some_and(|event| event.is::<SessionBegin>()) {
            return Ok(Frame { chain, held: OnceLock::new() });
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

    /// As [`steps`](Self::steps), but the frame holds on to them for the next caller.
    #[doc(hidden)]
    pub fn shared_steps(&self) -> Result<&Steps, Error> {
        if let Some(steps) = self.held.get() {
            return Ok(steps);
        }
        let seqs = steps::seqs(self.events());
        let mut steps = Vec::with_capacity(seqs.len());
        for step in self.events().filter_map(|event| Step::from_event(&event)) {
            steps.push(step?);
        }
        Ok(self.held.get_or_init(|| Steps { seqs, steps: Arc::new(steps) }))
    }

    /// The steps, if they need no parsing.
    #[doc(hidden)]
    pub fn held_steps(&self) -> Option<&Steps> {
        self.held.get()
    }

    /// For the writer of the frame: these are all the steps that it appended.
    #[doc(hidden)]
    pub fn hold_steps(&mut self, steps: Vec<Step>) {
        let seqs = steps::seqs(self.events());
        debug_assert_eq!(seqs.len(), steps.len());
        self.held = Steps { seqs, steps: Arc::new(steps) }.into();
    }

    /// Makes room for lines to come. A frame that outgrows its memory may be there twice while it moves.
    #[doc(hidden)]
    pub fn reserve(&mut self, bytes: usize) {
        self.chain.reserve(bytes);
    }

    /// For a frame that only waits to be written.
    #[doc(hidden)]
    pub fn without_held_steps(self) -> Frame {
        Frame { held: OnceLock::new(), ..self }
    }

    /// Adds an event.
    pub fn append<T: Payload>(&mut self, stage: &str, data: &T) -> Result<(), Error> {
        if steps::is_step(T::TYPE) {
            self.held.take();
        }
        self.chain.append(stage, data)
    }

    /// Adds an event of any type, for a frame that is made anew from another.
    #[doc(hidden)]
    pub fn append_as(&mut self, stage: &str, kind: &str, data: &impl serde::Serialize) -> Result<(), Error> {
        self.held.take();
        self.chain.append_as(stage, kind, data)
    }

    /// The event that closed a stage's part of the frame.
    pub fn seal_of(&self, stage: &str) -> Option<Event<'_>> {
        self.events().rfind(|event| event.is::<Seal>() && event.stage() == stage)
    }

    /// Drops all that follows a stage's seal.
    pub fn rewind_to(&mut self, stage: &str) -> Result<(), Error> {
        let seal = self.require_seal(stage)?.seq();
        if self.held.get().is_some_and(|held| held.seqs.last() > Some(&seal)) {
            self.held.take();
        }
        self.chain.truncate(seal as usize + 1);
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
        &self.chain
    }
}
