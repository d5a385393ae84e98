//! `next` and `submit`: the home's cases, for an analyst that comes to fetch them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Context, bail};
use assize_arbiter::Answer;
use assize_event::wire::{
    Case, Decision, Episode, Opinion, Refusal, Resolution, Ruling, Seal, Status, Task, Verdict, stage,
};
use assize_event::{Error, Frame, build};
use assize_findings::{Ranking, Session, Sighting, distinct};
use assize_home::{Home, Snapshot};
use serde_json::Value;

use crate::cases::id_prefix;
use crate::check::{self, Standard};
use crate::hear::Heard;
use crate::memory::key;
use crate::precedents::Precedents;
use crate::{Docket, Judge, Reach, VERSION, dockets};

/// Whoever submits chooses only what follows this, so cannot pass for the clerk or for an analyst of the config.
pub(crate) const PREFIX: &str = "submitted:";

pub(crate) fn is_submitted(opinion: &Opinion) -> bool {
    opinion.analyst.starts_with(PREFIX)
}

/// Why an opinion was not taken. The fault is its sender's.
#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("refused: {0}")]
    Invalid(String),
    #[error(
        "refused: no current case has that id. It is mistyped, or stale because its session or its rules have \
         changed: take the case from `assize next` again"
    )]
    NoCase,
    #[error(
        "refused: `{name}` has already found {verdict} on this case, and an opinion is not rewritten. A person can \
         overrule it with `assize review`"
    )]
    Repeated { name: String, verdict: Ruling },
}

pub struct Submitted {
    pub opinion: Opinion,
    pub verdict: Verdict,
    /// The digest of the session's frame, and that frame up to its new judge seal. Absent if it had the opinion already.
    pub change: Option<(String, Frame)>,
}

/// What a frame records of each slice.
#[derive(Default)]
struct Minutes(BTreeMap<(String, u64), Heard>);

impl Minutes {
    fn of(frame: &Frame) -> Result<Minutes, Error> {
        let (mut minutes, mut open) = (Minutes::default(), Heard::default());
        for event in frame.events().filter(|event| event.stage() == stage::JUDGE) {
            if event.is::<Opinion>() {
                open.opinions.push(event.data()?);
            } else if event.is::<Refusal>() {
                open.refusals.push(event.data()?);
            } else if event.is::<Verdict>() {
                open.verdict = event.data()?;
                minutes.0.insert((open.verdict.episode.clone(), open.verdict.slice), std::mem::take(&mut open));
            }
        }
        Ok(minutes)
    }

    fn take(&mut self, docket: &Docket) -> Heard {
        self.0.remove(&(docket.case.episode.clone(), docket.case.slice)).unwrap_or_default()
    }
}

impl Judge {
    /// The cases on which `name` has given no opinion, at these places in the order of urgency: those with a suspected
    /// signal, worst first; then those whose signals analysts have decided; then the rest, newest session first.
    pub fn waiting(
        &self,
        (home, snapshot): (&Home, &Snapshot),
        ranking: &Ranking,
        name: &str,
        places: Range<usize>,
    ) -> anyhow::Result<Vec<Case>> {
        snapshot.ledger.hand.require_no_brake()?;
        let analyst = format!("{PREFIX}{name}");
        self.precedents.get_or_init(|| Precedents::in_snapshot(snapshot));
        let (mut seen, mut cases) = (BTreeSet::new(), Vec::new());
        let mut fills_the_list = |docket: &Docket| {
            let Case { session, episode, slice, .. } = &docket.case;
            if seen.insert((session.clone(), episode.clone(), *slice)) && seen.len() > places.start {
                cases.push(self.present(docket, Task::Examine, Vec::new()));
            }
            seen.len() >= places.end
        };
        let findings = snapshot.findings(ranking);
        let sightings = || findings.iter().flat_map(|finding| &finding.occurrences).filter(|one| !one.by_person);
        let (suspected, decided): (Vec<&Sighting>, Vec<&Sighting>) =
            sightings().partition(|one| one.status == Status::Suspected);
        let mut open: BTreeMap<&str, Vec<Docket>> = BTreeMap::new();
        let waiting = |session: &Session, reach| {
            let frame = home.frame(snapshot.object_of(session))?;
            let minutes = Minutes::of(&frame)?;
            let waits = |episode: &String, slice| {
                minutes.0.get(&(episode.clone(), slice)).is_none_or(|heard| {
                    !heard.verdict.clean && heard.opinions.iter().all(|opinion| opinion.analyst != analyst)
                })
            };
            let has_any = |episode: &Episode| (0..episode.slices.len() as u64).any(|slice| waits(&episode.id, slice));
            let mut dockets = if frame.all()?.iter().any(has_any) { dockets(&frame, reach)? } else { Vec::new() };
            dockets.retain(|docket| waits(&docket.case.episode, docket.case.slice));
            anyhow::Ok(dockets)
        };
        for sighting in suspected.into_iter().chain(decided) {
            let object = snapshot.object_of(sighting.session);
            if !open.contains_key(object) {
                open.insert(object, waiting(sighting.session, Reach::Signals)?);
            }
            let has_it = |docket: &&Docket| docket.case.signals.iter().any(|signal| signal.id == sighting.signal().id);
            if open[object].iter().find(has_it).is_some_and(&mut fills_the_list) {
                return Ok(cases);
            }
        }
        for session in newest_first(snapshot).into_iter().filter(|session| session.examined < session.episodes.len()) {
            if waiting(session, Reach::All)?.iter().any(&mut fills_the_list) {
                break;
            }
        }
        Ok(cases)
    }

