//! Overlaps that transcripts show: a pure function of sessions' summaries and declared claims.

mod checkouts;
mod claimed;
mod replay;
mod worker;

use std::collections::BTreeMap;
use std::rc::Rc;

use assize_event::short_id;
use assize_event::wire::{Touch, TouchKind};
use assize_findings::Session;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::checkouts::Checkouts;
use self::checkouts::Place;
pub use self::claimed::Held;
use self::claimed::Holdings;
use self::worker::Worker;
pub(crate) use self::worker::{is_contained, root_of, stretches};

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "OverlapKind")]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Reverted,
    Overwritten,
    /// Two writers on one file of one disk.
    BothWrote,
    /// A session wrote a file that somebody else had claimed.
    ClaimedByAnother,
    /// A session that had made claims wrote a file that none of them let it write.
    OutsideClaim,
    /// One path of one repository, in two checkouts.
    MergeToCome,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Overlaps {
    /// The worst first, and then the latest.
    pub found: Vec<Overlap>,
    /// The sessions whose writes could not be compared, for lack of times or of a working directory.
    pub not_compared: usize,
}

/// All that two parties did to one another in one way.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Overlap {
    pub id: String,
    pub kind: Kind,
    pub project: String,
    pub project_name: String,
    /// Of the latest file.
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// Whether either side declared it as intended.
    pub intended: bool,
    /// The latest first. Never empty.
    pub files: Vec<Meeting>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Meeting {
    /// From the top of the checkout, where it lies inside one.
    pub path: String,
    /// What came first, and what then ran into it.
    pub sides: [Side; 2],
}

/// A step of a session, or a claim.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Side {
    pub session: Option<String>,
    pub claim: Option<String>,
    /// The session's format, or the name under which the claim was made.
    pub agent: String,
    /// A verb in the past tense.
    pub did: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The file that it touched or claimed, in whole.
    pub target: String,
    /// The transcript.
    pub file: Option<String>,
    pub line: Option<u64>,
    pub step: Option<String>,
    pub quote: String,
}

/// `resolve` gives the path that another leads to through links.
///
/// A session bears only on those that were open at the same time, and on claims that were. So the overlaps of a window
/// need just the sessions and claims that were open in it, or in the 24 hours before.
pub fn overlaps(sessions: &[&Session], claims: &[Held], resolve: &mut dyn FnMut(&str) -> String) -> Overlaps {
    let (workers, not_compared) = worker::of(sessions, claims.iter().map(|claim| claim.from).min());
    let mut checkouts = Checkouts::of(sessions, resolve);
    let mut acts = Vec::new();
    for worker in &workers {
        for trail in &worker.session.footprint.trails {
            let Some(place) = checkouts.locate(&worker.root, &trail.path) else { continue };
            for touch in &trail.touches {
                let to = touch.to.as_ref().and_then(|to| checkouts.locate(&worker.root, to));
                acts.push(Act { worker, touch, place: place.clone(), to });
            }
        }
    }
    // A move comes after the write at its other end, which must not be held against the past that the move brings.
    acts.sort_by_key(|act| (act.touch.time, act.touch.kind == TouchKind::Move));

    let holdings = Holdings::of(claims, &workers);
    let mut found = Found::default();
    replay::run(&acts, &mut |kind, first, second| {
        let parties = [first, second].map(|act| act.worker.family);
        // A command may name a whole folder, and a move may have given the file another name since.
        let place = if first.place.path.starts_with(&second.place.path) { &first.place } else { &second.place };
        found.add(kind, parties, holdings.is_intended(first, second), place, || [first.side(), second.side()]);
    });
    holdings.check(&acts, &mut found);
    Overlaps { found: found.into_overlaps(), not_compared }
}

/// One touch, with who made it and where.
struct Act<'a> {
    worker: &'a Worker<'a>,
    touch: &'a Touch,
    place: Rc<Place>,
    to: Option<Rc<Place>>,
}

impl Act<'_> {
    fn is_write(&self) -> bool {
        is_write(self.touch)
    }

    fn side(&self) -> Side {
        let (begin, touch) = (&self.worker.session.begin, self.touch);
        let did = match touch.kind {
            TouchKind::Create => "created",
            TouchKind::Write => "wrote",
            TouchKind::Delete | TouchKind::Clean => "deleted",
            TouchKind::Move => "moved",
            TouchKind::Restore => "restored",
            _ => "edited",
        };
        Side {
            session: Some(begin.id.clone()),
            claim: None,
            agent: begin.format.clone(),
            did: did.to_owned(),
            time: timestamp(touch.time),
            target: self.place.path.clone(),
            file: Some(touch.file.as_ref().unwrap_or(&begin.source).clone()),
            line: touch.line,
            step: touch.step.clone(),
            quote: touch.quote.clone(),
        }
    }
}

pub(crate) fn is_write(touch: &Touch) -> bool {
    use TouchKind::{Create, Delete, Edit, Move, Write};
    matches!(touch.kind, Edit | Create | Write | Delete | Move)
}

pub(crate) fn timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

/// For each two parties and each file, the worst that happened.
#[derive(Default)]
struct Found<'a>(BTreeMap<([&'a str; 2], &'a str), Worst<'a>>);

struct Worst<'a> {
    kind: Kind,
    intended: bool,
    place: &'a Place,
    sides: [Side; 2],
}

impl<'a> Found<'a> {
    fn add(
        &mut self,
        kind: Kind,
        mut parties: [&'a str; 2],
        intended: bool,
        place: &'a Place,
        sides: impl FnOnce() -> [Side; 2],
    ) {
        parties.sort_unstable();
        // To share a file on purpose is not to lose work on purpose.
        let intended = intended && !matches!(kind, Kind::Reverted | Kind::Overwritten);
        if self.0.get(&(parties, place.inner())).is_none_or(|known| kind <= known.kind) {
            self.0.insert((parties, place.inner()), Worst { kind, intended, place, sides: sides() });
        }
    }

    fn into_overlaps(self) -> Vec<Overlap> {
        let mut grouped: BTreeMap<_, Overlap> = BTreeMap::new();
        for ((parties, path), Worst { kind, intended, place, sides }) in self.0 {
            let (project, time) = (&place.checkout.project, sides[1].time);
            let overlap = grouped.entry((parties, kind, intended, project)).or_insert_with(|| Overlap {
                id: short_id(&[parties[0], parties[1], project, &format!("{kind:?} {intended}")]),
                kind,
                project: project.clone(),
                project_name: place.checkout.name.clone(),
                time,
                intended,
                files: Vec::new(),
            });
            overlap.time = overlap.time.max(time);
            overlap.files.push(Meeting { path: path.to_owned(), sides });
        }
        let mut all: Vec<Overlap> = grouped.into_values().collect();
        all.iter_mut().for_each(|overlap| overlap.files.sort_by_key(|file| std::cmp::Reverse(file.sides[1].time)));
        all.sort_by_key(|overlap| (overlap.kind, std::cmp::Reverse(overlap.time)));
        all
    }
}
