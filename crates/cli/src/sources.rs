//! The config's own sources and converters.

use std::collections::BTreeMap;

use anyhow::Context;
use assize_home::Home;
use assize_ingest::{Converter, ConverterSettings, Sources};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    converters: BTreeMap<String, ConverterSettings>,
}

pub fn of(home: &Home) -> anyhow::Result<Sources> {
    let converter = |(name, settings): (&String, &ConverterSettings)| {
        let made = Converter::new(name, settings, |path| home.locate(path));
        made.map(Into::into).with_context(|| format!("{}: [converters.{name}]", home.config_path().display()))
    };
    Ok(Sources {
        paths: home.sources()?.iter().map(|path| home.locate(path)).collect(),
        converters: home.settings::<Settings>()?.converters.iter().map(converter).collect::<Result<_, _>>()?,
    })
}
