//! Text that cannot be trusted, and the smallest parts of a page.

use std::fmt::Display;

use assize_text::{is_control, strip_escapes};
use jiff::Timestamp;
use maud::{Markup, html};

use crate::Headline;
use crate::style::{one_line, when};

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Bad,
    Warn,
    Good,
    Info,
    Plain,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Tone::Bad => "bad",
            Tone::Warn => "warn",
            Tone::Good => "good",
            Tone::Info => "info",
            Tone::Plain => "plain",
        }
    }
}

/// With its control characters written out, so that none can turn the text around.
pub fn line(text: &str) -> Markup {
    html! { (assize_text::visible(text)) }
}

/// One line of at most `width` characters.
pub fn brief(text: &str, width: usize) -> Markup {
    html! { (one_line(text, width)) }
}

/// As [`brief`], with what stands between backticks set as code.
pub fn title(text: &str, width: usize) -> Markup {
    with_code(&one_line(text, width), |part| html! { (part) })
}

pub fn with_code(text: &str, draw: impl Fn(&str) -> Markup) -> Markup {
    let mut spans =
        assize_text::pattern!(r"`+[^`\n]+`+").find_iter(text).filter(|span| span.as_str().matches('`').count() == 2);
    let mut done = 0;
    html! {
        @for span in &mut spans {
            (draw(&text[std::mem::replace(&mut done, span.end())..span.start()])) code { (draw(span.as_str().trim_matches('`'))) }
        }
        (draw(&text[done..]))
    }
}

/// As [`line`], but it keeps lines and tabs. For an element that preserves white space.
pub fn block(text: &str) -> Markup {
    let mut shown = String::with_capacity(text.len());
    for character in strip_escapes(text).replace("\r\n", "\n").chars() {
        match is_control(character) && !matches!(character, '\n' | '\t') {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    html! { (shown) }
}

/// A [`block`] in which the first place of each quotation stands out.
pub fn marked(text: &str, quotes: &[&str]) -> Markup {
    let text = &*strip_escapes(text);
    let place = |quote: &&str| {
        let quote = strip_escapes(quote);
        text.find(&*quote).map(|start| start..start + quote.len())
    };
    let mut places: Vec<_> = quotes.iter().filter_map(place).collect();
    places.sort_by_key(|place| place.start);
    let (mut parts, mut done) = (Vec::new(), 0);
    for place in places {
        if place.start >= done && !place.is_empty() {
            parts.push((&text[done..place.start], &text[place.clone()]));
            done = place.end;
        }
    }
    html! {
        @for (before, quote) in parts { (block(before)) mark { (block(quote)) } }
        (block(&text[done..]))
    }
}

/// In the machine's zone, which it names.
pub fn time(time: impl Into<Option<Timestamp>>) -> Markup {
    let time = time.into();
    html! { time datetime=[time] { (when(time)) } }
}

pub fn badge(tone: Tone, text: impl Display) -> Markup {
    html! { span class={ "badge " (tone.class()) } { (line(&text.to_string())) } }
}

/// Every verdict stands beside its coverage.
pub fn verdict(headline: &Headline) -> Markup {
    let tone = match headline.verdict() {
        "DRIFT_REPORTED" => Tone::Bad,
        "DRIFT_SUSPECTED" => Tone::Warn,
        _ => Tone::Plain,
    };
    html! { (badge(tone, headline.verdict())) " " (line(&headline.coverage())) }
}
