//! `config.toml`, which is optional.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use assize_event::wire::Severity;
use assize_findings::Ranking;
use assize_text::decode;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::Home;

pub(crate) const MOST_BYTES: u64 = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub checkpoint: crate::signing::Signing,
    kinds: toml::Table,
    pub rules: RuleSources,
    sources: Sources,
    // The crates that these are for read them through `settings`.
    #[serde(rename = "judge")]
    _judge: IgnoredAny,
    #[serde(rename = "analysts")]
    _analysts: IgnoredAny,
    #[serde(rename = "budget")]
    _budget: IgnoredAny,
    #[serde(rename = "arbiter")]
    _arbiter: IgnoredAny,
    #[serde(rename = "sinks")]
    _sinks: IgnoredAny,
    #[serde(rename = "converters")]
    _converters: IgnoredAny,
    #[serde(rename = "privacy")]
    _privacy: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sources {
    paths: Vec<PathBuf>,
}

/// What `--rules` and `--protocol` would say on every run.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleSources {
    pub files: Vec<PathBuf>,
    pub protocols: Vec<PathBuf>,
    /// While a key is enrolled: the bytes of each file as it was signed, which count in place of the file's.
    #[serde(skip)]
    pub signed: BTreeMap<PathBuf, Vec<u8>>,
}

impl Home {
    /// The kinds that the config switches off or ranks anew. `known` are the names of all kinds.
    pub fn ranking(&self, known: &[&str]) -> anyhow::Result<Ranking> {
        let is_signed = self.config_in_force()?.is_some();
        self.read_config(|config, text| {
            let may_dismiss = is_signed.then(|| analysts_in(text)).transpose()?;
            Ok(Ranking { may_dismiss, ..ranking(&config, known)? })
        })
    }

    pub fn rule_sources(&self) -> anyhow::Result<RuleSources> {
        let mut sources = self.read_config(|config, _| Ok(config.rules))?;
        sources.files.iter_mut().chain(&mut sources.protocols).for_each(|path| *path = self.locate(path));
        for (path, digest) in sources.files.iter().zip(self.config_in_force()?.into_iter().flat_map(|it| it.rules)) {
            sources.signed.insert(path.clone(), self.signed_copy(&digest)?);
        }
        Ok(sources)
    }

    /// The config's sources of transcripts, as they are written.
    pub fn sources(&self) -> anyhow::Result<Vec<PathBuf>> {
        self.read_config(|config, _| Ok(config.sources.paths))
    }

    /// A path in the config starts from the home, or with `~/` from the user's own folder.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let own = path.strip_prefix("~").ok().and_then(|inner| Some(std::env::home_dir()?.join(inner)));
        own.unwrap_or_else(|| self.root.join(path))
    }

    /// The tables that `T` has fields for.
    pub fn settings<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        self.read_config(|_, text| Ok(toml::from_str(text)?))
    }

    pub fn config_path(&self) -> PathBuf {
        self.root.join("config.toml")
    }

    pub(crate) fn read_config<T>(&self, read: impl FnOnce(Config, &str) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let path = self.config_path();
        if let Some(signed) = self.config_in_force()? {
            let text = String::from_utf8(self.signed_copy(&signed.digest)?)?;
            let config = toml::from_str(&text).map_err(Into::into).and_then(|config| read(config, &text));
            return config.with_context(|| format!("{}, as it was signed", path.display()));
        }
        let text = match assize_text::file::open_regular(&path).and_then(|file| decode::settings(file, MOST_BYTES)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(String::new()),
            text => text,
        };
        let config = || text.map_err(Into::into).and_then(|text| read(toml::from_str(&text)?, &text));
        config().with_context(|| path.display().to_string())
    }
}

/// Those that it defines or gives a seat.
fn analysts_in(text: &str) -> anyhow::Result<BTreeSet<String>> {
    let config: toml::Table = text.parse()?;
    let defined = config.get("analysts").and_then(toml::Value::as_table).into_iter().flat_map(toml::Table::keys);
    let seats = |name: &str| config.get("judge")?.get(name);
    let seated = seats("analysts").and_then(toml::Value::as_array).into_iter().flatten().chain(seats("critic"));
    let names = defined.map(String::as_str).chain(seated.filter_map(toml::Value::as_str));
    Ok(names.map(|name| assize_secrets::mask(name).into_owned()).collect())
}

fn ranking(config: &Config, known: &[&str]) -> anyhow::Result<Ranking> {
    // Without quotes, `git.force-push` is a table `git` with one key.
    let mut levels = BTreeMap::new();
    for (name, value) in &config.kinds {
        match value.as_table() {
            Some(family) => levels.extend(family.iter().map(|(kind, level)| (format!("{name}.{kind}"), level))),
            None => drop(levels.insert(name.clone(), value)),
        }
    }
    let mut ranking = Ranking::default();
    for (kind, level) in levels {
        if !known.contains(&kind.as_str()) {
            bail!(
                "[kinds] names `{kind}`, which is no kind: `assize explain` lists them{}",
                assize_text::suggestion(&kind, known)
            );
        }
        match (level.as_str(), level.clone().try_into::<Severity>()) {
            (Some("off"), _) => drop(ranking.off.insert(kind)),
            (_, Ok(severity)) => drop(ranking.severities.insert(kind, severity)),
            _ => bail!("[kinds] sets `{kind}` to {level}: use \"off\", \"low\", \"medium\", \"high\" or \"critical\""),
        }
    }
    Ok(ranking)
}
