//! The file of the key that signs checkpoints, and beside it the last checkpoint that it signed.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use assize_text::decode;
use serde::Deserialize;

use crate::{Home, LEDGER, drafts, files};

const MOST_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Signing {
    key: Option<PathBuf>,
}

pub struct KeyFile {
    pub path: PathBuf,
}

impl Home {
    /// The flag, else `ASSIZE_KEY`, else the config's, else one in the home. It need not exist.
    pub fn key_file(&self, flag: Option<&Path>) -> anyhow::Result<KeyFile> {
        let from_environment = std::env::var_os("ASSIZE_KEY").filter(|value| !value.is_empty()).map(PathBuf::from);
        let path = match flag.map(Path::to_owned).or(from_environment) {
            Some(path) => path,
            None => match self.read_config(|config, _| Ok(config.checkpoint.key))? {
                Some(path) => self.locate(&path),
                None => self.root.join("checkpoint.key"),
            },
        };
        // A key in the place of a path would become a file's name, and be shown in messages.
        ensure!(
            !path.to_string_lossy().contains("PRIVATE+KEY+"),
            "name the signing key's file, and not the key itself"
        );
        Ok(KeyFile { path })
    }

    /// A line that a writer has yet to sync could be lost with the power, and must not be signed.
    pub fn sync_ledger(&self) -> anyhow::Result<()> {
        let path = self.root.join(LEDGER);
        match assize_platform::open_to_sync(&path).and_then(|file| file.sync_all()) {
            Err(error) if matches!(error.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::InvalidInput) => Ok(()),
            synced => synced.with_context(|| format!("cannot sync {}", path.display())),
        }
    }
}

impl KeyFile {
    pub fn read(&self) -> anyhow::Result<Option<String>> {
        read(&self.path)
    }

    /// Returns false if another process has just made one, which stays.
    pub fn create(&self, key: &str) -> anyhow::Result<bool> {
        let write = || {
            files::make_folder(self.folder())?;
            files::publish(&self.path, key.as_bytes(), false)?;
            files::sync_folder(self.folder())
        };
        match write() {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && self.path.exists() => Ok(false),
            written => written.map(|()| true).with_context(|| format!("cannot write {}", self.path.display())),
        }
    }

    /// Signers take turns for as long as they hold this. The home's writers do not wait for it.
    pub fn lock(&self) -> anyhow::Result<File> {
        drafts::sweep(self.folder());
        let locked = File::open(&self.path).and_then(|file| file.lock().map(|()| file));
        locked.with_context(|| format!("cannot lock {}", self.path.display()))
    }

    /// It lies with the key, so that whoever can only write the home cannot roll it back.
    pub fn last_path(&self) -> PathBuf {
        self.path.with_added_extension("last")
    }

    pub fn last(&self) -> anyhow::Result<Option<String>> {
        read(&self.last_path())
    }

    pub fn remember(&self, note: &str) -> anyhow::Result<()> {
        let path = self.last_path();
        let written = files::publish(&path, note.as_bytes(), true).and_then(|()| files::sync_folder(self.folder()));
        written.with_context(|| format!("cannot write {}, where the key remembers what it signed", path.display()))
    }

    fn folder(&self) -> &Path {
        files::folder_of(&self.path)
    }
}

fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match File::open(path).and_then(|file| decode::text(file, MOST_BYTES)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}
