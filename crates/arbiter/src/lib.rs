//! Internal to assize, with no stable API: merges the opinions on one case into a verdict. Pure.
#![doc(hidden)]

use assize_event::build;
use assize_event::wire::{Case, Opinion, Ruling, Verdict};

/// Those who rule must agree; a disagreement waits for a person. So no analyst can dismiss what the clerk confirms.
pub fn merge(case: &Case, opinions: &[Opinion]) -> Verdict {
    let mut verdict = build!(Verdict { case: case.id.clone(), episode: case.episode.clone(), slice: case.slice });
    for signal in &case.signals {
        let finds = |ruling| opinions.iter().any(|opinion| opinion.verdict == ruling && opinion.is_about(&signal.id));
        match (finds(Ruling::Drift), finds(Ruling::NoDrift)) {
            (true, true) => verdict.disputed.push(signal.id.clone()),
            (true, false) => verdict.confirmed.push(signal.id.clone()),
            (false, true) => verdict.dismissed.push(signal.id.clone()),
            (false, false) => {}
        }
    }
    let clears_all = |opinion: &Opinion| opinion.verdict == Ruling::NoDrift && opinion.signals.is_empty();
    verdict.clean = opinions.iter().any(clears_all) && opinions.iter().all(|opinion| opinion.verdict != Ruling::Drift);
    verdict
}
