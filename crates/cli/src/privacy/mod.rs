//! The config's `[privacy]`, and the flags that add to it.

pub mod forget;
pub mod gate;
pub mod masks;
pub mod sharing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use assize_home::Home;
use assize_ingest::Keying;
use assize_secrets::mask;
use assize_text::decode;
use clap::{ArgMatches, Parser};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::exit::Usage;

/// The commands that use a home only when they are given `--home`.
const FILTERS: [&str; 5] = ["ingest", "judge", "audit", "verify", "arbitrate"];
/// The commands that mention the brake, an unsigned config and lost keys.
const NOTIFYING: [&str; 8] = ["run", "watch", "serve", "report", "status", "doctor", "publish", "hand"];
const SHORTEST_KEY: usize = 16;
const MOST_KEY_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    masks: Vec<String>,
    patterns: BTreeMap<String, String>,
    /// What `--redact` replaces beside what it finds by itself.
    names: Vec<String>,
    fingerprints: Option<bool>,
    fingerprint_key: Option<PathBuf>,
    // The home reads these.
    #[serde(rename = "exclude")]
    _exclude: IgnoredAny,
    #[serde(rename = "retain")]
    _retain: IgnoredAny,
}

impl Settings {
    pub fn of(home: &Home) -> anyhow::Result<Settings> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Config {
            privacy: Settings,
        }
        Ok(home.settings::<Config>()?.privacy)
    }
}

/// With this module's flags on the commands that take them.
pub fn command<T: Parser>() -> clap::Command {
    let with_flags = |command| sharing::flag(masks::flags(command));
    crate::args::with_help(with_flags(T::command()).mut_subcommands(with_flags))
}

/// Parses the command line, and puts the masks and `--redact` in force before the command reads or prints anything.
pub fn parse<T: Parser>() -> anyhow::Result<T> {
    let mut command = command::<T>();
    let matches = match command.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) => matches,
        // It repeats what was typed.
        Err(error)
            if error.use_stderr() && (crate::hook::is_called() || mask(&error.to_string()) != error.to_string()) =>
        {
            return Err(Usage(error.to_string()).into());
        }
        Err(error) => error.exit(),
    };
    let (name, flags) = matches.subcommand().unwrap_or((command.get_name(), &matches));
    prepare(name.trim_start_matches("assize-"), flags)?;
    Ok(T::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}

fn prepare(command: &str, flags: &ArgMatches) -> anyhow::Result<()> {
    let uses_home = flags.try_contains_id("home").is_ok_and(|is_given| is_given || !FILTERS.contains(&command));
    let flag = flags.try_get_one::<PathBuf>("home").ok().flatten().map(PathBuf::as_path);
    // A config that cannot be read at all is for the command to refuse: some need none.
    let home = uses_home.then(|| Home::at(flag).ok()).flatten();
    let configured = home.as_ref().filter(|home| home.sources().is_ok());
    let settings = configured.map(Settings::of).transpose()?.unwrap_or_default();
    let place = configured.map(|home| format!("{}: [privacy]", home.config_path().display()));
    home.iter().filter(|_| command != "doctor").try_for_each(|home| masks::require_no_flags(flags, home))?;
    masks::enforce(&settings, &place.unwrap_or_default(), flags)?;
    sharing::begin(flags, home.clone(), &settings.names);
    // A watch has said it once already.
    if NOTIFYING.contains(&command) && std::env::var_os(crate::watch::IN_WATCH).is_none() {
        home.iter().for_each(crate::hand::mention);
    }
    Ok(())
}

/// The key for fingerprints: the flag's, else the config's, else the home's own.
pub fn keying(flag: Option<&Path>, home: Option<&Home>) -> anyhow::Result<Option<Keying>> {
    let settings = home.map(Settings::of).transpose()?.unwrap_or_default();
    let home = home.filter(|_| settings.fingerprints != Some(false));
    let configured = home.zip(settings.fingerprint_key).map(|(home, path)| home.locate(&path));
    let Some(path) = flag.map(Path::to_owned).or(configured) else {
        return Ok(home.cloned().map(|home| Keying::new("home".into(), move || home.fingerprint_key())));
    };
    let bytes = std::fs::read(&path).with_context(|| format!("cannot read the key {}", path.display()))?;
    // A key in text is the same key however an editor saved it.
    let text = decode::settings(&bytes[..], MOST_KEY_BYTES).ok();
    let key = text.map_or(bytes, |text| text.trim().as_bytes().to_owned());
    ensure!(key.len() >= SHORTEST_KEY, "{} is too short for a key: give it 32 random bytes", path.display());
    Ok(Some(Keying::new(assize_secrets::Key::of(&key).name(), move || Ok(key.clone()))))
}
