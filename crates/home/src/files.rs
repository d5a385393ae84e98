//! Files that are private to their owner, and whole or absent after a crash.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::anyhow;
pub(crate) use assize_platform::sync_folder;
use tempfile::NamedTempFile;

use crate::drafts;

/// Of an opinion, a question or an audit.
pub(crate) const MOST_SMALL_BYTES: u64 = 64 << 20;

/// Makes a folder and those above it, and syncs the name of each.
pub(crate) fn make_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> =
        folder.ancestors().take_while(|one| !one.as_os_str().is_empty() && !one.is_dir()).collect();
    if !missing.is_empty() {
        assize_platform::private_folder().recursive(true).create(folder)?;
    }
    missing.into_iter().try_for_each(|new| sync_folder(folder_of(new)))
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    assize_platform::permissions(0o700).map_or(Ok(()), |private| fs::set_permissions(folder, private))
}

/// Makes the file if it is absent.
pub(crate) fn private() -> OpenOptions {
    let mut options = assize_platform::private_file();
    options.write(true).create(true).truncate(false);
    options
}

/// Opens a file for writing, and makes it if it is absent.
pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    private().open(path)
}

/// Writes a file under another name, syncs it, and only then gives it its own. The folder is left to be synced.
pub(crate) fn publish(path: &Path, bytes: &[u8], may_replace: bool) -> io::Result<()> {
    let file = beside(path, bytes)?;
    file.as_file().sync_all()?;
    if may_replace { file.persist(path) } else { file.persist_noclobber(path) }?;
    Ok(())
}

/// The same, with the file left for a [`Syncer`](crate::syncer::Syncer) too. Until then, a loss of power can leave it short.
pub(crate) fn publish_unsynced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(beside(path, bytes)?.persist(path).map(drop)?)
}

fn beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    drafts::write(folder_of(path), bytes, 0o600)
}

/// Reads a file that the ledger names.
pub(crate) fn read_recorded(path: &Path) -> anyhow::Result<Vec<u8>> {
    assize_text::file::read_small(path, MOST_SMALL_BYTES).map_err(|error| unreadable(path, &error))
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow!("{}: removed: the ledger records it, and it is not there", path.display()),
        _ => anyhow!("cannot read {}: {error}", path.display()),
    }
}

/// `None` for what is absent or damaged. A failure of the system may pass, so nothing must be concluded from it.
pub(crate) fn if_usable<T>(read: io::Result<T>, path: &Path) -> io::Result<Option<T>> {
    let is_lasting = |error: &io::Error| {
        error.raw_os_error().is_none()
            || matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory)
    };
    match read {
        Ok(value) => Ok(Some(value)),
        Err(error) if is_lasting(&error) => Ok(None),
        Err(error) => {
            let advice = "try again, and if that lasts, restore it or move it away";
            Err(io::Error::new(error.kind(), format!("cannot read {}: {error}; {advice}", path.display())))
        }
    }
}
