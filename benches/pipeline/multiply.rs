//! Copies of Claude Code transcripts with other ids for their sessions, records and calls, so that none counts as a
//! repeat.

use std::fs;
use std::path::Path;

use regex::bytes::{Captures, Regex};

use crate::files_in;

pub fn copies(from: &Path, copies: u8, to: &Path) -> anyhow::Result<()> {
    // The last two characters of a match are replaced.
    let id = Regex::new(r"(?-u)[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}|toolu_\w\w")?;
    for (path, _) in files_in(from)? {
        let (name, bytes) = (path.strip_prefix(from)?.to_string_lossy(), fs::read(&path)?);
        for copy in 0..copies {
            let own = |found: &Captures| [&found[0][..found[0].len() - 2], format!("{copy:02x}").as_bytes()].concat();
            let path = to.join(copy.to_string()).join(str::from_utf8(&id.replace_all(name.as_bytes(), own))?);
            fs::create_dir_all(path.parent().unwrap_or(to))?;
            fs::write(path, id.replace_all(&bytes, own))?;
        }
    }
    Ok(())
}
