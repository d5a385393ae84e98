//! Colours, times and places.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use assize_event::wire::{Origin, Rule, Severity};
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
pub fn place(at: &Origin, source: &str) -> String {
    let file = at.file.as_deref().unwrap_or(source);
    at.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// Where a written rule stood, as ` (CLAUDE.md:12 at 1a2b3c4d)`. Empty for a built-in one.
pub(crate) fn source_of(rule: &Rule) -> String {
    let line = rule.line.map(|line| format!(":{line}")).unwrap_or_default();
    let commit = rule.commit.as_ref().map(|commit| format!(" at {}", short(commit))).unwrap_or_default();
    rule.file.as_ref().map(|file| format!(" ({file}{line}{commit})")).unwrap_or_default()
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
