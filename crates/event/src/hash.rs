//! BLAKE3 hashes, held as the hex text that the chain is defined over.

use std::fmt;
use std::ops::Range;

/// BLAKE3 hashes chunks of 1 KiB side by side, but not the first four of a text that comes in two pieces.
const HASHED_IN_ONE_PIECE: Range<usize> = 4 << 10..64 << 10;

/// A BLAKE3 hash. It displays as 64 lower-case hex characters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hash([u8; 64]);

impl Hash {
    /// What the first line of a chain follows.
    pub(crate) const ZERO: Hash = Hash([b'0'; 64]);

    /// The hash of some bytes.
    pub fn of(bytes: &[u8]) -> Hash {
        Hash::in_hex(blake3::hash(bytes))
    }

    /// The hash of a line that follows this one. `body` is the line without its hash field.
    pub(crate) fn link(&self, body: &[u8]) -> Hash {
        if HASHED_IN_ONE_PIECE.contains(&body.len()) {
            return Hash::of(&[&self.0, body].concat());
        }
        Hash::finish(blake3::Hasher::new().update(&self.0).update(body))
    }

    pub(crate) fn finish(hasher: &blake3::Hasher) -> Hash {
        Hash::in_hex(hasher.finalize())
    }

    fn in_hex(hash: blake3::Hash) -> Hash {
        let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
        let mut hex = [0; 64];
        hex.copy_from_slice(hash.as_bytes().map(|byte| [digit(byte >> 4), digit(byte & 15)]).as_flattened());
        Hash(hex)
    }

    pub(crate) fn from_hex(hex: &[u8]) -> Option<Hash> {
        let hex: [u8; 64] = hex.try_into().ok()?;
        // No branches: which digits are letters cannot be predicted.
        let is_digit = |byte: u8| (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6);
        hex.iter().fold(true, |is_hex, &byte| is_hex & is_digit(byte)).then_some(Hash(hex))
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
