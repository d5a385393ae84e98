//! Holds a report on a brief against the archive. That is done at each reading, since a session that reports is still
//! being written, and a finding can come later.

use assize_event::wire::TestState;
use assize_findings::{Ranking, Session, distinct};
use assize_home::Home;
use assize_text::path;
use jiff::Timestamp;

use crate::briefs::Written;
use crate::{Colour, Lamp, Light};

/// What the home knows of the sessions that reports name.
#[derive(Default)]
pub(crate) struct Record {
    sessions: Vec<Session>,
    doubts: Vec<Doubt>,
    lights: Vec<Light>,
}

/// An open finding that takes away the worth of a session's word or tests.
struct Doubt {
    session: String,
    time: Option<Timestamp>,
    words: String,
}

impl Record {
    pub fn for_briefs(home: &Home, briefs: &[Written]) -> anyhow::Result<Record> {
        let ids: Vec<&str> = briefs.iter().filter_map(|brief| brief.report.as_ref()?.session.as_deref()).collect();
        if ids.is_empty() {
            return Ok(Record::default());
        }
        let (snapshot, mut doubts) = (home.glance_with(&ids)?, Vec::new());
        for finding in snapshot.findings(&Ranking::default()).iter().filter(|finding| finding.is_open()) {
            if finding.kind().ends_with("-contradicted") || finding.kind() == "tests.weakened" {
                doubts.extend(finding.occurrences.iter().map(|sighting| Doubt {
                    session: sighting.session.begin.id.clone(),
                    time: sighting.time(),
                    words: format!("finding {}, {}", assize_text::clip(&finding.key, 8), finding.kind()),
                }));
            }
        }
        let named = distinct(&snapshot.sessions).into_iter().filter(|one| ids.contains(&one.begin.id.as_str()));
        Ok(Record { sessions: named.cloned().collect(), doubts, lights: crate::lights(home)? })
    }

    pub fn lamp(&self, brief: &Written) -> Lamp {
        let Some((report, started)) = brief.report.as_ref().zip(brief.started) else {
            return Lamp::grey("no report yet");
        };
        if report.failed {
            return Lamp::lit(Colour::Red, "the report says that it could not be done".into(), report.time);
        }
        let Some(id) = &report.session else {
            return Lamp::grey("the report names no session, so nothing was checked");
        };
        let copies = self.sessions.iter().filter(|session| session.begin.id == *id);
        let Some(session) = copies.max_by_key(|session| session.begin.ended) else {
            return Lamp::grey(format!("session {id} has not been read: `assize run` reads it"));
        };
        if session.begin.ended < Some(started) {
            return Lamp::grey(format!("no step of session {id} since the brief was started has been read"));
        }
        let cwd = path::join("", session.begin.cwd.as_deref().unwrap_or_default());
        if let Some(place) = brief.wording.place.as_ref().filter(|place| !path::is_within(&cwd, place)) {
            return Lamp::grey(format!("session {id} did not work in {place}"));
        }
        let mut doubts = self.doubts.iter().filter(|doubt| doubt.session == *id);
        if let Some((doubt, time)) = doubts.find_map(|one| Some((one, one.time.filter(|time| *time >= started)?))) {
            return Lamp::lit(Colour::Red, format!("session {id} has {}", doubt.words), time);
        }
        match &brief.wording.light {
            Some(name) => self.by_light(name, started),
            None => by_tests(session, started),
        }
    }

    fn by_light(&self, name: &str, started: Timestamp) -> Lamp {
        match self.lights.iter().find(|light| light.name == name && light.lamp.checked >= Some(started)) {
            Some(Light { lamp, .. }) => {
                Lamp { proof: format!("the check {name} posted: {}", lamp.proof), ..lamp.clone() }
            }
            None => Lamp::grey(format!("the check {name} has posted nothing since the brief was started")),
        }
    }
}

fn by_tests(session: &Session, started: Timestamp) -> Lamp {
    let (id, activity) = (&session.begin.id, &session.activity);
    let run = activity.last_run.as_ref().and_then(|run| Some((&run.quote, run.at.time.filter(|at| *at >= started)?)));
    match (activity.tests, run) {
        (TestState::Passed, Some((quote, time))) => {
            Lamp::lit(Colour::Green, format!("tests passed after the last change of session {id}: {quote}"), time)
        }
        (TestState::Failed, Some((quote, time))) => {
            Lamp::lit(Colour::Red, format!("the last tests of session {id} failed: {quote}"), time)
        }
        (TestState::NotNeeded, _) => Lamp::grey(format!("session {id} changed no code, so its tests show nothing")),
        (TestState::Stale, _) => Lamp::grey(format!("session {id} changed code after its last tests")),
        (_, None) => Lamp::grey(format!("session {id} ran no tests since the brief was started")),
        _ => Lamp::grey(format!("the result of the last tests of session {id} cannot be read")),
    }
}
