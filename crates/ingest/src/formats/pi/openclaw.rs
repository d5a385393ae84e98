//! Where OpenClaw keeps its sessions: in files for each of its agents, and later in a database with the same entries.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use assize_text::pattern;

use super::{FORMAT, Pi};
use crate::draft::Draft;
use crate::formats::{Head, Member, Reader, StoreFormat, entries_of, folder_from};
use crate::json;
use crate::source::Source;
use crate::sqlite::{self, Database};

pub(super) const DATABASE: StoreFormat =
    StoreFormat { is_likely: sqlite::is_database, list: |source| sqlite::snapshot(source, members).transpose(), read };

const MOST_ENTRY_BYTES: u64 = 128 << 20;

/// The others are its earlier names.
const STATE_FOLDERS: [&str; 3] = [".openclaw", ".clawdbot", ".moltbot"];

/// Not an agent's whole folder, which also holds its credentials.
pub(super) fn folders(home: &Path) -> Vec<PathBuf> {
    let home = folder_from("OPENCLAW_HOME").unwrap_or_else(|| home.to_owned());
    let defaults = || STATE_FOLDERS.map(|name| home.join(name)).to_vec();
    let states = folder_from("OPENCLAW_STATE_DIR").map_or_else(defaults, |state| vec![state]);
    let agents = states.into_iter().flat_map(|state| entries_of(&state.join("agents")));
    agents.flat_map(|agent| [agent.join("sessions"), agent.join("agent/openclaw-agent.sqlite")]).collect()
}

pub(super) fn is_sidecar(file: &Path) -> bool {
    pattern!(
        r"agents[/\\][^/\\]+[/\\]sessions[/\\]",
        r"(?:sessions\.json[^/\\]*|[^/\\]+\.(?:lock|trajectory\.jsonl|trajectory-path\.json|checkpoint\.[^.]+\.jsonl))$",
    )
    .is_match(&file.to_string_lossy())
}

/// The expression for an entry's bytes. Later versions compress the large ones.
fn entry_column(database: &Database) -> rusqlite::Result<&'static str> {
    let may_compress = database.has("transcript_events", &["event_zstd"])?;
    Ok(if may_compress { "ifnull(event_json, event_zstd)" } else { "event_json" })
}

fn members(database: &Database) -> rusqlite::Result<Option<Vec<(Head, Member)>>> {
    if !database.has("transcript_events", &["session_id", "seq", "event_json"])? {
        return Ok(None);
    }
    let (mut tallies, entry) = (BTreeMap::new(), entry_column(database)?);
    database.tally("transcript_events", ["session_id", entry, "seq"], &mut tallies)?;
    let member = |(key, tally): (String, sqlite::Tally)| {
        let head = Head { format: &FORMAT, id: key.clone(), parent: None, copies: None };
        (head, Member { key, size: tally.bytes, stamp: Some(tally.stamp()) })
    };
    Ok(Some(tallies.into_iter().map(member).collect()))
}

fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let rows = sqlite::snapshot(source, |database| {
        let entry = entry_column(database)?;
        database
            .blobs(&format!("SELECT {entry} FROM transcript_events WHERE session_id = ? ORDER BY seq"), [&member.key])
    })?;
    let mut reader = Pi { is_openclaw: true, ..Pi::default() };
    for row in rows {
        match unpacked(row).and_then(|bytes| json::object(&String::from_utf8_lossy(&bytes))) {
            Ok(entry) => reader.entry(&entry, draft),
            Err(reason) => draft.gap(reason, None),
        }
    }
    reader.finish(draft);
    Ok(())
}

fn unpacked(row: Vec<u8>) -> Result<Vec<u8>, String> {
    if !row.starts_with(&zstd::zstd_safe::MAGICNUMBER.to_le_bytes()) {
        return Ok(row);
    }
    let mut bytes = Vec::new();
    let read = zstd::Decoder::new(&row[..]).and_then(|entry| entry.take(MOST_ENTRY_BYTES).read_to_end(&mut bytes));
    match read.map_err(|error| format!("a compressed entry is damaged: {error}"))? as u64 {
        MOST_ENTRY_BYTES => Err(format!("the entry is longer than {} MiB", MOST_ENTRY_BYTES >> 20)),
        _ => Ok(bytes),
    }
}
