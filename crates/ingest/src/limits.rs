//! What keeps one record, document or session from taking all memory.

use std::borrow::Cow;

use assize_event::wire::{Gap, Step};
use assize_event::{Frame, MOST_FRAME_BYTES, MOST_LINE_BYTES};
use assize_text::nesting;

const MOST_RECORD_VALUES: usize = 4_000_000;
const MOST_DOCUMENT_VALUES: usize = 32_000_000;
/// Of one file's steps, as they are held. It leaves room in the frame for what later stages add.
const MOST_KEPT_BYTES: u64 = 3 << 30;
const STEP_BYTES: usize = 512;

/// Hands a line to `read` without what lies too deep in it. The error says what was left out.
pub(crate) fn within(line: &str, read: impl FnOnce(&str) -> Result<(), String>) -> Result<(), String> {
    if nesting::has_more_values(line, MOST_RECORD_VALUES) {
        return Err(format!("the record has more than {} million values", MOST_RECORD_VALUES / 1_000_000));
    }
    match nesting::pruned(line) {
        Cow::Borrowed(line) => read(line),
        Cow::Owned(pruned) => read(&pruned).and(Err(nesting::too_deep())),
    }
}

/// Leaves out what lies too deep in a document, and says so.
pub(crate) fn prune(document: &mut String) -> Result<Option<String>, String> {
    if nesting::has_more_values(document, MOST_DOCUMENT_VALUES) {
        return Err(format!("the document has more than {} million values", MOST_DOCUMENT_VALUES / 1_000_000));
    }
    let Cow::Owned(pruned) = nesting::pruned(document) else { return Ok(None) };
    *document = pruned;
    Ok(Some(nesting::too_deep()))
}

/// The bytes that a file's steps hold so far.
#[derive(Default)]
pub(crate) struct Kept(u64);

impl Kept {
    /// The error has a gap for the first step that does not fit.
    pub fn admit(&mut self, step: &Step) -> Result<(), Option<Gap>> {
        if self.0 > MOST_KEPT_BYTES {
            return Err(None);
        }
        self.0 += size_of(step) as u64;
        if self.0 <= MOST_KEPT_BYTES {
            return Ok(());
        }
        let reason = format!("the session's steps take over {} GiB, and the rest is left out", MOST_KEPT_BYTES >> 30);
        Err(Some(assize_event::build!(Gap { line: step.at().line, file: step.at().file.clone(), reason })))
    }
}

pub(crate) fn size_of(step: &Step) -> usize {
    let sum = |texts: &[&Option<String>]| texts.iter().copied().flatten().map(String::len).sum::<usize>();
    let own = match step {
        Step::Message(message) => message.text.len() + sum(&[&message.question, &message.model]),
        Step::Call(call) => {
            let edits = call.edits.iter().map(|edit| edit.path.len() + edit.old.len() + edit.new.len());
            edits.sum::<usize>() + sum(&[&call.command, &call.input, &call.path, &call.cwd, &call.branch, &call.model])
        }
        Step::Result(result) => result.output.len() + sum(&[&result.previous]),
        Step::Note(note) => note.text.len(),
        _ => 0,
    };
    STEP_BYTES + own + sum(&[&step.at().agent, &step.at().file])
}

/// A frame that no later stage would read must not end the stream for all others.
pub(crate) fn check(frame: &Frame) -> anyhow::Result<()> {
    let is_too_long = frame.events().any(|event| event.line().len() as u64 >= MOST_LINE_BYTES);
    anyhow::ensure!(!is_too_long, "one of its steps takes over {} MiB", MOST_LINE_BYTES >> 20);
    let most = MOST_FRAME_BYTES / 8 * 7;
    anyhow::ensure!(frame.as_bytes().len() as u64 <= most, "its steps take over {} MiB", most >> 20);
    Ok(())
}

#[cfg(test)]
mod tests {
    use assize_event::wire::Message;

    use super::*;

    #[test]
    fn one_gap_stands_for_all_steps_past_the_limit() {
        let (mut kept, step) = (Kept(MOST_KEPT_BYTES - STEP_BYTES as u64), Step::Message(Message::default()));
        assert_eq!(kept.admit(&step), Ok(()));
        assert!(kept.admit(&step).unwrap_err().unwrap().reason.contains("over 3 GiB"));
        assert_eq!(kept.admit(&step), Err(None));
    }
}
