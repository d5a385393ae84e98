//! From a name, a command or a URL to something that can be asked.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use assize_analyst::model::{self, Endpoint, Model};
use assize_arbiter::CLERK;
use assize_event::short_id;

use crate::address::Address;
use crate::asking::Health;
use crate::process::Program;
use crate::settings::{Definition, Settings};

pub(crate) const NOBODY: &str = "none";
/// All that an analyst gets of the environment, unless the config names more: enough to find and start programs.
const PASSED_VARIABLES: [&str; 2] = ["PATH", "SYSTEMROOT"];

pub(crate) struct Analyst {
    pub name: String,
    /// Equal for analysts whose opinions may stand in for each other.
    pub identity: String,
    pub definition: Definition,
    pub program: Program,
    /// Where it would send transcripts, if that is not this machine.
    pub remote: Option<Address>,
    pub health: Health,
}

impl Analyst {
    pub fn named(name: &str, settings: &Settings) -> anyhow::Result<Analyst> {
        let definition = settings.analysts.get(name).cloned().map_or_else(|| spelled_out(name), Ok)?;
        let passed =
            PASSED_VARIABLES.into_iter().chain(definition.env.iter().chain(&definition.key_env).map(String::as_str));
        let mut variables: Vec<(String, OsString)> =
            passed.filter_map(|name| Some((name.to_owned(), std::env::var_os(name)?))).collect();
        let mut remote = None;
        let model = match (&definition.prompt, &definition.endpoint) {
            (Some(command), _) => Some(Model::Command(words(command)?)),
            (_, Some(url)) => {
                let address = Address::of(url)?;
                let is_loopback = address.is_loopback;
                remote = Some(address).filter(|_| !is_loopback);
                Some(Model::Endpoint(Endpoint {
                    url: url.clone(),
                    model: definition.model.clone().unwrap_or_default(),
                    key_env: definition.key_env.clone(),
                    answer_tokens: definition.answer_tokens.into(),
                    is_loopback,
                }))
            }
            _ => None,
        };
        let argv = match (model, &definition.command) {
            (Some(model), _) => {
                variables.push((model::SETTINGS.into(), serde_json::to_string(&model)?.into()));
                vec![sibling("assize-model")?]
            }
            (None, Some(command)) => words(command)?,
            (None, None) => vec![sibling("assize-clerk")?],
        };
        // Outside the terminal's own process group, a program could not ask the user for a passphrase.
        let has_group = name != CLERK && !(definition.command.is_some() && std::io::stderr().is_terminal());
        let ways = [&definition.command, &definition.prompt, &definition.endpoint, &definition.model];
        let parts: Vec<&str> = ways.iter().map(|way| way.as_deref().unwrap_or_default()).chain([name]).collect();
        Ok(Analyst {
            name: assize_secrets::mask(name).into_owned(),
            identity: short_id(&parts),
            program: Program::new(argv, variables, has_group, name != CLERK),
            definition,
            remote,
            health: Health::default(),
        })
    }

    pub fn is_clerk(&self) -> bool {
        self.name == CLERK
    }

    /// Whether it reads prompts, and not NDJSON.
    pub fn is_model(&self) -> bool {
        self.definition.prompt.is_some() || self.definition.endpoint.is_some()
    }

    /// What the user has yet to do before it can be asked.
    pub fn readiness(&self, consents: &[String]) -> anyhow::Result<()> {
        if let Some(Address { origin, .. }) = self.remote.as_ref().filter(|address| !address.is_allowed(consents)) {
            bail!(
                "the analyst {} would send transcripts to {origin}, which is not this machine; to allow that, run \
                 `assize consent {origin}`, and give a stage --home",
                self.name
            );
        }
        if let Some(variable) = &self.definition.key_env {
            let is_set = std::env::var_os(variable).is_some_and(|key| !key.is_empty());
            ensure!(is_set, "the analyst {} takes its key from ${variable}, which is not set", self.name);
        }
        Ok(())
    }
}

/// What `--analyst` says, if it is no name in the config.
fn spelled_out(name: &str) -> anyhow::Result<Definition> {
    let mut definition = Definition::default();
    if let Some(command) = name.strip_prefix("prompt:") {
        definition.prompt = Some(command.to_owned());
    } else if name.starts_with("http://") || name.starts_with("https://") {
        let parts = name.split_once('#').filter(|(_, model)| !model.is_empty());
        let (url, model) = parts.context("--analyst URL needs the model's name too: write URL#MODEL")?;
        (definition.endpoint, definition.model) = (Some(url.to_owned()), Some(model.to_owned()));
    } else if name != CLERK {
        definition.command = Some(name.to_owned());
    }
    Ok(definition)
}

fn sibling(program: &str) -> anyhow::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(format!("{program}{}", std::env::consts::EXE_SUFFIX)))
}

fn words(command: &str) -> anyhow::Result<Vec<PathBuf>> {
    let words = shlex::split(command).filter(|words| !words.is_empty());
    let words = words.with_context(|| format!("--analyst {command:?} is not a command: check its quotes"))?;
    Ok(words.iter().enumerate().map(|(index, word)| from_here(word, index == 0)).collect())
}

/// The analyst runs in an empty folder, so a file that its command names is looked for here first.
fn from_here(word: &str, is_program: bool) -> PathBuf {
    let is_file = Path::new(word).is_file() && (!is_program || word.contains(['/', '\\']));
    std::path::absolute(word).ok().filter(|_| is_file).unwrap_or_else(|| word.into())
}
