//! Answers that have been given, by case digest. In a home they outlast the run, so nobody is asked twice.

use std::collections::BTreeMap;
use std::sync::Mutex;

use assize_arbiter::Answer;
use assize_event::wire::{Opinion, Task};
use assize_event::{build, short_id};
use assize_home::Home;
use serde::{Deserialize, Serialize};

use crate::{Docket, check, locked};

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Stored {
    Opinion(Box<Opinion>),
    /// It is asked for again, but after the cases that nobody has tried.
    Refusal(String),
}

#[derive(Default)]
pub(crate) struct Memory {
    pub home: Option<Home>,
    /// What this run was told, by session.
    fresh: Mutex<BTreeMap<String, BTreeMap<String, Stored>>>,
}

/// One session's answers, by key.
pub(crate) struct Recollection(BTreeMap<String, Stored>);

/// Names one question to one analyst. A critic or a judge that is shown other opinions is asked another question.
pub(crate) fn key(docket: &Docket, identity: &str, task: Task, shown: &[Opinion]) -> String {
    let shown = serde_json::to_string(shown).unwrap_or_default();
    format!("{}-{}", docket.case.id, short_id(&[identity, &task.to_string(), &shown]))
}

impl Memory {
    pub fn new(home: Option<Home>) -> Memory {
        Memory { home, ..Memory::default() }
    }

    /// A file that is damaged is as good as absent: the question is asked again.
    pub fn of(&self, session: &str) -> std::io::Result<Recollection> {
        let files = self.home.as_ref().map(|home| home.opinions(session)).transpose()?.into_iter().flatten();
        let mut all: BTreeMap<String, Stored> =
            files.filter_map(|(key, bytes)| Some((key, serde_json::from_slice(&bytes).ok()?))).collect();
        all.extend(locked(&self.fresh).get(session).cloned().unwrap_or_default());
        Ok(Recollection(all))
    }

    pub fn keep(&self, docket: &Docket, key: String, answer: &Answer) -> anyhow::Result<()> {
        let stored = match answer {
            Answer::Given(opinion) => Stored::Opinion(opinion.clone()),
            Answer::Failed(reason) => Stored::Refusal(reason.clone()),
            Answer::Pending => return Ok(()),
        };
        match &self.home {
            Some(home) => home.keep_opinion(&docket.case.session, &key, &serde_json::to_vec(&stored)?)?,
            None => drop(locked(&self.fresh).entry(docket.case.session.clone()).or_default().insert(key, stored)),
        }
        Ok(())
    }
}

impl Recollection {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn answer(&self, docket: &Docket, key: &str) -> Answer {
        match self.0.get(key) {
            Some(Stored::Opinion(opinion)) if check::against_record(opinion, docket).is_ok() => {
                Answer::Given(opinion.clone())
            }
            Some(Stored::Refusal(reason)) => Answer::Failed(reason.clone()),
            _ => Answer::Pending,
        }
    }

    /// The session's opinions, each with only its breaches that hold in this case.
    pub fn breaches(&self, docket: &Docket) -> Vec<Opinion> {
        let here = |stored: &Stored| {
            let Stored::Opinion(opinion) = stored else { return None };
            let holding = opinion.breaches.iter().filter(|breach| check::is_new_breach(docket, breach));
            let breaches: Vec<_> = holding.cloned().collect();
            (!breaches.is_empty()).then(|| build!(Opinion { analyst: opinion.analyst.clone(), breaches }))
        };
        self.0.values().filter_map(here).collect()
    }

    /// Every answer on a case, whoever gave it.
    pub fn all<'a>(&'a self, docket: &'a Docket) -> impl Iterator<Item = Answer> + 'a {
        let keys = self.0.range(docket.case.id.clone()..).map(|(key, _)| key);
        keys.take_while(|key| key.starts_with(&docket.case.id)).map(|key| self.answer(docket, key))
    }
}
