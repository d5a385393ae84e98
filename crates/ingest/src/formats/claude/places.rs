//! Where Claude Code keeps transcripts, and what else lies among them.

use std::path::{Path, PathBuf};

use assize_text::pattern;

use crate::formats::{entries_of, folder_from};
use crate::places::is_there;

pub(super) fn folders(home: &Path) -> Vec<PathBuf> {
    let config = folder_from("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
    let defaults = || vec![home.join(".claude"), home.join(".config/claude"), config.join("claude")];
    let mut roots = folder_from("CLAUDE_CONFIG_DIR").map_or_else(defaults, |root| vec![root]);
    roots.dedup();
    let embedded =
        cowork(home, &config).chain([home.join("Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig")]);
    roots.into_iter().chain(embedded.filter(|root| is_there(root))).map(|root| root.join("projects")).collect()
}

/// The desktop app's coding sessions use the usual folder. Each of its Cowork sessions has one of its own, at
/// `ACCOUNT/ORGANISATION/SESSION/.claude`, beside the person's documents.
fn cowork(home: &Path, config: &Path) -> impl Iterator<Item = PathBuf> {
    let packages = folder_from("LOCALAPPDATA").unwrap_or_else(|| home.join("AppData/Local")).join("Packages");
    let is_claudes =
        |package: &PathBuf| package.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"Claude_"));
    let from_store = inside(packages).filter(is_claudes).map(|package| package.join("LocalCache/Roaming"));
    let roaming = folder_from("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming"));
    let data = [config.to_owned(), home.join("Library/Application Support"), roaming].into_iter().chain(from_store);
    let accounts = data.map(|folder| folder.join("Claude/local-agent-mode-sessions")).flat_map(inside);
    accounts.flat_map(inside).flat_map(inside).map(|session| session.join(".claude"))
}

fn inside(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    entries_of(&folder).into_iter()
}

/// A subagent's description, a workflow's journal, long output that was put aside, an index, or the agent's notes.
pub(super) fn is_sidecar(file: &Path) -> bool {
    let sidecar = pattern!(
        r"(?x) /agent-[^/]*\.meta\.json$ | /subagents/workflows/[^/]+/journal\.jsonl$ | /[0-9a-f-]{36}/tool-results/
        | /projects/[^/]+/(?:sessions-index\.json | memory/.*\.md | [^/]+/session-memory/[^/]+\.md)$"
    );
    sidecar.is_match(&file.to_string_lossy().replace('\\', "/"))
}
