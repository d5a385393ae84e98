//! Signs checkpoints, each of which extends the one before.

use anyhow::{Context, ensure};
use assize_home::{Home, KeyFile};
use assize_proof::{Checkpoint, PublicKey, SigningKey, Tree};

pub struct Signer {
    file: KeyFile,
    key: SigningKey,
    pub is_new: bool,
}

impl Signer {
    /// Makes the key if there never was one.
    pub fn open(file: KeyFile) -> anyhow::Result<Signer> {
        let (shown, last) = (file.path.display(), file.last_path());
        // In this order, since another process may be making both.
        let (has_signed, is_absent) = (last.exists(), file.read()?.is_none());
        ensure!(
            !(has_signed && is_absent),
            "the key {shown} is gone, though it has signed: restore it, or delete {} to start anew",
            last.display()
        );
        let is_new = is_absent && file.create(&SigningKey::generate()?)?;
        let key = file.read()?.unwrap_or_default().parse::<SigningKey>().with_context(|| shown.to_string())?;
        Ok(Signer { file, key, is_new })
    }

    pub fn public(&self) -> &PublicKey {
        self.key.public()
    }

    /// If the ledger has not grown since the last one, this gives that again, and writes nothing.
    pub fn checkpoint(&self, home: &Home) -> anyhow::Result<Checkpoint> {
        let _turn = self.file.lock()?;
        let tree = Tree::of(home.ledger()?.lines());
        let head = tree.head();
        if let Some(last) = last_signed(&self.file)? {
            let path = self.file.last_path();
            last.require_signer(self.public()).with_context(|| path.display().to_string())?;
            tree.extends(&last.head).with_context(|| {
                format!(
                    "nothing was signed. Restore the ledger, or use a new key if this is another home or a fresh start. \
                     Against the key's last checkpoint, {}",
                    path.display()
                )
            })?;
            if last.head == head {
                return Ok(last);
            }
        }
        home.sync_ledger()?;
        let checkpoint = Checkpoint::sign(head, &self.key);
        self.file.remember(&checkpoint.to_string())?;
        Ok(checkpoint)
    }
}

/// Its signature is not checked.
pub(crate) fn last_signed(file: &KeyFile) -> anyhow::Result<Option<Checkpoint>> {
    let all = file.last()?.map(|text| Checkpoint::parse_all(&text)).transpose();
    Ok(all.with_context(|| file.last_path().display().to_string())?.and_then(|mut all| all.pop()))
}
