//! Gemini CLI: `~/.gemini/tmp/<project>/chats/session-*`, once a JSON document and now a log of changes to one.

mod context;
mod log;
mod project;
mod record;
mod work;

use std::path::{Path, PathBuf};

use self::log::Log;
use self::record::{Header, Record};
use super::{DocumentFormat, Format, Head, Layout, LineFormat, Reader, Shows, entries_of, folder_from, qwen};
use crate::documents::{self, Document};
use crate::draft::Draft;
use crate::json::{self, Shape};
use crate::places::is_there;

const CHATS: &str = "chats";

pub(super) static FORMAT: Format = Format {
    name: "gemini-cli",
    version: 1,
    layouts: &[
        Layout::Lines(LineFormat { recognise, is_bookkeeping: |_| false, open: |_| Box::<Log>::default() }),
        Layout::Document(DocumentFormat { is_likely, recognise: recognise_document, read }),
    ],
    shows: Shows { commit: false, ..Shows::ALL },
    folders,
    companions: subagent_folder,
    is_sidecar: |file| is_beside_chats(file, ".gemini"),
};

fn folders(home: &Path) -> Vec<PathBuf> {
    let home = folder_from("GEMINI_CLI_HOME").unwrap_or_else(|| home.to_owned());
    // Under the macOS sandbox, it can write only to the cache.
    let sandboxed = Some(home.join(".cache/.gemini/tmp")).filter(|folder| is_there(folder));
    std::iter::once(home.join(".gemini/tmp")).chain(sandboxed).collect()
}

/// The client also keeps logs, plans, outputs and programs in `<own>/tmp`.
pub(super) fn is_beside_chats(file: &Path, own: &str) -> bool {
    let is_top = |folder: &&Path| folder.ends_with("tmp") && folder.parent().is_some_and(|above| above.ends_with(own));
    let inner = file.ancestors().find(is_top).and_then(|top| file.strip_prefix(top).ok());
    inner.is_some_and(|inner| inner.iter().nth(1).is_none_or(|second| second != CHATS))
        || file.ends_with("projects.json") && file.parent().is_some_and(|folder| folder.ends_with(own))
}

/// It is named by the session's id, of which the file's name ends in the start.
fn subagent_folder(file: &Path) -> Option<PathBuf> {
    let (_, start) = file.file_stem()?.to_str()?.strip_prefix("session-")?.rsplit_once('-')?;
    let is_named = |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start));
    let beside = entries_of(file.parent().filter(|folder| folder.ends_with(CHATS))?);
    beside.into_iter().filter(is_named).find(|folder| folder.is_dir())
}

fn recognise(line: &str) -> Option<Head> {
    // What is left of a file whose first line was lost.
    if line.starts_with(r#"{"$set":{"lastUpdated":"#) {
        return Some(Head { format: &FORMAT, id: String::new(), parent: None, copies: None });
    }
    let is_worth_parsing = line.starts_with('{') && line.contains("\"projectHash\"");
    json::first::<Header>(Some(line).filter(|_| is_worth_parsing)?).ok().and_then(|(header, _)| head(&header))
}

fn is_likely(opening: &str) -> bool {
    opening.contains("\"messages\"")
        && ["\"projectHash\"", "\"lastUpdated\"", "\"gemini\""].iter().any(|mark| opening.contains(mark))
}

fn recognise_document(text: &str) -> Option<Result<Head, String>> {
    match serde_json::from_str::<Shape<serde::de::IgnoredAny, Header>>(text) {
        Ok(header) => head(&header.object()?).map(Ok),
        Err(error) => assize_text::pattern!(r#"^\s*\{\s*"sessionId":\s*"[^"]*",\s*"projectHash":"#)
            .is_match(text)
            .then(|| Err(format!("a Gemini CLI session, but {}", documents::describe(&error)))),
    }
}

fn head(header: &Header) -> Option<Head> {
    let is_own = header.session_id.get().and(header.project_hash.get()).is_some() || header.has_message_by("gemini");
    // Early versions of Qwen Code wrote the same document, with their own name for the model's messages.
    let format = if header.has_message_by("qwen") { &qwen::FORMAT } else { is_own.then_some(&FORMAT)? };
    let parent = (header.kind.as_str() == "subagent").then(|| Head::FOLDER.to_owned());
    Some(Head { format, id: header.session_id.as_str().to_owned(), parent, copies: None })
}

fn read(document: &Document, draft: &mut Draft) -> Result<(), String> {
    let record: Record = serde_json::from_str(&document.text).map_err(|error| documents::describe(&error))?;
    let (mut log, mut line_of) = (Log::default(), document.line_finder());
    draft.at.agent = draft.subagent.clone();
    log.read(&record, &mut |part| Some(line_of(part)), draft);
    log.finish(draft);
    Ok(())
}
