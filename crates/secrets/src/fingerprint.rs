//! Knows a secret again without keeping it. With no key, a weak one could be guessed from its digest.

use crate::{Mark, patterns, plausible};

/// Shorter values of no known form are chosen twice by chance, or copied from a tutorial.
const SHORTEST: usize = 16;
/// Runs that only a person making up a key would type, and the payloads of JWTs that manuals show.
const INVENTED: [&str; 9] = [
    "abcdefg",
    "1234567",
    "0000000",
    "aaaaaaa",
    "deadbeef",
    "fake",
    "dummy",
    "eyjzdwiioiixmjm0nty3odkw",
    "c3vwywjhc2utzgvtby",
];

/// A secret that was masked, and that no two projects would have by chance.
pub struct Seen {
    pub kind: &'static str,
    value: String,
}

impl Seen {
    pub(crate) fn of(value: &str, kind: &'static str) -> Option<Seen> {
        if kind == "private-key" {
            // The same key is shown with and without line numbers, quotes and written newlines.
            let text = value.replace("\\n", "\n");
            let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
            let value: String = runs.filter(|run| run.len() >= 30).map(|run| &run[run.len() - 30..]).collect();
            return Some(Seen { kind, value });
        }
        let lower = value.to_ascii_lowercase();
        let is_weak = Mark::is_generic_kind(kind) && (value.len() < SHORTEST || !plausible::is_random(value));
        // A provider's token that has a name too is seen once, under its own type.
        let is_twice = || Mark::is_generic_kind(kind) && !patterns::find(value).is_empty();
        let is_invented = INVENTED.iter().any(|run| lower.contains(run)) || lower.contains("_test_");
        (!is_weak && !is_invented && !is_twice()).then(|| Seen { kind, value: value.to_owned() })
    }
}

pub struct Key([u8; 32]);

impl Key {
    pub fn of(material: &[u8]) -> Key {
        Key(blake3::derive_key("assize fingerprints of secrets, version 1", material))
    }

    /// Tells keys apart, and gives none away.
    pub fn name(&self) -> String {
        blake3::hash(&self.0).to_hex()[..16].to_owned()
    }

    pub fn fingerprint(&self, secret: &Seen) -> String {
        blake3::keyed_hash(&self.0, secret.value.as_bytes()).to_hex()[..24].to_owned()
    }
}
