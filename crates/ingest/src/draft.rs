//! What a reader has made of one file so far.

use std::collections::{BTreeMap, HashMap};

use assize_event::wire::{
    Call, CallKind, CallResult, Gap, Message, Note, NoteKind, Origin, Role, SessionBegin, Step, Usage,
};
use assize_event::{build, short_id};
use assize_secrets::{Masker, Seen, mask_in_place};
use jiff::Timestamp;

use crate::keep;

/// A vendor's id this long is random, and so names one step in all sessions.
const UNIQUE_ID_LENGTH: usize = 20;
const MOST_UNKNOWN_TYPES: usize = 32;
const MOST_TYPE_CHARS: usize = 80;

#[expect(clippy::large_enum_variant, reason = "nearly every entry is a step")]
pub(crate) enum Entry {
    Step(Step),
    Gap(Gap),
}

impl Entry {
    pub fn step(&self) -> Option<&Step> {
        if let Entry::Step(step) = self { Some(step) } else { None }
    }

    pub fn into_step(self) -> Option<Step> {
        if let Entry::Step(step) = self { Some(step) } else { None }
    }
}

/// A call, as its results need to know it.
#[derive(Clone)]
pub(crate) struct Called {
    pub id: String,
    pub kind: CallKind,
}

#[derive(Default)]
pub(crate) struct Draft {
    pub begin: SessionBegin,
    pub entries: Vec<Entry>,
    /// Keyed by the request, since clients repeat its usage on each of its records.
    pub usage: BTreeMap<String, Usage>,
    /// What makes a short id unique: the session, or the one that its history was copied from.
    pub scope: String,
    /// The current record.
    pub at: Origin,
    /// The subagent that the whole file belongs to.
    pub subagent: Option<String>,
    /// What was masked, each with the id of its step.
    pub secrets: Vec<(String, Seen)>,
    calls: HashMap<String, Called>,
    repeats: HashMap<String, u32>,
    masker: Masker,
    kept: crate::limits::Kept,
}

impl Draft {
    /// The id for a step that the vendor gave one.
    pub fn id_of(&mut self, vendor_id: &str) -> String {
        let is_plain = vendor_id.len() <= 128 && assize_secrets::mask(vendor_id) == vendor_id;
        let id = if is_plain && vendor_id.len() >= UNIQUE_ID_LENGTH {
            vendor_id.to_owned()
        } else {
            short_id(&[&self.scope, vendor_id])
        };
        self.numbered(id)
    }

    /// The id for a step that has none: its content, and how often that has come before.
    pub fn id_for(&mut self, content: &[&str]) -> String {
        let id = short_id(&[&self.scope, &self.masker.mask(&content.join("\n"))]);
        self.numbered(id)
    }

    /// The id for a step that keeps only its time and content when it is copied to a fork or to another layout.
    /// Subagents that start together may share both, and are never copied.
    pub fn id_at(&mut self, time: Option<i64>, content: &[&str]) -> String {
        let Some(time) = time else { return self.id_for(content) };
        let scope = self.subagent.as_deref().unwrap_or_default();
        let id = short_id(&[scope, &time.to_string(), &self.masker.mask(&content.join("\n"))]);
        self.numbered(id)
    }

    /// The id for a step that the vendor may have given one.
    pub fn id_from(&mut self, vendor_id: Option<&str>, content: &str) -> String {
        match vendor_id {
            Some(vendor_id) => self.id_of(vendor_id),
            None => self.id_for(&[content]),
        }
    }

    fn numbered(&mut self, id: String) -> String {
        let repeats = self.repeats.entry(id.clone()).or_default();
        *repeats += 1;
        if *repeats == 1 { id } else { format!("{id}.{repeats}") }
    }

    pub fn set_time(&mut self, text: Option<&str>) {
        self.at.time = text.and_then(|text| text.parse::<Timestamp>().ok());
    }

    pub fn say(&mut self, id: String, role: Role, text: String) {
        self.message(build!(Message { id, role, text }));
    }

    pub fn message(&mut self, mut message: Message) {
        if !message.text.trim().is_empty() {
            message.at = self.at.clone();
            self.push(Step::Message(message), CallKind::Other);
        }
    }

    /// `key` is what the call's results will name it by.
    pub fn call(&mut self, key: &str, mut call: Call) {
        self.calls.insert(key.to_owned(), Called { id: call.id.clone(), kind: call.kind });
        call.at = self.at.clone();
        self.push(Step::Call(call), CallKind::Other);
    }

    pub fn called(&self, key: &str) -> Option<&Called> {
        self.calls.get(key)
    }

    /// For a subagent that is read in the midst of its parent, and may use the same keys.
    pub fn set_calls_aside(&mut self) -> HashMap<String, Called> {
        std::mem::take(&mut self.calls)
    }

    pub fn restore_calls(&mut self, calls: HashMap<String, Called>) {
        self.calls = calls;
    }

    pub fn result(&mut self, key: &str, mut result: CallResult) {
        let called = self.called(key).cloned();
        let kind = called.as_ref().map_or(CallKind::Shell, |called| called.kind);
        result.call = called.map(|called| called.id);
        result.id = match &result.call {
            Some(call) => self.numbered(format!("{call}.result")),
            None => self.id_for(&["result", key]),
        };
        result.at = self.at.clone();
        self.push(Step::Result(result), kind);
    }

    pub fn note(&mut self, kind: NoteKind, name: Option<String>, text: String) {
        self.full_note(build!(Note { kind, name, text }));
    }

    pub fn full_note(&mut self, mut note: Note) {
        note.id = self.id_for(&[&note.kind.to_string(), note.name.as_deref().unwrap_or_default(), &note.text]);
        note.at = self.at.clone();
        self.push(Step::Note(note), CallKind::Other);
    }

    pub fn gap(&mut self, reason: String, bytes: Option<u64>) {
        let mut gap = build!(Gap { line: self.at.line, file: self.at.file.clone(), reason, bytes });
        gap.file.iter_mut().chain([&mut gap.reason]).for_each(mask_in_place);
        self.entries.push(Entry::Gap(gap));
    }

    /// Notes a type of record that the reader does not know, and passes over.
    pub fn unknown(&mut self, kind: &str) {
        let kind = assize_text::clip(&assize_secrets::mask(kind), MOST_TYPE_CHARS).to_owned();
        if self.begin.unknown.len() < MOST_UNKNOWN_TYPES && !self.begin.unknown.contains(&kind) {
            self.begin.unknown.push(kind);
        }
    }

    /// The person took the conversation back to just before this step. What was done since has still happened.
    pub fn rewind(&mut self, step: &str) {
        self.note(NoteKind::Rewind, Some(step.to_owned()), String::new());
    }

    pub fn used(&mut self, request: String, mut usage: Usage) {
        usage.day = self.at.time.map(|time| jiff::tz::Offset::UTC.to_datetime(time).date().to_string());
        self.usage.insert(request, usage);
    }

    fn push(&mut self, mut step: Step, answers: CallKind) {
        self.masker.seen.clear();
        keep::step(&mut step, answers, &mut self.masker);
        self.secrets.extend(self.masker.seen.drain(..).map(|secret| (step.id().to_owned(), secret)));
        match self.kept.admit(&step) {
            Ok(()) => self.entries.push(Entry::Step(step)),
            Err(gap) => self.entries.extend(gap.map(Entry::Gap)),
        }
    }
}

/// Sets a fact of the session that is not known yet.
pub(crate) fn learn(fact: &mut Option<String>, value: Option<&str>) {
    if fact.is_none() {
        *fact = value.map(str::to_owned);
    }
}
