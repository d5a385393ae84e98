//! The ledger's grants, as the fold of findings needs them.

use std::collections::BTreeMap;

use assize_event::wire::Payload;
use assize_event::{Error, Event};
use assize_findings::grant::{Grant, Grants};
use assize_text::path;
use jiff::Timestamp;

use crate::records::hand::{Brake, Touch};
use crate::records::requests::{Briefed, Granted, Revoked, StandingGrant, Terms};

#[derive(Default)]
pub(crate) struct GrantBook {
    pub grants: Grants,
    armed: BTreeMap<String, Terms>,
}

impl GrantBook {
    /// Whether even a glance needs this event of a journal. Each touch comes with what it was for.
    pub fn needs(event: &Event) -> bool {
        matches!(event.kind(), Granted::TYPE | Revoked::TYPE | StandingGrant::TYPE | Briefed::TYPE | Touch::TYPE)
    }

    pub fn apply(&mut self, event: &Event) -> Result<(), Error> {
        let Grants { given, braked } = &mut self.grants;
        match event.kind() {
            Granted::TYPE => {
                let granted: Granted = event.data()?;
                let (until, Granted { request, operation, place, minutes, class, time }) = (granted.until(), granted);
                // A receipt takes no touch, so it is worth only as much as its standing grant.
                if class.is_none_or(|class| self.armed.get(&class).is_some_and(|own| own.cover(&operation, &place))) {
                    given.push(Grant {
                        request,
                        operation,
                        place,
                        from: time,
                        until,
                        is_single_use: minutes.is_none(),
                    });
                }
            }
            Revoked::TYPE => {
                let Revoked { request, time, .. } = event.data()?;
                let own = given.iter_mut().rfind(|grant| grant.request == request);
                own.into_iter().for_each(|grant| grant.until = grant.until.min(time));
            }
            StandingGrant::TYPE => match event.data()? {
                StandingGrant { class, terms: Some(terms), .. } => drop(self.armed.insert(class, terms)),
                StandingGrant { class, .. } => drop(self.armed.remove(&class)),
            },
            Brake::TYPE => match (event.data()?, braked.last_mut().filter(|last| last.end == Timestamp::MAX)) {
                (Brake { pulled: true, time, .. }, None) => braked.push(time..Timestamp::MAX),
                (Brake { pulled: false, time, .. }, Some(open)) => open.end = time,
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }
}

impl Terms {
    /// The person's patterns decide what belongs to a class, and never the one who asks.
    pub fn cover(&self, operation: &str, place: &str) -> bool {
        path::is_within(place, &self.place) && self.operations.iter().any(|pattern| matches(pattern, operation))
    }
}

fn matches(pattern: &str, operation: &str) -> bool {
    pattern.split(' ').count() == operation.split(' ').count()
        && pattern.split(' ').zip(operation.split(' ')).all(|(pattern, word)| match pattern.split_once('*') {
            Some((start, end)) => word.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)).is_some_and(is_name),
            None => pattern == word,
        })
}

/// No flag, path, refspec or second command is one.
fn is_name(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_alphanumeric())
        && part.chars().all(|character| character.is_ascii_alphanumeric() || "_.-".contains(character))
}
