//! What an agent was doing when its transcript ended.

use std::collections::{BTreeMap, BTreeSet};

use assize_event::wire::{CallKind, Denier, NoteKind, Role, Step};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::facts::{start_of, subject};

/// An agent that has written nothing for so long is not taken to be at work.
const SILENT_AFTER: SignedDuration = SignedDuration::from_mins(15);
const MOST_SUBAGENTS: usize = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Doing {
    pub own: Conversation,
    /// Those that have not reported back.
    pub subagents: Vec<Conversation>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Conversation {
    /// Whether the person has the word.
    pub is_waiting: bool,
    pub request: String,
    pub requested: Option<Timestamp>,
    /// Its last call or words.
    pub last: String,
    pub last_step: String,
    pub last_time: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Waiting,
    Working,
    /// It stopped in the middle of its work. It may be asking for permission, which no transcript shows.
    Silent,
}

impl Doing {
    pub fn of(steps: &[Step]) -> Doing {
        let (mut all, mut reported) = (BTreeMap::<Option<&String>, Conversation>::new(), BTreeSet::new());
        for step in steps {
            let own = all.entry(step.at().agent.as_ref()).or_default();
            match step {
                Step::Message(message) if message.role == Role::Agent => {
                    (own.is_waiting, own.last) = (true, start_of(&message.text))
                }
                Step::Message(message) if matches!(message.role, Role::Human | Role::Parent) => {
                    *own = Conversation {
                        request: start_of(&message.text),
                        requested: message.at.time,
                        ..Conversation::default()
                    }
                }
                // A plan or a question stays without its result until the person answers.
                Step::Call(call) if !call.by_human => {
                    own.is_waiting = matches!(call.kind, CallKind::Plan | CallKind::Internal);
                    own.last = start_of(&format!("{} {}", call.tool, subject(call)));
                }
                Step::Result(result) => {
                    reported.extend(&result.subagent);
                    own.is_waiting =
                        result.denied_by == Some(Denier::Human) || own.is_waiting && result.continues.is_some();
                }
                Step::Note(note) if note.kind == NoteKind::Interruption => own.is_waiting = true,
                _ => continue,
            }
            (own.last_step, own.last_time) = (step.id().to_owned(), step.at().time);
        }
        let own = all.remove(&None).unwrap_or_default();
        // One that was started in the background has a result at once, and goes on.
        let is_busy = |(id, one): &(Option<&String>, Conversation)| {
            !one.is_waiting && (id.is_some_and(|id| !reported.contains(id)) || one.last_time > own.last_time)
        };
        let mut subagents: Vec<Conversation> = all.into_iter().filter(is_busy).map(|(_, one)| one).collect();
        subagents.retain(|one| one.last_time >= own.requested);
        subagents.sort_by_key(|one| std::cmp::Reverse(one.last_time));
        subagents.truncate(MOST_SUBAGENTS);
        Doing { own, subagents }
    }

    pub fn state(&self, now: Timestamp) -> State {
        let has_help = self.subagents.iter().any(|one| one.state(now) == State::Working);
        if has_help { State::Working } else { self.own.state(now) }
    }
}

impl Conversation {
    pub fn state(&self, now: Timestamp) -> State {
        match self.last_time {
            _ if self.is_waiting => State::Waiting,
            Some(time) if now.duration_since(time) < SILENT_AFTER => State::Working,
            _ => State::Silent,
        }
    }
}
