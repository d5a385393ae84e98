//! OpenHands: a log of events. Before version 1 they are actions and observations, and since then each has a `kind`.

mod classic;
mod folder;
mod sdk;
mod workspace;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use assize_event::short_id;
use assize_event::wire::{Message, Role};
use assize_text::pattern;
use jiff::tz::TimeZone;
use serde_json::Value;
use serde_json::value::RawValue;

use self::classic::Classic;
use self::sdk::Sdk;
use self::workspace::Workspace;
use super::{DocumentFormat, Format, Head, Layout, LineFormat, Reader, Shows, StoreFormat, folder_from};
use crate::api::field;
use crate::documents::{self, Document};
use crate::draft::{Draft, learn};
use crate::json;

pub(super) static FORMAT: Format = Format {
    name: "openhands",
    version: 1,
    layouts: &[
        Layout::Store(StoreFormat {
            is_likely: |file, _| folder::number_of(file).is_some(),
            list: folder::list,
            read: folder::read,
        }),
        Layout::Lines(LineFormat {
            recognise: recognise_line,
            is_bookkeeping: |_| false,
            open: |_| Box::new(Log::default()),
        }),
        Layout::Document(DocumentFormat { is_likely, recognise, read }),
    ],
    shows: Shows { commit: false, ..Shows::ALL },
    folders,
    companions: folder::companions,
    is_sidecar: folder::is_sidecar,
};

/// Where an evaluation's output, or a server's answer, has the events.
const LISTS: [&str; 4] = ["history", "trajectory", "events", "items"];

fn folders(home: &Path) -> Vec<PathBuf> {
    let state = folder_from("OPENHANDS_PERSISTENCE_DIR").unwrap_or_else(|| home.join(".openhands"));
    let conversations = folder_from("OPENHANDS_CONVERSATIONS_DIR").unwrap_or_else(|| state.join("conversations"));
    vec![conversations, state.join(folder::UNNUMBERED), state.join("sessions"), home.join(".openhands-state/sessions")]
}

fn is_event(event: &Value) -> bool {
    classic::is_event(event) || sdk::is_event(event)
}

fn head(id: String) -> Head {
    Head { format: &FORMAT, id, parent: None, copies: None }
}

/// No event names its conversation, so the first stands for it.
fn session_id(first: &Value) -> String {
    short_id(&[&first["id"].to_string(), &first["timestamp"].to_string()])
}

fn is_likely(opening: &str) -> bool {
    let has = |field: &str| opening.contains(&format!("\"{field}\""));
    has("source") && (has("action") || has("observation") || has("timestamp"))
        || pattern!(r#""kind"\s*:\s*"\w+Event""#).is_match(opening)
        || has("instance_id") && has("test_result")
}

fn recognise_line(text: &str) -> Option<Head> {
    let is_possible = text.contains("\"source\"") || text.contains("Event\"");
    (is_possible && is_event(&serde_json::from_str(text).ok()?)).then(|| head(String::new()))
}

fn events_in(text: &str) -> serde_json::Result<Vec<&RawValue>> {
    let listed: Vec<&RawValue> = if text.trim_start().starts_with('[') {
        serde_json::from_str(text)?
    } else {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
        json::part(LISTS.iter().find_map(|name| fields.get(*name)).copied())
    };
    // The oldest evaluations list each action with its observation, as a pair.
    let members =
        |raw| Some(json::part::<Vec<_>>(Some(raw))).filter(|pair| !pair.is_empty()).unwrap_or_else(|| vec![raw]);
    Ok(listed.into_iter().flat_map(members).collect())
}

fn recognise(text: &str) -> Option<Result<Head, String>> {
    match events_in(text) {
        Ok(events) => {
            let first = events.iter().take(3).map(|raw| json::part(Some(*raw))).find(is_event)?;
            Some(Ok(head(session_id(&first))))
        }
        Err(error) => ["\"tool_call_metadata\"", "\"llm_message\""]
            .iter()
            .any(|mark| text.contains(mark))
            .then(|| Err(faulty(&error))),
    }
}

fn read(document: &Document, draft: &mut Draft) -> Result<(), String> {
    let (mut log, mut line_of) = (Log { is_named: true, ..Log::default() }, document.line_finder());
    for raw in events_in(&document.text).map_err(|error| faulty(&error))? {
        draft.at.line = Some(line_of(raw.get()));
        log.add(&json::part(Some(raw)), draft);
    }
    Ok(())
}

fn faulty(error: &serde_json::Error) -> String {
    format!("OpenHands events, but {}", documents::describe(error))
}

#[derive(Default)]
struct Log {
    /// Whether the session has its id yet.
    is_named: bool,
    workspace: Workspace,
    classic: Classic,
    sdk: Sdk,
}

impl Log {
    fn add(&mut self, event: &Value, draft: &mut Draft) {
        if !std::mem::replace(&mut self.is_named, true) {
            draft.begin.id = session_id(event);
            draft.scope = draft.begin.id.clone();
        }
        learn(&mut draft.begin.client, Some(FORMAT.name));
        let time = field(event, &["timestamp"]);
        draft.set_time(time);
        // The time has no zone. In the client's containers it is UTC.
        let as_utc = || TimeZone::UTC.to_timestamp(time?.parse().ok()?).ok();
        draft.at.time = draft.at.time.or_else(as_utc);
        draft.at.agent = draft.subagent.clone();
        if event["kind"].is_string() {
            self.sdk.add(event, &mut self.workspace, draft);
        } else if event["action"].is_string() || event["observation"].is_string() {
            self.classic.add(event, &mut self.workspace, draft);
        } else {
            draft.gap("the record is not an event".into(), None);
        }
    }
}

impl Reader for Log {
    fn record(&mut self, text: &str, draft: &mut Draft) -> serde_json::Result<usize> {
        let (event, taken) = json::first::<Value>(text)?;
        self.add(&event, draft);
        Ok(taken)
    }
}

/// Who wrote a text that is logged as the user's. The client prods the agent under that name too.
fn prompter(text: &str, draft: &Draft) -> Role {
    let prod = pattern!(
        r"^(?:Please continue (?:working on the task )?on whatever approach|NOTE: the last session|\[Stop hook feedback\]",
        r"|The task appears incomplete \(|Your (?:previous|last) response (?:was blocked|did not include)",
        r"|Parameter '\w+' is |Missing required parameters? |Function '\S+' not found|Error validating )"
    );
    if prod.is_match(text) {
        Role::Harness
    } else if draft.at.agent.is_some() || draft.begin.parent.is_some() {
        Role::Parent
    } else {
        Role::Human
    }
}

/// `key` names the event, which may hold a call as well.
fn say(key: &str, mut message: Message, draft: &mut Draft) {
    // Some models leave their reasoning in the text.
    if message.role == Role::Agent {
        message.text = pattern!(r"(?s)<think>.*?(?:</think>|$)").replace_all(&message.text, "").trim().to_owned();
    }
    message.id = draft.id_of(&format!("{key}.text"));
    draft.message(message);
}
