//! A frame without its forgotten steps.

use std::collections::{HashMap, HashSet};

use assize_event::wire::{Fingerprint, Gap, RuleFile, Step, stage};
use assize_event::{Frame, build};
use serde_json::Value;

use crate::Tombstones;

pub enum Sifted {
    Untouched,
    /// What is left, up to the `bind` seal, with a gap where steps were.
    Trimmed(Frame),
    Gone,
}

impl Tombstones {
    /// The frame must have been through the segment stage.
    pub fn sift(&self, frame: &Frame) -> anyhow::Result<Sifted> {
        Ok(match self.find(frame)? {
            None => Sifted::Gone,
            Some(forgotten) if forgotten.is_empty() => Sifted::Untouched,
            Some(forgotten) => Sifted::Trimmed(without(frame, &forgotten)?),
        })
    }
}

fn without(frame: &Frame, forgotten: &HashSet<u64>) -> anyhow::Result<Frame> {
    let steps = frame.steps()?;
    let kept = || steps.iter().filter(|(seq, _)| !forgotten.contains(seq)).map(|(_, step)| step);
    // Each forgotten step's id, and that of the next step that stays.
    let (mut next, mut successors) = (None, HashMap::new());
    for (seq, step) in steps.iter().rev() {
        if forgotten.contains(seq) {
            successors.insert(step.id(), next);
        } else {
            next = Some(step.id());
        }
    }
    let moved = |id: String| successors.get(id.as_str()).map_or(Some(id.clone()), |next| next.map(str::to_owned));

    let mut begin = frame.begin()?;
    let times = || kept().filter_map(|step| step.at().time);
    (begin.started, begin.ended) = (times().min(), times().max());
    let (mut trimmed, mut is_in_gap) = (Frame::new(&begin)?, false);
    for event in frame.events().skip(1).take_while(|event| [stage::INGEST, stage::BIND].contains(&event.stage())) {
        if forgotten.contains(&event.seq()) {
            if !std::mem::replace(&mut is_in_gap, true) {
                trimmed.append(stage::INGEST, &build!(Gap { reason: "these steps were forgotten".into() }))?;
            }
        } else if event.is::<RuleFile>() {
            let mut file: RuleFile = event.data()?;
            let from = file.from.take().map_or(kept().next().map(|first| first.id().to_owned()), moved);
            file.until = file.until.and_then(moved);
            if from.is_some() && from != file.until {
                file.from = from.filter(|id| kept().next().map(Step::id) != Some(id));
                trimmed.append(event.stage(), &file)?;
            }
        } else {
            is_in_gap &= !matches!(event.kind(), "message" | "call" | "result" | "note");
            let is_of_forgotten = event.is::<Gap>() && is_in_gap
                || event.is::<Fingerprint>() && successors.contains_key(event.data::<Fingerprint>()?.step.as_str());
            if !is_of_forgotten {
                trimmed.append_as(event.stage(), event.kind(), &event.data::<Value>()?)?;
            }
        }
    }
    Ok(trimmed)
}
