//! A tree's head as a signed note: C2SP's `tlog-checkpoint` and `signed-note`.

use std::fmt;

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::{Head, PublicKey, SigningKey};

const SIGNATURE_MARK: &str = "\u{2014} ";
const ID_BYTES: usize = 4;

/// Nothing in it can be trusted before [`require_signer`](Checkpoint::require_signer).
#[derive(Clone)]
pub struct Checkpoint {
    pub head: Head,
    /// What was signed: the origin, the size, the root and any further lines.
    text: String,
    /// Each signer's name, with its key's id and its signature.
    signatures: Vec<(String, Vec<u8>)>,
}

impl Checkpoint {
    pub fn sign(head: Head, key: &SigningKey) -> Checkpoint {
        let public = key.public();
        let text = format!("{}\n{}\n{}\n", public.name, head.size, head.root);
        let signature = [&public.id()[..], &key.sign(&text)].concat();
        Checkpoint { head, text, signatures: vec![(public.name.clone(), signature)] }
    }

    /// One or more notes. They may have been indented, or given other line endings, where they were kept.
    pub fn parse_all(text: &str) -> anyhow::Result<Vec<Checkpoint>> {
        let (mut lines, mut all) = (text.lines().map(str::trim).zip(1..).peekable(), Vec::new());
        loop {
            while lines.next_if(|(line, _)| line.is_empty()).is_some() {}
            let Some(&(_, first)) = lines.peek() else { break };
            let signed: Vec<&str> = lines.by_ref().map(|(line, _)| line).take_while(|line| !line.is_empty()).collect();
            let head = head(&signed, first)?;
            let mut signatures = Vec::new();
            while let Some((line, number)) = lines.next_if(|(line, _)| line.starts_with(SIGNATURE_MARK)) {
                signatures.push(signature(line).with_context(|| format!("line {number}: the signature is damaged"))?);
            }
            ensure!(
                !signatures.is_empty(),
                "line {}: the checkpoint has no signature, which follows an empty line and starts with \u{2014} in UTF-8",
                first + signed.len() + 1
            );
            all.push(Checkpoint { head, text: signed.join("\n") + "\n", signatures });
        }
        ensure!(!all.is_empty(), "there is no checkpoint in it");
        Ok(all)
    }

    /// The key that the note itself names. Whoever writes a note chooses that.
    pub fn own_key(&self) -> Option<PublicKey> {
        PublicKey::in_name(self.origin())
    }

    /// Signatures of other keys, such as a witness's, are passed over.
    pub fn require_signer(&self, key: &PublicKey) -> anyhow::Result<()> {
        let named = self.signatures.iter().filter(|(name, _)| *name == key.name);
        let own: Vec<&[u8]> = named.filter_map(|(_, bytes)| bytes.strip_prefix(&key.id())).collect();
        ensure!(!own.is_empty(), "not signed by {}+{:08x}", key.name, u32::from_be_bytes(key.id()));
        let is_sound = own.iter().all(|signature| key.verifies(&self.text, signature));
        ensure!(is_sound, "edited: the checkpoint does not match its signature");
        Ok(())
    }

    fn origin(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.text)?;
        let mut signatures = self.signatures.iter();
        signatures.try_for_each(|(name, bytes)| writeln!(f, "{SIGNATURE_MARK}{name} {}", BASE64_STANDARD.encode(bytes)))
    }
}

fn head(signed: &[&str], first: usize) -> anyhow::Result<Head> {
    let [_origin, size, root, ..] = signed else {
        bail!("line {first}: not a checkpoint, which starts with three lines: a name, a number and a hash");
    };
    let size = size.parse::<u64>().ok().filter(|number| number.to_string() == *size);
    let size = size.with_context(|| format!("line {}: not a checkpoint: this is no number of events", first + 1))?;
    Ok(Head { size, root: root.parse::<crate::Node>().with_context(|| format!("line {}", first + 2))? })
}

fn signature(line: &str) -> Option<(String, Vec<u8>)> {
    let (name, encoded) = line.strip_prefix(SIGNATURE_MARK)?.split_once(' ')?;
    let bytes = BASE64_STANDARD.decode(encoded).ok().filter(|bytes| bytes.len() > ID_BYTES)?;
    Some((name.to_owned(), bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tree;

    fn key() -> SigningKey {
        SigningKey::generate().unwrap().parse().unwrap()
    }

    #[test]
    fn a_note_with_any_byte_changed_is_refused() {
        let key = key();
        let note = Checkpoint::sign(Tree::of(["a", "b", "c"]).head(), &key).to_string();
        let open =
            |text: &str| Checkpoint::parse_all(text)?.iter().try_for_each(|one| one.require_signer(key.public()));
        open(&note).unwrap();
        for (at, bit) in (0..note.len()).flat_map(|at| [(at, 0x10), (at, 0x40)]) {
            let mut bytes = note.clone().into_bytes();
            bytes[at] ^= bit;
            assert!(open(&String::from_utf8_lossy(&bytes)).is_err(), "byte {at}");
        }
    }

    #[test]
    fn other_signers_are_passed_over_and_are_not_enough() {
        let (head, own) = (Tree::of(["a"]).head(), key());
        let others = (0..20).flat_map(|_| Checkpoint::sign(head, &key()).signatures);
        let mut note = Checkpoint::sign(head, &own);
        note.signatures.splice(..0, others);
        let mut read = Checkpoint::parse_all(&note.to_string()).unwrap().remove(0);
        assert_eq!(read.own_key().as_ref(), Some(own.public()));
        read.require_signer(own.public()).unwrap();
        read.signatures.pop();
        assert!(read.require_signer(own.public()).is_err());
    }
}
