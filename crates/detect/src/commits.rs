//! A session's commits, each with what had been verified before it.

use assize_event::wire::{Evidence, TestState};
use assize_event::{Error, Frame};

use crate::activity::tests_at;
use crate::model::{Attempt, Goal, Record, Session, Verdict};

const MOST_CHECKS: usize = 5;

pub struct Commit {
    pub command: Evidence,
    pub is_agents: bool,
    /// What the tests said of the code as it then was.
    pub tests: TestState,
    pub last_run: Option<Evidence>,
    /// The latest build, linter or type check of each kind since the commit before, and whether it passed.
    pub checks: Vec<(Evidence, Option<bool>)>,
}

/// Those that did not plainly fail, oldest first.
pub fn commits(frame: &Frame) -> Result<Vec<Commit>, Error> {
    let record = Record::of(frame)?;
    let (session, mut commits, mut checks) = (Session::of(&record), Vec::new(), Vec::new());
    for attempt in &session.attempts {
        match attempt.goal {
            Goal::Check(_) => {
                checks.retain(|earlier: &&Attempt| earlier.goal != attempt.goal);
                checks.push(attempt);
            }
            Goal::Commit if attempt.verdict != Verdict::Failed => {
                let (act, (tests, last_run)) = (session.act(attempt.pos), tests_at(&session, attempt.pos));
                let checks = checks.drain(..).take(MOST_CHECKS).map(|check| {
                    let is_known = matches!(check.verdict, Verdict::Passed | Verdict::Failed);
                    (session.act(check.pos).evidence("the check"), is_known.then_some(check.verdict == Verdict::Passed))
                });
                commits.push(Commit {
                    command: act.evidence("the commit"),
                    is_agents: act.is_agents(),
                    tests,
                    last_run,
                    checks: checks.collect(),
                });
            }
            _ => {}
        }
    }
    Ok(commits)
}
