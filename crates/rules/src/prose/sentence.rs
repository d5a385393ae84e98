//! A sentence, in a form that patterns can be written for: lower case, with each piece of code as `§` and a number.

use std::cell::OnceCell;

use assize_text::{Captures, pattern};

use super::occasions::Timing;

#[derive(Clone, Debug, Default)]
pub(super) struct Sentence {
    pub line: u64,
    /// As it was written, without the marks of emphasis.
    pub text: String,
    pub plain: String,
    spans: Vec<String>,
    /// A heading or a lead-in is asked for it by all that stands below.
    pub timing: OnceCell<Timing>,
}

impl Sentence {
    /// `marked` has the numbers of `spans` in it.
    pub fn new(line: u64, marked: &str, spans: &[String]) -> Sentence {
        let span = |found: &Captures, spans: &[String]| {
            found[0]
                .trim_matches('§')
                .parse()
                .ok()
                .and_then(|index: usize| spans.get(index))
                .cloned()
                .unwrap_or_default()
        };
        let text =
            pattern!(r"§\d+§").replace_all(marked, |found: &Captures| format!("`{}`", span(found, spans))).into_owned();
        // People leave the backticks off commands and paths, too.
        let code = pattern!(
            r"§\d+§|(?:^|[ (/'\x22])(?:(?:git|gh) (?:push|commit|add|reset|rebase|stash|checkout|clean|merge|pull|tag|restore)(?: --?[A-Za-z][\w-]*| \.(?: |$))*",
            r"|(?:npm|pnpm|yarn|bun|mise) run [\w:-]*\w|(?:uv )?pip3? install|uv run|(?:npm|pnpm|yarn|bun) (?:install|test|publish|build|lint)",
            r"|(?:cargo|go) (?:test|build|fmt|clippy|clean|update|vet|add)|make (?:test|lint|check|fmt|format|build|clean)\b",
            r"|(?:npm|pnpm|yarn|bun|npx|pip3?|uv|poetry|conda|pytest|sudo)\b|--[a-z][\w-]+",
            r"|[\w.*-]+/(?:[\w.*-]+/)*(?:[\w*-]+\.\w+|\*+|\B)|[\w*-]*\w(?:\.\w+)*\.(?:json|lock|toml|ya?ml|md|sum)\b|\.env\b)",
        );
        // And they put a command in quotes, or name a tool as a plain word.
        let mut spans = spans.to_vec();
        let unmarked =
            pattern!(r#"\b([Rr]un )"([^"§]+)"|\b([Uu]se )(tox|nox|just|mise|bazel|bazelisk|rg|ruff|pixi|hatch)\b"#);
        let marked = &*unmarked.replace_all(marked, |found: &Captures| {
            let (_, [verb, code]) = found.extract();
            spans.push(code.to_owned());
            format!("{verb}§{}§", spans.len() - 1)
        });
        let mut own = Vec::new();
        let numbered = code.replace_all(marked, |found: &Captures| {
            // Groups would tell the parts too, and take many times as long to find.
            let bare = found[0].strip_prefix([' ', '(', '/', '\'', '"']).unwrap_or(&found[0]);
            own.push(if bare.starts_with('§') { span(found, &spans) } else { bare.to_owned() }.trim().to_owned());
            let (before, after) =
                (&found[0][..found[0].len() - bare.len()], if bare.ends_with(' ') { " " } else { "" });
            format!("{before}§{}{after}", own.len() - 1)
        });
        let lower = numbered
            .to_lowercase()
            .replace('’', "'")
            .replace(['“', '”', '"'], "")
            .replace('→', " - ")
            .replace(" -- ", " - ");
        let unmarked = pattern!(r"^(?:\[[ x]\]|\[!\w+\]|\d+[.)]|[^a-z0-9§❌🚫⛔(])+").replace(&lower, "");
        Sentence {
            line,
            text,
            plain: unmarked.trim_end_matches(['.', '!', ' ']).to_owned(),
            spans: own,
            timing: OnceCell::new(),
        }
    }

    /// The same code under other words.
    pub fn reworded(&self, plain: String) -> Sentence {
        Sentence { plain, timing: OnceCell::new(), ..self.clone() }
    }

    /// The code in a part of `plain`.
    pub fn spans_in(&self, part: &str) -> Vec<&str> {
        let span = |rest: &str| {
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            self.spans.get(rest[..digits].parse::<usize>().ok()?).map(String::as_str)
        };
        part.split('§').skip(1).filter_map(span).collect()
    }

    pub fn spans(&self) -> Vec<&str> {
        self.spans_in(&self.plain)
    }

    /// A part of `plain`, with its code put back.
    pub fn spelt(&self, part: &str) -> String {
        pattern!(r"§\d+")
            .replace_all(part, |found: &Captures| self.spans_in(&found[0]).concat().to_lowercase())
            .into_owned()
    }
}

/// Where each sentence of a block starts. A line break ends one too, before a word that opens an order.
pub(super) fn starts(marked: &str) -> Vec<usize> {
    let ends = pattern!(
        r"[.!?]\)?\s+[^a-z\s(]|\n(?:N(?:ever|EVER)|A(?:lways|LWAYS)|D[Oo]\b|D(?:on|ON)|Use\b|Run\b|Before\b|After\b|[A-Z][A-Za-z]{2,14}: |[❌✅])"
    );
    let is_short_form =
        |end: usize| pattern!(r"(?i)\b(?:e\.g|i\.e|eg|vs|cf|incl)$|^\s*\d+$|\.\.$").is_match(&marked[..end]);
    let start = |found: assize_text::Match| {
        let gap = found.as_str().rfind(char::is_whitespace).unwrap_or(0);
        found.start() + gap + 1
    };
    std::iter::once(0).chain(ends.find_iter(marked).filter(|found| !is_short_form(found.start())).map(start)).collect()
}

/// A text without what it has in brackets, and those parts.
pub(super) fn without_asides(text: &str) -> (String, Vec<&str>) {
    let aside = pattern!(r" ?\(([^()]*)\)");
    let asides = aside.captures_iter(text).filter_map(|found| found.get(1)).map(|inner| inner.as_str()).collect();
    (aside.replace_all(text, "").into_owned(), asides)
}
