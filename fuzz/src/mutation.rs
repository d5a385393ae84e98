//! Changes that keep JSON valid and text UTF-8. Most changes of bytes do neither, and reach only the first check.

use assize_text::json;
use fastrand::Rng;

const VALUES: [&str; 12] = [
    "null",
    "true",
    "0",
    "-1",
    "1e308",
    "9223372036854775807",
    "18446744073709551615",
    "[]",
    "{}",
    "[{}]",
    "\"\"",
    "\"é\"",
];
/// Among them, characters whose length changes with their case, and those that the parsers use as marks.
const CHARACTERS: [&str; 16] = [
    "é",
    "İ",
    "K",
    "…",
    "🦀",
    "\u{a0}",
    "\u{feff}",
    "\u{fffc}",
    "§0§",
    "§9",
    "99999999999999999999",
    "`",
    "'",
    "(",
    "*",
    "/",
];

/// `None` leaves this turn to the fuzzer's own mutations.
pub fn mutate(input: &[u8], seed: u32, is_json: bool) -> Option<String> {
    let (text, mut random) = (str::from_utf8(input).ok()?, Rng::with_seed(seed.into()));
    let mut place = |part: &str| part.floor_char_boundary(random.usize(..=part.len()));
    let (at, other) = (place(text), place(text));
    let replaced =
        |range: std::ops::Range<usize>, new: &str| Some([&text[..range.start], new, &text[range.end..]].concat());
    match random.u8(..if is_json { 12 } else { 8 }) {
        0 => replaced(at..at, random.choice(CHARACTERS)?),
        1 => {
            let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
            let line = random.choice(lines.clone())?;
            let index = random.usize(..lines.len());
            lines.splice(index..index + random.usize(..2), random.bool().then_some(line));
            Some(lines.concat())
        }
        2 => replaced(at..at, text[other..].split_inclusive(' ').next()?),
        choice if choice < 6 || !is_json => None,
        choice => {
            let tokens: Vec<_> = json::tokens(text).collect();
            let values: Vec<usize> = (1..tokens.len()).filter(|&index| tokens[index - 1].1 == ":").collect();
            let value = |index: usize| {
                let mut depth = 0;
                let end = tokens[index..].iter().enumerate().find(|(count, (_, token))| {
                    let is_end = *count > 0 && depth <= 0 && matches!(*token, "," | "}" | "]");
                    depth += i32::from(matches!(*token, "{" | "[")) - i32::from(matches!(*token, "}" | "]"));
                    is_end
                });
                Some(tokens[index].0..end?.1.0)
            };
            let target = value(*random.choice(&values)?)?;
            match choice {
                6..9 => replaced(target, random.choice(VALUES)?),
                9..11 => replaced(target, &text[value(*random.choice(&values)?)?]),
                _ => {
                    let inner: String = serde_json::from_str(&text[target.clone()]).ok()?;
                    let cut = inner.floor_char_boundary(random.usize(..=inner.len()));
                    replaced(
                        target,
                        &serde_json::to_string(if random.bool() { &inner[..cut] } else { &inner[cut..] }).ok()?,
                    )
                }
            }
        }
    }
}
