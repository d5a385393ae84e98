//! Where VS Code and the editors made from it keep an extension's files.

use std::path::{Path, PathBuf};

use super::{entries_of, folder_from};
use crate::places::is_there;

const EDITORS: [&str; 10] = [
    "Code",
    "Code - Insiders",
    "Code - OSS",
    "VSCodium",
    "Cursor",
    "Windsurf",
    "Antigravity",
    "Kiro",
    "Positron",
    "Trae",
];
const SERVERS: [&str; 6] = [
    ".vscode-server/data",
    ".vscode-server-insiders/data",
    ".vscodium-server/data",
    ".cursor-server/data",
    ".windsurf-server/data",
    ".local/share/code-server",
];

/// Only those that exist, since the possible ones are too many to list in a message.
pub(super) fn storage(home: &Path, inner: &str) -> Vec<PathBuf> {
    let folders = user_folders(home).into_iter().map(|user| user.join("globalStorage").join(inner));
    folders.filter(|folder| is_there(folder)).collect()
}

/// The same, for what an extension keeps for each workspace.
pub(super) fn workspace_storage(home: &Path, inner: &str) -> Vec<PathBuf> {
    let workspaces = user_folders(home).into_iter().flat_map(|user| entries_of(&user.join("workspaceStorage")));
    workspaces.map(|workspace| workspace.join(inner)).filter(|folder| is_there(folder)).collect()
}

/// The path in a URI, as these editors name a folder on this machine or on a remote one.
pub(super) fn path_of(uri: &str) -> Option<String> {
    let (_, place) = uri.split_once("://")?;
    let path = percent_encoding::percent_decode_str(&place[place.find('/')?..]).decode_utf8_lossy();
    Some(assize_text::pattern!(r"^/([A-Za-z]:)").replace(&path, "$1").into_owned())
}

/// Where Linux, macOS and Windows have an editor's folder.
pub(super) fn platforms(home: &Path) -> [PathBuf; 3] {
    [
        folder_from("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")),
        home.join("Library/Application Support"),
        folder_from("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming")),
    ]
}

fn user_folders(home: &Path) -> Vec<PathBuf> {
    let platforms = platforms(home);
    let desktops = platforms.iter().flat_map(|platform| EDITORS.map(|editor| platform.join(editor)));
    let portable = folder_from("VSCODE_PORTABLE").map(|folder| folder.join("user-data"));
    let roots = desktops.chain(SERVERS.map(|server| home.join(server))).chain(portable);
    roots.map(|root| root.join("User")).collect()
}
