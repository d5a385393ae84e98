//! A frame, redacted, under a chain of its own.

use assize_event::Frame;
use assize_event::wire::{Project, SessionBegin};
use serde_json::Value;

use crate::Redactor;

impl Redactor {
    /// A name that only a late frame shows to be one may stand in an early frame too, so all are learnt first.
    pub fn learn_frame(&mut self, frame: &Frame) -> anyhow::Result<()> {
        self.learn_session(&frame.begin()?, &frame.all::<Project>()?.pop().unwrap_or_default());
        frame.events().try_for_each(|event| event.data().map(|data| self.learn_from_json(&data)))?;
        Ok(())
    }

    /// Redacted and checked. Every event keeps its place.
    pub fn frame(&mut self, frame: &Frame) -> anyhow::Result<Frame> {
        let mut begin: SessionBegin = serde_json::from_value(self.known_json(serde_json::to_value(frame.begin()?)?)?)?;
        begin.redacted = true;
        let mut redacted = Frame::new(&begin)?;
        for event in frame.events().skip(1) {
            redacted.append_as(event.stage(), event.kind(), &self.known_json(event.data::<Value>()?)?)?;
        }
        Ok(redacted)
    }
}
