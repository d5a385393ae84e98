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

/// Made by a machine: a long run of letters and digits, which names, paths and versions lack.
pub(crate) fn is_random(value: &str) -> bool {
    let changes_class = |pair: &[u8]| pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    let changes_case = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let is_mixed = |run: &str| {
        let changes = |change: &dyn Fn(&[u8]) -> bool| run.as_bytes().windows(2).filter(|pair| change(pair)).count();
        run.len() >= 8 && (changes(&changes_class) >= 3 || changes(&changes_case) * 5 > run.len())
            || run.len() >= 16 && changes(&changes_class) > 0 && changes(&changes_case) == 0
    };
    !is_sample(value) && !value.starts_with("./") && value.split(['_', '-', '.', '/']).any(is_mixed)
}

/// A literal that somebody could have chosen. Outside quotes, a bare word or an expression is code.
pub(crate) fn is_password(value: &str, is_literal: bool) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_reference = value.starts_with(['$', '<', '{', '%', '*', '[', '/', '~', '&', '=']) || value.contains("${");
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
