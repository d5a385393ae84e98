//! Cursor: the editor's `state.vscdb`, and the `agent-transcripts` that both it and the CLI write, which hold no
//! results. The editor has a chat in both. They share no ids, so a step is named by its content, and counts once.

mod bubbles;
mod calls;
mod database;
mod prompts;
mod transcript;

use std::path::{Path, PathBuf};

use assize_text::pattern;

use super::{Format, Head, Layout, LineFormat, Shows, StoreFormat, entries_of, folder_from, vscode};
use crate::places::is_there;
use crate::sqlite;

pub(super) static FORMAT: Format = Format {
    name: "cursor",
    version: 1,
    layouts: &[
        Layout::Store(StoreFormat { is_likely: sqlite::is_database, list: database::list, read: database::read }),
        Layout::Store(StoreFormat {
            is_likely: |file, _| file.parent().is_some_and(|folder| folder.ends_with("subagents")),
            list: transcript::list_subagent,
            read: transcript::read_subagent,
        }),
        Layout::Store(StoreFormat {
            is_likely: is_text_transcript,
            list: |_| Some(Err(TEXT_TRANSCRIPT.to_owned())),
            read: |_, _, _| Err(TEXT_TRANSCRIPT.to_owned()),
        }),
        Layout::Lines(LineFormat {
            recognise: |text| transcript::is_message(text).then(|| head("", None)),
            is_bookkeeping: |text| text.contains("\"turn_ended\""),
            open: |opening| Box::new(transcript::Transcript::new(opening.source, false)),
        }),
    ],
    shows: Shows::ACTS,
    folders,
    companions: |file| Some(file.with_file_name("subagents")).filter(|_| is_in_own_folder(file)),
    is_sidecar: |file| sqlite::is_sidecar(file) || file.ends_with("state.vscdb.backup"),
};

const TEXT_TRANSCRIPT: &str =
    "one of Cursor's older transcripts in plain text, which are not read: the editor's state.vscdb has its own chats";

/// A project's folder also holds terminals' and tools' output, so only its transcripts are named.
fn folders(home: &Path) -> Vec<PathBuf> {
    let editors = vscode::platforms(home).map(|settings| settings.join("Cursor/User/globalStorage/state.vscdb"));
    let roots = folder_from("CURSOR_CONFIG_DIR").into_iter().chain([home.join(".cursor")]);
    let projects = roots.flat_map(|root| entries_of(&root.join("projects")));
    projects.map(|project| project.join("agent-transcripts")).filter(|folder| is_there(folder)).chain(editors).collect()
}

/// `CHAT/CHAT.jsonl`, which has its subagents beside it.
fn is_in_own_folder(file: &Path) -> bool {
    file.parent().and_then(Path::file_name) == file.file_stem()
}

fn is_text_transcript(file: &Path, opening: &[u8]) -> bool {
    opening.starts_with(b"user:") && pattern!(r"agent-transcripts[/\\]").is_match(&file.to_string_lossy())
}

fn head(id: &str, parent: Option<&str>) -> Head {
    Head { format: &FORMAT, id: id.to_owned(), parent: parent.map(str::to_owned), copies: None }
}
