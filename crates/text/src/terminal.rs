//! Control characters, which could erase lines, fake links or set the clipboard.

use std::borrow::Cow;

/// C0, C1, and what changes the direction or the line of the text.
pub fn is_control(character: char) -> bool {
    let is_bidi =
        matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_control() || is_bidi || matches!(character, '\u{2028}' | '\u{2029}')
}

/// One line, with every control character written out. A tab becomes a space.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push(' '),
            _ if is_control(character) => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    Cow::Owned(shown)
}

/// A program's output without its colour codes.
pub fn strip_escapes(text: &str) -> Cow<'_, str> {
    if memchr::memchr(0x1b, text.as_bytes()).is_none() {
        return Cow::Borrowed(text);
    }
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let after_code = |part| str::split_once(part, |c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest);
    Cow::Owned(std::iter::once(first).chain(parts.map(after_code)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_written_out() {
        assert_eq!(visible("a\x1b[2Kb\r\u{9b}\u{202e}é"), "a\\u{1b}[2Kb\\r\\u{9b}\\u{202e}é");
    }

    #[test]
    fn colour_codes_are_dropped() {
        assert_eq!(strip_escapes("\x1b[1;31m1 failed\x1b[0m, 3 passed"), "1 failed, 3 passed");
    }
}
