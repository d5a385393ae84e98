//! The quick way is held to serde_json: it takes what that takes, with the same value, and nothing else.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::*;

const TEXT: &[&str] = &[
    "a",
    "n",
    "u",
    "é",
    "→",
    "sixteen letters.",
    r"\n",
    r"\t",
    r"\r",
    r"\b",
    r"\f",
    r"\/",
    r#"\""#,
    r"\\",
    r"\u001B",
    r"\ud83e\udd80",
];
const ATOMS: &[&str] =
    &["null", "true", "false", "0", "-0", "17", "-3", "1.5", "2E+3", "1e999", "18446744073709551616"];
const DAMAGE: &[&str] = &[
    "", "\"", "\\", "\t", "\0", " ", ",", ":", "{", "}", "[", "]", "0", "-", "+", ".", "e", r"\x", r"\u+123",
    r"\ud83e", r"\udd80",
];

fn sound() -> impl Strategy<Value = String> {
    let string = || prop::collection::vec(select(TEXT), 0..24).prop_map(|parts| format!("\"{}\"", parts.concat()));
    let value = prop_oneof![string(), select(ATOMS).prop_map(String::from)].prop_recursive(3, 8, 3, move |value| {
        let field = (string(), value.clone()).prop_map(|(key, value)| format!("{key} :{value}"));
        prop_oneof![
            prop::collection::vec(value, 0..3).prop_map(|items| format!("[{}]", items.join(", "))),
            prop::collection::vec(field, 0..3).prop_map(|fields| format!("{{{}\r\n}}", fields.join(","))),
        ]
    });
    value.prop_map(|value| format!("[{value}]"))
}

fn assert_agrees(text: &str) {
    assert_eq!(quickly::<Value>(text), slowly(text).ok(), "{text}");
    assert_eq!(quickly::<IgnoredAny>(text), slowly(text).ok(), "{text}");
    assert_eq!(quickly::<Vec<Option<Raw>>>(text), slowly(text).ok(), "{text}");
    assert_eq!(quickly::<(i64,)>(text), slowly(text).ok(), "{text}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn agrees_with_serde_json(mut text in sound(), place: Index, lost in 0..3_usize, damage in select(DAMAGE)) {
        assert_agrees(&text);
        let start = text.ceil_char_boundary(1 + place.index(text.len()));
        assert_agrees(&text[..start]);
        text.replace_range(start..text.ceil_char_boundary(start + lost), damage);
        assert_agrees(&text);
    }
}

#[test]
fn every_pair_of_pieces_is_read_alike_at_every_place_in_a_block() {
    let pieces = || TEXT.iter().chain(DAMAGE);
    for (first, second) in pieces().flat_map(|first| pieces().map(move |second| (first, second))) {
        for (before, after) in (0..18).flat_map(|before| [(before, 0), (before, 20)]) {
            assert_agrees(&format!(r#"["\n{}{first}{second}{}"]"#, "x".repeat(before), "y".repeat(after)));
        }
    }
}

#[test]
fn what_is_declined_is_still_read() {
    let deep = format!("{}{}", "[".repeat(110), "]".repeat(110));
    assert!(quickly::<Value>(&deep).is_none());
    assert_eq!(first::<Raw>(&deep).unwrap().0.get(), deep);
    assert_eq!(whole::<u8>(" 7 ").unwrap(), 7);
    assert_eq!(whole::<Value>("{} x").unwrap_err().column(), 4);
}
