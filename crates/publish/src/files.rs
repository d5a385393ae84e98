//! Files in somebody else's folder.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::Context;
use assize_home::drafts;
use assize_platform::sync_folder as sync;
use tempfile::NamedTempFile;

fn draft(folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    drafts::sweep(folder);
    // A maintainer must be able to read it: the umask decides.
    let file = drafts::write(folder, bytes, 0o666)?;
    file.as_file().sync_all().map(|()| file)
}

pub(crate) fn make_folder(folder: &Path) -> anyhow::Result<()> {
    // Even if it is there: its maker may have died before the sync.
    let made = std::fs::create_dir_all(folder).and_then(|()| folder.parent().map_or(Ok(()), sync));
    made.with_context(|| format!("cannot make {}", folder.display()))
}

pub(crate) fn probe(folder: &Path) -> anyhow::Result<String> {
    draft(folder, b"").with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(format!("{} can be written to", folder.display()))
}

/// Whether `N.md` now has this text. It is false if something else has that name, which is left alone.
pub(crate) fn place(folder: &Path, number: u64, text: &str) -> anyhow::Result<bool> {
    let path = folder.join(format!("{number}.md"));
    let write = || match draft(folder, text.as_bytes())?.persist_noclobber(&path) {
        Ok(_) => sync(folder).map(|()| true),
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {
            let is_alike =
                path.symlink_metadata().is_ok_and(|there| there.is_file() && there.len() == text.len() as u64);
            // Whoever placed it may have died before the sync.
            sync(folder)?;
            Ok(is_alike && std::fs::read(&path)? == text.as_bytes())
        }
        Err(failure) => Err(failure.error),
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn replace(folder: &Path, name: &str, text: &str) -> anyhow::Result<()> {
    let write =
        || draft(folder, text.as_bytes())?.persist(folder.join(name)).map_err(io::Error::from).and(sync(folder));
    write().with_context(|| format!("cannot write {}", folder.join(name).display()))
}

/// The highest N of the `N.md` in a folder, or 0.
pub(crate) fn highest(folder: &Path) -> anyhow::Result<u64> {
    let mut highest = 0;
    for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let number = entry?.file_name().to_str().and_then(|name| name.strip_suffix(".md")?.parse::<u64>().ok());
        highest = highest.max(number.unwrap_or(0));
    }
    Ok(highest)
}

pub(crate) fn after(number: u64) -> anyhow::Result<u64> {
    number.checked_add(1).with_context(|| format!("there is no number after {number}"))
}
