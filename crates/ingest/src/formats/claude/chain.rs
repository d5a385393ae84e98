//! Finds rewinds. Records name their parent, and the chain also forks for parallel calls, hooks and retries. Only a
//! prompt that takes the very place of an earlier prompt is the person going back.

use std::collections::HashMap;

use super::record::Record;
use crate::json::Shape;

/// A point in the conversation: just after one reply or prompt, with whatever the client attached to that.
type Point = usize;
const START: Point = 0;

#[derive(Default)]
pub(super) struct Chain {
    /// The point that each record ends at, by its id.
    points: HashMap<String, Point>,
    /// The point that the current record follows, if its parent is known.
    follows: Option<Point>,
    /// Whether any record has named a parent. Converters write `null` throughout.
    is_linked: bool,
    /// The prompts that still stand, each with the point that it followed and its step id.
    prompts: Vec<(Point, String)>,
    /// The place in `prompts` of the one that follows each point.
    places: HashMap<Point, usize>,
    /// A record with no parent is at the start only for the client's session that began there.
    first_session: Option<String>,
}

impl Chain {
    /// Takes each record of the main conversation, before it is read.
    pub fn link(&mut self, record: &Record) {
        self.follows = None;
        let Some(uuid) = record.uuid.get() else { return };
        self.follows = match &record.parent_uuid {
            Some(Shape::Text(parent)) => self.points.get(&**parent).copied().inspect(|_| self.is_linked = true),
            Some(_) if record.subtype.as_str() != "compact_boundary" && record.is_compact_summary != Some(true) => {
                let first = self.first_session.get_or_insert_with(|| record.session_id.as_str().to_owned());
                let is_prompt = record.r#type.as_str() == "user" && record.is_meta != Some(true);
                let is_start = self.prompts.is_empty() || is_prompt && self.is_linked;
                (is_start && first == record.session_id.as_str()).then_some(START)
            }
            _ => None,
        };
        let point = self.follows.filter(|_| record.r#type.as_str() != "assistant");
        let point = point.unwrap_or(self.points.len() + 1);
        self.points.entry(uuid.to_owned()).or_insert(point);
    }

    /// The current record is a prompt of the person's. Returns the step id of the prompt that it replaces.
    pub fn prompted(&mut self, record: &Record, step: &str) -> Option<String> {
        let own = self.points.len();
        *self.points.get_mut(record.uuid.get()?)? = own;
        let follows = self.follows?;
        let first = self.places.get(&follows).copied().unwrap_or(self.prompts.len());
        let taken_back = self.prompts.split_off(first);
        for (point, _) in &taken_back {
            self.places.remove(point);
        }
        self.places.insert(follows, first);
        self.prompts.push((follows, step.to_owned()));
        taken_back.into_iter().next().map(|(_, step)| step)
    }
}
