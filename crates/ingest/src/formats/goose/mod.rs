//! Goose: `sessions.db`, the JSON lines that it had before, and its exports. All hold the same messages.

mod calls;
mod database;
mod messages;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use self::messages::Goose;
use super::{DocumentFormat, Format, Head, Layout, LineFormat, Opening, Reader, Shows, StoreFormat, folder_from};
use crate::api::field;
use crate::documents::{self, Document};
use crate::draft::Draft;
use crate::places::is_there;
use crate::{json, sqlite};

pub(super) static FORMAT: Format = Format {
    name: "goose",
    version: 1,
    layouts: &[
        Layout::Store(StoreFormat { is_likely: sqlite::is_database, list: database::list, read: database::read }),
        Layout::Lines(LineFormat {
            recognise: recognise_line,
            is_bookkeeping: |text| {
                text.contains("\"working_dir\"") && json::object(text).is_ok_and(|it| is_header(&it))
            },
            open: |opening| Box::new(Lines::new(opening)),
        }),
        Layout::Document(DocumentFormat {
            is_likely: |opening| opening.contains("\"working_dir\"") || opening.contains("\"userVisible\""),
            recognise: recognise_export,
            read: read_export,
        }),
    ],
    shows: Shows::ACTS,
    folders,
    companions: |_| None,
    is_sidecar: |file| sqlite::is_sidecar(file) || is_backup(file),
};

fn folders(home: &Path) -> Vec<PathBuf> {
    if let Some(root) = folder_from("GOOSE_PATH_ROOT") {
        return vec![root.join("data/sessions")];
    }
    let data = folder_from("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
    let roaming = folder_from("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming"));
    let others = [
        roaming.join("Block/goose/data/sessions"),
        roaming.join("Block/goose/sessions"),
        home.join("Library/Application Support/Block/goose/sessions"),
    ];
    std::iter::once(data.join("goose/sessions")).chain(others.into_iter().filter(|folder| is_there(folder))).collect()
}

/// The client copies a file of lines before it repairs it.
fn is_backup(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "backup") && file.with_extension("jsonl").is_file()
}

fn head(session: &Value) -> Head {
    let id = field(session, &["id"]).unwrap_or_default().to_owned();
    Head { format: &FORMAT, id, parent: field(session, &["parent_session_id"]).map(str::to_owned), copies: None }
}

fn is_header(record: &Value) -> bool {
    record["working_dir"].is_string() && record["message_count"].is_number() && !record["conversation"].is_array()
}

fn recognise_line(text: &str) -> Option<Head> {
    if !text.contains("\"created\"") && !text.contains("\"working_dir\"") {
        return None;
    }
    let (record, _) = json::first::<Value>(text).ok()?;
    let is_message = matches!(record["role"].as_str(), Some("user" | "assistant"))
        && record["created"].is_i64()
        && record["content"].is_array()
        && record["type"].is_null();
    if is_message {
        return Some(head(&Value::Null));
    }
    (is_header(&record) && record["message_count"] != 0).then(|| head(&record))
}

struct Lines {
    goose: Goose,
    header: Value,
    /// The file's name is the session's id, and stays so when it is moved to the database.
    name: Option<String>,
}

impl Lines {
    fn new(opening: &Opening) -> Lines {
        let name = assize_text::path::name(opening.source).split_once(".jsonl").map(|(stem, _)| stem.to_owned());
        Lines { goose: Goose::default(), header: Value::Null, name }
    }
}

impl Reader for Lines {
    fn record(&mut self, text: &str, draft: &mut Draft) -> serde_json::Result<usize> {
        let (record, taken) = json::first::<Value>(text)?;
        if let Some(name) = self.name.take().filter(|_| !(is_header(&record) && record["id"].is_string())) {
            (draft.begin.id, draft.scope) = (name.clone(), name);
        }
        if record["role"].is_null() && (record["working_dir"].is_string() || record["description"].is_string()) {
            self.goose.open(&record, draft);
            self.header = record;
        } else {
            self.goose.message(&record, draft);
        }
        Ok(taken)
    }

    fn finish(&mut self, draft: &mut Draft) {
        messages::close(&self.header, draft);
    }
}

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow)]
    conversation: Vec<&'a RawValue>,
}

fn recognise_export(text: &str) -> Option<Result<Head, String>> {
    match serde_json::from_str::<Value>(text) {
        Ok(session) => {
            (session["working_dir"].is_string() && session["conversation"].is_array()).then(|| Ok(head(&session)))
        }
        Err(error) => (error.is_eof() && text.contains("\"extension_data\"")).then(|| Err(faulty(&error))),
    }
}

fn read_export(document: &Document, draft: &mut Draft) -> Result<(), String> {
    let session = json::object(&document.text)?;
    let export: Export = serde_json::from_str(&document.text).map_err(|error| faulty(&error))?;
    let (mut goose, mut line_of) = (Goose::default(), document.line_finder());
    goose.open(&session, draft);
    for (raw, message) in export.conversation.iter().zip(crate::api::items(&session["conversation"])) {
        draft.at.line = Some(line_of(raw.get()));
        goose.message(message, draft);
    }
    messages::close(&session, draft);
    Ok(())
}

fn faulty(error: &serde_json::Error) -> String {
    format!("a Goose export that cannot be read: {}", documents::describe(error))
}
