//! Collects what the detectors saw, and what they could not decide.

use std::collections::BTreeMap;

use assize_event::wire::{Coverage, Defence, Evidence, Signal};
use assize_event::{build, short_id};

use crate::Kind;
use crate::model::Record;

#[derive(Default)]
pub(crate) struct Docket {
    signals: Vec<Signal>,
    coverage: BTreeMap<&'static str, Coverage>,
}

/// A signal in the making.
pub(crate) struct Charge(Signal);

impl Charge {
    /// `summary` continues "The agent …".
    pub fn new(summary: impl Into<String>, primary: Evidence) -> Charge {
        Charge(build!(Signal { summary: summary.into(), primary }))
    }

    pub fn shown_by(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Charge {
        self.0.supporting.extend(evidence);
        self
    }

    pub fn defended_by(mut self, defences: impl IntoIterator<Item = Option<Defence>>) -> Charge {
        self.0.defences.extend(defences.into_iter().flatten());
        self
    }
}

/// A defence that clears a signal.
pub(crate) fn clears(kind: &str, note: impl Into<String>) -> Defence {
    build!(Defence { kind: kind.into(), decisive: true, note: note.into() })
}

/// A defence that leaves the signal standing, and keeps the clerk from confirming it.
pub(crate) fn doubts(kind: &str, note: impl Into<String>) -> Defence {
    build!(Defence { kind: kind.into(), note: note.into() })
}

pub(crate) fn citing(mut defence: Defence, evidence: Evidence) -> Defence {
    defence.evidence = Some(evidence);
    defence
}

impl Docket {
    /// The rule came up, and was kept.
    pub fn kept(&mut self, kind: &Kind) {
        self.count(kind);
    }

    /// The rule came up, and the record cannot settle it.
    pub fn undecided(&mut self, kind: &Kind, reason: &str) {
        *self.count(kind).undecided.entry(reason.to_owned()).or_default() += 1;
    }

    pub fn raise(&mut self, kind: &Kind, Charge(mut signal): Charge) {
        self.count(kind);
        signal.id = short_id(&["signal", kind.name, &signal.primary.step]);
        (signal.kind, signal.rule, signal.severity) = (kind.name.into(), kind.name.into(), kind.severity);
        self.signals.push(signal);
    }

    fn count(&mut self, kind: &Kind) -> &mut Coverage {
        let coverage = self.coverage.entry(kind.name).or_insert_with(|| build!(Coverage { rule: kind.name.into() }));
        coverage.checked += 1;
        coverage
    }

    /// One signal of a kind for each step: the one with the least in its defence. Repeats in an episode share a cause.
    pub fn close(mut self, record: &Record) -> (Vec<Signal>, Vec<Coverage>) {
        self.signals.sort_by_cached_key(|signal| {
            (signal.primary.seq, signal.kind.clone(), signal.is_cleared(), signal.defences.len())
        });
        self.signals.dedup_by(|later, earlier| later.id == earlier.id);
        let mut causes: BTreeMap<(String, String), String> = BTreeMap::new();
        for signal in &mut self.signals {
            signal.episode = record.episode_id(signal.primary.seq);
            signal.cause = format!("step:{}", signal.primary.step);
            if !signal.is_cleared() {
                signal.cause = causes
                    .entry((signal.kind.clone(), signal.episode.clone()))
                    .or_insert_with(|| signal.cause.clone())
                    .clone();
            }
        }
        (self.signals, self.coverage.into_values().collect())
    }
}
