//! What a claim's target is on this machine.

use std::fs::{File, Metadata};
use std::io::ErrorKind;
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, bail, ensure};
use assize_home::records::claims::Content;
use assize_text::path;

use crate::Links;

/// A claim must answer at once, so a larger file goes without a hash.
const MOST_HASHED_BYTES: u64 = 64 << 20;

/// A target that can be claimed.
pub struct Target {
    /// In whole, with no link followed.
    pub(super) given: String,
    pub(super) path: String,
    pub(super) is_folder: bool,
    pub(super) root: String,
}

impl Target {
    /// The file need not exist yet. A root that is named must hold it.
    pub fn new(target: &str, root: Option<&Path>) -> anyhow::Result<Target> {
        ensure!(!target.trim().is_empty(), "the target is empty: name a file");
        ensure!(!target.contains(char::is_control), "the target {target:?} has a control character");
        let base = root.unwrap_or(Path::new("."));
        let real_root = base.canonicalize().with_context(|| format!("the root {} cannot be used", base.display()))?;
        ensure!(real_root.is_dir(), "the root {} is not a folder", base.display());
        let folder = target.strip_suffix("**").filter(|rest| rest.is_empty() || rest.ends_with('/'));
        let (name, is_folder) = (folder.unwrap_or(target), folder.is_some());
        let whole = real_root.join(name);
        let given = whole.to_str().with_context(|| format!("the root {} is not UTF-8", base.display()))?;

        let as_folder = format!("{}/**", name.trim_end_matches('/'));
        match whole.metadata() {
            Ok(about) if about.is_dir() && !is_folder => bail!("{target} is a folder: name a file, or '{as_folder}'"),
            Ok(about) if !about.is_dir() && !about.is_file() => bail!("{target} is not a regular file"),
            Ok(_) => {}
            Err(error) if error.kind() != ErrorKind::NotFound => bail!("the target {target} cannot be used: {error}"),
            Err(_) if name.contains(['*', '?']) => bail!("{target} is a pattern: name a file, or 'FOLDER/**'"),
            Err(_) if name.ends_with('/') && !is_folder => bail!("{target} is a folder: name a file, or '{as_folder}'"),
            Err(_) => {}
        }
        let (path, real_root) = (real(&whole), path::join("", &real_root.to_string_lossy()));
        ensure!(is_folder || !Path::new(&path).is_dir(), "{target} is a folder: name a file, or '{as_folder}'");
        let is_inside = [&path, &path::join("", given)].iter().any(|one| path::is_within(one, &real_root));
        ensure!(root.is_none() || is_inside, "{target} lies outside the root {real_root}");
        // Without its `..`, a path through a link could name another file.
        let given = Some(path::join("", given)).filter(|plain| real(Path::new(plain)) == path).unwrap_or(path.clone());
        Ok(Target { given, path, is_folder, root: real_root })
    }
}

/// Follows links as far as the path exists.
pub(super) fn real(whole: &Path) -> String {
    let known = whole.ancestors().find_map(|start| Some((start.canonicalize().ok()?, whole.strip_prefix(start).ok()?)));
    let (start, rest) = known.unwrap_or((whole.to_owned(), Path::new("")));
    let joined = path::join(&start.to_string_lossy(), &rest.to_string_lossy());
    if rest.as_os_str().is_empty() { joined } else { Links::default().resolve(&joined) }
}

/// What a path names just now.
pub(super) enum Presence {
    File(Metadata),
    Missing,
    /// It cannot be looked at.
    Hidden,
}

impl Presence {
    pub fn of(file: &str) -> Presence {
        match Path::new(file).metadata() {
            Ok(about) if about.is_file() => Presence::File(about),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Presence::Hidden,
            _ => Presence::Missing,
        }
    }

    /// In nanoseconds since 1970, where the file system keeps it.
    pub fn born(&self) -> Option<u128> {
        let Presence::File(about) = self else { return None };
        Some(about.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos())
    }

    /// A new file often gets the inode of one just deleted, and only its birth tells them apart.
    pub fn id(&self) -> Option<String> {
        let Presence::File(about) = self else { return None };
        let (device, inode) = assize_platform::file_id(about);
        Some(format!("{device}:{inode}:{}", self.born().map(|born| born.to_string()).unwrap_or_default()))
    }

    pub fn content(&self, file: &str) -> Content {
        let hash = || Some(blake3::Hasher::new().update_reader(File::open(file).ok()?).ok()?.finalize().to_string());
        let is_small = matches!(self, Presence::File(about) if about.len() <= MOST_HASHED_BYTES);
        Content { file_id: self.id(), revision: is_small.then(hash).flatten() }
    }
}
