//! A user's regular expression: checked when it is read, and compiled only if its words ever come up.

use std::sync::OnceLock;

use regex::Regex;
use regex_syntax::hir::literal::{ExtractKind, Extractor};

use crate::limits;

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Expression {
    source: String,
    /// How people are told what it matches, where its source would not say.
    meaning: Option<String>,
    /// Every match holds one of these. Empty if that cannot be said.
    pub(crate) literals: Vec<Vec<u8>>,
    /// Roughly its bytes once it is compiled.
    pub(crate) size: usize,
    compiled: OnceLock<Option<Regex>>,
}

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(source: String) -> Result<Expression, String> {
        limits::check_length("an expression", &source)?;
        let hir = regex_syntax::parse(&source).map_err(|error| {
            let message = error.to_string();
            format!(
                "not a regular expression: {}",
                message.lines().last().unwrap_or_default().trim_start_matches("error: ")
            )
        })?;
        let ends = [ExtractKind::Prefix, ExtractKind::Suffix].map(|kind| Extractor::new().kind(kind).extract(&hir));
        let best = ends.iter().filter(|end| end.min_literal_len() >= Some(2)).max_by_key(|end| end.min_literal_len());
        let literals = best.and_then(|end| end.literals()).unwrap_or_default();
        let mut literals: Vec<Vec<u8>> =
            literals.iter().map(|literal| literal.as_bytes().to_ascii_lowercase()).collect();
        literals.sort();
        literals.dedup();
        Ok(Expression { source, meaning: None, literals, size: limits::compiled_size(&hir), compiled: OnceLock::new() })
    }
}

impl Expression {
    /// For an expression of our own.
    pub(crate) fn meaning(source: &str, meaning: &str) -> Expression {
        let (source, meaning) = (source.to_owned(), Some(meaning.to_owned()));
        Expression { source, meaning, literals: Vec::new(), size: 0, compiled: OnceLock::new() }
    }

    /// Compiles it now.
    pub(crate) fn check(&self) -> Result<(), String> {
        let regex = Regex::new(&self.source).map_err(|error| match error {
            regex::Error::CompiledTooBig(most) => {
                format!("an expression takes over {} MiB once it is compiled", most >> 20)
            }
            error => error.to_string(),
        })?;
        self.compiled.get_or_init(|| Some(regex));
        Ok(())
    }

    fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.source).ok()).as_ref()
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.regex()?.find(text).map(|found| found.as_str())
    }

    /// The first group of the last match.
    pub fn capture<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.regex()?.captures_iter(text).last()?.get(1).map(|found| found.as_str())
    }

    pub(crate) fn has_group(&self) -> bool {
        self.regex().is_some_and(|regex| regex.captures_len() > 1)
    }
}

impl std::fmt::Display for Expression {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.meaning {
            Some(meaning) => f.write_str(meaning),
            None => write!(f, "text like /{}/", self.source),
        }
    }
}
