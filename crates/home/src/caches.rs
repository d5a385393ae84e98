//! `cache/`: databases that only save the panel work. They quote transcripts, so forgetting deletes them whole.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use rusqlite::Connection;

use crate::{Home, files};

impl Home {
    fn caches(&self) -> PathBuf {
        self.root.join("cache")
    }

    /// Open it before reading the frames that go into it: then it is either deleted with them, or they are gone already.
    /// It is started again if it is damaged, or of another `version`.
    pub fn cache(&self, name: &str, version: i32, schema: &str) -> anyhow::Result<Connection> {
        let path = self.caches().join(name);
        let open = || {
            files::make_folder(&self.caches()).and_then(|()| files::open_private(&path))?;
            let cache = Connection::open(&path)?;
            cache.busy_timeout(Duration::from_secs(30))?;
            cache.execute_batch("PRAGMA synchronous = NORMAL")?;
            match cache.query_row("PRAGMA user_version", [], |row| row.get::<_, i32>(0))? {
                0 => cache
                    .execute_batch(&format!("BEGIN IMMEDIATE; {schema} PRAGMA user_version = {version}; COMMIT"))?,
                found => anyhow::ensure!(found == version, "it is of version {found}"),
            }
            anyhow::Ok(cache)
        };
        open()
            .or_else(|_| self.drop_cache(name).map_err(Into::into).and_then(|()| open()))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn drop_cache(&self, name: &str) -> io::Result<()> {
        let remove = |file: String| unless_gone(std::fs::remove_file(self.caches().join(file)));
        remove(name.to_owned()).and_then(|()| remove(format!("{name}-journal")))
    }

    pub(crate) fn drop_caches(&self) -> anyhow::Result<()> {
        // A panel may put a new file there in the meantime.
        let remove = || unless_gone(std::fs::remove_dir_all(self.caches()));
        remove().or_else(|_| remove()).with_context(|| format!("cannot erase {}", self.caches().display()))
    }
}

fn unless_gone(removed: io::Result<()>) -> io::Result<()> {
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
