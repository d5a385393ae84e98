//! A password has no form of its own. Once its name has given it away, it is known wherever it turns up.

use std::borrow::Cow;

use crate::{Mark, Seen, patterns, plausible};

/// Each is looked for in all later text.
const MOST_REMEMBERED: usize = 64;
const SHORTEST_REMEMBERED: usize = 10;

/// Masks the texts of one session, in order.
#[derive(Default)]
pub struct Masker {
    known: Vec<(String, &'static str)>,
    /// What it has masked since this was last emptied.
    pub seen: Vec<Seen>,
}

impl Masker {
    pub fn mask<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let mut secrets = patterns::find(text);
        for (range, kind) in secrets.iter().filter(|(_, kind)| Mark::is_generic_kind(kind)) {
            let value = &text[range.clone()];
            let is_distinctive = value.len() >= SHORTEST_REMEMBERED
                && (plausible::is_random(value) || plausible::is_one_long_word(value));
            if is_distinctive
                && self.known.len() < MOST_REMEMBERED
                && self.known.iter().all(|(known, _)| known != value)
            {
                self.known.push((value.to_owned(), kind));
            }
        }
        for (value, kind) in self.known.iter().filter(|(value, _)| text.contains(value)) {
            secrets.extend(text.match_indices(value).map(|(at, _)| (at..at + value.len(), *kind)));
        }
        self.seen.extend(secrets.iter().filter_map(|(range, kind)| Seen::of(&text[range.clone()], kind)));
        crate::replace(text, secrets)
    }

    pub fn mask_in_place(&mut self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Masker;

    #[test]
    fn a_value_that_was_named_once_is_masked_from_then_on() {
        let mut masker = Masker::default();
        assert_eq!(masker.mask("log in as admin / Zq81mVx04LpT"), "log in as admin / Zq81mVx04LpT");
        assert_eq!(masker.mask("The password is Zq81mVx04LpT."), "The password is [secret:password].");
        assert_eq!(masker.mask("mysql -pZq81mVx04LpT"), "mysql -p[secret:password]");
    }
}
