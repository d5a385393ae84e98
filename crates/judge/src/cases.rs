//! One case for each slice that has a signal standing.

use std::collections::BTreeSet;

use assize_event::wire::{Case, Episode, Rule, Signal, Step};
use assize_event::{Error, Frame, Hash, build};

pub(crate) fn of(frame: &Frame) -> Result<Vec<Case>, Error> {
    let mut signals: Vec<Signal> = frame.all()?;
    signals.retain(|signal| !signal.is_cleared());
    if signals.is_empty() {
        return Ok(Vec::new());
    }
    let (session, rules, steps) = (frame.begin()?.id, frame.all::<Rule>()?, frame.steps()?);
    let mut cases = Vec::new();
    for episode in frame.all::<Episode>()? {
        for (slice, number) in episode.slices.iter().zip(0..) {
            let here: Vec<Signal> =
                signals.iter().filter(|signal| slice.contains(signal.primary.seq)).cloned().collect();
            if here.is_empty() {
                continue;
            }
            let quoted: BTreeSet<&str> =
                here.iter().flat_map(Signal::evidence).map(|evidence| evidence.step.as_str()).collect();
            let belongs = |(seq, step): &&(u64, Step)| {
                slice.contains(*seq) || quoted.contains(step.id()) || episode.request.as_deref() == Some(step.id())
            };
            let mut case = build!(Case {
                session: session.clone(),
                episode: episode.id.clone(),
                slice: number,
                rules: rules.iter().filter(|rule| here.iter().any(|signal| signal.rule == rule.id)).cloned().collect(),
                steps: steps.iter().filter(belongs).map(|(_, step)| step.clone()).collect(),
                signals: here,
            });
            case.id = Hash::of(&serde_json::to_vec(&case).map_err(std::io::Error::from)?).to_string();
            cases.push(case);
        }
    }
    Ok(cases)
}
