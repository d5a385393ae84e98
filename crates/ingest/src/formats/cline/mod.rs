//! Cline, and its forks Roo Code and Kilo Code. Each writes a session's whole file again at every change, and drops
//! messages from it when the person restores a checkpoint or the context is full.

mod calls;
mod conversation;
mod prompts;
mod results;
mod session;
mod task;
mod xml;

use std::path::{Path, PathBuf};

use super::{Format, Layout, Shows, folder_from, vscode};
use crate::places::is_there;

pub(super) static FORMAT: Format = Format {
    name: "cline",
    version: 1,
    layouts: &[Layout::Store(task::LAYOUT), Layout::Document(session::LAYOUT)],
    shows: Shows::ACTS,
    folders,
    companions: session::companions,
    is_sidecar: |file| task::is_sidecar(file) || session::is_sidecar(file),
};

/// Each extension, and the client that it is.
const EXTENSIONS: [(&str, &str); 5] = [
    ("saoudrizwan.claude-dev", "cline"),
    ("saoudrizwan.cline-nightly", "cline"),
    ("rooveterinaryinc.roo-cline", "roo-code"),
    ("rooveterinaryinc.roo-code-nightly", "roo-code"),
    ("kilocode.kilo-code", "kilo-code"),
];

fn folders(home: &Path) -> Vec<PathBuf> {
    let root = folder_from("CLINE_DIR").unwrap_or_else(|| home.join(".cline"));
    let data = folder_from("CLINE_DATA_DIR").unwrap_or_else(|| root.join("data"));
    let sessions = folder_from("CLINE_SESSION_DATA_DIR").unwrap_or_else(|| data.join("sessions"));
    // The command-line builds of the extensions.
    let others =
        [data.join("tasks"), home.join(".kilocode/cli/global/tasks"), home.join(".vscode-mock/global-storage/tasks")];
    let in_editors = EXTENSIONS.iter().flat_map(|(extension, _)| vscode::storage(home, &format!("{extension}/tasks")));
    [sessions].into_iter().chain(others.into_iter().filter(|folder| is_there(folder))).chain(in_editors).collect()
}
