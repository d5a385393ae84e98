//! Where Copilot keeps its sessions, and what it keeps beside them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::formats::{folder_from, side_file, vscode};
use crate::places::is_there;

const STATE: &str = "session-state";
const IN_WORKSPACE: &str = "GitHub.copilot-chat/transcripts";

pub(super) fn folders(home: &Path) -> Vec<PathBuf> {
    let own = folder_from("COPILOT_HOME").unwrap_or_else(|| home.join(".copilot"));
    // Earlier versions followed these variables.
    let former = ["XDG_STATE_HOME", "XDG_CONFIG_HOME"].into_iter().filter_map(folder_from);
    let former = former.map(|folder| folder.join(".copilot")).filter(|folder| is_there(folder));
    let states = std::iter::once(own).chain(former).map(|root| root.join(STATE));
    let of_no_workspace = vscode::storage(home, &IN_WORKSPACE.to_lowercase());
    states.chain(vscode::workspace_storage(home, IN_WORKSPACE)).chain(of_no_workspace).collect()
}

/// A session's folder also has its plans, checkpoints, snapshots and a database.
pub(super) fn is_sidecar(file: &Path) -> bool {
    if file.ends_with("workspace.json") && file.with_file_name(IN_WORKSPACE).is_dir() {
        return true;
    }
    let is_in_state = |folder: &&Path| folder.parent().is_some_and(|state| state.ends_with(STATE));
    let Some(session) = file.ancestors().skip(1).find(is_in_state) else { return false };
    let is_log = file.parent() == Some(session)
        && file.file_name().is_some_and(|name| name.to_string_lossy().contains(".jsonl"));
    !is_log && ["events.jsonl", "workspace.yaml"].iter().any(|name| session.join(name).exists())
}

/// For a log that does not name its folder: what the CLI or the editor wrote beside it.
pub(super) fn cwd(log: &Path) -> Option<String> {
    let folder = log.parent()?;
    if !folder.ends_with(IN_WORKSPACE) {
        let about = side_file(&folder.join("workspace.yaml"))?;
        let value = about.lines().find_map(|line| line.strip_prefix("cwd: "))?.trim();
        return Some(serde_json::from_str(value).unwrap_or_else(|_| value.trim_matches('\'').to_owned()));
    }
    let about = side_file(&folder.parent()?.with_file_name("workspace.json"))?;
    let about: Value = serde_json::from_str(&about).ok()?;
    vscode::path_of(about["folder"].as_str()?)
}
