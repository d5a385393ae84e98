//! JSON as text, before any parser sees it.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

static UNICODE_ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\\u"));

/// Clients cut output in the middle of an emoji, and JSON parsers refuse the half that is left.
pub fn without_lone_surrogates(line: &str) -> Cow<'_, str> {
    let unit_at =
        |at: usize| line.get(at..at + 6)?.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex, 16).ok());
    let mut repaired = Cow::Borrowed(line);
    let mut paired = None;
    for at in UNICODE_ESCAPE.find_iter(line.as_bytes()) {
        let Some(unit @ 0xD800..=0xDFFF) = unit_at(at) else { continue };
        let is_escaped = line[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
        if is_escaped || paired == Some(at) {
            continue;
        }
        if unit < 0xDC00 && matches!(unit_at(at + 6), Some(0xDC00..=0xDFFF)) {
            paired = Some(at + 6);
        } else {
            repaired.to_mut().replace_range(at..at + 6, "\\ufffd");
        }
    }
    repaired
}

/// Each string and each other character that is not white space, with its place. A string ends with its line at the
/// latest, so that damage does not spread.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let (at, first) = (text.len() - rest.len(), rest.chars().next()?);
        let token;
        (token, rest) = rest.split_at(if first == '"' { string_length(rest.as_bytes()) } else { first.len_utf8() });
        Some((at, token))
    })
}

fn string_length(bytes: &[u8]) -> usize {
    let mut escaped = 0;
    let mut marks = memchr::memchr3_iter(b'"', b'\\', b'\n', bytes).skip(1);
    let end = marks.find(|&at| match bytes[at] {
        b'\\' if at != escaped => {
            escaped = at + 1;
            false
        }
        byte => byte == b'\n' || at != escaped,
    });
    end.map_or(bytes.len(), |at| at + 1)
}

/// Without white space between its tokens, as clients write it.
pub fn compact(text: &str) -> String {
    tokens(text).map(|(_, token)| token).collect()
}

/// The object in an array of one, with its lines and columns as they were.
pub fn unwrapped(text: &str) -> Option<String> {
    let inner = text.trim_ascii_end().strip_suffix(']')?;
    let (before, inner) = inner.split_once('[').filter(|(before, _)| before.trim_ascii().is_empty())?;
    let mut depth = 0;
    let (end, _) = tokens(inner).find(|&(_, token)| {
        depth += i64::from(token == "{") - i64::from(token == "}");
        depth <= 0
    })?;
    (inner[end..].trim_ascii_end() == "}").then(|| format!("{before} {inner}"))
}

/// One object that a person or a program handed in, ready to be parsed.
pub fn object(text: &str) -> String {
    without_lone_surrogates(unwrapped(text).as_deref().unwrap_or(text)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_pairs_are_replaced() {
        assert_eq!(
            without_lone_surrogates(r"\ud83e \ud83e\udd80 \\ud83e \udd80"),
            r"\ufffd \ud83e\udd80 \\ud83e \ufffd"
        );
    }

    #[test]
    fn strings_keep_their_spaces_and_brackets() {
        assert_eq!(compact(r#"{ "a \" }": "é \\" , "b": [ 1 ] }"#), r#"{"a \" }":"é \\","b":[1]}"#);
        assert_eq!(unwrapped("[\n{\"a\": \"}\"}]\n").as_deref(), Some(" \n{\"a\": \"}\"}"));
        assert_eq!(["[{}, {}]", "[1]", "[]", "{\"a\": [{}]"].map(unwrapped), [None, None, None, None]);
    }
}
