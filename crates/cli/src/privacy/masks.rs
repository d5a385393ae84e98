//! The masks that the user turns on, and what `assize doctor` says of all of them.

use std::collections::BTreeSet;

use anyhow::{anyhow, ensure};
use assize_home::Home;
use assize_secrets::{Masks, Trial};
use assize_text::count;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Value, json};

use super::Settings;
use crate::exit::Usage;

const READERS: [&str; 6] = ["run", "watch", "serve", "ingest", "assize-ingest", "doctor"];

pub(super) fn flags(command: Command) -> Command {
    if READERS.contains(&command.get_name()) { command.args(args()) } else { command }
}

pub fn args() -> Vec<Arg> {
    let flag = |name| Arg::new(name).long(name).action(ArgAction::Append).help_heading("Privacy");
    vec![
        flag("mask").value_name("NAME").value_delimiter(',').help(
            "Mask this too: email, card, social-insurance, health-insurance, or personal for all four. Can be repeated",
        ),
        flag("mask-pattern").value_name("REGEX").help("Mask what matches this too. Can be repeated"),
    ]
}

/// A mask can hide the evidence of a finding, so what a guarded home stores is masked only as a person has signed.
pub(super) fn require_no_flags(flags: &ArgMatches, home: &Home) -> anyhow::Result<()> {
    let is_given = ["mask", "mask-pattern"].iter().any(|id| flags.try_contains_id(id).unwrap_or_default());
    ensure!(
        !is_given || !home.hand()?.has_keys(),
        "a key is enrolled, so masks take a touch: add them under [privacy] in {}, and sign that in `assize serve`",
        home.config_path().display()
    );
    Ok(())
}

/// `place` is where the settings are written.
pub(super) fn enforce(settings: &Settings, place: &str, flags: &ArgMatches) -> anyhow::Result<()> {
    let (mut masks, in_config) = (Masks::default(), |error| anyhow!("{place}: {error}"));
    settings.masks.iter().try_for_each(|name| masks.turn_on(name)).map_err(in_config)?;
    settings.patterns.iter().try_for_each(|(name, pattern)| masks.add_pattern(name, pattern)).map_err(in_config)?;
    let given = |id| flags.try_get_many::<String>(id).ok().flatten().into_iter().flatten();
    given("mask").try_for_each(|name| masks.turn_on(name)).map_err(Usage)?;
    given("mask-pattern").try_for_each(|pattern| masks.add_pattern("pattern", pattern)).map_err(Usage)?;
    masks.enforce();
    Ok(())
}

/// The masks in force, tried on invented samples.
pub struct Proof {
    trials: Vec<Trial>,
}

impl Proof {
    pub fn new() -> Proof {
        Proof { trials: assize_secrets::trials() }
    }

    fn failed(&self) -> BTreeSet<&str> {
        self.trials.iter().filter(|trial| !trial.has_passed).map(|trial| trial.mask.unwrap_or("placeholders")).collect()
    }

    fn types(&self) -> BTreeSet<&str> {
        self.trials.iter().filter_map(|trial| trial.mask).collect()
    }

    pub fn text(&self, all: bool) -> String {
        let tally = |is_secret: bool| {
            let own = || self.trials.iter().filter(|trial| trial.mask.is_some() == is_secret);
            format!("{} of {}", own().filter(|trial| trial.has_passed).count(), own().count())
        };
        let (types, optional) = (self.types(), assize_secrets::optional_masks());
        let mut lines = vec![
            "\nMasks, tried on invented samples".to_owned(),
            format!("  {} masked, of {}", tally(true), count(types.len(), "type")),
            format!("  {} placeholders and hashes left alone", tally(false)),
            match &optional[..] {
                [] => "  personal data is not masked: see --mask".to_owned(),
                names => format!("  turned on: {}", names.join(", ")),
            },
        ];
        lines.extend(types.iter().filter(|_| all).map(|name| format!("    {name}")));
        lines.join("\n") + "\n"
    }

    pub fn json(&self) -> Value {
        json!({
            "version": assize_secrets::version(),
            "samples": self.trials.len(),
            "passed": self.trials.iter().filter(|trial| trial.has_passed).count(),
            "failed": self.failed(),
            "types": self.types(),
            "optional": assize_secrets::optional_masks(),
        })
    }

    pub fn require(&self) -> anyhow::Result<()> {
        let failed = Vec::from_iter(self.failed());
        ensure!(failed.is_empty(), "the masks got samples wrong, so do not rely on them: {}", failed.join(", "));
        Ok(())
    }
}
