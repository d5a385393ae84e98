//! OpenCode, and Kilo's CLI, which derives from it. Each layout gives a [`Session`], and `turns` reads that.

mod calls;
mod database;
mod export;
mod storage;
mod turns;
mod version2;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub(crate) use self::storage::records_beside;
use super::{DocumentFormat, Format, Head, Layout, Shows, StoreFormat, entries_of, folder_from};
use crate::api::field;
use crate::places::is_there;
use crate::{json, sqlite};

pub(super) static FORMAT: Format = Format {
    name: "opencode",
    version: 1,
    layouts: &[
        Layout::Store(StoreFormat { is_likely: sqlite::is_database, list: database::list, read: database::read }),
        Layout::Store(StoreFormat { is_likely: storage::is_likely, list: storage::list, read: storage::read }),
        Layout::Document(DocumentFormat {
            is_likely: export::is_likely,
            recognise: export::recognise,
            read: export::read,
        }),
    ],
    shows: Shows::ACTS,
    folders,
    companions: |_| None,
    is_sidecar: |file| sqlite::is_sidecar(file) || storage::is_sidecar(file),
};

/// The data folder also holds credentials and snapshots of whole projects, so only the stores in it are named.
fn folders(home: &Path) -> Vec<PathBuf> {
    let data = folder_from("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
    let mut places = Vec::new();
    for (client, variable) in [("opencode", "OPENCODE_DB"), ("kilo", "KILO_DB")] {
        let root = data.join(client);
        let is_channels = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(&format!("{client}-")) && name.ends_with(".db")
        };
        places.push(root.join(format!("{client}.db")));
        places.extend(entries_of(&root).into_iter().filter(is_channels));
        places.extend(folder_from(variable).map(|file| root.join(file)));
        let oldest = entries_of(&root.join("project")).into_iter().map(|project| project.join("storage/session/info"));
        places.extend(oldest.chain([root.join("storage/session")]).filter(|folder| is_there(folder)));
    }
    places
}

struct Session {
    /// `opencode` or `kilo`.
    client: &'static str,
    /// Its row or its record, which name their fields differently.
    info: Value,
    turns: Vec<Turn>,
}

/// A message with its parts.
struct Turn {
    id: String,
    info: Record,
    parts: Vec<Record>,
}

#[derive(Default)]
struct Record {
    value: Value,
    /// Why there is no value.
    fault: Option<String>,
    line: Option<u64>,
    file: Option<String>,
}

impl Record {
    fn of(value: Value) -> Record {
        Record { value, ..Record::default() }
    }

    fn parse(text: &str) -> Record {
        json::object(text).map_or_else(Record::faulty, Record::of)
    }

    fn faulty(fault: String) -> Record {
        Record { fault: Some(fault), ..Record::default() }
    }
}

impl Turn {
    /// In milliseconds.
    fn created(&self) -> Option<i64> {
        let info = &self.info.value;
        info["time"]["created"].as_i64().or(info["metadata"]["time"]["created"].as_i64())
    }
}

fn head(id: &str, info: &Value) -> Head {
    let parent = field(info, &["parentID", "parent_id"]).map(str::to_owned);
    Head { format: &FORMAT, id: id.to_owned(), parent, copies: None }
}
