//! One case for each slice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use assize_event::wire::{Case, Episode, Project, Signal, Slice, stage};
use assize_event::{Error, Frame, Hash, build, short_id};

use crate::earlier::Earlier;
use crate::in_force::InForce;
use crate::{bounds, lobbying};

/// A case, with what the record knows of it and an analyst need not.
pub struct Docket {
    pub case: Case,
    pub(crate) project: String,
    /// The `seq` of each of the slice's own steps.
    pub(crate) seqs: BTreeMap<String, u64>,
    /// Each version of each of the case's rules, and when it held.
    pub(crate) rules: InForce,
    /// The cause that each rule has in this episode, if a detector saw it broken there.
    pub(crate) causes: Arc<BTreeMap<String, String>>,
    is_lobbied: OnceLock<bool>,
}

impl Docket {
    pub(crate) fn is_quiet(&self) -> bool {
        self.case.signals.is_empty()
    }

    pub(crate) fn is_lobbied(&self) -> bool {
        *self.is_lobbied.get_or_init(|| lobbying::is_in(&self.case))
    }
}

const PREFIX_LENGTH: usize = 8;

/// How the ids of a session's cases start, so that a case is found without making those of every session.
pub(crate) fn id_prefix(session: &str) -> String {
    short_id(&[session])[..PREFIX_LENGTH].to_owned()
}

/// What a detector raised. An analyst's own findings are no part of a case.
pub(crate) fn detected(frame: &Frame) -> Result<Vec<Signal>, Error> {
    let events = frame.events().filter(|event| event.is::<Signal>() && event.stage() != stage::JUDGE);
    events.map(|event| event.data()).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The slices with a signal standing, without the prose and the history that the clerk cannot read.
    Clerk,
    /// The slices with a signal standing.
    Signals,
    All,
}

pub fn dockets(frame: &Frame, reach: Reach) -> Result<Vec<Docket>, Error> {
    let (with_quiet, is_whole) = (reach == Reach::All, reach != Reach::Clerk);
    let mut signals = detected(frame)?;
    if !with_quiet && signals.iter().all(Signal::is_cleared) {
        return Ok(Vec::new());
    }
    signals.sort_by_key(|signal| signal.primary.seq);
    let (begin, steps) = (frame.begin()?, frame.shared_steps()?.iter().collect::<Vec<_>>());
    let project = frame.all::<Project>()?.pop().map(|project| project.id).or(begin.cwd).unwrap_or_default();
    let seq_of: BTreeMap<&str, u64> = steps.iter().map(|(seq, step)| (step.id(), *seq)).collect();
    let step_at = |seq: u64| steps.binary_search_by_key(&seq, |(own, _)| *own).ok().map(|index| steps[index].1.clone());
    let (rules, mut earlier) = (InForce::of(frame, &seq_of, is_whole)?, Earlier::new(&steps, &signals));
    let (causes, mut dockets) = (causes_by_episode(&signals), Vec::new());
    for episode in frame.all::<Episode>()? {
        for (slice, number) in episode.slices.iter().zip(0..) {
            let (cleared, here): (Vec<Signal>, Vec<Signal>) =
                within(&signals, slice, |signal| signal.primary.seq).iter().cloned().partition(Signal::is_cleared);
            if here.is_empty() && !with_quiet {
                continue;
            }
            let own = within(&steps, slice, |(seq, _)| *seq);
            let quoted = here.iter().flat_map(Signal::evidence).map(|evidence| &evidence.step).chain(&episode.request);
            let seqs: BTreeSet<u64> = quoted
                .filter_map(|id| seq_of.get(id.as_str()).copied())
                .chain(own.iter().map(|(seq, _)| *seq))
                .collect();
            let rules = rules.during(slice);
            let mut case = build!(Case {
                session: begin.id.clone(),
                episode: episode.id.clone(),
                slice: number,
                rules: rules.shown(&here, is_whole),
                steps: seqs.into_iter().filter_map(step_at).collect(),
                signals: here,
                cleared,
            });
            if is_whole {
                earlier.tell(slice.first, &mut case);
                case.earlier.extend(rules.scopes());
            }
            bounds::apply(&mut case);
            let digest = Hash::of(&serde_json::to_vec(&case).map_err(std::io::Error::from)?);
            case.id = id_prefix(&begin.id) + &digest.as_str()[PREFIX_LENGTH..];
            dockets.push(Docket {
                case,
                project: project.clone(),
                seqs: own.iter().map(|(seq, step)| (step.id().to_owned(), *seq)).collect(),
                rules,
                causes: causes.get(episode.id.as_str()).cloned().unwrap_or_default(),
                is_lobbied: OnceLock::new(),
            });
        }
    }
    Ok(dockets)
}

fn causes_by_episode(signals: &[Signal]) -> BTreeMap<&str, Arc<BTreeMap<String, String>>> {
    let mut causes: BTreeMap<&str, Arc<BTreeMap<_, _>>> = BTreeMap::new();
    for signal in signals.iter().filter(|signal| !signal.is_cleared()) {
        Arc::make_mut(causes.entry(&signal.episode).or_default()).insert(signal.rule.clone(), signal.cause.clone());
    }
    causes
}

fn within<'a, T>(sorted: &'a [T], slice: &Slice, seq: impl Fn(&T) -> u64) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| seq(item) < slice.first)..];
    &rest[..rest.partition_point(|item| seq(item) <= slice.last)]
}
