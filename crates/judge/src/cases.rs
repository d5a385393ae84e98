//! One case for each slice that has a signal standing.

use std::collections::{BTreeMap, BTreeSet};

use assize_event::wire::{Case, Episode, Rule, Signal};
use assize_event::{Error, Frame, Hash, build};

pub(crate) fn of(frame: &Frame) -> Result<Vec<Case>, Error> {
    let mut signals: Vec<Signal> = frame.all()?;
    signals.retain(|signal| !signal.is_cleared());
    if signals.is_empty() {
        return Ok(Vec::new());
    }
    let (session, rules, steps) = (frame.begin()?.id, frame.all::<Rule>()?, frame.steps()?);
    signals.sort_by_key(|signal| signal.primary.seq);
    let seq_of: BTreeMap<&str, u64> = steps.iter().map(|(seq, step)| (step.id(), *seq)).collect();
    let step_at = |seq: u64| steps.binary_search_by_key(&seq, |(own, _)| *own).ok().map(|index| steps[index].1.clone());
    let mut cases = Vec::new();
    for episode in frame.all::<Episode>()? {
        for (slice, number) in episode.slices.iter().zip(0..) {
            let from = signals.partition_point(|signal| signal.primary.seq < slice.first);
            let here: Vec<Signal> =
                signals[from..].iter().take_while(|signal| slice.contains(signal.primary.seq)).cloned().collect();
            if here.is_empty() {
                continue;
            }
            let quoted = here.iter().flat_map(Signal::evidence).map(|evidence| &evidence.step).chain(&episode.request);
            let last = slice.last.min(frame.events().len() as u64);
            let seqs: BTreeSet<u64> =
                quoted.filter_map(|id| seq_of.get(id.as_str()).copied()).chain(slice.first..=last).collect();
            let mut case = build!(Case {
                session: session.clone(),
                episode: episode.id.clone(),
                slice: number,
                rules: rules.iter().filter(|rule| here.iter().any(|signal| signal.rule == rule.id)).cloned().collect(),
                steps: seqs.into_iter().filter_map(step_at).collect(),
                signals: here,
            });
            case.id = Hash::of(&serde_json::to_vec(&case).map_err(std::io::Error::from)?).to_string();
            cases.push(case);
        }
    }
    Ok(cases)
}
