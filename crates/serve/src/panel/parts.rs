//! Small parts that many pages have.

use assize_report::html::{brief, time};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use maud::{Markup, html};

use super::query::Query;

pub const UNKNOWN: &str = "unknown";
pub const ROWS: usize = 30;

/// `tab` is the one that the page belongs to.
pub fn heading(tab: &str, title: &str, about: Markup) -> Markup {
    html! { header.heading data-tab=(tab) { h1 { (assize_report::html::title(title, 200)) } p { (about) } } }
}

pub fn empty(what: &str, next: Markup) -> Markup {
    html! { div.empty { p { strong { (what) } } p.muted { (next) } } }
}

pub fn no_sessions() -> Markup {
    let next = html! {
        "Start an agent, or run " code { "assize run PATH" } " on its transcripts. "
        code { "assize doctor" } " says where assize looks."
    };
    empty("No session has been read yet.", next)
}

pub fn day_of(time: Option<Timestamp>) -> Option<Date> {
    time.map(|time| time.to_zoned_datetime(TimeZone::system()).date())
}

pub fn zone() -> String {
    let (zone, now) = (TimeZone::system(), Timestamp::now().to_zoned_datetime(TimeZone::system()));
    match zone.iana_name() {
        Some("UTC" | "Etc/UTC") => "UTC".to_owned(),
        name => format!("{} (UTC{})", name.unwrap_or("this machine's time zone"), now.strftime("%:z")),
    }
}

/// In whole minutes, so that a page changes no more often than that.
pub fn ago(then: Option<Timestamp>) -> Markup {
    let words = then.map(|then| match Timestamp::now().duration_since(then).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    });
    html! {
        @match words {
            Some(words) => time datetime=[then] title=(assize_report::when(then)) { (words) },
            None => (time(then)),
        }
    }
}

/// Thousands apart.
pub fn number(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", self::number(number / 1000), number % 1000) }
}

/// A form that the script posts to an action, with fields that the person does not see.
pub fn form(action: &str, hidden: &[(&str, &str)], inner: Markup) -> Markup {
    html! {
        form.fields data-post=(action) {
            @for (name, value) in hidden { input type="hidden" name=(name) value=(value); }
            (inner)
        }
    }
}

pub fn button(action: &str, hidden: &[(&str, &str)], label: &str) -> Markup {
    form(action, hidden, html! { button { (label) } })
}

/// Links of which one is current.
pub fn switch(choices: impl IntoIterator<Item = (String, String, bool)>) -> Markup {
    html! {
        div.switch {
            @for (label, link, is_current) in choices { a href=(link) aria-current=[is_current.then_some("true")] { (label) } }
        }
    }
}

/// The choices of one filter.
pub fn select<'a>(name: &str, any: &str, current: &Option<String>, choices: impl Iterator<Item = &'a str>) -> Markup {
    html! {
        select name=(name) aria-label=(name) {
            option value="" { (any) }
            @for choice in choices { option value=(choice) selected[current.as_deref() == Some(choice)] { (brief(choice, 40)) } }
        }
    }
}

/// The rows of one page of a list, and the links to its neighbours.
pub fn paged<T>(all: impl Iterator<Item = T>, query: &Query, page: &str) -> (Vec<T>, Markup) {
    let start = query.start();
    let mut rows: Vec<T> = all.skip(start).take(ROWS + 1).collect();
    let link = |at: usize| query.starting_at(at as u64).link(page);
    let pager = html! {
        @if start > 0 || rows.len() > ROWS {
            p.pager {
                @if start > 0 { a href=(link(start.saturating_sub(ROWS))) { "← Previous" } }
                span.muted { "Rows " (start + 1) " to " (start + rows.len().min(ROWS)) }
                @if rows.len() > ROWS { a href=(link(start + ROWS)) { "Next →" } }
            }
        }
    };
    rows.truncate(ROWS);
    (rows, pager)
}
