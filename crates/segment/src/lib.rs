//! Internal to assize, with no stable API: divides a session into episodes, and long episodes into slices.
#![doc(hidden)]

use std::borrow::Cow;
use std::collections::HashSet;

use assize_event::wire::{Episode, Role, Seal, Slice, Step, Via, stage};
use assize_event::{Error, Event, Frame, Stage, build, short_id};
use serde::Deserialize;

/// Raise this when the stage would append something else to the same frame.
pub const VERSION: u32 = 1;

/// What an analyst is asked to read at once.
const SLICE_STEPS: usize = 60;
const SLICE_BYTES: usize = 96 << 10;

pub struct Segment;

impl Stage for Segment {
    fn name(&self) -> &str {
        stage::SEGMENT
    }

    fn follows(&self, frame: &Frame) -> &str {
        // Another program's frames may come without a repository.
        if frame.seal_of(stage::BIND).is_some() { stage::BIND } else { stage::INGEST }
    }

    fn extend(&self, frame: &mut Frame) -> Result<Seal, Error> {
        let mut episodes: Vec<Open> = Vec::new();
        let mut held = frame.held_steps().map_or(&[][..], |held| &held.steps).iter();
        for event in frame.events().filter(|event| matches!(event.kind(), "message" | "call" | "result" | "note")) {
            let step = held.next().map_or_else(|| event.data(), |step| Ok(outline_of(step)))?;
            // Several messages with no work between them are one request.
            if episodes.last().is_none_or(|open| step.is_request() && open.has_work) {
                if let Some(previous) = episodes.last_mut() {
                    previous.episode.finished = true;
                }
                episodes.push(Open::new(&step));
            }
            if let Some(open) = episodes.last_mut() {
                open.add(&event, &step);
            }
        }
        for open in episodes {
            frame.append(stage::SEGMENT, &open.episode)?;
        }
        Ok(build!(Seal { version: VERSION }))
    }
}

/// The few fields of any step that matter here.
#[derive(Deserialize)]
struct Outline<'a> {
    #[serde(borrow)]
    id: Cow<'a, str>,
    at: Whose,
    role: Option<Role>,
    via: Option<Via>,
    call: Option<String>,
    #[serde(default)]
    by_human: bool,
}

#[derive(Deserialize)]
struct Whose {
    agent: Option<String>,
}

impl Outline<'_> {
    /// What is said during a turn, in reply or in passing, belongs to that turn.
    fn is_request(&self) -> bool {
        self.at.agent.is_none() && matches!((self.role, self.via), (Some(Role::Human | Role::Parent), None))
    }
}

fn outline_of(step: &Step) -> Outline<'_> {
    let (id, at) = (step.id().into(), Whose { agent: step.at().agent.clone() });
    let plain = Outline { id, at, role: None, via: None, call: None, by_human: false };
    match step {
        Step::Message(message) => Outline { role: Some(message.role), via: message.via, ..plain },
        Step::Call(call) => Outline { by_human: call.by_human, ..plain },
        Step::Result(result) => Outline { call: result.call.clone(), ..plain },
        _ => plain,
    }
}

struct Open {
    episode: Episode,
    has_work: bool,
    /// Calls of the main conversation that have no result yet.
    pending: HashSet<String>,
    slice_steps: usize,
    slice_bytes: usize,
}

impl Open {
    fn new(first: &Outline) -> Open {
        let episode = build!(Episode { id: short_id(&["episode", &first.id]) });
        Open { episode, has_work: false, pending: HashSet::new(), slice_steps: 0, slice_bytes: 0 }
    }

    fn add(&mut self, event: &Event, step: &Outline) {
        let is_full = self.slice_steps >= SLICE_STEPS || self.slice_bytes >= SLICE_BYTES;
        match self.episode.slices.last_mut() {
            // A result stays beside its call.
            Some(slice) if !is_full || event.kind() == "result" => slice.last = event.seq(),
            _ => {
                self.episode.slices.push(build!(Slice { first: event.seq(), last: event.seq() }));
                (self.slice_steps, self.slice_bytes) = (0, 0);
            }
        }
        self.slice_steps += 1;
        self.slice_bytes += event.line().len();

        if self.episode.request.is_none() && !self.has_work && (step.is_request() || step.via == Some(Via::Plan)) {
            self.episode.request = Some(step.id.to_string());
        }
        if step.at.agent.is_some() {
            return;
        }
        match event.kind() {
            "call" if !step.by_human => {
                self.pending.insert(step.id.to_string());
                (self.has_work, self.episode.finished) = (true, false);
            }
            "result" => {
                if let Some(call) = &step.call {
                    self.pending.remove(call);
                }
            }
            "message" if step.role == Some(Role::Agent) => {
                (self.has_work, self.episode.finished) = (true, self.pending.is_empty())
            }
            _ => {}
        }
    }
}
