//! Internal to assize, with no stable API: reads JSON of which most is passed over.
//!
//! A transcript is mostly source code in strings, with an escape every few bytes. serde_json stops at each of them,
//! even in a string that nobody reads; this looks at many bytes at once. It takes only sound, ordinary JSON, and leaves
//! all else to serde_json, so values and errors are always those that serde_json gives.
#![doc(hidden)]

mod cursor;
mod de;
mod raw;
mod strings;
#[cfg(test)]
mod tests;

use serde::Deserialize;

use crate::cursor::Cursor;
pub use crate::raw::Raw;

/// The first value in `text`, and the bytes that it took.
pub fn first<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    quickly(text).map_or_else(|| slowly(text), Ok)
}

/// The one value that `text` holds.
pub fn whole<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<T> {
    quickly(text).filter(|(_, taken)| *taken == text.len()).map_or_else(|| serde_json::from_str(text), |(v, _)| Ok(v))
}

fn quickly<'a, T: Deserialize<'a>>(text: &'a str) -> Option<(T, usize)> {
    // Where a number or a word ends depends on what follows it.
    let mut cursor = text.starts_with(['{', '[', '"']).then(|| Cursor::new(text))?;
    Some((T::deserialize(&mut cursor).ok()?, cursor.offset()))
}

fn slowly<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(text))?;
    Ok((value, values.byte_offset()))
}
