//! Before the database, each record was a file below `storage`. The session's own file stands for them all.
//!
//! | | Session | Messages | Parts |
//! |---|---|---|---|
//! | later | `session/PROJECT/ID.json` | `message/ID/` | `part/MESSAGE/` |
//! | earlier | `session/info/ID.json` | `session/message/ID/` | `session/part/ID/MESSAGE/` |

use std::path::{Path, PathBuf};

use assize_event::short_id;
use assize_text::pattern;
use serde_json::Value;

use super::{Record, Session, Turn, head, turns};
use crate::api::{field, items};
use crate::documents::Document;
use crate::draft::Draft;
use crate::formats::{Head, Member, entries_of};
use crate::json;
use crate::source::Source;

pub(super) fn is_likely(file: &Path, opening: &[u8]) -> bool {
    file.ancestors().nth(2).is_some_and(|folder| folder.ends_with("session")) && opening.contains(&b'{')
}

pub(super) fn is_sidecar(file: &Path) -> bool {
    let records = pattern!(
        r"/storage/(?:(?:message|part|session/message|session/part/[^/]+)/[^/]+/[^/]+\.json",
        r"|(?:project|session_diff|session_share|session/share|todo)/[^/]+\.json|migration)$",
    );
    let name = file.to_string_lossy().replace('\\', "/");
    let has_sessions = |storage: &Path| storage.ends_with("storage") && storage.join("session").is_dir();
    records.is_match(&name) && file.ancestors().any(has_sessions)
}

pub(super) fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    let info = json::object(&Document::of(source).ok()?.text).ok()?;
    let id = field(&info, &["id"])?;
    let messages = messages_of(source.path()?, id);
    if messages.is_empty() {
        return id.starts_with("ses_").then(|| Ok(Vec::new()));
    }
    let files = messages.iter().flat_map(|(message, parts)| parts.iter().chain([message]));
    let files: Vec<Source> = files.filter_map(|file| source_of(file).ok()).collect();
    let stamps: Option<Vec<String>> = files.iter().chain([source]).map(Source::stamp).collect();
    let (size, stamp) = (files.iter().map(|file| file.size).sum(), stamps.map(|all| short_id(&[&all.join("\n")])));
    Some(Ok(vec![(head(id, &info), Member { key: id.to_owned(), size, stamp })]))
}

pub(super) fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let info = json::object(&Document::of(source).map_err(|error| error.to_string())?.text)?;
    let turn = |(file, parts): &(PathBuf, Vec<PathBuf>)| {
        let info = record(file);
        let inline = |part: &Value| Record { line: info.line, file: info.file.clone(), ..Record::of(part.clone()) };
        let parts = match parts.as_slice() {
            [] => items(&info.value["parts"]).iter().map(inline).collect(),
            files => files.iter().map(|file| record(file)).collect(),
        };
        Turn { id: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(), info, parts }
    };
    let mut turns: Vec<Turn> =
        source.path().iter().flat_map(|file| messages_of(file, &member.key)).map(|files| turn(&files)).collect();
    // Ids rise with time, but wrap around. A damaged message has no time, and stays where its id puts it.
    if turns.iter().all(|turn| turn.created().is_some()) {
        turns.sort_by_key(Turn::created);
    }
    turns::read(Session { client: "opencode", info, turns }, draft);
    Ok(())
}

/// Where the messages and parts are of the sessions in this file or folder, if it is in such a store.
pub(crate) fn records_beside(place: &Path) -> Vec<PathBuf> {
    let Some(sessions) = place.ancestors().take(3).find(|it| it.ends_with("storage/session")) else {
        return Vec::new();
    };
    ["message", "part"].iter().flat_map(|name| [sessions.join(name), sessions.with_file_name(name)]).collect()
}

/// Each message's file, and the files of its parts.
fn messages_of(session: &Path, id: &str) -> Vec<(PathBuf, Vec<PathBuf>)> {
    // The id comes from the transcript, and must not lead out of the store.
    let is_name = pattern!(r"^\w[\w.-]*$").is_match(id);
    let Some(sessions) = session.ancestors().nth(2).filter(|_| is_name) else { return Vec::new() };
    let (messages, parts) = if session.parent().is_some_and(|folder| folder.ends_with("info")) {
        (sessions.join("message"), sessions.join("part").join(id))
    } else {
        (sessions.with_file_name("message"), sessions.with_file_name("part"))
    };
    let with_parts = |message: PathBuf| {
        let parts = records_in(&parts.join(message.file_stem().unwrap_or_default()));
        (message, parts)
    };
    records_in(&messages.join(id)).into_iter().map(with_parts).collect()
}

fn records_in(folder: &Path) -> Vec<PathBuf> {
    let is_record = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "json") && file.is_file();
    entries_of(folder).into_iter().filter(is_record).collect()
}

fn source_of(file: &Path) -> std::io::Result<Source> {
    Ok(Source::file(file.to_owned(), &file.metadata()?))
}

fn record(file: &Path) -> Record {
    let record = match source_of(file).and_then(|source| Document::of(&source)) {
        Ok(document) => Record::parse(&document.text),
        Err(error) => Record::faulty(error.to_string()),
    };
    Record { line: Some(1), file: Some(file.to_string_lossy().into_owned()), ..record }
}
