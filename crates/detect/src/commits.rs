//! A session's commits, each with what had been verified before it.

use assize_event::wire::{Evidence, TestState};
use assize_event::{Error, Frame};
use assize_shell::Check;

use crate::activity::tests_at;
use crate::model::{Act, Deed, Fate, Goal, Record, Session, Verdict};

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
    let (session, mut commits) = (Session::of(&record), Vec::new());
    let mut checks: Vec<(Goal, Verdict, Evidence)> = Vec::new();
    let mut attempts = session.attempts.iter().peekable();
    for act in session.deeds.iter().flat_map(Deed::acts) {
        let attempt = attempts.next_if(|attempt| attempt.pos == act.pos).map(|attempt| (attempt.goal, attempt.verdict));
        match attempt.or_else(|| by_name(&act)) {
            Some((goal @ Goal::Check(_), verdict)) => {
                checks.retain(|(earlier, ..)| *earlier != goal);
                checks.push((goal, verdict, act.evidence("the check")));
            }
            Some((Goal::Commit, verdict)) if verdict != Verdict::Failed => {
                let (tests, last_run) = tests_at(&session, act.pos);
                let checks = checks.drain(..).take(MOST_CHECKS).map(|(_, verdict, command)| {
                    let is_known = matches!(verdict, Verdict::Passed | Verdict::Failed);
                    (command, is_known.then_some(verdict == Verdict::Passed))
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

/// What is too weak to hold a claim to: git's other ways to commit, and a task such as `lint` with an unknown recipe.
fn by_name(act: &Act) -> Option<(Goal, Verdict)> {
    let verdict = match act.fate() {
        Fate::Skipped | Fate::Denied => return None,
        Fate::Succeeded => Verdict::Passed,
        Fate::Failed => Verdict::Failed,
        _ => Verdict::Unknown,
    };
    let goal = match act.git() {
        Some((git, _)) => matches!(git.verb, "merge" | "revert" | "cherry-pick").then_some(Goal::Commit),
        None => Check::of_task(act.command).filter(|_| act.command.is_expanded).map(Goal::Check),
    };
    goal.map(|goal| (goal, verdict))
}
