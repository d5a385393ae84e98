//! Claude Code: `~/.claude/projects/<cwd>/<session>.jsonl`, with subagents inline, echoed or in files of their own.

mod attachments;
mod calls;
mod chain;
mod jobs;
mod places;
mod prompts;
mod record;
mod results;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;

use assize_event::build;
use assize_event::wire::{Message, NoteKind, Role, Usage};

use self::record::{Progress, Record};
use super::{Format, Head, Layout, LineFormat, Opening, Reader, Shows};
use crate::draft::{Draft, learn};
use crate::json::{self, Shape};

pub(super) static FORMAT: Format = Format {
    name: "claude-code",
    version: 2,
    layouts: &[Layout::Lines(LineFormat {
        recognise,
        is_bookkeeping: |text| {
            text.starts_with('{')
                && ["\"sessionId\"", "\"leafUuid\"", "\"messageId\""].iter().any(|key| text.contains(key))
        },
        open: |opening| Box::new(Claude::new(opening)),
    })],
    shows: Shows::ALL,
    folders: places::folders,
    companions: |file| Some(file.with_extension("").join("subagents")),
    is_sidecar: places::is_sidecar,
};

/// The types of record that hold no step, or repeat one.
const BOOKKEEPING: &str = "agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route \
    api-request-shape artifact-autoreact-ledger artifact-comment-monitor atis-latch attribution-snapshot auth_status \
    bridge-session call-started content-replacement cost-state custom-title file-history-delta file-history-snapshot \
    fork-context-ref frame-link history-suppression last-prompt marble-origami-commit marble-origami-snapshot mode \
    permission-mode pr-link rate_limit_event relocated result speculation-accept stream_event summary tag task-summary \
    tool_progress tool_use_summary tools-used worktree-state";

fn recognise(text: &str) -> Option<Head> {
    let (record, _) = json::first::<Record>(text).ok()?;
    let has_content =
        matches!(&record.message, Shape::Object(message) if matches!(message.content, Shape::Text(_) | Shape::List(_)));
    if !has_content || !matches!(record.r#type.as_str(), "user" | "assistant") {
        return None;
    }
    let session = record.session_id.owned().unwrap_or_default();
    let (id, parent) = match record.agent_id.owned().filter(|_| record.is_sidechain == Some(true)) {
        Some(agent) => (agent, Some(session)),
        None => (session, None),
    };
    Some(Head { format: &FORMAT, id, parent, copies: None })
}

#[derive(Default)]
struct Claude {
    file_stem: String,
    with_own_file: HashSet<String>,
    /// The ids of the records so far: a resume can write some of them again.
    seen: HashSet<String>,
    chain: chain::Chain,
    /// What the person typed during a turn, and the client has not yet handed on.
    queue: VecDeque<String>,
    /// Queued messages that are already steps, in case an attachment repeats them. One may have come several times.
    delivered: HashMap<String, usize>,
    /// Whether the last thing typed was a command, whose text comes next.
    awaits_expansion: bool,
    /// The vendor's id and arguments of each call that has no result yet.
    open_calls: HashMap<String, calls::OpenCall>,
    jobs: jobs::Jobs,
}

impl Claude {
    fn new(opening: &Opening) -> Claude {
        let file_stem = Path::new(opening.source).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Claude {
            file_stem,
            with_own_file: opening.with_own_file.iter().map(|&id| id.to_owned()).collect(),
            ..Claude::default()
        }
    }

