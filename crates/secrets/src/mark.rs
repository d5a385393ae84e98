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

    /// Whether its type does not tell which hosts it is for.
    pub fn fits_any_host(&self) -> bool {
        let is_self_hosted = matches!(self.kind, "vault-token" | "grafana-token" | "sentry-token" | "terraform-token");
        self.is_generic() || is_self_hosted || matches!(self.kind, "jwt" | "xai-key" | "atlassian-token")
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

/// The name in each mark, of a secret or of one of the user's masks.
pub fn names_of_marks(text: &str) -> impl Iterator<Item = &str> {
    let is_plain = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let name_at = move |(at, opening): (usize, &str)| {
        Some(assize_text::clip(&text[at + opening.len()..], 64).split_once(']')?.0).filter(is_plain)
    };
    marks(text).map(|mark| mark.kind).chain(text.match_indices(crate::optional::OPENING).filter_map(name_at))
}

/// Whether the text stops within a mark, whose words must not be taken for a secret's name.
pub(crate) fn is_open(before: &str) -> bool {
    let outside = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    outside.ends_with(OPENING) || outside.ends_with(crate::optional::OPENING)
}
