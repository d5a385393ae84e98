//! What stands in a secret's place.

use crate::patterns::PATTERNS;

pub(crate) const OPENING: &str = "[secret:";

/// A place in masked text where a secret was.
#[derive(Clone, Copy, Debug)]
pub struct Mark<'a> {
    pub kind: &'a str,
    /// The byte offset of the mark.
    pub at: usize,
}

impl Mark<'_> {
    /// Whether only its surroundings made it a secret, and not its own form.
    pub fn is_generic(&self) -> bool {
        Mark::is_generic_kind(self.kind)
    }

    pub(crate) fn is_generic_kind(kind: &str) -> bool {
        matches!(kind, "password" | "credential" | "url-password" | "authorization")
    }
}

/// The marks in masked text.
pub fn marks(text: &str) -> impl Iterator<Item = Mark<'_>> {
    text.match_indices(OPENING).filter_map(|(at, _)| {
        let (kind, _) = text[at + OPENING.len()..].split_once(']')?;
        PATTERNS.iter().any(|pattern| pattern.kind == kind).then_some(Mark { kind, at })
    })
}
