//! Whether the words around a value make it a secret.

use std::ops::Range;

use crate::{mark, plausible};

/// How the names of keys and tokens end that open nothing.
const HARMLESS: [&str; 11] = [
    "cachekey",
    "continuationtoken",
    "foreignkey",
    "gpgkey",
    "idempotencykey",
    "nextpagetoken",
    "objectkey",
    "partitionkey",
    "pubkey",
    "publickey",
    "sortkey",
];
/// `TOKEN_FILE` is about a token, where `TOKEN_PROD` is one.
const ABOUT: [&str; 18] = [
    "_ID", "_IDS", "_FILE", "_PATH", "_DIR", "_NAME", "_URL", "_URI", "_HASH", "_SHA", "_SHA256", "_ARN", "_ENV",
    "_REGEX", "_FIELD", "_LABEL", "_HEADER", "_ERROR",
];
/// A `Key` in camel case is a secret only after one of these.
const SECRET_KEYS: [&str; 19] = [
    "access",
    "account",
    "admin",
    "api",
    "app",
    "auth",
    "client",
    "consumer",
    "deploy",
    "encryption",
    "hmac",
    "jwt",
    "license",
    "master",
    "private",
    "role",
    "secret",
    "service",
    "signing",
];

/// A value, and the name before it.
pub(crate) struct Named<'t> {
    before: &'t str,
    name: &'t str,
    /// From the name's end to the value.
    joint: &'t str,
    value: &'t str,
    after: &'t str,
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '-'
}

impl<'t> Named<'t> {
    /// `anchor` lies in the name, or just before it.
    pub fn at(text: &'t str, anchor: usize, value: Range<usize>) -> Named<'t> {
        let reach = text.floor_char_boundary(anchor.saturating_sub(64));
        let start = reach + text[reach..anchor].trim_end_matches(is_in_name).len();
        let joint = text[anchor + 1..value.start].trim_start_matches(is_in_name);
        Named {
            before: &text[reach..anchor],
            name: &text[start..value.start - joint.len()],
            joint,
            after: &text[value.end..],
            value: &text[value],
        }
    }

    fn is_flag(&self) -> bool {
        self.name.starts_with('-')
    }

    fn is_quoted(&self) -> bool {
        self.joint.ends_with(['"', '\''])
    }

    /// Nothing but a space says that the value belongs to the name.
    fn is_only_beside(&self) -> bool {
        matches!(self.joint.trim_end_matches(['"', '\'', '`', '\\']), " " | " is ")
    }

    /// `DB_PASSWORD=x` is a setting, where `password=x` may be code.
    fn is_setting(&self) -> bool {
        self.joint.trim_end_matches(['"', '\'', '\\']) == "="
            && (self.is_flag() || !self.name.contains(char::is_lowercase))
            && !self.value.contains(['(', '.'])
    }

    fn is_about_one(&self) -> bool {
        mark::is_open(self.before) || ABOUT.iter().any(|ending| self.name.ends_with(ending))
    }

    pub fn is_credential(&self) -> bool {
        let name = self.name.to_ascii_lowercase();
        let is_harmless = |ending: &&str| name.replace(['_', '-'], "").ends_with(ending);
        // Frameworks draw their secrets from punctuation too, which leaves no long run of letters and digits.
        let is_punctuated = self.is_quoted()
            && name.contains("secret")
            && self.value.contains(['!', '@', '#', '^', '&', '*'])
            && self.value.contains(|c: char| c.is_ascii_digit())
            && plausible::is_password(self.value, true);
        let is_other_key = self.name.ends_with("Key")
            && !name.ends_with("-key")
            && !SECRET_KEYS.iter().any(|word| name.contains(word));
        let is_prose = self.joint == " " && !self.is_flag() && !name.contains('_') && !name.ends_with("earer");
        let is_strong =
            plausible::is_random(self.value) || self.is_setting() && plausible::is_one_long_word(self.value);
        (is_strong || is_punctuated)
            && !self.is_about_one()
            && !is_other_key
            && !HARMLESS.iter().any(is_harmless)
            && !self.after.starts_with(['(', '['])
            && !(is_prose
                && (plausible::could_be_hash(self.value) || self.value.contains(['/', '.']) && name != "basic"))
    }

    pub fn is_password(&self) -> bool {
        let Named { name, value, .. } = *self;
        if self.is_about_one() || name.ends_with("_TO_PASS") {
            return false;
        }
        if value.contains(' ') {
            return self.is_setting() && plausible::is_password(value, true);
        }
        if self.joint.starts_with("//") {
            // A login without a password is a secret only if it is a token.
            return if self.joint == "//" { plausible::is_random(value) } else { plausible::is_password(value, true) };
        }
        if self.is_only_beside() && !self.is_flag() {
            let has_digits = value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
            let is_told = self.joint.starts_with(" is") && has_digits;
            return (is_told || plausible::is_random(value)) && plausible::is_password(value, false);
        }
        let is_literal = self.is_quoted() || self.is_setting() || self.joint == ">" && self.after.starts_with("</");
        // A `first_pass` is as likely as a `db_pass`.
        let is_doubtful = name.ends_with("_pass") && !is_literal && !plausible::is_random(value);
        let is_bare = matches!(name, "pass" | "PASS");
        let is_other_word =
            name.ends_with("pass") && !name.ends_with("_pass") || name.ends_with("PASS") && !name.ends_with("_PASS");
        if is_other_word && !(is_bare && plausible::is_random(value)) {
            return false;
        }
        !is_doubtful && plausible::is_password(value, is_literal)
    }
}

/// Whether a new word starts after this text, which may end in an escape.
pub(crate) fn starts_word(before: &str) -> bool {
    let is_colour = |code: &str| code.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';').ends_with('[');
    match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'0'..=b'7', _] | [.., b'\\', b'u', b'0', b'0', _, _] => true,
        [.., b'm' | b'K'] => is_colour(&before[..before.len() - 1]),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}
