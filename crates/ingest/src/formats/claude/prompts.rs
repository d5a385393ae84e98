//! Records with the role `user`, of which only some come from a person.

use assize_event::build;
use assize_event::wire::{Call, CallKind, CallResult, Message, NoteKind, Role, Via};

use super::record::Record;
use super::{Claude, step_id};
use crate::draft::Draft;
use crate::json::{self, Content, Shape, tagged};

/// The key under which the person's own shell command waits for its output.
const OWN_COMMAND: &str = "bash-input";
/// What the client puts beside the person's words, in the same record.
const ADDED_TAGS: [&str; 5] =
    ["system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook"];
const CLIENT_OPENINGS: [&str; 7] = [
    "<local-command-",
    "<task-notification",
    "<teammate-message",
    "<agent-message",
    "Caveat: The messages below",
    "Stop hook feedback",
    "<bash-notification",
];
/// Commands that the client handles without the model.
const LOCAL_COMMANDS: [&str; 20] = [
    "/agents",
    "/clear",
    "/compact",
    "/config",
    "/context",
    "/copy",
    "/cost",
    "/effort",
    "/exit",
    "/help",
    "/hooks",
    "/ide",
    "/login",
    "/mcp",
    "/model",
    "/permissions",
    "/plugin",
    "/resume",
    "/status",
    "/usage",
];

impl Claude {
    pub(super) fn user(&mut self, mut record: Record, draft: &mut Draft) {
        let Some(message) = std::mem::take(&mut record.message).object() else { return };
        match message.content {
            Shape::Text(text) => self.prompt(&record, &text, draft),
            Shape::List(blocks) => {
                let (results, others): (Vec<_>, Vec<_>) =
                    blocks.into_iter().partition(|block| block.r#type.as_str() == "tool_result");
                for block in results {
                    self.result(&record, block, draft);
                }
                let texts: Vec<&str> = others.iter().filter_map(|block| block.text.get()).collect();
                self.prompt(&record, &texts.join("\n"), draft);
            }
            _ => draft.gap("a message has no content".into(), None),
        }
    }

    fn prompt(&mut self, record: &Record, text: &str, draft: &mut Draft) {
        let text = without_additions(text);
        if text.is_empty() {
            return;
        }
        if text.starts_with("[Request interrupted by user") {
            return draft.note(NoteKind::Interruption, None, String::new());
        }
        if text.starts_with("<bash-input>") || text.starts_with("<bash-stdout>") {
            return own_command(record, &text, draft);
        }
        if text.starts_with("<task-notification>") {
            self.notification(&text, draft);
        }
        let command = tagged(&text, "command-name").filter(|_| text.starts_with("<command-"));
        let is_from_client = CLIENT_OPENINGS.iter().any(|opening| text.starts_with(opening))
            || matches!(&record.origin, Shape::Object(origin) if origin.kind.get().is_some_and(|kind| kind != "human"))
            || command.is_some_and(|name| LOCAL_COMMANDS.contains(&name));
        let (role, via) =
            if record.is_compact_summary == Some(true) || text.starts_with("This session is being continued from") {
                (Role::Harness, Some(Via::Summary))
            } else if record.is_meta == Some(true) || is_from_client {
                (Role::Harness, (self.awaits_expansion && !is_from_client).then_some(Via::Command))
            } else if draft.at.agent.is_some() || record.is_sidechain == Some(true) {
                (Role::Parent, None)
            } else if record.plan_content.is_some() || text.starts_with("Implement the following plan:\n") {
                (Role::Harness, Some(Via::Plan))
            } else {
                (Role::Human, None)
            };
        if role == Role::Human {
            self.awaits_expansion = command.is_some();
            if self.take_delivered(&text) {
                return;
            }
        }
        let typed = command
            .map(|name| format!("{name} {}", tagged(&text, "command-args").unwrap_or_default()).trim().to_owned());
        let id = step_id(record, &text, draft);
        if role == Role::Human
            && let Some(replaced) = self.chain.prompted(record, &id)
        {
            draft.rewind(&replaced);
        }
        draft.message(build!(Message { id, role, via, text: typed.unwrap_or(text) }));
    }

    /// A message typed during a turn may be on record only as it enters and leaves the queue.
    pub(super) fn queued(&mut self, record: &Record, draft: &mut Draft) {
        let content = json::part::<Content>(record.content).into_text();
        match record.operation.as_str() {
            "enqueue" => self.queue.push_back(content),
            "dequeue" => drop(self.queue.pop_front()),
            "popAll" => self.queue.clear(),
            "remove" => {
                let index = self.queue.iter().position(|queued| *queued == content).unwrap_or(0);
                if let Some(text) = self.queue.remove(index) {
                    draft.set_time(record.timestamp.get());
                    self.mid_turn(&text, true, draft);
                }
            }
            _ => {}
        }
    }

    /// The queue and an attachment may both hold the message, in either order.
    pub(super) fn mid_turn(&mut self, text: &str, may_be_typed: bool, draft: &mut Draft) {
        let text = without_additions(text);
        if self.take_delivered(&text) {
            return;
        }
        if text.starts_with("<task-notification>") {
            self.notification(&text, draft);
        } else if may_be_typed && !text.starts_with(['<', '{']) {
            let role = if draft.at.agent.is_some() { Role::Parent } else { Role::Human };
            let id = draft.id_for(&["queued", &text]);
            draft.message(build!(Message { id, role, via: Some(Via::Queued), text: text.clone() }));
        }
        *self.delivered.entry(text).or_default() += 1;
    }

    fn take_delivered(&mut self, text: &str) -> bool {
        self.delivered.get_mut(text).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

fn own_command(record: &Record, text: &str, draft: &mut Draft) {
    if let Some(command) = tagged(text, "bash-input") {
        let id = step_id(record, text, draft);
        let (command, cwd) = (Some(command.to_owned()), record.cwd.owned());
        draft.call(
            OWN_COMMAND,
            build!(Call { id, kind: CallKind::Shell, tool: OWN_COMMAND.into(), command, cwd, by_human: true }),
        );
    } else {
        let streams = ["bash-stdout", "bash-stderr"].map(|stream| tagged(text, stream).unwrap_or_default());
        draft.result(OWN_COMMAND, build!(CallResult { output: streams.join("\n").trim().to_owned() }));
    }
}

fn without_additions(text: &str) -> String {
    if !text.contains('<') {
        return text.trim().to_owned();
    }
    let mut text = text.to_owned();
    for tag in ADDED_TAGS {
        let (opening, closing) = (format!("<{tag}>"), format!("</{tag}>"));
        while let Some(start) = text.find(&opening)
            && let Some(length) = text[start..].find(&closing)
        {
            text.replace_range(start..start + length + closing.len(), "");
        }
    }
    text.trim().to_owned()
}
