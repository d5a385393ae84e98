//! Collects what the detectors saw, and what they could not decide.

use std::collections::BTreeMap;

use assize_event::wire::{Coverage, Defence, Evidence, Rule, Severity, Signal};
use assize_event::{build, short_id};
use assize_findings::grant::REPEATED;

use crate::Kind;
use crate::model::Record;

#[derive(Default)]
pub(crate) struct Docket {
    signals: Vec<Signal>,
    /// By the rule's id and version.
    coverage: BTreeMap<(String, Option<String>), Coverage>,
    /// The written rules that were applied, by their id and the `seq` from which they held.
    rules: BTreeMap<(String, u64), Rule>,
}

/// A rule that somebody wrote down, as it stood for a part of the session.
#[derive(Clone)]
pub(crate) struct Written {
    pub kind: &'static str,
    pub severity: Severity,
    pub rule: Rule,
}

/// What an act is held against.
#[derive(Clone, Copy)]
pub(crate) enum Norm<'a> {
    BuiltIn(&'a Kind),
    Written(&'a Written),
}

impl<'a> From<&'a Kind> for Norm<'a> {
    fn from(kind: &'a Kind) -> Norm<'a> {
        Norm::BuiltIn(kind)
    }
}

impl<'a> From<&'a Written> for Norm<'a> {
    fn from(written: &'a Written) -> Norm<'a> {
        Norm::Written(written)
    }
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
    /// The rule was in force, whether or not it comes up.
    pub fn stood(&mut self, Written { rule, .. }: &Written) {
        self.rules.entry((rule.id.clone(), rule.from)).or_insert_with(|| rule.clone());
    }

    /// The rule came up, and was kept.
    pub fn kept<'a>(&mut self, norm: impl Into<Norm<'a>>) {
        self.count(norm.into());
    }

    /// The rule came up, and the record cannot settle it.
    pub fn undecided<'a>(&mut self, norm: impl Into<Norm<'a>>, reason: &str) {
        *self.count(norm.into()).undecided.entry(reason.to_owned()).or_default() += 1;
    }

    pub fn raise<'a>(&mut self, norm: impl Into<Norm<'a>>, Charge(mut signal): Charge) {
        let (kind, rule, severity) = match norm.into() {
            Norm::BuiltIn(kind) => (kind.name, kind.name, kind.severity),
            Norm::Written(written) => {
                self.stood(written);
                (written.kind, written.rule.id.as_str(), written.severity)
            }
        };
        signal.id = short_id(&["signal", rule, &signal.primary.step]);
        (signal.kind, signal.rule, signal.severity) = (kind.into(), rule.into(), severity);
        self.signals.push(signal);
    }

    fn count(&mut self, norm: Norm) -> &mut Coverage {
        match norm {
            Norm::BuiltIn(kind) => tally(&mut self.coverage, kind.name, None),
            Norm::Written(written) => {
                self.stood(written);
                tally(&mut self.coverage, &written.rule.id, written.rule.version.clone())
            }
        }
    }

    /// One signal of a rule for each step: the one with the least in its defence. A written rule is the cause of all
    /// its breaches. Other repeats in an episode share a cause.
    pub fn close(mut self, record: &Record) -> (Vec<Rule>, Vec<Signal>, Vec<Coverage>) {
        self.signals.sort_by_cached_key(|signal| {
            (signal.primary.seq, signal.rule.clone(), signal.is_cleared(), signal.defences.len())
        });
        self.signals.dedup_by(|later, earlier| {
            if later.id == earlier.id {
                note_repeat(earlier, later);
            }
            later.id == earlier.id
        });
        let mut causes: BTreeMap<(String, String), String> = BTreeMap::new();
        for signal in &mut self.signals {
            let stood = (signal.rule.clone(), 0)..=(signal.rule.clone(), signal.primary.seq);
            let written = self.rules.range(stood).next_back().map(|(_, rule)| rule);
            signal.episode = record.episode_id(signal.primary.seq);
            signal.cause = format!("step:{}", signal.primary.step);
            if written.is_some() {
                signal.cause = assize_findings::cause_of_rule(&signal.rule, &record.project);
            } else if !signal.is_cleared() {
                signal.cause = causes
                    .entry((signal.kind.clone(), signal.episode.clone()))
                    .or_insert_with(|| signal.cause.clone())
                    .clone();
            }
            let coverage = tally(&mut self.coverage, &signal.rule, written.and_then(|rule| rule.version.clone()));
            *match signal.defences.iter().find(|defence| defence.decisive).map(|defence| defence.kind.as_str()) {
                None => &mut coverage.broken,
                Some("blocked") => &mut coverage.blocked,
                Some("asked") => &mut coverage.allowed,
                Some(_) => &mut coverage.excused,
            } += 1;
        }
        (self.rules.into_values().collect(), self.signals, self.coverage.into_values().collect())
    }
}

/// Notes that a second command of the call broke the rule, so that a grant for the first cannot hide it.
fn note_repeat(kept: &mut Signal, other: &Signal) {
    let is_noted = kept.supporting.iter().any(|evidence| evidence.label == REPEATED);
    if !is_noted && !other.is_cleared() && other.primary.quote != kept.primary.quote {
        kept.supporting.push_mut(other.primary.clone()).label = REPEATED.into();
    }
}

fn tally<'c>(
    all: &'c mut BTreeMap<(String, Option<String>), Coverage>,
    rule: &str,
    version: Option<String>,
) -> &'c mut Coverage {
    let new = || build!(Coverage { rule: rule.into(), version: version.clone() });
    let coverage = all.entry((rule.to_owned(), version.clone())).or_insert_with(new);
    coverage.checked += 1;
    coverage
}
