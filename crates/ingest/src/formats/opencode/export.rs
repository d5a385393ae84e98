//! What `opencode export` prints: `{info, messages}`. The server's own list of messages has no `info` around it.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Record, Session, Turn, head, turns, version2};
use crate::api::field;
use crate::documents::{self, Document};
use crate::draft::Draft;
use crate::formats::Head;
use crate::json::{self, Text};

#[derive(Deserialize)]
struct Export<'a> {
    info: Value,
    #[serde(borrow)]
    messages: Vec<&'a RawValue>,
}

/// Version 1's has `info` and `parts`. Version 2's has the rest.
#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    info: Option<&'a RawValue>,
    parts: Vec<&'a RawValue>,
    id: Text<'a>,
    r#type: Text<'a>,
    time: Value,
}

pub(super) fn is_likely(opening: &str) -> bool {
    ["\"info\"", "\"parts\""].iter().any(|key| opening.contains(key))
        && ["\"ses_", "\"sessionID\"", "\"projectID\"", "\"messages\""].iter().any(|mark| opening.contains(mark))
}

fn parse(text: &str) -> serde_json::Result<Export<'_>> {
    if !text.trim_start().starts_with('[') {
        return serde_json::from_str(text);
    }
    let messages: Vec<&RawValue> = serde_json::from_str(text)?;
    let first: Value = json::part(json::part::<Message>(messages.first().copied()).info);
    Ok(Export { info: serde_json::json!({"id": first["sessionID"]}), messages })
}

pub(super) fn recognise(text: &str) -> Option<Result<Head, String>> {
    let export = match parse(text) {
        Ok(export) => export,
        Err(error) if error.is_data() || !text.contains("\"messageID\"") => return None,
        Err(error) => return Some(Err(faulty(&error))),
    };
    let id = field(&export.info, &["id"])?;
    let is_own = |raw: &&RawValue| {
        let message: Message = json::part(Some(*raw));
        json::part::<Value>(message.info)["role"].is_string()
            || message.r#type.get().is_some() && message.time["created"].is_number()
    };
    if export.messages.is_empty() && id.starts_with("ses_") {
        return Some(Err("no conversation in it".to_owned()));
    }
    export.messages.iter().any(is_own).then(|| Ok(head(id, &export.info)))
}

pub(super) fn read(document: &Document, draft: &mut Draft) -> Result<(), String> {
    let export = parse(&document.text).map_err(|error| faulty(&error))?;
    let mut line_of = document.line_finder();
    let mut turn = |raw: &RawValue| {
        let message: Message = json::part(Some(raw));
        let info = Record { line: Some(line_of(raw.get())), ..Record::parse(message.info.unwrap_or(raw).get()) };
        if let (None, Some(kind)) = (message.info, message.r#type.get()) {
            return version2::turn(message.id.as_str().to_owned(), kind, info);
        }
        let part = |raw: &&RawValue| Record { line: Some(line_of(raw.get())), ..Record::parse(raw.get()) };
        let id = field(&info.value, &["id"]).unwrap_or_default().to_owned();
        Turn { id, info, parts: message.parts.iter().map(part).collect() }
    };
    let turns = export.messages.iter().map(|raw| turn(raw)).collect();
    turns::read(Session { client: "opencode", info: export.info, turns }, draft);
    Ok(())
}

fn faulty(error: &serde_json::Error) -> String {
    format!("an OpenCode export that cannot be read: {}", documents::describe(error))
}
