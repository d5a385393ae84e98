//! `opinions/`: what analysts have answered. Each is one small file.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::Context;
use assize_event::short_id;
use assize_text::file::read_small;

use crate::files::if_usable;
use crate::{Home, Ledger, Staged, files};

impl Home {
    fn opinions_folder(&self, session: &str) -> PathBuf {
        self.root.join("opinions").join(short_id(&[session]))
    }

    /// A session's stored answers, each with its key. What cannot be an answer is passed over.
    pub fn opinions(&self, session: &str) -> io::Result<Vec<(String, Vec<u8>)>> {
        let (folder, mut all) = (self.opinions_folder(session), Vec::new());
        for entry in if_usable(folder.read_dir(), &folder)?.into_iter().flatten() {
            let Some(path) = if_usable(entry, &folder)?.map(|entry| entry.path()) else { continue };
            let Some(key) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json")) else { continue };
            let bytes = if_usable(read_small(&path, files::MOST_SMALL_BYTES), &path)?;
            all.extend(bytes.map(|bytes| (key.to_owned(), bytes)));
        }
        Ok(all)
    }

    /// The staged frames that may lack an opinion, because their session was admitted again since they were read.
    pub(crate) fn overtaken(&self, staged: &[Staged], ledger: &Ledger) -> Vec<String> {
        let Some(start) = staged.iter().filter_map(|one| one.read_after).min() else { return Vec::new() };
        let since = ledger.sessions.values().filter(|one| one.time >= start).map(|one| &one.session);
        let heard: BTreeSet<&String> = since.filter(|session| self.opinions_folder(session).exists()).collect();
        let admitted = staged.iter().map(|one| &one.admitted);
        admitted.filter(|one| heard.contains(&one.session)).map(|one| one.object.clone()).collect()
    }

    /// This takes no lock: the file is whole or absent.
    pub fn keep_opinion(&self, session: &str, key: &str, bytes: &[u8]) -> anyhow::Result<()> {
        self.create()?;
        self.store(&self.opinions_folder(session), key, bytes)
    }

    pub(crate) fn drop_opinions(&self, session: &str) -> anyhow::Result<()> {
        let folder = self.opinions_folder(session);
        let dropped = match std::fs::remove_dir_all(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            removed => removed.and_then(|()| files::sync_folder(&self.root.join("opinions"))),
        };
        dropped.with_context(|| format!("cannot erase {}", folder.display()))
    }

    pub(crate) fn store(&self, folder: &Path, name: &str, bytes: &[u8]) -> anyhow::Result<()> {
        let path = folder.join(format!("{name}.json"));
        self.announce(&path)?;
        let write = || {
            files::make_folder(folder)?;
            files::publish(&path, bytes, true)?;
            files::sync_folder(folder)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
