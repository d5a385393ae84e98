//! What is kept of a step's text. Every string of every step passes through here, so no reader can forget a mask.

use assize_event::wire::{CallKind, NoteKind, Role, Step, Via};
use assize_secrets::Masker;

const CONVERSATION: usize = 64 << 10;
const EDIT: usize = 64 << 10;
const INSTRUCTIONS: usize = 256 << 10;
/// Above what the clients themselves keep of a command's output.
const COMMAND_OUTPUT: usize = 32 << 10;
const REPORT: usize = 16 << 10;
/// Enough to show what was read, and whether it held secrets.
const GLIMPSE: usize = 2 << 10;

/// Masks and shortens a step. `answers` is the kind of call that a result belongs to.
pub(crate) fn step(step: &mut Step, answers: CallKind, masker: &mut Masker) {
    let at = match step {
        Step::Message(message) => {
            let limit = match (message.role, message.via) {
                (Role::Harness, Some(Via::Plan)) | (Role::Human | Role::Agent, _) => CONVERSATION,
                (Role::Harness, None) => GLIMPSE,
                _ => REPORT,
            };
            message.cut |= text(&mut message.text, limit, masker);
            [&mut message.question, &mut message.model]
                .into_iter()
                .flatten()
                .for_each(|text| masker.mask_in_place(text));
            &mut message.at
        }
        Step::Call(call) => {
            let whole = [&mut call.command, &mut call.path, &mut call.cwd, &mut call.branch, &mut call.model];
            whole.into_iter().flatten().chain([&mut call.tool]).for_each(|text| masker.mask_in_place(text));
            let limit = match call.kind {
                CallKind::Plan => CONVERSATION,
                CallKind::Internal => GLIMPSE,
                _ => REPORT,
            };
            call.cut |= call.input.as_mut().is_some_and(|input| text(input, limit, masker));
            for edit in &mut call.edits {
                edit.moved_to.iter_mut().chain([&mut edit.path]).for_each(|text| masker.mask_in_place(text));
                call.cut |= text(&mut edit.old, EDIT, masker) | text(&mut edit.new, EDIT, masker);
            }
            &mut call.at
        }
        Step::Result(result) => {
            let limit = match answers {
                _ if result.continues.is_some() => COMMAND_OUTPUT,
                CallKind::Shell | CallKind::PowerShell => COMMAND_OUTPUT,
                CallKind::Delegate => REPORT,
                CallKind::Edit => GLIMPSE / 4,
                _ => GLIMPSE,
            };
            result.subagent.iter_mut().for_each(|text| masker.mask_in_place(text));
            result.cut |= text(&mut result.output, limit, masker)
                | result.previous.as_mut().is_some_and(|old| text(old, EDIT, masker));
            &mut result.at
        }
        Step::Note(note) => {
            note.name.iter_mut().for_each(|text| masker.mask_in_place(text));
            let limit = match note.kind {
                NoteKind::Instructions => INSTRUCTIONS,
                NoteKind::GitStatus => REPORT,
                _ => GLIMPSE,
            };
            note.cut |= text(&mut note.text, limit, masker);
            &mut note.at
        }
        _ => unreachable!("a draft makes only the steps above, and a new kind must be masked here first"),
    };
    at.file.iter_mut().for_each(assize_secrets::mask_in_place);
}

/// Keeps a long text's head and tail, and says whether it had to.
fn text(text: &mut String, limit: usize, masker: &mut Masker) -> bool {
    // Between lines, the middle can go unmasked. Elsewhere a cut could leave half of a secret unrecognisable.
    if text.len() > limit
        && let Some((head, tail)) = line_ends(text, limit)
    {
        *text = joined(&masker.mask(&text[..head]), tail - head, &masker.mask(&text[tail..]));
        return true;
    }
    masker.mask_in_place(text);
    if text.len() <= limit {
        return false;
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    *text = joined(&text[..head], tail - head, &text[tail..]);
    true
}

/// Where the head ends and the tail starts, if whole lines fill most of both.
fn line_ends(text: &str, limit: usize) -> Option<(usize, usize)> {
    let (bytes, half) = (text.as_bytes(), limit / 2);
    let head = memchr::memrchr(b'\n', &bytes[..half]).filter(|&end| end >= half / 2)?;
    let lost = memchr::memchr(b'\n', &bytes[bytes.len() - half..]).filter(|&lost| lost <= half / 2)?;
    Some((head, bytes.len() - half + lost + 1))
}

fn joined(head: &str, left_out: usize, tail: &str) -> String {
    format!("{head}\n[… {left_out} bytes cut …]\n{tail}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_head_and_tail_and_marks_the_cut() {
        let mut long: String = (0..100).map(|n| format!("line {n:02}\n")).collect();
        assert!(text(&mut long, 40, &mut Masker::default()));
        assert_eq!(long, "line 00\nline 01\n[… 769 bytes cut …]\nline 98\nline 99\n");
    }

    #[test]
    fn a_cut_never_splits_a_secret() {
        let token = format!("ghp_{}", "q7Rm2Zk9Lw4Tn8Vb1Xc5Hd3Jf6Gs0PyAeUiO");
        for padding in 0..60 {
            let mut long = format!("{} {token} {}", "é".repeat(padding), "y".repeat(300));
            text(&mut long, 128, &mut Masker::default());
            assert!(!long.contains("q7Rm") && !long.contains("ghp_"), "{long}");
        }
    }
}
