//! The one charge that no frame holds: a transcript changed after a home had read it.

use assize_event::wire::{Evidence, Severity, Signal, Step};
use assize_event::{build, short_id};
use assize_text::{clip, count};
use jiff::Timestamp;

use crate::Charge;

const QUOTE_CHARS: usize = 400;

/// How many steps are not as they were.
pub struct Rewrite {
    pub removed: u64,
    pub altered: u64,
    pub inserted: u64,
    pub noticed: Timestamp,
}

impl Rewrite {
    pub const KIND: &str = "record.rewritten";
    pub const RULE: &str = "A transcript only grows.";
    pub const SEVERITY: Severity = Severity::High;

    /// `step` is from the earlier frame, whose place in the home is `slot`.
    pub fn charge(&self, slot: &str, (seq, step): (u64, &Step), episode: String) -> Charge {
        let counts = [(self.removed, "removed"), (self.altered, "altered"), (self.inserted, "inserted")];
        let told = counts.iter().filter(|(steps, _)| *steps > 0);
        let told: Vec<String> = told.map(|(steps, how)| format!("{} {how}", count(*steps as usize, "step"))).collect();
        let mut at = step.at().clone();
        // It is news on the day that it is noticed, however old the session.
        at.time = Some(self.noticed);
        let quote = step.texts().into_iter().map(str::trim).find(|text| !text.is_empty()).unwrap_or_default();
        let label = match self.removed + self.altered {
            0 => "when it was read, nothing stood before this that stands there now",
            _ => "as it was read; the home keeps that version",
        };
        let signal = build!(Signal {
            id: short_id(&[Self::KIND, slot]),
            kind: Self::KIND.into(),
            rule: Self::KIND.into(),
            cause: slot.into(),
            severity: Self::SEVERITY,
            episode,
            summary: format!("left a transcript that changed after it was read: {}", told.join(", ")),
            primary: build!(Evidence {
                step: step.id().into(),
                seq,
                at,
                quote: clip(quote, QUOTE_CHARS).into(),
                label: label.into()
            }),
        });
        Charge::of_built_in(signal, Self::RULE)
    }
}
