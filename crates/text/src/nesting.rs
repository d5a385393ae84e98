//! Limits on the shape of JSON, which are checked before a parser sees it.

use std::borrow::Cow;
use std::ops::Range;

/// Just below the depth at which serde_json gives up on all of a value.
pub const MOST_DEPTH: usize = 120;

pub fn too_deep() -> String {
    format!("JSON that is nested more than {MOST_DEPTH} deep is left out")
}

/// With an empty list or object in place of each that lies too deep. Lines and columns stay as they were.
pub fn pruned(text: &str) -> Cow<'_, str> {
    // Most brackets are of source code in strings, and these cannot open a level that holds anything.
    let is_idle = |next: u8| (next == b'\\') | (next | 0x20 == b'}');
    if count(text, |byte, next| (byte | 0x20 == b'{') & !is_idle(next)) <= MOST_DEPTH {
        return Cow::Borrowed(text);
    }
    let (mut deep, mut depth, mut start) = (Vec::<Range<usize>>::new(), 0_usize, 0);
    outside_strings(text, |at, byte| match byte {
        b'{' | b'[' => {
            depth += 1;
            if depth == MOST_DEPTH + 1 {
                start = at + 1;
            }
        }
        b'}' | b']' => {
            if depth == MOST_DEPTH + 1 && !text[start..at].trim_ascii().is_empty() {
                deep.push(start..at);
            }
            depth = depth.saturating_sub(1);
        }
        // In a file of lines, the brackets that torn records leave open must not add up.
        b'\n' if text[..at].ends_with(|last| !matches!(last, '[' | ',' | ':')) && text[at + 1..].starts_with("{\"") => {
            depth = 0;
        }
        _ => {}
    });
    if deep.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut kept, mut copied) = (String::with_capacity(text.len()), 0);
    for part in deep {
        kept += &text[copied..part.start];
        copied = part.end;
        kept.extend(text[part].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    }
    Cow::Owned(kept + &text[copied..])
}

/// A value of two bytes takes some seventy once it is parsed.
pub fn has_more_values(text: &str, most: usize) -> bool {
    let opens_value = |byte: u8| (byte == b',') | (byte | 0x20 == b'{');
    text.len() > most && count(text, |byte, _| opens_value(byte)) >= most && {
        let mut values = 0;
        outside_strings(text, |_, byte| values += usize::from(opens_value(byte)));
        values > most
    }
}

/// Of the bytes but the last, each with the next. Sums that fit a byte let the compiler count many bytes at once.
fn count(text: &str, counts: impl Fn(u8, u8) -> bool) -> usize {
    let in_chunk = |(chunk, next): (&[u8], &[u8])| {
        let (mut sum, mut at, length) = (0_u8, 0, chunk.len().min(next.len()));
        while at < length {
            sum = sum.wrapping_add(counts(chunk[at], next[at]) as u8);
            at += 1;
        }
        usize::from(sum)
    };
    let bytes = text.as_bytes();
    bytes.chunks(224).zip(bytes[bytes.len().min(1)..].chunks(224)).map(in_chunk).sum()
}

/// A string ends with its line at the latest.
fn outside_strings(text: &str, mut visit: impl FnMut(usize, u8)) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() {
        if bytes[at] == b'"' {
            at = string_end(bytes, at + 1);
        }
        if at < bytes.len() {
            visit(at, bytes[at]);
        }
        at += 1;
    }
}

fn string_end(bytes: &[u8], start: usize) -> usize {
    let is_escaped = |at: usize| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    let mut ends = memchr::memchr2_iter(b'"', b'\n', &bytes[start..]).map(|length| start + length);
    ends.find(|&at| bytes[at] == b'\n' || !is_escaped(at)).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(depth: usize, inner: &str) -> String {
        format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth))
    }

    #[test]
    fn only_what_lies_too_deep_is_left_out() {
        assert_eq!(pruned(&nested(MOST_DEPTH, "1,[\"é\",\n[2]],3")), nested(MOST_DEPTH, "1,[     \n   ],3"));
        let in_string = format!(r#"["\"{}\\", []]"#, nested(200, "1"));
        let torn = "{\"a\":{\"b\":\"c\n".repeat(200) + "{\"a\":{\"b\":1}}\n";
        for text in [nested(MOST_DEPTH, "1,[]"), in_string, torn] {
            assert_eq!(pruned(&text), text);
        }
    }

    #[test]
    fn commas_in_strings_are_no_values() {
        assert!(has_more_values("[1,2,3,4]", 3) && !has_more_values("[\"1,2,3,4\"]", 3));
    }
}
