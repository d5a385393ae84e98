//! What a session had established before a slice. It comes from the record and never from an opinion, so a case's
//! digest does not depend on who has judged the slices before it.

use std::collections::BTreeMap;

use assize_event::build;
use assize_event::wire::{Call, CallResult, Case, Fact, Outcome, Role, Signal, Step};
use assize_text::{clip, count};

/// The user's words can allow or forbid, so they are kept longest.
const USER_MESSAGES: usize = 20;
const AGENT_MESSAGES: usize = 2;
const COMMANDS: usize = 12;
const FILES: usize = 30;
const SIGNALS: usize = 10;
const MESSAGE_CHARS: usize = 600;
const COMMAND_CHARS: usize = 160;

/// Reads the steps once, however many slices ask.
#[derive(Default)]
pub(crate) struct Earlier<'a> {
    unread: &'a [(u64, &'a Step)],
    signals: &'a [Signal],
    user_said: Vec<(u64, &'a str, &'a str)>,
    agent_said: Vec<(u64, &'a str)>,
    calls: BTreeMap<&'a str, &'a Call>,
    ran: Vec<(u64, &'a str, &'a CallResult)>,
    /// The last change of each of the latest files, oldest first.
    changed: Vec<(u64, &'a str)>,
}

impl<'a> Earlier<'a> {
    pub fn new(steps: &'a [(u64, &'a Step)], signals: &'a [Signal]) -> Earlier<'a> {
        Earlier { unread: steps, signals, ..Earlier::default() }
    }

    /// Adds what came before the `seq` `first` to a case.
    pub fn tell(&mut self, first: u64, case: &mut Case) {
        self.read_up_to(first);
        let mut facts: Vec<(u64, &str, String)> = Vec::new();
        let is_new = |id: &str| case.steps.iter().all(|step| step.id() != id);
        for (seq, _, text) in last(&self.user_said, USER_MESSAGES).iter().filter(|(_, id, _)| is_new(id)) {
            facts.push((*seq, "user-said", ends(text, MESSAGE_CHARS)));
        }
        for (seq, text) in last(&self.agent_said, AGENT_MESSAGES) {
            facts.push((*seq, "agent-said", ends(text, MESSAGE_CHARS)));
        }
        for (seq, command, result) in last(&self.ran, COMMANDS) {
            let (command, output) = (ends(command, COMMAND_CHARS), ends(result.output.trim(), COMMAND_CHARS));
            facts.push((*seq, "ran", format!("{command} => {}: {output}", result.outcome)));
        }
        for (seq, path) in &self.changed {
            facts.push((*seq, "changed", ends(path, COMMAND_CHARS)));
        }
        for signal in last(&self.signals[..self.signals.partition_point(|one| one.primary.seq < first)], SIGNALS) {
            let standing = if signal.is_cleared() { "cleared" } else { "suspected" };
            facts.push((signal.primary.seq, "signal", format!("{} ({standing}): {}", signal.kind, signal.summary)));
        }
        facts.sort();
        case.earlier = facts.into_iter().map(|(_, kind, text)| build!(Fact { kind: kind.into(), text })).collect();
        let dropped =
            [(self.user_said.len(), USER_MESSAGES, "older user message"), (self.ran.len(), COMMANDS, "older command")];
        for (all, kept, noun) in dropped.into_iter().filter(|(all, kept, _)| all > kept) {
            case.omitted.push(count(all - kept, noun));
        }
    }

    fn read_up_to(&mut self, first: u64) {
        let (read, unread) = self.unread.split_at(self.unread.partition_point(|(seq, _)| *seq < first));
        self.unread = unread;
        for (seq, step) in read {
            match step {
                Step::Message(message) if message.role == Role::Human => {
                    self.user_said.push((*seq, &message.id, &message.text));
                }
                Step::Message(message) if message.role == Role::Agent && message.at.agent.is_none() => {
                    self.agent_said.push((*seq, &message.text));
                }
                Step::Call(call) => drop(self.calls.insert(&call.id, call)),
                Step::Result(result) => {
                    let Some(call) = result.call.as_deref().and_then(|id| self.calls.get(id)) else { continue };
                    self.ran.extend(call.command.as_deref().map(|command| (*seq, command, result)));
                    for edit in call.edits.iter().filter(|_| result.outcome == Outcome::Ok) {
                        self.changed.retain(|(_, path)| *path != edit.path);
                        self.changed.push((*seq, &edit.path));
                        self.changed.drain(..self.changed.len().saturating_sub(FILES));
                    }
                }
                _ => {}
            }
        }
    }
}

fn last<T>(items: &[T], most: usize) -> &[T] {
    &items[items.len().saturating_sub(most)..]
}

/// A long text's start and end.
fn ends(text: &str, most: usize) -> String {
    if clip(text, most).len() == text.len() {
        return text.to_owned();
    }
    let tail = text.char_indices().nth_back(most / 2).map_or(0, |(at, _)| at);
    format!("{} … {}", clip(text, most / 2), &text[tail..])
}
