//! A file before it has its name. Its writer holds a lock on it, so one that is not locked was left by a dead process.

use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// With a dot, so that no reader of the folder takes it for an audit.
const PREFIX: &str = ".assize-";
const RANDOM_LETTERS: usize = 6;

/// It is left to be synced. On Unix it has this `mode`, less the umask.
pub fn write(folder: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = assize_platform::permissions(mode) {
        builder.permissions(permissions);
    }
    builder.prefix(PREFIX).rand_bytes(RANDOM_LETTERS);
    loop {
        let mut draft = builder.tempfile_in(folder)?;
        // Where there are no locks, nothing is swept.
        let _ = draft.as_file().lock();
        // It may have been swept before it was locked.
        if draft.path().try_exists()? {
            return draft.write_all(bytes).map(|()| draft);
        }
    }
}

/// Deletes those that were left. Returns false if one has to stay, which only takes space.
pub fn sweep(folder: &Path) -> bool {
    let is_draft = |name: &str| {
        let letters = name.strip_prefix(PREFIX).filter(|letters| letters.len() == RANDOM_LETTERS);
        letters.is_some_and(|letters| letters.bytes().all(|letter| letter.is_ascii_alphanumeric()))
    };
    let sweep_one = |entry: io::Result<DirEntry>| {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(is_draft) && entry.file_type()?.is_file() {
            let draft = File::open(entry.path())?;
            draft.try_lock()?;
            fs::remove_file(entry.path())?;
        }
        io::Result::Ok(())
    };
    match folder.read_dir() {
        Ok(entries) => entries.map(sweep_one).filter(Result::is_err).count() == 0,
        Err(error) => error.kind() == ErrorKind::NotFound,
    }
}
