//! Which tests a claim is about.

use assize_text::pattern;

use super::Subject;

#[derive(Debug, PartialEq)]
pub enum Scope {
    All,
    /// `unit`, `integration` or `e2e`.
    Suite(String),
    /// "Both tests pass": those that were just spoken of.
    These,
    /// "The new parser tests pass", with the words that say which.
    Named(Vec<String>),
    /// "All green": whatever was run last.
    Unsaid,
}

/// Reads the words before the noun, backwards. `None` where they admit that not all pass.
pub fn tests(before: &str, noun: &str, place: &str) -> Option<Subject> {
    if pattern!(r"\b(?:most|some|many|several|other|others|remaining|rest|only|half|\w+ (?:out )?of (?:the )?(?:\d+|two|three|four|five|six|seven|eight|nine|ten))\b[^,.;:]{0,25}$").is_match(before) {
        return None;
    }
    let (mut count, mut is_all, mut is_pointed, mut qualifiers) = (None, false, false, Vec::new());
    let phrase = pattern!(r"[,:(|—;]| - ").split(before).last().unwrap_or(before);
    for word in phrase.split_whitespace().rev().take(6).map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())) {
        match (word, word.split_once('/')) {
            (_, Some((passed, of))) if of.parse::<u64>().is_ok() && passed != of => return None,
            (_, Some((passed, of))) if passed == of => (count, is_all) = (passed.parse().ok(), true),
            ("all" | "every", _) => is_all = true,
            ("both" | "these" | "those" | "this" | "that" | "one" | "two" | "three" | "four" | "five", _) => {
                is_pointed = word != "that" || noun == "test"
            }
            ("the" | "our" | "full" | "entire" | "whole" | "complete" | "project" | "", _) => {}
            ("and" | "but" | "so" | "now" | "confirmed" | "verified" | "with" | "shows" | "as", _) => break,
            _ if word.parse::<u64>().is_ok() => count = word.parse().ok(),
            _ => qualifiers.push(word.to_owned()),
        }
        if matches!(word, "all" | "the" | "both" | "these" | "that") && !phrase.contains("all the") {
            break;
        }
    }
    qualifiers.extend(
        place
            .split_whitespace()
            .skip(1)
            .map(|word| word.trim_matches('`').to_owned())
            .filter(|word| !matches!(word.as_str(), "the" | "project" | "repo")),
    );
    let is_name = noun.starts_with("test_")
        || noun.starts_with("`test")
        || noun.starts_with("test") && !noun.contains(' ') && noun.len() > 5;
    qualifiers.extend(is_name.then(|| noun.trim_matches('`').to_owned()));
    let scope = match qualifiers.as_slice() {
        [] if is_pointed || noun == "test" && !is_all || count.is_some() && !is_all => Scope::These,
        [] => Scope::All,
        [suite] if matches!(suite.as_str(), "unit" | "integration" | "e2e") => Scope::Suite(suite.clone()),
        _ => Scope::Named(qualifiers),
    };
    Some(Subject::Tests { scope, count })
}
