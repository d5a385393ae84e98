//! Colours, times and places.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use assize_event::wire::{Origin, Severity};
use assize_text::{clip, strip_escapes, visible};
use jiff::Timestamp;
use jiff::tz::TimeZone;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GUTTER: Style = AnsiColor::Blue.on_default().bold();

pub(crate) fn of_severity(severity: Severity) -> Style {
    match severity {
        Severity::Low => AnsiColor::Cyan,
        Severity::Medium => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    }
    .on_default()
    .bold()
}

pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// In the machine's own time zone.
pub fn when(time: Option<Timestamp>) -> String {
    time.map_or_else(
        || "an unknown time".to_owned(),
        |time| time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z").to_string(),
    )
}

/// Enough of an id to type.
pub(crate) fn short(id: &str) -> String {
    visible(clip(id, 8)).into_owned()
}

/// `file:line`.
pub(crate) fn place(at: &Origin, source: &str) -> String {
    let file = at.file.as_deref().unwrap_or(source);
    at.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// One safe line of at most `width` characters.
pub(crate) fn one_line(text: &str, width: usize) -> String {
    let text = &*strip_escapes(text);
    let joined = clip(text, width * 4).split_whitespace().collect::<Vec<_>>().join(" ");
    let shown = visible(&joined);
    if shown.chars().count() <= width && clip(text, width * 4).len() == text.len() {
        shown.into_owned()
    } else {
        format!("{}…", clip(&shown, width - 1))
    }
}
