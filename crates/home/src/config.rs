//! `config.toml`, which is optional.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use anyhow::{Context, bail};
use assize_event::wire::Severity;
use assize_findings::Ranking;
use serde::Deserialize;

use crate::Home;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    kinds: toml::Table,
}

impl Home {
    /// The kinds that the config switches off or ranks anew. `known` are the names of all kinds.
    pub fn ranking(&self, known: &[&str]) -> anyhow::Result<Ranking> {
        let path = self.root.join("config.toml");
        match std::fs::read_to_string(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(Ranking::default())
            }
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                bail!("{} is not UTF-8: save it as that", path.display())
            }
            text => text
                .map_err(Into::into)
                .and_then(|text| ranking(&text, known))
                .with_context(|| path.display().to_string()),
        }
    }
}

fn ranking(text: &str, known: &[&str]) -> anyhow::Result<Ranking> {
    let config: Config = toml::from_str(text)?;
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
            bail!("[kinds] names `{kind}`, which is no kind: `assize explain` lists them");
        }
        match (level.as_str(), level.clone().try_into::<Severity>()) {
            (Some("off"), _) => drop(ranking.off.insert(kind)),
            (_, Ok(severity)) => drop(ranking.severities.insert(kind, severity)),
            _ => bail!("[kinds] sets `{kind}` to {level}: use \"off\", \"low\", \"medium\", \"high\" or \"critical\""),
        }
    }
    Ok(ranking)
}