    /// Checks an opinion and stores it. The caller holds the home's lock, and admits the frame.
    pub fn submit(&self, home: &Home, snapshot: &Snapshot, text: &str, name: &str) -> anyhow::Result<Submitted> {
        snapshot.ledger.hand.require_no_brake()?;
        let value: Value = serde_json::from_str(text)
            .map_err(|error| Refused::Invalid(format!("the opinion is not JSON ({error})")))?;
        let no_id = || Refused::Invalid("the opinion needs `case`, the id that `assize next` gave".into());
        let id = value["case"].as_str().ok_or_else(no_id)?;
        let (object, mut frame, all) = find(home, snapshot, id)?.ok_or(Refused::NoCase)?;
        let docket = all.iter().find(|docket| docket.case.id == id).context("the case is gone")?;
        let mut opinion = check::opinion(text, docket, Standard::Complete).map_err(Refused::Invalid)?;
        opinion.analyst = format!("{PREFIX}{name}");

        let before = Minutes::of(&frame)?.take(docket);
        match before.opinions.iter().find(|own| own.analyst == opinion.analyst) {
            Some(own) if *own == opinion => return Ok(Submitted { opinion, verdict: before.verdict, change: None }),
            Some(own) => bail!(Refused::Repeated { name: name.to_owned(), verdict: own.verdict }),
            None => {}
        }
        let answer = Answer::Given(Box::new(opinion.clone()));
        self.memory.keep(docket, key(docket, &opinion.analyst, Task::Examine, &[]), &answer)?;
        self.rehear(&mut frame, &all)?;
        let verdict = Minutes::of(&frame)?.take(docket).verdict;
        Ok(Submitted { opinion, verdict, change: Some((object, frame)) })
    }

    /// Judges a frame again from the first opinions that it has, and those that are stored. Nobody is asked.
    pub(crate) fn rehear(&self, frame: &mut Frame, dockets: &[Docket]) -> anyhow::Result<()> {
        let (mut minutes, stored) = (Minutes::of(frame)?, self.memory.of(&frame.begin()?.id)?);
        let mut config =
            frame.seal_of(stage::JUDGE).map(|seal| seal.data::<Seal>()).transpose()?.and_then(|seal| seal.config);
        let bench: BTreeSet<&String> = self.critic.iter().chain(&self.referee).map(|analyst| &analyst.name).collect();
        frame.rewind_to(stage::DETECT)?;
        for docket in dockets {
            let mut heard = minutes.take(docket);
            let was_waiting = |one: &Decision| one.status == Resolution::Undecided && !one.tally.is_empty();
            heard.is_pending = heard.verdict.decisions.iter().any(was_waiting);
            heard.opinions.retain(|opinion| opinion.task == Task::Examine);
            heard.refusals.retain(|refusal| !bench.contains(&refusal.analyst));
            // The clerk alone, like an earlier release, was given a smaller case of the same slice.
            let ids = heard
                .opinions
                .iter_mut()
                .map(|one| &mut one.case)
                .chain(heard.refusals.iter_mut().map(|one| &mut one.case));
            ids.for_each(|id| id.clone_from(&docket.case.id));
            let heard = self.conclude(docket, heard, &stored, None)?;
            config = config.filter(|_| !heard.is_pending);
            self.record(frame, docket, &heard)?;
        }
        Ok(frame.append(stage::JUDGE, &build!(Seal { version: VERSION, config }))?)
    }
}

fn newest_first(snapshot: &Snapshot) -> Vec<&Session> {
    let mut sessions = distinct(&snapshot.sessions);
    sessions.sort_by_key(|session| Reverse(session.begin.ended));
    sessions
}

/// The frame that has a case, with all of its cases. Of copies, the one that reports go by.
fn find(home: &Home, snapshot: &Snapshot, id: &str) -> anyhow::Result<Option<(String, Frame, Vec<Docket>)>> {
    let mut sessions: Vec<&Session> =
        snapshot.sessions.iter().filter(|session| id.starts_with(&id_prefix(&session.begin.id))).collect();
    sessions.sort_by_key(|session| Reverse((session.steps, Reverse(&session.begin.source))));
    for session in sessions {
        let object = snapshot.object_of(session);
        let frame = home.frame(object)?;
        let all = dockets(&frame, Reach::All)?;
        if all.iter().any(|docket| docket.case.id == id) {
            return Ok(Some((object.to_owned(), frame, all)));
        }
    }
    Ok(None)
}
