//! The files that say what `make test` or `npm test` ran.

use std::collections::BTreeSet;

use assize_event::build;
use assize_event::wire::{Binding, Proof, SessionBegin, TaskFile};
use assize_text::path;

use crate::history;
use crate::repositories::Located;

const NAMES: [&str; 9] = [
    ".justfile",
    ".mise.toml",
    "GNUmakefile",
    "Justfile",
    "Makefile",
    "justfile",
    "makefile",
    "mise.toml",
    "package.json",
];
const MOST_FILES: usize = 32;
const MOST_BYTES: usize = 256 << 10;

/// Those at the top, and on the way down to each folder that the session worked in.
pub(crate) fn at_the_time(located: &Located, begin: &SessionBegin, touched: &[String]) -> Vec<TaskFile> {
    let git = located.repository.git.to_thread_local();
    let Some((commit, proof)) = history::commit_of(&git, &located.repository, begin) else { return Vec::new() };
    let Ok(top) = commit.tree() else { return Vec::new() };
    let binding = if proof == Proof::Commit { Binding::Bound } else { Binding::Partial };

    let mut folders = BTreeSet::from([""]);
    for inner in touched.iter().filter_map(|folder| path::below(folder, &located.root)) {
        folders.extend(inner.match_indices('/').map(|(slash, _)| &inner[..slash]).chain([inner]));
    }
    let mut files = Vec::new();
    for folder in folders {
        let below = || top.lookup_entry_by_path(folder).ok()??.object().ok()?.try_into_tree().ok();
        let Some(tree) = (if folder.is_empty() { Some(top.clone()) } else { below() }) else { continue };
        for name in NAMES {
            let blob =
                tree.find_entry(name).filter(|entry| entry.mode().is_blob()).and_then(|entry| entry.object().ok());
            if let Some(blob) = blob.filter(|blob| blob.data.len() <= MOST_BYTES) {
                let text = assize_secrets::mask(&String::from_utf8_lossy(&blob.data)).into_owned();
                files.push(build!(TaskFile {
                    path: path::join(folder, name),
                    commit: commit.id.to_string(),
                    binding,
                    proof,
                    text
                }));
            }
        }
    }
    files.truncate(MOST_FILES);
    files
}
