//! Files, as a commit has them or as a folder does. Paths are from the top.

use std::path::PathBuf;
use std::sync::Arc;

use assize_text::{Memo, decode, path};
use gix::ObjectId;
use gix::objs::tree::{Entry, EntryMode};

use crate::repositories::Repository;

const MOST_BYTES: u64 = 1 << 20;
pub(crate) const TOO_LARGE: &str = "the file is over 1 MiB, and was not read";
const MOST_LINKS: usize = 8;
const MOST_DEPTH: usize = 12;

pub(crate) trait Files {
    /// A file's path once links are followed, and its text with secrets masked. One that is too large has no text.
    fn open(&self, file: &str) -> Option<(String, Option<Arc<str>>)>;

    fn read(&self, file: &str) -> Option<(String, Arc<str>)> {
        self.open(file).and_then(|(real, text)| Some((real, text?)))
    }

    /// The names in a folder, in order, and whether each is a folder.
    fn entries(&self, folder: &str) -> Vec<(String, bool)>;

    /// The files below a folder.
    fn below(&self, folder: &str) -> Vec<String> {
        let (mut files, mut folders) = (Vec::new(), vec![(folder.to_owned(), 0)]);
        while let Some((folder, depth)) = folders.pop() {
            for (name, is_folder) in self.entries(&folder) {
                match path::join(&folder, &name) {
                    inner if is_folder => folders.extend((depth < MOST_DEPTH).then_some((inner, depth + 1))),
                    file => files.push(file),
                }
            }
        }
        files.sort();
        files
    }
}

pub(crate) fn masked(bytes: &[u8]) -> Arc<str> {
    let text = decode::text(bytes, MOST_BYTES).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into_owned());
    assize_secrets::mask(&text).into()
}

/// What has been read of a repository. Nearly all sessions and commits need the same few trees and files.
pub(crate) struct Objects {
    /// Each commit's tree.
    tops: Memo<ObjectId, Option<ObjectId>>,
    trees: Memo<ObjectId, Option<Arc<Tree>>>,
    /// Masked.
    texts: Memo<ObjectId, Option<Arc<str>>>,
}

impl Default for Objects {
    fn default() -> Objects {
        Objects { tops: Memo::new(256 << 10), trees: Memo::new(1 << 20), texts: Memo::new(2 << 20) }
    }
}

impl Objects {
    fn tree(&self, git: &gix::Repository, id: ObjectId) -> Option<Arc<Tree>> {
        self.trees.get(&id, || {
            let Ok(tree) = git.find_tree(id) else { return (None, 0) };
            let entries: Tree = tree.iter().flatten().map(|entry| entry.inner.into()).collect();
            let bytes = tree.data.len() + entries.len() * size_of::<Entry>();
            (Some(Arc::new(entries)), bytes)
        })
    }
}

/// The entries, in git's order.
type Tree = Vec<Entry>;

pub(crate) struct Snapshot<'a> {
    git: &'a gix::Repository,
    objects: &'a Objects,
    top: Arc<Tree>,
}

impl<'a> Snapshot<'a> {
    pub fn of(git: &'a gix::Repository, repository: &'a Repository, commit: ObjectId) -> Option<Snapshot<'a>> {
        let objects = &repository.objects;
        let top = objects.tops.get(&commit, || {
            (git.find_commit(commit).ok().and_then(|commit| Some(commit.tree_id().ok()?.detach())), 0)
        });
        Some(Snapshot { git, objects, top: objects.tree(git, top?)? })
    }

    /// In git, a link is a blob that holds its target. One that leads out of the repository leads nowhere.
    fn find(&self, wanted: &str) -> Option<(String, EntryMode, ObjectId)> {
        let mut wanted = wanted.to_owned();
        'again: for _ in 0..MOST_LINKS {
            let (mut folder, mut found) = (None, None);
            let ends: Vec<usize> = wanted.match_indices('/').map(|(slash, _)| slash).chain([wanted.len()]).collect();
            for end in ends {
                let (so_far, rest) = wanted.split_at(end);
                let (tree, name) = (folder.as_ref().unwrap_or(&self.top), path::name(so_far));
                let &Entry { mode, oid: id, .. } = tree.iter().find(|entry| entry.filename == name)?;
                if mode.is_link() {
                    let target = String::from_utf8_lossy(&self.git.find_blob(id).ok()?.data).into_owned();
                    wanted = path::join(path::parent(so_far), &target) + rest;
                    path::below(&wanted, "")?;
                    continue 'again;
                }
                if !rest.is_empty() {
                    folder = Some(self.objects.tree(self.git, id)?);
                }
                found = Some((mode, id));
            }
            return found.map(|(mode, id)| (wanted, mode, id));
        }
        None
    }
}

impl Files for Snapshot<'_> {
    fn open(&self, file: &str) -> Option<(String, Option<Arc<str>>)> {
        let (real, _, id) = self.find(file).filter(|(_, mode, _)| mode.is_blob())?;
        let text = self.objects.texts.get(&id, || {
            let is_small = self.git.find_header(id).is_ok_and(|header| header.size() <= MOST_BYTES);
            let text = is_small.then(|| self.git.find_blob(id).ok()).flatten().map(|blob| masked(&blob.data));
            let bytes = text.as_deref().map_or(0, str::len);
            (text, bytes)
        });
        let is_there = text.is_some() || self.git.find_header(id).is_ok_and(|header| header.size() > MOST_BYTES);
        is_there.then_some((real, text))
    }

    fn entries(&self, folder: &str) -> Vec<(String, bool)> {
        let inner = || self.objects.tree(self.git, self.find(folder)?.2);
        let Some(tree) = (if folder.is_empty() { Some(self.top.clone()) } else { inner() }) else { return Vec::new() };
        tree.iter().map(|entry| (entry.filename.to_string(), entry.mode.is_tree())).collect()
    }
}

/// A folder that the operator named, or one of the operator's own. Never a session's.
pub(crate) struct Folder(pub PathBuf);

impl Files for Folder {
    fn open(&self, file: &str) -> Option<(String, Option<Arc<str>>)> {
        let real = self.0.join(file).canonicalize().ok().filter(|real| real.is_file())?;
        let is_small = real.metadata().ok()?.len() <= MOST_BYTES;
        let text = if is_small { Some(masked(&assize_text::file::read_small(&real, MOST_BYTES).ok()?)) } else { None };
        let inner =
            real.strip_prefix(self.0.canonicalize().ok()?).map(|inner| inner.to_string_lossy().replace('\\', "/"));
        Some((inner.unwrap_or_else(|_| file.to_owned()), text))
    }

    fn entries(&self, folder: &str) -> Vec<(String, bool)> {
        let entry = |entry: std::fs::DirEntry| {
            (entry.file_name().to_string_lossy().into_owned(), entry.file_type().is_ok_and(|kind| kind.is_dir()))
        };
        let mut entries: Vec<_> = self.0.join(folder).read_dir().into_iter().flatten().flatten().map(entry).collect();
        entries.sort();
        entries
    }
}
