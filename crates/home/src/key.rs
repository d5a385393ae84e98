//! `fingerprint.key`: what makes the fingerprints of secrets useless to whoever has only a stream.

use std::io::{self, ErrorKind};

use anyhow::Context;
use assize_event::Hash;

use crate::{Home, files};

impl Home {
    /// Makes it if there is none. Of several runs that do so at once, the first wins.
    pub fn fingerprint_key(&self) -> anyhow::Result<Vec<u8>> {
        let path = self.root.join("fingerprint.key");
        let make = || {
            let mut seed = [0; 32];
            getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
            files::make_folder(&self.root)?;
            match files::publish(&path, format!("{}\n", Hash::of(&seed)).as_bytes(), false) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => files::sync_folder(&self.root)?,
            }
            std::fs::read(&path)
        };
        let key =
            std::fs::read(&path).or_else(|error| if error.kind() == ErrorKind::NotFound { make() } else { Err(error) });
        Ok(key.with_context(|| format!("cannot use {}", path.display()))?.trim_ascii().to_owned())
    }
}
