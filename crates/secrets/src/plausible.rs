//! Tells values that could be real from placeholders and code.

const SAMPLE_WORDS: [&str; 9] =
    ["example", "xxxxxx", "placeholder", "redacted", "changeme", "your_", "your-", "yourtoken", "yourkey"];
const PLAIN_WORDS: [&str; 8] =
    ["password", "passwd", "secret", "dummy", "sample", "postgres", "change-me", "change_me"];

/// A token of a provider's form that documentation would show.
pub(crate) fn is_sample(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    SAMPLE_WORDS.iter().any(|word| lower.contains(word))
}

/// Made by a machine: a long run of mixed characters, which names, paths and versions lack.
pub(crate) fn is_random(value: &str) -> bool {
    let is_mixed = |run: &str| {
        let count = |class: fn(&u8) -> bool| run.as_bytes().iter().filter(|byte| class(byte)).count();
        let (upper, lower) = (count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
        let digit_edges =
            run.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
        // A name in camel case has a capital for each word; chance gives about as many as it does small letters.
        let has_both_cases = upper.min(lower) * 3 > upper.max(lower);
        run.len() >= 8 && digit_edges >= 3 || run.len() >= 12 && has_both_cases || run.len() >= 16 && digit_edges > 1
    };
    !is_sample(value) && !value.starts_with("./") && (value.split(['_', '-', '.', '/']).any(is_mixed) || is_uuid(value))
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && !value.starts_with("00000000")
}

/// Of the length and the letters of a commit's id or a file's checksum.
pub(crate) fn could_be_hash(value: &str) -> bool {
    matches!(value.len(), 32 | 40 | 64) && value.bytes().all(|byte| byte.is_ascii_hexdigit()) || is_uuid(value)
}

/// A literal that somebody could have chosen. Outside quotes, a bare word or an expression is code.
pub(crate) fn is_password(value: &str, is_literal: bool) -> bool {
    let lower = value.to_ascii_lowercase();
    // Markdown puts a backslash before a mark, as before any punctuation.
    let is_reference = value.trim_start_matches('\\').starts_with(['$', '<', '{', '%', '*', '[', '/', '~', '&', '='])
        || value.contains("${");
    let is_plain =
        PLAIN_WORDS.iter().any(|word| lower.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':') == *word)
            || matches!(lower.as_str(), "pass" | "test" | "root" | "admin" | "guest" | "user" | "token");
    if is_reference || is_plain || is_sample(value) || value.contains("...") {
        return false;
    }
    let is_expression =
        value.contains(['(', '[', '<', '{']) || value.contains("::") || value.contains('.') && !is_random(value);
    let is_word = value.chars().all(|c| c.is_alphabetic() || "_-.)}:?".contains(c));
    is_literal || is_random(value) && !is_expression || !is_expression && !is_word
}

/// Too long for a word, with nothing that would make it a path or a name.
pub(crate) fn is_one_long_word(value: &str) -> bool {
    value.len() >= 20 && value.bytes().all(|byte| byte.is_ascii_alphanumeric()) && !is_sample(value)
}
