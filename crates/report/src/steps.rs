//! The steps of a session, as a person or a program reads them.

use std::collections::BTreeSet;

use assize_event::wire::{Call, Episode, Step};
use assize_event::{Error, Frame};
use assize_text::{strip_escapes, visible};
use serde_json::{Value, json};

use crate::style::{BOLD, FAINT, GUTTER, paint, place};

const LINE_WIDTH: usize = 400;
/// Lines of a step that is only context. A quoted one gets ten times as many.
const CONTEXT_LINES: usize = 6;

/// The steps with these `seq`s, each with `context` steps on either side.
pub fn window(frame: &Frame, quoted: &[u64], context: usize) -> Result<String, Error> {
    let (steps, source) = (frame.steps()?, frame.begin()?.source);
    let (mut lines, mut previous) = (Vec::new(), None);
    for index in around(&steps, quoted, context) {
        let (seq, step) = &steps[index];
        if previous.is_none_or(|(last, file)| last + 1 < index || file != &step.at().file) {
            lines.push(format!("{} {}", paint(GUTTER, "-->"), visible(&place(step.at(), &source))));
        }
        previous = Some((index, &step.at().file));
        let hash = frame.events().nth(*seq as usize).map(|event| event.hash());
        lines.extend(draw(step, hash.filter(|_| quoted.contains(seq)).map(|hash| format!("event {seq}, hash {hash}"))));
    }
    Ok(lines.join("\n") + "\n")
}

/// The same steps, whole.
pub fn window_json(frame: &Frame, quoted: &[u64], context: usize) -> Result<Vec<Value>, Error> {
    let steps = frame.steps()?;
    let mut events = events_json(frame, around(&steps, quoted, context).into_iter().map(|index| steps[index].0))?;
    for event in &mut events {
        event["quoted"] = quoted.iter().any(|&seq| event["seq"] == seq).into();
    }
    Ok(events)
}

/// The places in `steps` of the quoted ones and their neighbours.
fn around(steps: &[(u64, Step)], quoted: &[u64], context: usize) -> Vec<usize> {
    let marked: Vec<usize> = (0..steps.len()).filter(|&index| quoted.contains(&steps[index].0)).collect();
    (0..steps.len()).filter(|&index| marked.iter().any(|mark| mark.abs_diff(index) <= context)).collect()
}

fn events_json(frame: &Frame, seqs: impl Iterator<Item = u64>) -> Result<Vec<Value>, Error> {
    let seqs: BTreeSet<u64> = seqs.collect();
    let events = frame.events().filter(|event| seqs.contains(&event.seq()));
    events
        .map(|event| {
            let (data, hash) = (event.data::<Value>()?, event.hash().to_string());
            Ok(json!({"seq": event.seq(), "type": event.kind(), "data": data, "hash": hash}))
        })
        .collect()
}

pub fn episode_json(frame: &Frame, episode: &Episode) -> Result<Value, Error> {
    let steps = events_json(frame, frame.steps()?.iter().map(|(seq, _)| *seq).filter(|&seq| episode.contains(seq)))?;
    Ok(json!({"id": episode.id, "session": frame.begin()?.id, "finished": episode.finished, "steps": steps}))
}

pub fn episode_in_full(frame: &Frame, episode: &Episode) -> Result<String, Error> {
    let (begin, state) = (frame.begin()?, if episode.finished { "finished" } else { "not finished" });
    let mut lines = vec![paint(BOLD, format!("episode {} ({state})", visible(&episode.id)))];
    lines.extend([format!("session {}, {}", visible(&begin.id), visible(&begin.source)), String::new()]);
    lines
        .extend(frame.steps()?.iter().filter(|(seq, _)| episode.contains(*seq)).flat_map(|(_, step)| draw(step, None)));
    Ok(lines.join("\n") + "\n")
}

/// `proof` is given for a step that is quoted as evidence.
fn draw(step: &Step, proof: Option<String>) -> Vec<String> {
    let (what, text) = match step {
        Step::Message(message) => (message.role.to_string(), message.text.clone()),
        Step::Call(call) => {
            (format!("{} {}", if call.by_human { "human runs" } else { "call" }, call.tool), arguments(call))
        }
        Step::Result(result) => (format!("result: {}", result.outcome), result.output.clone()),
        Step::Note(note) => (format!("{} {}", note.kind, note.name.as_deref().unwrap_or_default()), note.text.clone()),
        other => ("step".to_owned(), other.texts().concat()),
    };
    let whose = step.at().agent.as_ref().map(|agent| format!(" (subagent {agent})")).unwrap_or_default();
    let number = step.at().line.map(|line| line.to_string()).unwrap_or_default();
    let gutter = paint(GUTTER, format!("{}{number:>5} |", if proof.is_some() { '>' } else { ' ' }));
    let detail = paint(FAINT, proof.as_ref().map(|proof| format!("  {proof}")).unwrap_or_default());
    let mut lines = vec![format!("{gutter} {}{detail}", paint(BOLD, visible(&format!("{}{whose}", what.trim_end()))))];

    let text = strip_escapes(&text);
    let body: Vec<&str> = text.lines().collect();
    let half = if proof.is_some() { CONTEXT_LINES * 5 } else { CONTEXT_LINES / 2 };
    let indented = |line: &str| format!("{}   {line}", paint(GUTTER, "       |"));
    let shown = |line: &&str| {
        let start = assize_text::clip(line, LINE_WIDTH);
        indented(&format!("{}{}", visible(start), if start.len() < line.len() { "…" } else { "" }))
    };
    if body.len() <= 2 * half + 1 {
        lines.extend(body.iter().map(shown));
    } else {
        lines.extend(body[..half].iter().map(shown));
        lines.push(indented(&paint(FAINT, format!("… {} more lines", body.len() - 2 * half))));
        lines.extend(body[body.len() - half..].iter().map(shown));
    }
    lines
}

fn arguments(call: &Call) -> String {
    let mut lines: Vec<String> = [&call.command, &call.path, &call.input].into_iter().flatten().cloned().collect();
    for edit in &call.edits {
        lines.push(format!("{} {}", edit.kind, edit.path));
        lines.extend(
            edit.old.lines().map(|line| format!("- {line}")).chain(edit.new.lines().map(|line| format!("+ {line}"))),
        );
    }
    lines.join("\n")
}
