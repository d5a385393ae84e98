//! Charts, as SVG. The content security policy allows no style of an element's own, so sizes are attributes.

use assize_report::html::Tone;
use maud::{Markup, html};

#[derive(Default)]
pub struct Column {
    /// From the bottom up.
    pub parts: Vec<(Tone, u64)>,
    pub label: String,
    pub link: Option<String>,
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// Columns side by side, scaled to the highest.
pub fn columns(all: &[Column]) -> Markup {
    let total = |column: &Column| column.parts.iter().map(|(_, count)| count).sum::<u64>();
    let (highest, width) = (all.iter().map(total).max().unwrap_or_default(), 100.0 / all.len().max(1) as f64);
    let share = |value: f64| format!("{value:.2}%");
    let draw = |at: usize, column: &Column| {
        let mut top = 100.0;
        html! {
            title { (column.label) }
            rect.slot x=(share(at as f64 * width)) width=(share(width)) height="100%" {}
            @for (tone, count) in column.parts.iter().filter(|(_, count)| *count > 0) {
                @let height = percent(*count, highest).max(2.0);
                @let y = { top -= height; top.max(0.0) };
                rect class=(tone.class()) x=(share((at as f64 + 0.14) * width)) y=(share(y)) width=(share(width * 0.72)) height=(share(height)) {}
            }
        }
    };
    html! {
        svg.columns role="group" {
            @for (at, column) in all.iter().enumerate().filter(|(_, column)| total(column) > 0) {
                @match &column.link {
                    Some(link) => a href=(link) aria-label=(column.label) { (draw(at, column)) },
                    None => g { (draw(at, column)) },
                }
            }
        }
    }
}

pub fn bar(tone: Tone, part: u64, whole: u64) -> Markup {
    html! { svg.bar aria-hidden="true" { rect class=(tone.class()) width=(format!("{:.1}%", percent(part, whole))) height="100%" {} } }
}
