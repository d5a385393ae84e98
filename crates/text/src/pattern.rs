//! Regular expressions that cost nothing until they are used.

pub use regex::{Captures, Match};

/// It is compiled by the first search, and not by being named or passed on.
pub type Regex = std::sync::LazyLock<regex::Regex>;

/// A regular expression that is compiled on first use. Its parts are joined, so a long one can span lines.
/// `\b`, `\w`, `\d` and `\s` are ASCII, which compiles and runs many times faster.
#[macro_export]
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static COMPILED: $crate::Regex = $crate::Regex::new(|| $crate::compile(&[$($part),+].concat()));
        &COMPILED
    }};
}

/// For [`pattern!`]. The source is always our own, never input.
pub fn compile(source: &str) -> regex::Regex {
    let classes = [
        (r"\b", r"(?-u:\b)"),
        (r"\w", "[0-9A-Za-z_]"),
        (r"\d", "[0-9]"),
        (r"\s", r"[ \t\r\n]"),
        (r"\S", r"[^ \t\r\n]"),
    ];
    let ascii = classes.iter().fold(source.to_owned(), |source, (class, ascii)| source.replace(class, ascii));
    regex::Regex::new(&ascii).expect("a pattern in the source is valid")
}
