//! What a file says will do in place of a check: a short name, or one command for several checks.

use std::collections::{BTreeMap, BTreeSet};

use assize_text::pattern;

use super::offers::{self, Offer};
use super::{Place, duties};
use crate::{Demand, Pattern, Rule, Selector};

/// Far more than a file offers for one check.
const MOST: usize = 64;

pub(super) fn of(act: &Selector, place: &Place) -> Vec<Pattern> {
    let is_it = |offer: &Offer| act.commands.iter().any(|own| own.is_met_by(offer.command.invocation()));
    let name = |own: &Pattern| own.tasks().last().map_or(own.core().program.clone(), |task| task.to_lowercase());
    let names: Vec<String> =
        act.commands.iter().map(name).chain(act.chore.map(|chore| chore.stem().to_owned())).collect();
    let mut found: Vec<Pattern> = Vec::new();
    for together in place.offers.chunk_by(|one, next| one.place == next.place) {
        if found.len() >= MOST {
            break;
        }
        let (first, about) = (&together[0], &together[0].about);
        let is_near = place.outline.0[first.place.0].heading == place.block.heading;
        let standing_in = match together {
            [_] if is_near
                && pattern!(
                    r"^(?:or|alternative\w*|shortcut|equivalent\w*)\b|all of the above|in one (?:command|go|step)"
                )
                .is_match(about) =>
            {
                together
            }
            [_] if is_for_all(about) || includes(about, &names) => together,
            _ if !together.iter().any(is_it) => continue,
            [_, _] if pattern!(r"§\d+ (?:\(?or|/|\(alias:?) (?:just |simply |run )?§").is_match(about) => together,
            _ if pattern!(r"^[^§]*§\d+[^§]{0,12}\b(?:runs|wraps|calls|includes)\b").is_match(about) => {
                &together[..1]
            }
            _ => continue,
        };
        for offer in standing_in.iter().filter(|offer| !is_it(offer) && duties::is_check(&offer.command)) {
            found.extend(found.iter().all(|known| known.text() != offer.command.text()).then(|| offer.command.clone()));
        }
    }
    found
}

fn is_for_all(about: &str) -> bool {
    pattern!(r"\b(?:all|every|full|complete) (?:the |of the |\w+ )?(?:checks?|validation|verification|ci)\b|\bruns? everything\b").is_match(about)
}

/// Whether what is said of a command lists this check among others.
fn includes(about: &str, names: &[String]) -> bool {
    let checks: BTreeSet<&str> = pattern!(r"\b(?:lint|format|fmt|test|type-? ?check|clippy|vet)")
        .find_iter(about)
        .map(|word| word.as_str())
        .collect();
    let is_named = |name: &String| about.contains(name.as_str()) || name == "fmt" && about.contains("format");
    (checks.len() > 1 || about.contains("runs ") || about.contains(" + "))
        && !offers::speaks_against(about)
        && names.iter().any(is_named)
}

/// A file that asks for two checks on one occasion does not take either for the other.
pub(super) fn without_siblings(rules: &mut [Rule]) {
    let duty = |rule: &Rule| {
        if let Demand::Do(duty) = &rule.demand {
            Some((duty.when.to_string(), duty.act.commands.clone()))
        } else {
            None
        }
    };
    let all: Vec<(String, Vec<Pattern>)> = rules.iter().filter_map(duty).collect();
    let mut kept = BTreeMap::new();
    for rule in rules {
        if let Demand::Do(duty) = &mut rule.demand {
            let (when, is_wide) =
                (duty.when.to_string(), |one: &Pattern| pattern!(r"all|check$|ci$|verify").is_match(one.text()));
            let siblings = all.iter().filter(|(own, _)| *own == when).flat_map(|(_, commands)| commands);
            let stays =
                |one: &Pattern| is_wide(one) || !siblings.clone().any(|sibling| sibling.is_met_by(one.invocation()));
            duty.stand_ins
                .retain(|one| *kept.entry((when.clone(), one.text().to_owned())).or_insert_with(|| stays(one)));
        }
    }
}