    fn read(&mut self, record: Record, draft: &mut Draft) {
        match record.r#type.as_str() {
            "user" | "assistant" | "attachment" | "system" => {
                if record.uuid.get().is_some_and(|uuid| uuid.len() > 30 && !self.seen.insert(uuid.to_owned())) {
                    return;
                }
            }
            "progress" => return self.progress(record, draft),
            "queue-operation" => return self.queued(&record, draft),
            kind if kind.is_empty() || BOOKKEEPING.split(' ').any(|known| known == kind) => return,
            kind => return draft.unknown(kind),
        }
        draft.set_time(record.timestamp.get());
        if draft.at.agent.is_none() && draft.begin.parent.is_none() {
            let inline = (record.is_sidechain == Some(true)).then(|| record.agent_id.get().unwrap_or("sidechain"));
            draft.at.agent =
                inline.or(record.parent_tool_use_id.get()).map(|agent| assize_secrets::mask(agent).into_owned());
        }
        if record.session_id.get() == Some(&self.file_stem) && draft.begin.parent.is_none() {
            draft.begin.id.clone_from(&self.file_stem);
        }
        learn(&mut draft.begin.cwd, record.cwd.get());
        learn(&mut draft.begin.branch, record.git_branch.get());
        learn(&mut draft.begin.client, record.version.get());
        match record.r#type.as_str() {
            "assistant" => self.assistant(&record, draft),
            "user" => self.user(record, draft),
            "attachment" => self.attachment(&record, draft),
            _ if record.subtype.as_str() == "compact_boundary" => draft.note(NoteKind::Compaction, None, String::new()),
            _ if record.subtype.as_str() == "stop_hook_summary" => attachments::stop_hooks(&record, draft),
            _ => {}
        }
    }

    /// Some versions keep a subagent's work only as echoes in its parent's file.
    fn progress(&mut self, record: Record, draft: &mut Draft) {
        let Shape::Object(Progress { agent_id, message: Shape::Object(mut echoed) }) = record.data else { return };
        if agent_id.get().is_some_and(|agent| !self.with_own_file.contains(agent))
            && echoed.r#type.as_str() != "progress"
        {
            draft.at.agent = Some(assize_secrets::mask(agent_id.as_str()).into_owned());
            (echoed.cwd, echoed.git_branch) = (record.cwd, record.git_branch);
            if echoed.timestamp.get().is_none() {
                echoed.timestamp = record.timestamp;
            }
            self.read(*echoed, draft);
        }
    }

    fn assistant(&mut self, record: &Record, draft: &mut Draft) {
        let Shape::Object(message) = &record.message else { return };
        // The client writes its own errors as replies.
        let is_synthetic = message.model.as_str() == "<synthetic>" || record.is_api_error_message == Some(true);
        let (role, model) = if is_synthetic { (Role::Harness, None) } else { (Role::Agent, message.model.owned()) };
        learn(&mut draft.begin.model, model.as_deref());
        self.awaits_expansion = false;
        if let (Some(request), Some(used), false) = (message.id.owned(), &message.usage, is_synthetic) {
            draft.used(
                request,
                build!(Usage {
                    model: model.clone(),
                    input: used.input_tokens.unwrap_or(0),
                    cache_read: used.cache_read_input_tokens.unwrap_or(0),
                    cache_write: used.cache_creation_input_tokens.unwrap_or(0),
                    output: used.output_tokens.unwrap_or(0),
                }),
            );
        }
        let say = |text: &str, draft: &mut Draft| {
            let id = step_id(record, text, draft);
            draft.message(build!(Message { id, role, text: text.to_owned(), model: model.clone() }));
        };
        match &message.content {
            Shape::Text(text) => say(text, draft),
            Shape::List(blocks) => {
                for block in blocks {
                    match block.r#type.as_str() {
                        "text" => say(block.text.as_str(), draft),
                        "tool_use" => self.call(record, block, model.clone(), draft),
                        // What runs at the vendor's end does nothing to the person's machine.
                        kind if kind.ends_with("_tool_use") || kind.ends_with("_tool_result") => {}
                        "thinking" | "redacted_thinking" | "image" | "document" | "" => {}
                        kind => draft.unknown(&format!("assistant/{kind}")),
                    }
                }
            }
            _ => draft.gap("a reply has no content".into(), None),
        }
    }
}

fn step_id(record: &Record, content: &str, draft: &mut Draft) -> String {
    draft.id_from(record.uuid.get(), content)
}

impl Reader for Claude {
    fn record(&mut self, text: &str, draft: &mut Draft) -> serde_json::Result<usize> {
        let (record, taken) = json::first::<Record>(text)?;
        draft.at.agent = draft.subagent.clone();
        if record.is_sidechain != Some(true) {
            self.chain.link(&record);
        }
        self.read(record, draft);
        Ok(taken)
    }
}
