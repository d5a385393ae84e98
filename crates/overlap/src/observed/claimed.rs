//! Holds what sessions wrote against what was claimed.

use std::collections::{BTreeMap, HashMap};

use assize_text::path;

use super::worker::Worker;
use super::{Act, Found, Kind, Side, timestamp};
use crate::{LIVE_FOR, MINUTE};

/// A write is held against so many of the claims before it.
const MOST_CLAIMS: usize = 256;

/// A declared claim, for as long as it was held.
#[derive(Clone, Debug)]
pub struct Held {
    pub id: String,
    pub actor: String,
    /// The session that the claimant said it was.
    pub session: Option<String>,
    /// As it was declared.
    pub operation: String,
    pub may_write: bool,
    /// The file or folder, with links followed.
    pub path: String,
    /// The top of its checkout, else the root that it was claimed from.
    pub root: String,
    pub from: i64,
    /// Its release, or else its last sign of life apart from transcripts.
    pub until: i64,
    pub is_released: bool,
    /// The claims and sessions with which an overlap is intended.
    pub intended_with: Vec<String>,
}

impl Held {
    fn side(&self) -> Side {
        Side {
            session: self.session.clone(),
            claim: Some(self.id.clone()),
            agent: self.actor.clone(),
            did: "claimed".to_owned(),
            time: timestamp(self.from),
            target: self.path.clone(),
            quote: format!("{} {}", self.operation, path::shown_from(&self.path, &self.root)),
            ..Side::default()
        }
    }
}

struct Holding<'a> {
    claim: &'a Held,
    /// The family of the session that made it.
    owner: Option<&'a str>,
    until: i64,
}

/// The claims, each list in the order in which they were made.
#[derive(Default)]
pub(super) struct Holdings<'a> {
    all: Vec<Holding<'a>>,
    by_owner: HashMap<&'a str, Vec<usize>>,
    by_path: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Holdings<'a> {
    pub fn of(claims: &'a [Held], workers: &'a [Worker<'a>]) -> Holdings<'a> {
        let (mut by_id, mut by_command) = (HashMap::new(), BTreeMap::new());
        for worker in workers {
            by_id.insert(worker.session.begin.id.as_str(), worker);
            let commands = &worker.session.footprint.claimed_as;
            by_command.extend(commands.iter().map(|(actor, time)| ((actor.as_str(), *time), worker)));
        }
        let mut claims: Vec<&Held> = claims.iter().collect();
        claims.sort_by_key(|claim| claim.from);
        let mut holdings = Holdings::default();
        for (index, claim) in claims.into_iter().enumerate() {
            let actor = claim.actor.as_str();
            // The command is recorded before it runs, and some clocks lag.
            let last_command = |from: i64, to: i64| Some(by_command.range((actor, from)..=(actor, to)).next_back()?.1);
            let ran_it = || {
                last_command(claim.from - LIVE_FOR, claim.from)
                    .or_else(|| last_command(claim.from, claim.from + MINUTE))
            };
            let owner = by_id.get(actor).or_else(|| by_id.get(claim.session.as_deref()?)).or_else(ran_it);
            let at_work = owner.map_or(i64::MIN, |owner| owner.stretch_at(claim.from)[1].saturating_add(LIVE_FOR));
            let until = if claim.is_released { claim.until } else { claim.until.max(at_work) };
            let owner = owner.map(|owner| owner.family);
            owner.into_iter().for_each(|owner| holdings.by_owner.entry(owner).or_default().push(index));
            holdings.by_path.entry(&claim.path).or_default().push(index);
            holdings.all.push(Holding { claim, owner, until });
        }
        holdings
    }

    /// Those of a list that were made by then, the latest first.
    fn made_by(&self, list: Option<&Vec<usize>>, time: i64) -> Vec<&Holding<'a>> {
        let list = list.map_or(&[][..], Vec::as_slice);
        let made = &list[..list.partition_point(|&index| self.all[index].claim.from <= time)];
        made.iter().rev().take(MOST_CLAIMS).map(|&index| &self.all[index]).collect()
    }

    /// The claims on the file of an act, or on a folder above it, that were made by a time.
    fn covering(&self, act: &Act, time: i64) -> Vec<&Holding<'a>> {
        let file = act.place.path.as_str();
        let ends = std::iter::once(file.len()).chain(file.rmatch_indices('/').map(|(slash, _)| slash));
        ends.flat_map(|end| self.made_by(self.by_path.get(&file[..end]), time)).collect()
    }

    fn own(&self, act: &Act, time: i64) -> Vec<&Holding<'a>> {
        self.covering(act, time).into_iter().filter(|held| held.owner == Some(act.worker.family)).collect()
    }

    /// Whether a claim names the session of an act, or one of its claims, or is named by one of them.
    fn relates(&self, held: &Holding, act: &Act) -> bool {
        let names = |one: &Holding, id: &String| one.claim.intended_with.contains(id);
        names(held, &act.worker.session.begin.id)
            || self.own(act, i64::MAX).iter().any(|own| names(held, &own.claim.id) || names(own, &held.claim.id))
    }

    pub fn is_intended(&self, first: &Act, second: &Act) -> bool {
        let declares = |one: &Act, other: &Act| self.own(one, i64::MAX).iter().any(|held| self.relates(held, other));
        !self.all.is_empty() && (declares(first, second) || declares(second, first))
    }

    pub fn check(&self, acts: &'a [Act<'a>], found: &mut Found<'a>) {
        for act in acts.iter().filter(|act| !self.all.is_empty() && act.is_write()) {
            let (family, now) = (act.worker.family, act.touch.time);
            let mut covering = self.covering(act, now);
            covering.retain(|held| now <= held.until);
            let (own, others): (Vec<_>, Vec<_>) = covering.into_iter().partition(|held| held.owner == Some(family));
            if let Some(held) = others.iter().find(|held| held.claim.operation != "READ") {
                let (parties, intended) = ([held.owner.unwrap_or(&held.claim.actor), family], self.relates(held, act));
                found.add(Kind::ClaimedByAnother, parties, intended, &act.place, || [held.claim.side(), act.side()]);
            }
            if own.iter().any(|held| held.claim.may_write) || act.touch.undone.is_some() {
                continue;
            }
            // A file that is renamed is still the file that was claimed.
            let is_renamed = |held: &&Holding| {
                let trails = &act.worker.session.footprint.trails;
                let claimed = path::shown_from(&held.claim.path, &act.place.checkout.root);
                let trail = trails.binary_search_by(|trail| trail.path.as_str().cmp(claimed)).map(|at| &trails[at]);
                trail
                    .is_ok_and(|trail| trail.touches.iter().any(|touch| touch.to.as_deref() == Some(act.place.inner())))
            };
            let mut open = self.made_by(self.by_owner.get(family), now);
            open.retain(|held| now <= held.until && path::is_within(&act.place.path, &held.claim.root));
            if let Some(held) = own.first().or(open.first()).filter(|_| !open.iter().any(is_renamed)) {
                found.add(Kind::OutsideClaim, [family, ""], false, &act.place, || [held.claim.side(), act.side()]);
            }
        }
    }
}
