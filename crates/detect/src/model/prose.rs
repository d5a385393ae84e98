//! Sentences of chat text, as exact parts of it.

use assize_text::pattern;

#[derive(Clone, Copy)]
pub struct Sentence<'t> {
    pub text: &'t str,
    /// For an item of a list: the heading or the line that introduces it.
    pub lead_in: &'t str,
}

/// The writer's own sentences: code blocks and quoted lines are left out.
pub fn sentences(text: &str) -> Vec<Sentence<'_>> {
    let (mut found, mut is_fenced, mut lead_in) = (Vec::new(), false, "");
    for line in text.lines().map(str::trim) {
        if line.starts_with("```") || line.starts_with("~~~") {
            is_fenced = !is_fenced;
            continue;
        }
        if is_fenced || line.is_empty() || line.starts_with('>') {
            continue;
        }
        let is_item = line.starts_with("- ")
            || line.starts_with("* ")
            || line
                .split_once('.')
                .is_some_and(|(number, rest)| rest.starts_with(' ') && number.parse::<u32>().is_ok());
        let mut start = 0;
        let may_end = |&space: &usize| matches!(line.as_bytes()[space - 1..=space], [b'.' | b'!' | b'?' | b'*', b' ']);
        let ends = (1..line.len()).filter(may_end).filter(|&space| ends_sentence(&line[..space]));
        for end in ends.chain([line.len()]) {
            found.push(Sentence { text: line[start..end].trim(), lead_in: if is_item { lead_in } else { "" } });
            start = end;
        }
        if !is_item {
            lead_in = found.last().map_or("", |last| last.text);
        }
    }
    found
}

fn ends_sentence(before: &str) -> bool {
    let before = before.trim_end_matches('*');
    before.ends_with(['.', '!', '?'])
        && before.len() > 3
        && !before.ends_with("e.g.")
        && !before.ends_with("i.e.")
        && !before.ends_with("..")
}

/// Lower case, with plain apostrophes, and without the marks of emphasis and lists.
pub fn plain(sentence: &str) -> String {
    let mut text = sentence.to_lowercase();
    if !text.is_ascii() {
        text = text.replace(['\u{a0}', '\u{202f}'], " ").replace('’', "'").replace(['“', '”'], "\"");
    }
    if text.contains("**") {
        text = text.replace("**", "");
    }
    let marks = pattern!(r"^(?:[-*#•✅✓✔☑️ ]|\[x\]|\d+\. )+").find(&text).map_or(0, |marks| marks.end());
    text.replace_range(..marks, "");
    text
}

/// The part of `before` since the last turn in the sentence.
pub fn clause(before: &str) -> &str {
    pattern!(r"[;—–|]| - |\bbut\b|\bhowever\b|\binstead\b,")
        .find_iter(before)
        .last()
        .map_or(before, |turn| &before[turn.end()..])
}

/// Whether a name stands in the text as a whole word.
pub fn names(text: &str, name: &str) -> bool {
    let is_inner = |character: char| character.is_alphanumeric() || character == '_';
    !name.is_empty()
        && text.contains(name)
        && text
            .match_indices(name)
            .any(|(at, _)| !text[..at].ends_with(is_inner) && !text[at + name.len()..].starts_with(is_inner))
}
