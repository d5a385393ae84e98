//! The insides of JSON strings.

/// So many bytes are tested in one go. The tests have no branches, so that the compiler makes vector code of them.
const LANES: usize = 16;

/// The place of a string's closing quote, and whether it has escapes. `start` is just after the opening quote.
#[inline]
pub(crate) fn end(bytes: &[u8], start: usize) -> Option<(usize, bool)> {
    let stop = plain_until(bytes, start)?;
    if bytes[stop] == b'"' { Some((stop, false)) } else { Some((escaped_end(bytes, stop)?, true)) }
}

#[inline]
fn plain_until(bytes: &[u8], mut at: usize) -> Option<usize> {
    let is_special = |byte: u8| (byte == b'"') | (byte == b'\\') | (byte < b' ');
    while let Some(block) = bytes.get(at..)?.first_chunk::<LANES>() {
        match first_lane(|lane| is_special(block[lane])) {
            Some(lane) => return Some(at + lane),
            None => at += LANES,
        }
    }
    bytes[at..].iter().position(|&byte| is_special(byte)).map(|length| at + length)
}

/// `at` is not within an escape.
fn escaped_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        // After `\\`, a backslash before a byte says nothing of that byte.
        if bytes[at - 1] != b'\\' {
            at = past_usual_escapes(bytes, at);
        }
        at += match bytes.get(at..)? {
            [b'"', ..] => return Some(at),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', digits @ ..] => code_unit(digits).map(|_| 6)?,
            [] | [b'\\' | ..b' ', ..] => return None,
            _ => 1,
        };
    }
}

/// Passes over plain text, `\n`, `\t` and `\"`. It never stops within an escape.
fn past_usual_escapes(bytes: &[u8], at: usize) -> usize {
    let stop = at + usual_length(&bytes[at - 1..], &bytes[at..]);
    stop - usize::from(bytes[stop - 1] == b'\\')
}

/// `before` has the byte before each of `bytes`. A compiler that sees them overlap makes slower code.
#[inline(never)]
fn usual_length(before: &[u8], bytes: &[u8]) -> usize {
    let mut length = 0;
    for (before, block) in before.as_chunks::<LANES>().0.iter().zip(bytes.as_chunks::<LANES>().0) {
        let stop = first_lane(|lane| {
            let (is_escaped, byte) = (before[lane] == b'\\', block[lane]);
            let is_usual = (byte == b'n') | (byte == b't') | (byte == b'"');
            (is_escaped & !is_usual) | (!is_escaped & (byte == b'"')) | (byte < b' ')
        });
        match stop {
            Some(lane) => return length + lane,
            None => length += LANES,
        }
    }
    length
}

#[inline(always)]
fn first_lane(test: impl Fn(usize) -> bool) -> Option<usize> {
    let flags = u128::from_le_bytes(std::array::from_fn(|lane| 0_u8.wrapping_sub(test(lane).into())));
    (flags != 0).then(|| flags.trailing_zeros() as usize / 8)
}

fn code_unit(digits: &[u8]) -> Option<u16> {
    digits
        .first_chunk::<4>()?
        .iter()
        .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

/// The text that the inside of a sound string stands for. `None` if it has half of a surrogate pair.
pub(crate) fn unescaped(inside: &str) -> Option<String> {
    let (bytes, mut text, mut done) = (inside.as_bytes(), String::with_capacity(inside.len()), 0);
    while let Some(at) = plain_until(bytes, done) {
        if at > done {
            text.push_str(&inside[done..at]);
        }
        done = at + 2;
        text.push(match *bytes.get(at + 1)? {
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'u' => {
                let units = bytes[at..].chunks(6).map_while(|escape| code_unit(escape.strip_prefix(b"\\u")?));
                let character = char::decode_utf16(units).next()?.ok()?;
                done = at + 6 * character.len_utf16();
                character
            }
            itself => char::from(itself),
        });
    }
    text.push_str(&inside[done..]);
    Some(text)
}
