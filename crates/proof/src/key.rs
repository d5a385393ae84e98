//! Ed25519 keys, written as C2SP's signed notes and Go's `sumdb/note` have them: `NAME+ID+BASE64`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::rand::{SystemRandom, generate};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use crate::Node;

const ED25519_TYPE: u8 = 1;
const PRIVATE: &str = "PRIVATE+KEY+";
/// A key that assize makes is named by this and its public half, so that a note can be checked by itself.
const OWN_NAME: &str = "assize/";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey {
    pub(crate) name: String,
    bytes: Vec<u8>,
}

impl PublicKey {
    /// The key that a name spells out, if it does.
    pub(crate) fn in_name(name: &str) -> Option<PublicKey> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(name.strip_prefix(OWN_NAME)?).ok()?;
        (bytes.len() == 32).then(|| PublicKey { name: name.to_owned(), bytes })
    }

    pub(crate) fn id(&self) -> [u8; 4] {
        let [a, b, c, d, ..] = Node::hash(&[self.name.as_bytes(), &[b'\n', ED25519_TYPE], &self.bytes]).0;
        [a, b, c, d]
    }

    pub(crate) fn verifies(&self, text: &str, signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ED25519, &self.bytes).verify(text.as_bytes(), signature).is_ok()
    }

    fn hex_id(&self) -> String {
        format!("{:08x}", u32::from_be_bytes(self.id()))
    }

    fn written_with(&self, half: &[u8]) -> String {
        format!("{}+{}+{}", self.name, self.hex_id(), BASE64_STANDARD.encode([&[ED25519_TYPE], half].concat()))
    }

    fn require_id(&self, id: &str) -> anyhow::Result<()> {
        ensure!(self.hex_id().eq_ignore_ascii_case(id), "the key is damaged: its id does not fit its name and bytes");
        Ok(())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written_with(&self.bytes))
    }
}

/// A signing key stands for its public half.
impl FromStr for PublicKey {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<PublicKey> {
        if text.trim().starts_with(PRIVATE) {
            return Ok(text.parse::<SigningKey>()?.public);
        }
        let (name, id, bytes) = fields(text.trim()).context("this is not an Ed25519 key of the form NAME+ID+BASE64")?;
        let key = PublicKey { name, bytes };
        key.require_id(id).map(|()| key)
    }
}

pub struct SigningKey {
    pair: Ed25519KeyPair,
    public: PublicKey,
}

impl SigningKey {
    /// The text of a new key.
    pub fn generate() -> anyhow::Result<String> {
        let seed = generate::<[u8; 32]>(&SystemRandom::new()).map_err(|_| anyhow!("the system gave no randomness"))?;
        let seed = seed.expose();
        let key = SigningKey::new(&seed, |public| format!("{OWN_NAME}{}", BASE64_URL_SAFE_NO_PAD.encode(public)))?;
        Ok(format!("{PRIVATE}{}\n", key.public.written_with(&seed)))
    }

    fn new(seed: &[u8], name: impl FnOnce(&[u8]) -> String) -> anyhow::Result<SigningKey> {
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| anyhow!("this is not an Ed25519 key"))?;
        let bytes = pair.public_key().as_ref().to_vec();
        Ok(SigningKey { pair, public: PublicKey { name: name(&bytes), bytes } })
    }

    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    pub(crate) fn sign(&self, text: &str) -> Vec<u8> {
        self.pair.sign(text.as_bytes()).as_ref().to_vec()
    }
}

impl FromStr for SigningKey {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<SigningKey> {
        let parts = text.trim().strip_prefix(PRIVATE).and_then(fields);
        let (name, id, seed) = parts.context("this is not a signing key, which starts with PRIVATE+KEY+")?;
        let key = SigningKey::new(&seed, |_| name)?;
        key.public.require_id(id).map(|()| key)
    }
}

fn fields(text: &str) -> Option<(String, &str, Vec<u8>)> {
    // The base64 may have plus signs of its own.
    let mut parts = text.splitn(3, '+');
    let (name, id, typed) = (parts.next()?, parts.next()?, BASE64_STANDARD.decode(parts.next()?).ok()?);
    let bytes = typed.strip_prefix(&[ED25519_TYPE]).filter(|bytes| bytes.len() == 32)?;
    let is_name = !name.is_empty() && !name.contains(|letter: char| letter.is_whitespace() || letter.is_control());
    is_name.then(|| (name.to_owned(), id, bytes.to_vec()))
}
