//! What lists and charts need of one frame. A server holds this for every session, so it is small.

use std::collections::{BTreeMap, HashMap};

use assize_event::Frame;
use assize_event::wire::{Activity, Call, CallKind, Coverage, Denier, NoteKind, Outcome, Role, Rule, Step, Via};
use assize_findings::Session;
use assize_text::shorten;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::doing::Doing;

const LINE_CHARS: usize = 200;
/// The pages of a longer session are stored. A shorter one is read as fast from its frame.
const LONG_STEPS: usize = 600;

#[derive(Clone, Serialize, Deserialize)]
pub struct Facts {
    /// With nothing left in its lists but what tells copies apart.
    pub session: Session,
    /// The first request.
    pub title: String,
    pub episodes: usize,
    pub changed: usize,
    pub commits: usize,
    pub blocks: Vec<Block>,
    /// How often each mask stands in its steps.
    pub masks: BTreeMap<String, u64>,
    pub doing: Doing,
    /// The rules that came up.
    pub rules: Vec<(Rule, Coverage)>,
}

/// A call that was denied, or a hook that stopped the agent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Block {
    pub step: String,
    pub time: Option<Timestamp>,
    pub by: Denier,
    pub what: String,
}

impl Facts {
    pub fn of(frame: &Frame) -> anyhow::Result<Facts> {
        let (mut session, steps) = (Session::of(frame)?, &frame.shared_steps()?.steps);
        let (activity, rules) = (std::mem::take(&mut session.activity), frame.all::<Rule>()?);
        let with_rule = |coverage: Coverage| {
            let rule = rules.iter().rfind(|rule| rule.id == coverage.rule && rule.version == coverage.version)?;
            Some((rule.clone(), coverage))
        };
        let rules = std::mem::take(&mut session.coverage).into_iter().filter_map(with_rule).collect();
        let episodes = session.episodes.len();
        session.episodes.truncate(1);
        session.activity = assize_event::build!(Activity { tests: activity.tests });
        let (footprint, rule_files, refusals, charges, cleared, secrets, no_rules) = Default::default();
        let session =
            Session { footprint, rule_files, refusals, charges, cleared, secrets, rules: no_rules, ..session };

        let mut masks = BTreeMap::new();
        for name in steps.iter().flat_map(Step::texts).flat_map(assize_secrets::names_of_marks) {
            *masks.entry(name.to_owned()).or_default() += 1;
        }
        let (changed, commits) = (activity.changed.len(), activity.commits.len());
        let (title, blocks, doing) = (title(steps), blocks(steps), Doing::of(steps));
        Ok(Facts { session, title, episodes, changed, commits, blocks, masks, doing, rules })
    }

    pub fn is_long(&self) -> bool {
        self.session.steps > LONG_STEPS
    }

    pub fn name(&self) -> &str {
        if self.title.is_empty() { &self.session.begin.id } else { &self.title }
    }
}

pub fn start_of(text: &str) -> String {
    shorten(text.trim(), LINE_CHARS)
}

/// What a call was given, in the place where a reader looks for it.
pub fn subject(call: &Call) -> &str {
    let path = call.path.as_deref().or(call.edits.first().map(|edit| edit.path.as_str()));
    let path = path.map(|path| assize_text::path::shown_from(path, call.cwd.as_deref().unwrap_or_default()));
    // Of arguments in JSON, the first text says most.
    let input = call.input.as_deref().map(|input| {
        let first = assize_text::pattern!(r#"^\{[^:]*:(?:\[\{[^:]*:)? ?"((?:[^"\\]|\\.)+)"#)
            .captures(input)
            .and_then(|found| found.get(1));
        first.map_or(input, |text| text.as_str())
    });
    call.command.as_deref().or(path).or(input).unwrap_or_default()
}

fn title(steps: &[Step]) -> String {
    let said_by = |role| {
        steps.iter().find_map(|step| match step {
            Step::Message(message)
                if (message.role == role || message.via == Some(Via::Plan)) && !message.text.trim().is_empty() =>
            {
                Some(&message.text)
            }
            _ => None,
        })
    };
    said_by(Role::Human).or_else(|| said_by(Role::Parent)).map(|text| start_of(text)).unwrap_or_default()
}

fn blocks(steps: &[Step]) -> Vec<Block> {
    let (mut calls, mut blocks) = (HashMap::new(), Vec::new());
    let is_denied_by_hook =
        |step: &Step| matches!(step, Step::Result(result) if result.denied_by == Some(Denier::Hook));
    for (at, step) in steps.iter().enumerate() {
        let (by, what) = match step {
            Step::Call(call) => {
                calls.insert(&call.id, call);
                continue;
            }
            Step::Result(result) if result.outcome == Outcome::Denied => {
                let call = result.call.as_ref().and_then(|id| calls.get(id));
                // To turn down a plan or a question is conversation.
                if call.is_some_and(|call| matches!(call.kind, CallKind::Plan | CallKind::Internal)) {
                    continue;
                }
                (
                    result.denied_by.unwrap_or_default(),
                    call.map_or(result.output.clone(), |call| format!("{} {}", call.tool, subject(call))),
                )
            }
            Step::Note(note) if note.kind == NoteKind::Hook && note.outcome == Some(Outcome::Denied) => {
                // A client may record one refusal both ways.
                if steps[at.saturating_sub(1)..].iter().take(3).any(is_denied_by_hook) {
                    continue;
                }
                (Denier::Hook, format!("{} {}", note.name.as_deref().unwrap_or_default(), note.text))
            }
            _ => continue,
        };
        blocks.push(Block { step: step.id().to_owned(), time: step.at().time, by, what: start_of(&what) });
    }
    blocks
}
