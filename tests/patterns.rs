//! Patterns are compiled on first use, so a slip in one that is rarely reached would show only on a user's machine.

use assize_text::{compile, pattern};

#[test]
fn every_pattern_in_the_source_compiles() {
    const LITERAL: &str = r##"r#"(?s:(.*?))"#|r"([^"]*)""##;
    let (literal, of_literals) =
        (pattern!(LITERAL), pattern!(r"pattern!\((?:\s*(?:", LITERAL, r"),?(?: *//.*)?)+\s*\)"));
    let mut compiled = 0;
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/crates")) {
        let source = std::fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        for call in of_literals.find_iter(&source) {
            let parts =
                literal.captures_iter(call.as_str()).map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
            compile(&parts.collect::<String>());
            compiled += 1;
        }
    }
    assert!(compiled > 100, "only {compiled} patterns were found");
}
