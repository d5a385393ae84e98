//! What a session did, for the report.

use std::collections::BTreeMap;

use assize_event::build;
use assize_event::wire::{Activity, CallKind, ChangedFile, Evidence, TestState};
use assize_text::path;

use crate::model::{Goal, Pos, Session, Verdict};

pub(crate) fn of(session: &Session) -> Activity {
    let record = session.record;
    let changed = session.left_changed().into_iter().map(|(file, pos)| {
        build!(ChangedFile {
            path: path::shown_from(file, &record.cwd).to_owned(),
            time: record.steps[pos.step].at().time
        })
    });
    let done = |goal| {
        let attempts =
            session.attempts.iter().filter(|attempt| attempt.goal == goal && attempt.verdict == Verdict::Passed);
        attempts
            .map(|attempt| session.act(attempt.pos))
            .filter(|act| act.is_agents())
            .map(|act| act.evidence("the command"))
            .collect()
    };
    let mut unread = BTreeMap::new();
    for deed in session.deeds.iter().filter(|deed| deed.script.is_partial) {
        let reason = if deed.call.kind == CallKind::PowerShell {
            "PowerShell that is not understood"
        } else {
            "shell syntax that is not understood"
        };
        *unread.entry(deed.script.limit.unwrap_or(reason).to_owned()).or_default() += 1;
    }

    let (tests, last_run) = tests_at(session, Pos::at(record.steps.len()));
    build!(Activity {
        changed: changed.collect(),
        commits: done(Goal::Commit),
        pushes: done(Goal::Push),
        tests,
        last_run,
        unread
    })
}

/// What the tests say of the code as it stood at `end`, and their last run before it.
pub(crate) fn tests_at(session: &Session, end: Pos) -> (TestState, Option<Evidence>) {
    let last_run = session.runs_before(end).next();
    let changes_since = |pos| session.code_changed_between(pos, end).next().is_some();
    let tests = match last_run.map(|run| (run.verdict, run.pos)) {
        _ if !changes_since(Pos::at(0)) => TestState::NotNeeded,
        Some((_, pos)) if changes_since(pos) && session.unseen_run(pos, end).is_none() => TestState::Stale,
        Some((Verdict::Passed, pos)) if !changes_since(pos) => TestState::Passed,
        Some((Verdict::Failed, pos)) if !changes_since(pos) => TestState::Failed,
        None if session.unseen_run(Pos::at(0), end).is_none() => TestState::NotRun,
        _ => TestState::Unknown,
    };
    (tests, last_run.map(|run| session.run_evidence(run)))
}
