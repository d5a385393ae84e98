//! What was done in each project during the report's window.

use std::collections::{BTreeMap, BTreeSet};

use assize_event::wire::{Evidence, TestState};
use assize_findings::Session;
use assize_text::{count, list};

use crate::Report;

pub(crate) struct Day<'a> {
    pub name: String,
    pub sessions: Vec<&'a Session>,
    /// Most recently changed first.
    pub files: Vec<&'a str>,
    commits: usize,
    pushes: usize,
    /// Findings in the window.
    pub recent: usize,
    /// Open findings from before it.
    pub older: usize,
}

/// The busiest project first.
pub(crate) fn by_project<'a>(report: &Report<'a>) -> Vec<Day<'a>> {
    let mut projects: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    for session in report.sessions.iter().filter(|session| report.is_recent(session.begin.ended)) {
        projects.entry(&session.project.id).or_default().push(session);
    }
    let shares_name = |name: &str| projects.values().filter(|sessions| sessions[0].project.name == name).count() > 1;
    let mut days = Vec::new();
    for (id, sessions) in &projects {
        let mut changed: Vec<_> = sessions
            .iter()
            .flat_map(|session| &session.activity.changed)
            .filter(|file| report.is_recent(file.time))
            .collect();
        changed.sort_by_key(|file| (assize_text::path::is_absolute(&file.path), std::cmp::Reverse(file.time)));
        let mut seen = BTreeSet::new();
        // A fork repeats its parent's commits.
        let distinct = |acts: fn(&Session) -> &Vec<Evidence>| {
            let recent = sessions.iter().flat_map(|session| acts(session)).filter(|act| report.is_recent(act.at.time));
            recent.map(|act| (&act.step, &act.quote)).collect::<BTreeSet<_>>().len()
        };
        let own = report
            .findings
            .iter()
            .filter(|finding| finding.occurrences.iter().any(|one| one.session.project.id == *id));
        let (recent, older): (Vec<_>, Vec<_>) = own.partition(|finding| report.is_recent(finding.latest()));
        let name = &sessions[0].project.name;
        days.push(Day {
            name: if shares_name(name) { (*id).to_owned() } else { name.clone() },
            sessions: sessions.clone(),
            files: changed.into_iter().map(|file| file.path.as_str()).filter(|path| seen.insert(*path)).collect(),
            commits: distinct(|session| &session.activity.commits),
            pushes: distinct(|session| &session.activity.pushes),
            recent: recent.len(),
            older: older.len(),
        });
    }
    days.sort_by_key(|day| std::cmp::Reverse((day.recent, day.files.len())));
    days
}

impl Day<'_> {
    /// Names up to `named` files.
    pub fn changed(&self, named: usize) -> String {
        let names: Vec<String> =
            self.files.iter().map(|file| tail(file, if named < self.files.len() { 40 } else { 100 })).collect();
        let files = match self.files.len() {
            0 => "no files".to_owned(),
            number if named == 0 => count(number, "file"),
            number if number <= named => list(&names, named),
            number => format!("{} ({})", count(number, "file"), list(&names, named)),
        };
        let acts = [(self.commits, "commit"), (self.pushes, "push")].into_iter().filter(|(number, _)| *number > 0);
        std::iter::once(files).chain(acts.map(|(number, noun)| count(number, noun))).collect::<Vec<_>>().join(", ")
    }

    pub fn allowed(&self) -> String {
        let recent = if self.recent == 0 {
            "nothing found against it".to_owned()
        } else {
            format!("{} against it", count(self.recent, "finding"))
        };
        if self.older == 0 { recent } else { format!("{recent}; {} still open", count(self.older, "older finding")) }
    }

    /// The bad news first.
    pub fn verified(&self) -> String {
        let with = |state| self.sessions.iter().filter(|session| session.activity.tests == state).count();
        let states = [TestState::Failed, TestState::Stale, TestState::NotRun, TestState::Unknown, TestState::Passed];
        let present: Vec<TestState> = states.into_iter().filter(|&state| with(state) > 0).collect();
        match present.as_slice() {
            [] => tests_in_words(TestState::NotNeeded).to_owned(),
            [only] => tests_in_words(*only).to_owned(),
            _ => present
                .iter()
                .map(|&state| format!("{} ({})", tests_in_words(state), count(with(state), "session")))
                .collect::<Vec<_>>()
                .join(", "),
        }
    }
}

pub fn tests_in_words(state: TestState) -> &'static str {
    match state {
        TestState::NotNeeded => "no code changed",
        TestState::Passed => "tests passed after the last change",
        TestState::Failed => "the last test run failed",
        TestState::Stale => "code changed after the last test run",
        TestState::NotRun => "no tests were run",
        _ => "the test result cannot be read",
    }
}

/// A long path by its end, from the start of a folder's name if one fits.
fn tail(file: &str, most: usize) -> String {
    let Some((start, _)) = file.char_indices().rev().nth(most) else { return file.to_owned() };
    let end = &file[start..];
    format!("…{}", &end[end.find('/').unwrap_or(0)..])
}
