//! BLAKE3 hashes, held as the hex text that the chain is defined over.

use std::fmt;

/// A BLAKE3 hash. It displays as 64 lower-case hex characters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hash([u8; 64]);

impl Hash {
    /// What the first line of a chain follows.
    pub(crate) const ZERO: Hash = Hash([b'0'; 64]);

    /// The hash of some bytes.
    pub fn of(bytes: &[u8]) -> Hash {
        Hash::finish(blake3::Hasher::new().update(bytes))
    }

    /// The hash of a line that follows this one. `body` is the line without its hash field.
    pub(crate) fn link(&self, body: &[u8]) -> Hash {
        Hash::finish(blake3::Hasher::new().update(&self.0).update(body))
    }

    pub(crate) fn finish(hasher: &blake3::Hasher) -> Hash {
        let mut hex = [0; 64];
        hex.copy_from_slice(hasher.finalize().to_hex().as_bytes());
        Hash(hex)
    }

    pub(crate) fn from_hex(hex: &[u8]) -> Option<Hash> {
        let is_hex = hex.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        hex.try_into().ok().filter(|_| is_hex).map(Hash)
    }

    /// The hex text.
    pub fn as_str(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A 96-bit id for a list of strings. Homes store such ids, so the recipe must never change.
pub fn short_id(parts: &[&str]) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    hasher.finalize().to_hex()[..24].to_owned()
}
