//! Merges the steps of subagents into their session's, by time.

use std::collections::HashSet;

use assize_event::wire::{CallKind, Outcome, Role, Step};
use jiff::Timestamp;

use crate::draft::Entry;

/// Each subagent comes with its name. History that it copied from its parent is left out.
pub(crate) fn interleave(parent: Vec<Entry>, subagents: Vec<(&str, Vec<Entry>)>) -> Vec<Entry> {
    if subagents.is_empty() {
        return parent;
    }
    let mut session = Session::default();
    let mut order = session.add(parent);
    for (name, mut own) in subagents {
        own.retain(|entry| entry.step().is_none_or(|step| !session.ids.contains(step.id())));
        let delegation = session.delegation_of(&order, &own);
        let own = session.add(own);
        order = merge(order, own, |place| place.is_of_delegation && session.is_report(place, name, &delegation));
    }
    order.iter().filter_map(|place| session.entries[place.entry].take()).collect()
}

/// What merging needs of an entry. A session can have thousands of subagents, and entries are slow to move.
#[derive(Clone, Copy)]
struct Place {
    entry: usize,
    time: Option<Timestamp>,
    is_gap: bool,
    /// Whether it is a call to a subagent, or a result of one.
    is_of_delegation: bool,
}

#[derive(Default)]
struct Session {
    entries: Vec<Option<Entry>>,
    ids: HashSet<String>,
    delegations: HashSet<String>,
}

impl Session {
    fn add(&mut self, entries: Vec<Entry>) -> Vec<Place> {
        let place = |entry: Entry| {
            let step = entry.step();
            self.ids.extend(step.map(|step| step.id().to_owned()));
            let is_of_delegation = match step {
                Some(Step::Call(call)) if call.kind == CallKind::Delegate => {
                    self.delegations.insert(call.id.clone());
                    true
                }
                Some(Step::Result(result)) => {
                    result.subagent.is_some() || result.call.as_ref().is_some_and(|id| self.delegations.contains(id))
                }
                _ => false,
            };
            let (time, is_gap) = (step.and_then(|step| step.at().time), step.is_none());
            self.entries.push(Some(entry));
            Place { entry: self.entries.len() - 1, time, is_gap, is_of_delegation }
        };
        entries.into_iter().map(place).collect()
    }

    fn step(&self, place: &Place) -> Option<&Step> {
        self.entries[place.entry].as_ref()?.step()
    }

    /// The call that gave a subagent its first prompt, for formats whose results do not name the subagent.
    fn delegation_of(&self, order: &[Place], subagent: &[Entry]) -> Option<String> {
        let prompt = subagent.iter().find_map(|entry| match entry.step()? {
            Step::Message(message) if message.role == Role::Parent => Some(message.text.trim()),
            _ => None,
        })?;
        order.iter().filter(|place| place.is_of_delegation).find_map(|place| match self.step(place)? {
            Step::Call(call) => (call.input.as_deref()?.trim() == prompt).then(|| call.id.clone()),
            _ => None,
        })
    }

    fn is_report(&self, place: &Place, name: &str, delegation: &Option<String>) -> bool {
        matches!(self.step(place), Some(Step::Result(result))
            if result.subagent.as_deref() == Some(name) && result.outcome == Outcome::Ok
                || result.subagent.is_none() && delegation.is_some() && result.call == *delegation)
    }
}

fn merge(mut order: Vec<Place>, subagent: Vec<Place>, is_report: impl Fn(&Place) -> bool) -> Vec<Place> {
    // Where the times are equal or absent, its work still comes before its final report.
    let comes_first = |own: &Place, other: &Place| match (own.time, other.time) {
        (Some(own), Some(time)) => own < time || own == time && is_report(other),
        _ => own.is_gap || is_report(other),
    };
    let (mut merged, mut start, mut end) = (Vec::new(), None, 0);
    for own in subagent {
        let passed = order[end..].iter().take_while(|other| !comes_first(&own, other)).count();
        match start {
            Some(_) => merged.extend(&order[end..end + passed]),
            None => start = Some(passed),
        }
        end += passed;
        merged.push(own);
    }
    order.splice(start.unwrap_or(0)..end, merged);
    order
}
