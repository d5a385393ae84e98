//! Untrusted text in Markdown, where it must never become markup.

use crate::{strip_escapes, visible};

const WORD_JOINER: char = '\u{2060}';

fn fence_for(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

/// A code span. Links, images and mentions are inert in one.
pub fn code(text: &str) -> String {
    let (text, fence) = (visible(text), fence_for(text, 1));
    let padding = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A fenced block, with its final newline and without colour codes.
pub fn block(text: &str) -> String {
    let text = strip_escapes(text);
    let fence = fence_for(&text, 3);
    let lines: Vec<_> = text.lines().map(visible).collect();
    format!("{fence}text\n{}\n{fence}\n", lines.join("\n"))
}

/// Running text on one line.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let text = visible(text);
    for (at, character) in text.char_indices() {
        // These two only matter inside a bare address, which some renderers turn into a link.
        let starts_link =
            character == ':' && text[at..].starts_with("://") || character == '.' && text[..at].ends_with("www");
        if starts_link || "\\`*_[]<>#|~&!@$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        // A forge finds mentions and references after it has read the Markdown, so a backslash does not stop them.
        if character == '@' || character == '#' && text[at + 1..].starts_with(|next: char| next.is_ascii_digit()) {
            escaped.push(WORD_JOINER);
        }
    }
    escaped
}

/// A document's YAML front matter without its dashes, and the rest. A byte-order mark is in neither.
pub fn split_front_matter(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches('\u{feff}');
    let found = crate::pattern!(r"(?s)^---[ \t]*\r?\n(\w[\w-]* *:.*?\n)---[ \t]*(?:\r?\n|$)").captures(text);
    found.map(|found| found.extract()).map_or(("", text), |(whole, [matter])| (matter, &text[whole.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_close_its_fence() {
        assert_eq!(block("````\n# Verdict"), "`````text\n````\n# Verdict\n`````\n");
        assert_eq!(code("a`b\n# c"), "`` a`b\\n# c ``");
    }

    #[test]
    fn images_and_tags_are_escaped() {
        assert_eq!(escape("![x](u) <b>"), "\\!\\[x\\](u) \\<b\\>");
        assert_eq!(escape("see: http://www.a.example"), "see: http\\://www\\.a.example");
    }
}
