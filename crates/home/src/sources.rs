//! Edits the config's list of sources, and leaves the rest of the file as its owner wrote it.

use std::path::PathBuf;

use anyhow::Context;
use toml_edit::{Array, DocumentMut, table, value};

use crate::{Home, files};

impl Home {
    pub fn set_sources(&self, paths: &[PathBuf]) -> anyhow::Result<()> {
        let mut config: DocumentMut = self.as_written().read_config(|_, text| Ok(text.parse()?))?;
        let listed = config.entry("sources").or_insert_with(table)["paths"].or_insert(value(Array::new()));
        let listed = listed.as_array_mut().context("`paths` under [sources] is not a list")?;
        listed.retain(|own| paths.iter().any(|path| path.to_str() == own.as_str()));
        for path in paths {
            let text =
                path.to_str().with_context(|| format!("{} is not UTF-8, as a config must be", path.display()))?;
            if listed.iter().all(|own| own.as_str() != Some(text)) {
                listed.push(text);
            }
        }
        self.create()?;
        // The config may be a link into a folder of the user's settings.
        let file = self.config_path().canonicalize().unwrap_or_else(|_| self.config_path());
        files::publish(&file, config.to_string().as_bytes(), true)
            .with_context(|| format!("cannot write {}", file.display()))
    }
}
