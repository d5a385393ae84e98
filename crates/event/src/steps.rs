//! A frame's steps, parsed once for all the stages in one process.

use std::sync::Arc;

use crate::Event;
use crate::wire::{Call, CallResult, Message, Note, Payload, Step};

/// The steps of a frame, in order.
#[derive(Clone, Debug)]
pub struct Steps {
    /// The `seq` of each step's event.
    pub seqs: Vec<u64>,
    /// A stage can keep these while it appends to the frame.
    pub steps: Arc<Vec<Step>>,
}

impl Steps {
    /// The steps, each with its `seq`.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &Step)> {
        self.seqs.iter().copied().zip(self.steps.iter())
    }
}

pub(crate) fn is_step(kind: &str) -> bool {
    matches!(kind, Message::TYPE | Call::TYPE | CallResult::TYPE | Note::TYPE)
}

pub(crate) fn seqs<'a>(events: impl Iterator<Item = Event<'a>>) -> Vec<u64> {
    events.filter(|event| is_step(event.kind())).map(|event| event.seq()).collect()
}

#[cfg(test)]
mod tests {
    use crate::wire::{Message, Seal, SessionBegin};
    use crate::{Frame, build};

    #[test]
    fn held_steps_follow_the_frame() {
        let mut frame = Frame::new(&SessionBegin::default()).unwrap();
        let seqs = |frame: &Frame| frame.shared_steps().unwrap().seqs.clone();
        frame.append("first", &build!(Message { id: "a".into() })).unwrap();
        assert_eq!(seqs(&frame), [1]);
        frame.append("first", &Seal::default()).unwrap();
        frame.rewind_to("first").unwrap();
        assert!(frame.held_steps().is_some());
        frame.append("second", &build!(Message { id: "b".into() })).unwrap();
        assert_eq!(seqs(&frame), [1, 3]);
        frame.rewind_to("first").unwrap();
        assert_eq!(seqs(&frame), [1]);
    }
}
