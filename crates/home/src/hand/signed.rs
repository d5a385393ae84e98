//! `signed/`: the config and its files of rules, as a person last signed them.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use assize_event::Hash;
use assize_text::decode;
use jiff::Timestamp;

use crate::config::{Config, MOST_BYTES};
use crate::records::hand::SignedConfig;
use crate::{Home, files};

/// `config.toml` and then its files of rules, each as it was read at one moment.
pub struct WrittenConfig {
    pub event: SignedConfig,
    files: Vec<(PathBuf, Vec<u8>)>,
}

/// A file that is not as it was signed. One side is empty if the file is new, or is no longer named.
pub struct ChangedFile {
    pub path: PathBuf,
    pub signed: String,
    pub written: String,
}

impl Home {
    /// This home with `config.toml` as it is, signed or not: for editing it and for trying it out.
    pub fn as_written(&self) -> Home {
        Home { takes_unsigned_config: true, ..self.clone() }
    }

    pub fn written_config(&self) -> anyhow::Result<WrittenConfig> {
        let (text, rules, expires_sessions) = self.as_written().read_config(|config, text| {
            let expires = text.parse::<toml::Table>()?.get("privacy").is_some_and(|it| it.get("retain").is_some());
            Ok((text.to_owned(), config.rules.files, expires))
        })?;
        let mut files = vec![(self.config_path(), text.into_bytes())];
        for path in rules.iter().map(|path| self.locate(path)) {
            let bytes = assize_text::file::read_small(&path, MOST_BYTES)
                .with_context(|| format!("cannot read the rules in {}", path.display()))?;
            files.push((path, bytes));
        }
        let mut digests = files.iter().map(|(_, bytes)| Hash::of(bytes).to_string());
        let (digest, rules) = (digests.next().unwrap_or_default(), digests.collect());
        Ok(WrittenConfig { event: SignedConfig { digest, rules, expires_sessions, time: Timestamp::now() }, files })
    }

    /// Whether a key is enrolled, and the config or one of its files of rules is not as it was signed.
    pub fn has_unsigned_config(&self) -> anyhow::Result<bool> {
        let is_written = |signed: &SignedConfig| {
            self.written_config().is_ok_and(|now| now.event.digest == signed.digest && now.event.rules == signed.rules)
        };
        Ok(self.hand()?.signed_config().is_some_and(|signed| !is_written(signed)))
    }

    /// Where a copy has been lost, all that is written counts as new.
    pub fn changed_files(&self, written: &WrittenConfig) -> anyhow::Result<Vec<ChangedFile>> {
        let text = |bytes: &[u8]| decode::text(bytes, MOST_BYTES).unwrap_or_else(|_| decode::lossy(bytes.to_vec()));
        let mut signed = self.hand()?.signed_config().and_then(|it| self.signed_files(it).ok()).unwrap_or_default();
        let mut changed = Vec::new();
        for (path, bytes) in &written.files {
            let before = signed.extract_if(.., |(own, _)| own == path).next().unwrap_or_default().1;
            if before != *bytes {
                changed.push(ChangedFile { path: path.clone(), signed: text(&before), written: text(bytes) });
            }
        }
        let dropped = |(path, bytes): (_, Vec<u8>)| ChangedFile { path, signed: text(&bytes), written: String::new() };
        Ok(changed.into_iter().chain(signed.into_iter().map(dropped)).collect())
    }

    /// To be done before the ledger names them.
    pub fn keep_copies(&self, written: &WrittenConfig) -> anyhow::Result<()> {
        let folder = self.root.join("signed");
        let keep = |(_, bytes): &(_, Vec<u8>)| files::publish(&folder.join(Hash::of(bytes).as_str()), bytes, true);
        files::make_folder(&folder)
            .and_then(|()| written.files.iter().try_for_each(keep))
            .and_then(|()| files::sync_folder(&folder))
            .with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// An error if a copy is missing or edited.
    pub fn check_copies(&self, signed: &SignedConfig) -> anyhow::Result<()> {
        [&signed.digest].into_iter().chain(&signed.rules).try_for_each(|digest| self.signed_copy(digest).map(drop))
    }

    fn signed_files(&self, signed: &SignedConfig) -> anyhow::Result<Vec<(PathBuf, Vec<u8>)>> {
        let text = self.signed_copy(&signed.digest)?;
        let rules = toml::from_slice::<Config>(&text)?.rules.files;
        let rules = rules.iter().zip(&signed.rules).map(|(path, it)| Ok((self.locate(path), self.signed_copy(it)?)));
        [Ok((self.config_path(), text))].into_iter().chain(rules).collect()
    }

    /// What is obeyed in place of `config.toml`, if anything is.
    pub(crate) fn config_in_force(&self) -> anyhow::Result<Option<SignedConfig>> {
        match self.hand() {
            _ if self.takes_unsigned_config => Ok(None),
            // Whatever would act on the config fails on the ledger by itself, and the rest can go on.
            Err(_) if assize_text::file::open_regular(&self.ledger_path()).is_err() => Ok(None),
            hand => Ok(hand?.signed_config().cloned()),
        }
    }

    pub(crate) fn signed_copy(&self, digest: &str) -> anyhow::Result<Vec<u8>> {
        let read = |path: &Path| {
            let bytes = files::read_recorded(path)?;
            let is_whole = Hash::of(&bytes).as_str() == digest;
            ensure!(is_whole, "{}: edited: it does not match its digest in the ledger", path.display());
            Ok(bytes)
        };
        read(&self.root.join("signed").join(digest.replace(['/', '\\'], "")))
            .context("the signed config is damaged; sign it again under \"Your hand\" in `assize serve`")
    }
}
