//! Instruction prose and packs: each is compiled, quoted, and held against a session.

use assize_detect::Detect;
use assize_event::build;
use assize_event::wire::{RuleFile, RuleFileKind};
use assize_rules::Book;

use crate::sessions;

const SESSION: &str = "user Go.\nedit src/a.py\n  + x\n$ pytest; npm i a; git commit -am fix && git push\nsay Done.";

pub fn prose(input: &[u8]) {
    run(input, RuleFileKind::Instructions);
}

pub fn pack(input: &[u8]) {
    run(input, RuleFileKind::Pack);
}

fn run(input: &[u8], kind: RuleFileKind) {
    let file = build!(RuleFile { path: "rules".into(), kind, text: String::from_utf8_lossy(input).into_owned() });
    let Ok(book) = Book::of(&file) else { return };
    let lines = 1..=file.text.split(['\n', '\r']).count() as u64;
    for rule in book.rules.iter().map(|rule| rule.cited(&file)).chain(book.others.iter().map(|one| one.cited(&file))) {
        assert!(rule.line.is_some_and(|line| lines.contains(&line)), "a rule is cited at a line of its file");
    }
    if !book.rules.is_empty() {
        let mut detect = Detect::default();
        detect.add(file).expect("what compiled once does so again");
        sessions::judged(sessions::frame(SESSION), &detect);
    }
}

pub fn prose_seeds() -> Vec<String> {
    let tests = crate::project_texts(&["crates/rules/src/prose/tests.rs"]).concat();
    let strings = assize_text::json::tokens(&tests).filter_map(|(_, token)| serde_json::from_str(token).ok());
    let manual = crate::project_texts(&["docs/rules.md"]).concat();
    strings.chain(manual.split("\n\n").map(str::to_owned)).collect()
}

pub fn pack_seeds() -> Vec<String> {
    let texts = crate::project_texts(&["examples/rules.toml", "docs/packs.md", "tests/packs.rs"]);
    let rules = texts.iter().flat_map(|text| text.split("[[rule]]").skip(1));
    rules
        .map(|rule| format!("[[rule]]{}", rule.split("```").next().unwrap_or(rule).split("\"#").next().unwrap_or(rule)))
        .collect()
}
