//! Internal to assize, with no stable API: the ledger, the archive and the index. The only code that writes state.
#![doc(hidden)]

mod admission;
mod appender;
mod archive;
mod caches;
mod catalog;
mod change;
mod config;
pub mod drafts;
mod files;
mod grants;
mod hand;
mod holdings;
mod index;
mod journal;
mod keeping;
mod key;
mod last_run;
mod ledger;
mod lines;
mod memos;
mod opinions;
mod pending;
mod questions;
pub mod records;
mod sift;
mod signing;
mod snapshot;
mod sources;
mod syncer;
mod tail;
mod told;
mod tombstone;
mod unpack;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use etcetera::BaseStrategy;

pub use crate::archive::{Staged, slot_of};
pub use crate::config::RuleSources;
pub use crate::hand::{Braked, ChangedFile, Cover, Hand, NeedsTouch, Touched, WrittenConfig};
pub use crate::holdings::{Holdings, Recipe};
pub use crate::journal::{Journal, Projection};
pub use crate::keeping::Keeping;
pub use crate::last_run::{Ending, LastRun, Running};
pub use crate::ledger::Ledger;
pub use crate::lines::{Line, Soundness};
pub use crate::memos::Memo;
pub use crate::sift::Sifted;
pub use crate::signing::KeyFile;
pub use crate::snapshot::Snapshot;
pub use crate::told::Told;
pub use crate::tombstone::{Request, Tombstone, Tombstones};
pub use crate::writer::{Erasure, Writer};

const LEDGER: &str = "ledger.ndjson";
/// The `stage` of the events that make up a [`Ledger`]. Those of a [`Journal`] have their own.
const STAGE: &str = "home";

#[derive(Debug, thiserror::Error)]
#[error("no home at {}: `assize run` makes one", .0.display())]
pub struct NoHome(PathBuf);

#[derive(Clone)]
pub struct Home {
    root: PathBuf,
    pending: pending::Pending,
    syncer: syncer::Syncer,
    takes_unsigned_config: bool,
}

impl Home {
    /// The flag, else `ASSIZE_HOME`, else the platform's folder for state. Nothing is made or read yet.
    pub fn at(flag: Option<&Path>) -> anyhow::Result<Home> {
        let named = flag
            .map(Path::to_owned)
            .or_else(|| std::env::var_os("ASSIZE_HOME").filter(|value| !value.is_empty()).map(PathBuf::from));
        let root = match named {
            Some(root) => root,
            None => {
                let folders =
                    etcetera::choose_base_strategy().context("cannot tell where the home belongs: give --home")?;
                folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("assize")
            }
        };
        Ok(Home { root, pending: Default::default(), syncer: Default::default(), takes_unsigned_config: false })
    }

    /// For commands that never make a home.
    pub fn open(flag: Option<&Path>) -> anyhow::Result<Home> {
        let home = Home::at(flag)?;
        home.keep_frames();
        if home.exists()? { Ok(home) } else { Err(NoHome(home.root).into()) }
    }

    /// Makes the home if there is none.
    pub fn create(&self) -> anyhow::Result<()> {
        let is_new = !self.exists()?;
        let make = || {
            // A folder that holds other things is its owner's to set.
            if is_new && self.root.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
                files::make_private(&self.root)?;
            }
            [self.root.join("objects"), self.root.join("audits")]
                .iter()
                .try_for_each(|folder| files::make_folder(folder))?;
            if is_new {
                files::open_private(&self.root.join(LEDGER))?;
                files::sync_folder(&self.root)?;
            }
            Ok::<(), std::io::Error>(())
        };
        make().with_context(|| format!("cannot make the home {}", self.root.display()))
    }

    pub fn exists(&self) -> anyhow::Result<bool> {
        let ledger = self.root.join(LEDGER);
        let exists = ledger.try_exists().with_context(|| format!("cannot read the home {}", self.root.display()))?;
        if !exists && !self.audit_files()?.is_empty() {
            bail!("{} is missing, though the home has audits: restore it from a backup", ledger.display());
        }
        Ok(exists)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn audit_path(&self, number: u64) -> PathBuf {
        self.root.join("audits").join(format!("{number}.md"))
    }

    /// The numbers of the files in `audits/`, whether or not the ledger knows them.
    pub fn audit_files(&self) -> anyhow::Result<Vec<u64>> {
        let folder = self.root.join("audits");
        let mut numbers = Vec::new();
        if folder.is_dir() {
            for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
                numbers
                    .extend(entry?.file_name().to_str().and_then(|name| name.strip_suffix(".md")?.parse::<u64>().ok()));
            }
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// An audit's text, if it is as the ledger recorded it.
    pub fn audit(&self, minted: &records::Minted) -> anyhow::Result<String> {
        let path = self.audit_path(minted.number);
        let bytes = files::read_recorded(&path)?;
        if assize_event::Hash::of(&bytes).as_str() != minted.digest {
            bail!("{}: edited: it does not match its digest in the ledger", path.display());
        }
        Ok(String::from_utf8(bytes)?)
    }
}
