//! A light. Nothing else is drawn as one, and it cannot be green without a proof that is still fresh.

use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::{line, time, with_code};

#[derive(Clone)]
pub struct Light {
    title: String,
    /// What is wrong, what is lacking, or the proof.
    detail: String,
    finding: Outcome,
    time: Option<Timestamp>,
    link: Option<String>,
    action: Option<Markup>,
}

#[derive(Clone, Copy)]
enum Outcome {
    Red,
    Amber,
    Unchecked,
    Sound { fresh_for: SignedDuration },
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Colour {
    Red,
    Amber,
    Stale,
    Grey,
    Green,
}

impl Light {
    fn new(finding: Outcome, title: impl Into<String>, detail: impl Into<String>) -> Light {
        Light { title: title.into(), detail: detail.into(), finding, time: None, link: None, action: None }
    }

    pub fn red(title: impl Into<String>, detail: impl Into<String>) -> Light {
        Light::new(Outcome::Red, title, detail)
    }

    pub fn amber(title: impl Into<String>, detail: impl Into<String>) -> Light {
        Light::new(Outcome::Amber, title, detail)
    }

    pub fn unchecked(title: impl Into<String>, what_to_do: impl Into<String>) -> Light {
        Light::new(Outcome::Unchecked, title, what_to_do)
    }

    /// Grey if it lacks the proof or the time, and stale once `fresh_for` has passed.
    pub fn green(
        title: impl Into<String>,
        proof: impl Into<String>,
        checked: impl Into<Option<Timestamp>>,
        fresh_for: SignedDuration,
    ) -> Light {
        Light::new(Outcome::Sound { fresh_for }, title, proof).at(checked)
    }

    pub fn at(self, time: impl Into<Option<Timestamp>>) -> Light {
        Light { time: time.into(), ..self }
    }

    pub fn link(self, link: impl Into<String>) -> Light {
        Light { link: Some(link.into()), ..self }
    }

    pub fn action(self, action: Markup) -> Light {
        Light { action: Some(action), ..self }
    }

    fn colour(&self, now: Timestamp) -> Colour {
        /// Two clocks may differ by so much. A check from further ahead would stay fresh for too long.
        const SKEW: SignedDuration = SignedDuration::from_mins(5);
        match (self.finding, self.time.map(|time| now.duration_since(time))) {
            (Outcome::Red, _) => Colour::Red,
            (Outcome::Amber, _) => Colour::Amber,
            (Outcome::Sound { fresh_for }, Some(age)) if !self.detail.trim().is_empty() && age >= -SKEW => {
                if age > fresh_for { Colour::Stale } else { Colour::Green }
            }
            _ => Colour::Grey,
        }
    }

    fn draw(&self, colour: Colour) -> Markup {
        let (class, word) = match colour {
            Colour::Red => ("red", "Act"),
            Colour::Amber => ("amber", "Look"),
            Colour::Stale => ("stale", "Stale"),
            Colour::Grey => ("grey", "Unchecked"),
            Colour::Green => ("green", "Proved"),
        };
        html! {
            li class={ "light " (class) } {
                span.lamp { (word) }
                div.says {
                    @match &self.link {
                        Some(link) => a.title href=(link) data-row { (with_code(&self.title, line)) },
                        None => span.title { (with_code(&self.title, line)) },
                    }
                    p { (with_code(&self.detail, line)) }
                }
                div.when {
                    @if self.time.is_some() {
                        span { @if matches!(self.finding, Outcome::Sound { .. }) { "checked " } (time(self.time)) }
                    }
                    @if let Some(action) = &self.action { (action) }
                }
            }
        }
    }
}

/// The worst first. Those of one colour keep their order.
pub fn lights(lights: impl IntoIterator<Item = Light>) -> Markup {
    let now = Timestamp::now();
    let mut all: Vec<(Colour, Light)> = lights.into_iter().map(|light| (light.colour(now), light)).collect();
    all.sort_by_key(|(colour, _)| *colour);
    html! { ul.lights { @for (colour, light) in &all { (light.draw(*colour)) } } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn green_takes_a_proof_and_a_fresh_time() {
        let (now, hour) = (Timestamp::now(), SignedDuration::from_hours(1));
        let colour = |proof: &str, checked: Option<Timestamp>| Light::green("Backup", proof, checked, hour).colour(now);
        assert_eq!(colour("restored 3 files", Some(now - hour)), Colour::Green);
        assert_eq!(colour("restored 3 files", Some(now - hour - hour)), Colour::Stale);
        assert_eq!(colour("restored 3 files", Some(now + hour)), Colour::Grey);
        assert_eq!(colour("restored 3 files", None), Colour::Grey);
        assert_eq!(colour(" ", Some(now)), Colour::Grey);
    }
}
