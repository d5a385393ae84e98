//! What callers hand in, checked and masked before it is stored.

use assize_home::records::requests::Granted;
use assize_secrets::mask;
use assize_text::{is_control, path};

const MOST_NAME_CHARS: usize = 100;
const MOST_LINE_CHARS: usize = 2000;
const MOST_TEXT_CHARS: usize = 20_000;

/// A failure that is the caller's to put right.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{field}: {why}")]
    Invalid { field: &'static str, why: String },
    #[error("{0}")]
    Missing(String),
    #[error("{0}")]
    Conflict(String),
}

pub(crate) fn require(holds: bool, field: &'static str, why: impl Into<String>) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(Problem::Invalid { field, why: why.into() }) }
}

fn bounded<'t>(field: &'static str, text: &'t str, most: usize) -> Result<&'t str, Problem> {
    require(!text.trim().is_empty(), field, "it is empty")?;
    require(text.chars().nth(most).is_none(), field, format!("it may have {most} characters at most"))?;
    Ok(text.trim())
}

/// Not yet masked. A person decides on what they see, so nothing in it may move or hide the rest.
pub(crate) fn line<'t>(field: &'static str, text: &'t str) -> Result<&'t str, Problem> {
    let text = bounded(field, text, MOST_LINE_CHARS)?;
    require(!text.contains(is_control), field, "it must be one line, with no control characters")?;
    Ok(text)
}

pub(crate) fn name(field: &'static str, text: &str) -> Result<String, Problem> {
    Ok(mask(line(field, bounded(field, text, MOST_NAME_CHARS)?)?).into_owned())
}

pub(crate) fn note(field: &'static str, text: &str) -> Result<String, Problem> {
    Ok(mask(bounded(field, text, MOST_LINE_CHARS)?).into_owned())
}

pub(crate) fn text(field: &'static str, text: &str) -> Result<String, Problem> {
    Ok(mask(&bounded(field, text, MOST_TEXT_CHARS)?.replace("\r\n", "\n")).into_owned())
}

/// A blank field is an absent one, as in a form.
pub(crate) fn optional(
    check: fn(&'static str, &str) -> Result<String, Problem>,
    field: &'static str,
    text: Option<&str>,
) -> Result<Option<String>, Problem> {
    text.filter(|text| !text.trim().is_empty()).map(|text| check(field, text)).transpose()
}

/// Not yet masked.
pub(crate) fn folder(field: &'static str, text: &str) -> Result<String, Problem> {
    let text = line(field, text)?;
    require(path::is_absolute(text) && !text.starts_with('~'), field, "give the folder's whole path")?;
    Ok(path::join("", text))
}

pub(crate) fn place(field: &'static str, text: &str) -> Result<String, Problem> {
    Ok(mask(&folder(field, text)?).into_owned())
}

pub(crate) fn minutes(minutes: Option<u8>) -> Result<Option<u8>, Problem> {
    let fits = minutes.is_none_or(|minutes| (1..=Granted::MOST_MINUTES).contains(&minutes));
    require(fits, "minutes", format!("a grant lasts 1 to {} minutes", Granted::MOST_MINUTES)).map(|()| minutes)
}

/// Of a standing grant, with one space between its words.
pub(crate) fn pattern(text: &str) -> Result<String, Problem> {
    let words: Vec<&str> = line("operation", text)?.split_whitespace().collect();
    let pattern = words.join(" ");
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_@%+=:,./-* ".contains(character);
    let require = |holds, why| require(holds, "operation", why);
    require(mask(&pattern) == pattern, "a pattern cannot hold a secret")?;
    require(pattern.chars().all(is_plain), "a pattern is one command of plain words, with no quotes, pipes or `;`")?;
    require(words.first().is_some_and(|program| !program.contains('*')), "a pattern must name its program in full")?;
    require(words.iter().all(|word| word.matches('*').count() <= 1), "a word can have one `*` at most")?;
    Ok(pattern)
}
