//! What the person who checks brings along: checkpoints that they kept, and a key that they know.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, bail};
use assize_home::{Home, Ledger};
use assize_proof::{Checkpoint, PublicKey, Tree};
use assize_text::{count, decode, visible};

const MOST_BYTES: u64 = 16 << 20;

pub struct Known {
    pub(crate) key: PublicKey,
    /// Where it came from, in words.
    pub(crate) source: String,
}

impl Known {
    /// A public key as it is written, or a file with either half of a key.
    pub fn given(flag: &Path) -> anyhow::Result<Known> {
        let written = flag.to_string_lossy();
        let key = if !flag.exists() && written.matches('+').count() >= 2 {
            written.parse::<PublicKey>().context("--key")?
        } else {
            read(flag)?.parse::<PublicKey>().with_context(|| flag.display().to_string())?
        };
        Ok(Known { key, source: "the key that you gave".into() })
    }

    /// The key that would sign this home's checkpoints, if it is there.
    pub fn of_home(home: &Home) -> anyhow::Result<Option<Known>> {
        let file = home.key_file(None)?;
        let Some(text) = file.read()? else { return Ok(None) };
        let key = text.parse::<PublicKey>().with_context(|| file.path.display().to_string())?;
        Ok(Some(Known { key, source: format!("the key in {}", file.path.display()) }))
    }

    pub(crate) fn require_signature(&self, checkpoint: &Checkpoint) -> anyhow::Result<()> {
        checkpoint.require_signer(&self.key).with_context(|| format!("checked with {}", self.source))
    }
}

/// A file of checkpoints.
pub struct Kept {
    pub(crate) name: String,
    pub(crate) checkpoints: Vec<Checkpoint>,
}

impl Kept {
    pub fn read(path: &Path) -> anyhow::Result<Kept> {
        let name = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
        let checkpoints = Checkpoint::parse_all(&read(path)?).context(name.clone())?;
        Ok(Kept { name, checkpoints })
    }

    /// With no key known, each note is held to the key that it names. That shows damage, and not forgery.
    pub(crate) fn require_signatures(&self, known: Option<&Known>) -> anyhow::Result<()> {
        let check = |checkpoint: &Checkpoint| match (known, checkpoint.own_key()) {
            (Some(known), _) => known.require_signature(checkpoint),
            (None, Some(key)) => checkpoint.require_signer(&key),
            (None, None) => bail!("no key is known to check its signature with: give --key"),
        };
        self.checkpoints.iter().try_for_each(check).context(self.name.clone())
    }

    /// Says what was proved.
    pub(crate) fn compare(&self, ledger: &Ledger, known: Option<&Known>) -> anyhow::Result<String> {
        let tree = Tree::of(ledger.lines());
        let has_grown = || self.checkpoints.iter().try_for_each(|checkpoint| tree.extends(&checkpoint.head));
        match (self.require_signatures(known), has_grown()) {
            (Ok(()), Ok(())) => {}
            (Ok(()), Err(change)) => bail!("ledger.ndjson, against {}: {change}", self.name),
            // A forger swaps the key too, and the ledger is the greater news.
            (Err(signature), Err(change)) if self.require_signatures(None).is_ok() => {
                bail!("ledger.ndjson, against {}: {change}; and {signature:#}", self.name)
            }
            (Err(signature), _) => return Err(signature),
        }
        let signed = self.checkpoints.iter().map(|checkpoint| checkpoint.head.size as usize).max().unwrap_or(0);
        let signer = match known {
            Some(known) => format!("signed by {}", known.source),
            None => "no key is known here, so that file is taken on trust".to_owned(),
        };
        let said = format!(
            "The ledger extends {} in {}: {} unchanged, {} since; {signer}.",
            count(self.checkpoints.len(), "checkpoint"),
            self.name,
            count(signed, "event"),
            ledger.events() - signed
        );
        Ok(visible(&said).into_owned())
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    let input: io::Result<Box<dyn Read>> = if path == Path::new("-") {
        Ok(Box::new(io::stdin()))
    } else {
        File::open(path).map(|file| Box::new(file) as _)
    };
    input.and_then(|input| decode::text(input, MOST_BYTES)).with_context(|| format!("cannot read {}", path.display()))
}
