//! The masks that the user turns on. They are set once for the process, so that no caller can forget them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

use crate::{mark, personal};

pub(crate) const OPENING: &str = "[masked:";
const MOST_PATTERN_BYTES: usize = 4 << 20;

static IN_FORCE: OnceLock<Masks> = OnceLock::new();

#[derive(Default)]
pub struct Masks {
    pub(crate) personal: BTreeSet<&'static str>,
    pub(crate) patterns: Vec<(String, Regex)>,
}

impl Masks {
    /// One of the masks for personal data, or `personal` for all of them.
    pub fn turn_on(&mut self, name: &str) -> Result<(), String> {
        match personal::NAMES.iter().find(|known| **known == name) {
            Some(known) => drop(self.personal.insert(known)),
            None if name == "personal" => self.personal.extend(personal::NAMES),
            None => return Err(format!("`{name}` is no mask; there are: {}, personal", personal::NAMES.join(", "))),
        }
        Ok(())
    }

    /// All that are for personal data, but the one for addresses.
    pub fn turn_on_numbers(&mut self) {
        self.personal.extend(personal::NAMES.into_iter().filter(|name| *name != "email"));
    }

    /// No error repeats the pattern, which may spell out what it is to hide.
    pub fn add_pattern(&mut self, name: &str, pattern: &str) -> Result<(), String> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
            return Err("a pattern's name may have only letters, digits, `-` and `_`".into());
        }
        let built = RegexBuilder::new(pattern).multi_line(true).size_limit(MOST_PATTERN_BYTES).build();
        let regex = built.map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().next_back().unwrap_or_default().trim_start_matches("error: ");
            format!("the pattern `{name}` is no regular expression: {cause}")
        })?;
        if regex.is_match("") {
            return Err(format!("the pattern `{name}` matches the empty text"));
        }
        self.patterns.push((name.to_owned(), regex));
        self.patterns.sort_by(|(a, one), (b, other)| (a, one.as_str()).cmp(&(b, other.as_str())));
        self.patterns.dedup_by(|(a, one), (b, other)| a == b && one.as_str() == other.as_str());
        Ok(())
    }

    /// From here on, every mask of this process includes these.
    pub fn enforce(self) {
        if !self.personal.is_empty() || !self.patterns.is_empty() {
            IN_FORCE.get_or_init(|| self);
        }
    }

    pub fn apply<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut found: Vec<(Range<usize>, &str)> = Vec::new();
        self.personal.iter().for_each(|name| found.extend(personal::find(name, text).map(|range| (range, *name))));
        for (name, regex) in &self.patterns {
            let ranges = regex.find_iter(text).map(|hit| hit.range()).filter(|range| !range.is_empty());
            found.extend(
                ranges
                    .filter(|range| !is_in_mark(text, range) && !is_in_uuid(text, range))
                    .map(|range| (range, name.as_str())),
            );
        }
        crate::put_marks(text, OPENING, found)
    }
}

fn is_in_mark(text: &str, range: &Range<usize>) -> bool {
    let reach = text.floor_char_boundary(range.start.saturating_sub(64));
    let opened = text[reach..range.start].rfind('[').map(|at| &text[reach + at..range.end]);
    opened.is_some_and(|since| {
        let whole = &text[range.end - since.len()..];
        (whole.starts_with(OPENING) || whole.starts_with(mark::OPENING)) && !since.trim_end_matches(']').contains(']')
    })
}

/// Sessions and steps are known by theirs, and a pattern for numbers would make new ones of them.
fn is_in_uuid(text: &str, range: &Range<usize>) -> bool {
    const LENGTH: usize = 36;
    let is_uuid = |bytes: &[u8]| {
        let fits = |(at, byte): (usize, &u8)| {
            if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
        };
        bytes.iter().enumerate().all(fits)
    };
    let around = range.end.saturating_sub(LENGTH)..text.len().min(range.start + LENGTH);
    range.len() < LENGTH && text.as_bytes()[around].windows(LENGTH).any(is_uuid)
}

pub(crate) fn in_force() -> Option<&'static Masks> {
    IN_FORCE.get()
}

pub(crate) fn mask(text: Cow<'_, str>) -> Cow<'_, str> {
    match in_force().map(|masks| masks.apply(&text)) {
        Some(Cow::Owned(masked)) => Cow::Owned(masked),
        _ => text,
    }
}

/// The names of the user's masks that are in force.
pub fn optional_masks() -> Vec<&'static str> {
    let names = |masks: &'static Masks| masks.personal.iter().copied().chain(masks.patterns.iter().map(|one| &*one.0));
    in_force().into_iter().flat_map(names).collect()
}

/// The version of the masks in force. Each choice of the user's has its own, so that a change accuses nobody.
pub fn version() -> u32 {
    let Some(masks) = in_force() else { return crate::VERSION };
    let patterns: Vec<_> = masks.patterns.iter().map(|(name, regex)| (name, regex.as_str())).collect();
    let digest = blake3::hash(serde_json::json!([crate::VERSION, masks.personal, patterns]).to_string().as_bytes());
    let [a, b, c, d, ..] = *digest.as_bytes();
    // Above any release's own number, and within a signed column.
    u32::from_le_bytes([a, b, c, d]) >> 2 | 1 << 30
}
