//! Makes a bundle. It signs nothing and changes nothing, so it needs no signing key and works on a copy of a home.

use std::io::Write;

use anyhow::{Context, bail};
use assize_event::wire::stage;
use assize_event::{Chain, StreamWriter};
use assize_home::records::Minted;
use assize_home::{Home, KeyFile, Ledger};
use assize_proof::{Checkpoint, PublicKey, Tree};
use assize_text::count;

use super::{Bundle, STAGE, audit_in};
use crate::signer::last_signed;
use crate::{Kept, Known};

/// The checkpoint that a proof should lead to.
pub struct Anchor {
    checkpoint: Option<Checkpoint>,
    /// Where it was read.
    name: String,
    /// Whether the operator chose it, so that no unsigned bundle will do.
    is_chosen: bool,
    key: KeyFile,
}

impl Anchor {
    /// The largest of the `kept` checkpoints, else the key's last one.
    pub fn of(key: KeyFile, kept: Option<Kept>) -> anyhow::Result<Anchor> {
        let is_chosen = kept.is_some();
        let (checkpoint, name) = match kept {
            Some(kept) => (kept.checkpoints.into_iter().max_by_key(|one| one.head.size), kept.name),
            None => (last_signed(&key)?, key.last_path().display().to_string()),
        };
        Ok(Anchor { checkpoint, name, is_chosen, key })
    }

    fn signer(&self, checkpoint: &Checkpoint) -> anyhow::Result<PublicKey> {
        let key = checkpoint.own_key().map_or_else(|| Known::given(&self.key.path).map(|known| known.key), Ok)?;
        checkpoint.require_signer(&key).context(self.name.clone()).map(|()| key)
    }
}

/// A bundle whose parts have all been checked.
pub struct Draft {
    bundle: Bundle,
    pub minted: Minted,
}

impl Draft {
    pub fn of(home: &Home, ledger: &Ledger, number: u64, anchor: &Anchor) -> anyhow::Result<Draft> {
        let mut audits = ledger.lines().filter_map(|line| Some((line, audit_in(line)?)));
        let Some((record, (index, minted))) = audits.find(|(_, (_, minted))| minted.number == number) else {
            bail!("there is no audit {number}: the home has {}", count(ledger.audits.len(), "audit"));
        };
        let audit = home.audit(&minted)?;
        ledger.require_frames_of(&minted)?;
        for object in &minted.objects {
            home.frame(object).with_context(|| format!("audit {number} cannot be bundled without its frames"))?;
        }

        let tree = Tree::of(ledger.lines());
        if let Some(checkpoint) = &anchor.checkpoint {
            tree.extends(&checkpoint.head).with_context(|| format!("ledger.ndjson, against {}", anchor.name))?;
        }
        let checkpoint = anchor.checkpoint.as_ref().filter(|one| anchor.is_chosen || index < one.head.size);
        let head = checkpoint.map_or_else(|| tree.head(), |one| one.head);
        let proof =
            tree.prove(index, head.size).with_context(|| format!("audit {number} came after that checkpoint"))?;
        let bundle = Bundle {
            audit,
            record: record.to_owned(),
            size: head.size,
            root: head.root.to_string(),
            proof: proof.iter().map(ToString::to_string).collect(),
            key: checkpoint.map(|one| anchor.signer(one)).transpose()?.map(|key| key.to_string()),
            checkpoint: checkpoint.map(|one| one.to_string()),
        };
        Ok(Draft { bundle, minted })
    }

    pub fn is_signed(&self) -> bool {
        self.bundle.checkpoint.is_some()
    }

    pub fn write(&self, home: &Home, mut output: impl Write) -> anyhow::Result<()> {
        let mut first = Chain::default();
        first.append(STAGE, &self.bundle)?;
        output.write_all(first.as_bytes())?;
        let mut stream = StreamWriter::new(output);
        for object in &self.minted.objects {
            stream.frame(&home.frame(object)?)?;
        }
        stream.end(stage::AUDIT, &[])?;
        Ok(stream.finish()?)
    }
}
