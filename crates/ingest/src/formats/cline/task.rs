//! An editor's task: `tasks/<id>/api_conversation_history.json`, a bare list of messages, among side files.

use std::path::Path;

use assize_event::wire::{NoteKind, Usage};
use assize_event::{build, short_id};
use assize_text::pattern;
use jiff::Timestamp;
use serde_json::Value;
use serde_json::value::RawValue;

use super::conversation::Conversation;
use super::{EXTENSIONS, FORMAT};
use crate::api::{field, items};
use crate::chat::{self, Fields};
use crate::documents::{self, Document};
use crate::draft::Draft;
use crate::formats::{Head, Member, StoreFormat};
use crate::json;
use crate::source::Source;

/// A store, because the task's id and its side files go by the file's place.
pub(super) const LAYOUT: StoreFormat = StoreFormat { is_likely, list, read };

const HISTORY: &str = "api_conversation_history.json";
/// What the screen showed, with the times and the tokens.
const DISPLAY: &str = "ui_messages.json";
/// Roo's record of the task.
const ITEM: &str = "history_item.json";

pub(super) fn is_sidecar(file: &Path) -> bool {
    let name = file.to_string_lossy();
    let task = pattern!(r"^.*[/\\]tasks[/\\](?:\d{13}|[0-9a-f-]{36})[/\\]").find(&name);
    let in_task = file.ends_with("tasks/_index.json")
        || task.is_some_and(|task| {
            [HISTORY, DISPLAY].iter().any(|own| chat::on_disk(Path::new(task.as_str()).join(own)).is_some())
        });
    let is_known = [DISPLAY, ITEM, "task_metadata.json", "context_history.json"].iter().any(|own| file.ends_with(own));
    in_task && !has_its_name(file) || is_known && chat::on_disk(file.with_file_name(HISTORY)).is_some()
}

fn has_its_name(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(HISTORY))
}

fn is_likely(file: &Path, opening: &[u8]) -> bool {
    let opening = assize_text::decode::lossy_slice(opening);
    let marks = pattern!(
        r#"(?:\\n|")<environment_details>\\n|"text"\s*:\s*"<task>\\n"#,
        r#"|"name"\s*:\s*"(?:write_to_file|replace_in_file|apply_diff|attempt_completion|ask_followup_question)""#,
        r#"|"name"\s*:\s*"run_commands""#,
    );
    opening.trim_start_matches('\u{feff}').trim_start().starts_with('[')
        && (has_its_name(file) || opening.contains("\"role\"") && marks.is_match(&opening))
}

fn side_file(source: &Source, name: &str) -> Value {
    let history = source.path().filter(|file| has_its_name(file));
    history.map(|file| chat::side_file(&file.with_file_name(name))).unwrap_or_default()
}

fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    let document = match Document::of(source) {
        Ok(document) => document,
        Err(error) => return Some(Err(error.to_string())),
    };
    let messages: Vec<&RawValue> = match serde_json::from_str(&document.text) {
        Ok(messages) => messages,
        Err(error) => return Some(Err(format!("a Cline task, but {}", documents::describe(&error)))),
    };
    let Some(first) = messages.first() else { return Some(Ok(Vec::new())) };
    let fields: Vec<Fields> = messages.iter().filter_map(|raw| serde_json::from_str(raw.get()).ok()).collect();
    let has = |key: &str| fields.iter().any(|message| message.contains_key(key));
    if !has("role") || !has("content") || has("tool_calls") {
        return None;
    }
    // A copy that has left its folder goes by its first message, which has the time in it.
    let by_content = || short_id(&[&serde_json::from_str::<Value>(first.get()).unwrap_or_default().to_string()]);
    let id = source.path().and_then(folder_id).unwrap_or_else(by_content);
    let parent = field(&side_file(source, ITEM), &["parentTaskId"]).map(str::to_owned);
    let member = Member { key: String::new(), size: source.size, stamp: None };
    Some(Ok(vec![(Head { format: &FORMAT, id, parent, copies: None }, member)]))
}

fn folder_id(file: &Path) -> Option<String> {
    let folder = file.parent().filter(|_| has_its_name(file))?;
    let name = folder.file_name()?.to_str()?;
    (pattern!(r"^(?:\d{13}|[0-9a-f-]{36})$").is_match(name) || folder.parent()?.ends_with("tasks")).then(|| name.into())
}

fn read(source: &Source, _: &Member, draft: &mut Draft) -> Result<(), String> {
    let document = Document::of(source).map_err(|error| error.to_string())?;
    let messages: Vec<&RawValue> = serde_json::from_str(&document.text).map_err(|error| documents::describe(&error))?;
    let extension = EXTENSIONS.iter().find(|(extension, _)| source.name.to_lowercase().contains(extension));
    let by_content = || if document.text.contains("# Current Mode\\n<slug>") { "roo-code" } else { "cline" };
    draft.begin.client = Some(extension.map_or_else(by_content, |(_, client)| client).to_owned());
    draft.begin.cwd = field(&side_file(source, ITEM), &["workspace"]).map(str::to_owned);

    let display = side_file(source, DISPLAY);
    let mut shown = items(&display).iter().peekable();
    // Cline's ids are the time of the start.
    let started = draft.begin.id.parse().ok().filter(|_| draft.begin.id.len() == 13);
    draft.at.time = started.and_then(|millis| Timestamp::from_millisecond(millis).ok());
    let mut conversation = Conversation::new(draft, true);
    conversation.shown = items(&display).iter().filter_map(shown_call).collect();
    chat::each_message(&document, &messages, draft, |index, message, draft| {
        // Each line on the screen names the last message that there was by then.
        while shown.next_if(|line| line["conversationHistoryIndex"].as_u64() < Some(index as u64)).is_some() {}
        if message["role"] == "user" && index > 0 {
            draft.at.time = shown.peek().and_then(|line| chat::time(&line["ts"])).or(draft.at.time);
        }
        conversation.message(message, draft);
    });
    // The screen alone tells that a checkpoint was restored, and not to where.
    draft.scope.clone_from(&draft.begin.id);
    for _ in items(&display).iter().filter(|line| line["say"] == "deleted_api_reqs" || line["say"] == "api_req_deleted")
    {
        draft.note(NoteKind::Rewind, None, String::new());
    }
    if draft.usage.is_empty() {
        items(&display).iter().filter(|line| line["say"] == "api_req_started").for_each(|line| used(line, draft));
    }
    Ok(())
}

/// A call's command or file, and whether the person was asked about it. The forks ask even where they answer for the
/// person, and number no lines.
fn shown_call(line: &Value) -> Option<(String, bool)> {
    let text = field(line, &["text"]).filter(|_| line["conversationHistoryIndex"].is_number())?;
    let subject = match field(line, &["ask", "say"])? {
        "command" => text.trim_end_matches("REQ_APP").trim().to_owned(),
        "tool" => json::embedded(&line["text"])["path"].as_str()?.to_owned(),
        _ => return None,
    };
    Some((subject, line["ask"].is_string()))
}

fn used(line: &Value, draft: &mut Draft) {
    let request = json::embedded(&line["text"]);
    let keys = ["tokensIn", "tokensOut", "cacheReads", "cacheWrites"];
    let [input, output, cache_read, cache_write] = keys.map(|key| request[key].as_u64().unwrap_or(0));
    if output > 0 {
        draft.at.time = chat::time(&line["ts"]);
        let usage = build!(Usage { model: draft.begin.model.clone(), input, output, cache_read, cache_write });
        draft.used(format!("{} {}", draft.begin.id, draft.usage.len()), usage);
    }
}
