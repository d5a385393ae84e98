//! Small pieces of English.

/// The first `most` characters.
pub fn clip(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}

/// The same, with a mark if there was more.
pub fn shorten(text: &str, most: usize) -> String {
    let start = clip(text, most);
    if start.len() < text.len() { format!("{}…", start.trim_end()) } else { text.to_owned() }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("sh") || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `a, b and 3 more`.
pub fn list<T: AsRef<str>>(items: &[T], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// `; did you mean …?` if one of `known` is close to what was typed, and else nothing.
pub fn suggestion<T: AsRef<str>>(typed: &str, known: &[T]) -> String {
    let typed = clip(typed, 100);
    let scored = known.iter().map(AsRef::as_ref).map(|word| (strsim::jaro_winkler(typed, word), word));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|one, other| one.0.total_cmp(&other.0));
    best.map(|(_, word)| format!("; did you mean `{word}`?")).unwrap_or_default()
}

/// serde's message on an unknown field or variant, with a [`suggestion`]. Any other stays as it is.
pub fn with_suggestion(message: &str) -> String {
    let found = crate::pattern!(r"unknown (?:field|variant) `([^`]*)`, expected ([^\n]*)").captures(message);
    let Some((whole, [typed, expected])) = found.map(|found| found.extract()) else { return message.to_owned() };
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    message.replacen(whole, &format!("{whole}{}", suggestion(typed, &known)), 1)
}
