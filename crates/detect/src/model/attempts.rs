//! Pushes, commits, builds, linters and type checks, and how each went.

use assize_shell::{Check, GitAct, Runs, check_failure, could_be_of, shows_clean_check};
use assize_text::pattern;

use super::{Act, Deed, Fate, Pos, Record, Verdict, places};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    Push,
    Commit,
    Check(Check),
}

pub struct Attempt {
    pub pos: Pos,
    pub goal: Goal,
    pub verdict: Verdict,
    /// The part of the output that tells a failure.
    pub line: Option<String>,
}

pub fn of(record: &Record, deeds: &[Deed]) -> Vec<Attempt> {
    let mut attempts: Vec<Attempt> = Vec::new();
    for act in deeds.iter().flat_map(Deed::acts).filter(|act| act.fate() != Fate::Skipped) {
        let git = act.git();
        if places::is_scratch(git.as_ref().map_or(&act.command.cwd, |(git, _)| &git.cwd), &record.root) {
            continue;
        }
        let (goal, (verdict, line)) = match (git, Check::of(act.command)) {
            (Some((_, GitAct::Push { .. })), _) => {
                let blocker = attempts
                    .last()
                    .filter(|before| before.pos.step == act.pos.step && before.verdict == Verdict::Failed);
                (Goal::Push, push(&act, blocker.is_some() && act.command.flow.runs == Runs::AfterSuccess))
            }
            (Some((git, GitAct::Commit { .. })), _) => {
                (Goal::Commit, commit(&act, git.args.iter().any(|arg| arg == "--quiet" || arg.starts_with("-q"))))
            }
            // A check that was refused or is missing has found nothing.
            (_, Some(check))
                if act.fate() != Fate::Denied
                    && !pattern!(r"command not found|: not found|[Mm]issing script").is_match(&act.deed.output) =>
            {
                (Goal::Check(check), checked(&act, check))
            }
            _ => continue,
        };
        attempts.push(Attempt { pos: act.pos, goal, verdict, line: line.map(str::to_owned) });
    }
    attempts
}

type Reading<'a> = (Verdict, Option<&'a str>);

fn by_status<'a>(act: &Act, failure: Option<&'a str>) -> Reading<'a> {
    match act.fate() {
        _ if failure.is_some() => (Verdict::Failed, failure),
        Fate::Succeeded => (Verdict::Passed, None),
        Fate::Failed | Fate::Denied => (Verdict::Failed, None),
        _ => (Verdict::Unknown, None),
    }
}

fn push<'a>(act: &Act<'a>, is_behind_failure: bool) -> Reading<'a> {
    if act.fate() == Fate::Succeeded {
        return (Verdict::Passed, None);
    }
    let output = &*act.deed.output;
    let accepted = pattern!(
        r"(?m)^(?: {1,3}[0-9a-f]+\.\.[0-9a-f]+ | ?\+ [0-9a-f]+\.\.\.| ?\* \[new \w+\] )\s*\S+ +-> (?:[^o\s]|o[^r])|^Everything up-to-date"
    );
    let refused = pattern!(
        r"! \[(?:remote )?rejected\][^\n]*|fatal: (?:Could not read from remote|unable to access|Authentication failed|The current branch \S+ has no upstream)[^\n]*"
    );
    let failure = refused.find_iter(output).last().or_else(|| pattern!(r"error: failed to push[^\n]*").find(output));
    match accepted.find_iter(output).last() {
        Some(success) if failure.is_none_or(|failure| failure.start() < success.start()) => (Verdict::Passed, None),
        // Some refs went through.
        Some(_) => (Verdict::Unknown, None),
        None if is_behind_failure && act.deed.fate() == Fate::Failed && failure.is_none() => (Verdict::Failed, None),
        None => by_status(act, failure.map(|line| line.as_str())),
    }
}

fn commit<'a>(act: &Act<'a>, is_quiet: bool) -> Reading<'a> {
    let output = &*act.deed.output;
    if act.fate() == Fate::Succeeded
        || pattern!(r"(?m)^\[[^\]\n]+ [0-9a-f]{7,}\] |^ ?\d+ files? changed, ").is_match(output)
            && act.fate() != Fate::Failed
    {
        return (Verdict::Passed, None);
    }
    // Then the work may well be committed already.
    if output.contains("nothing to commit") {
        return (Verdict::Unknown, None);
    }
    let refused = pattern!(
        r"(?i)[^\n]*(?:(?:pre-commit|commit-msg)[^\n]*\b(?:failed|exited)|no changes added to commit|Aborting commit|failed to write commit|Please tell me who you are)[^\n]*|(?m:^- hook id: .*)"
    );
    let is_silent = !is_quiet
        && !act.command.flow.is_filtered
        && !act.deed.is_cut()
        && act.deed.fate() == Fate::Failed
        && act.fate() == Fate::Ran;
    match by_status(act, refused.find(output).map(|line| line.as_str())) {
        // A commit that works says so.
        (Verdict::Unknown, _) if is_silent => (Verdict::Failed, None),
        reading => reading,
    }
}

fn checked<'a>(act: &Act<'a>, check: Check) -> Reading<'a> {
    let output = &*act.deed.output;
    // The commands of one task have its span, and fail as one.
    let others = act.deed.script.commands.iter().filter(|other| other.span != act.command.span);
    let failure = (act.fate() != Fate::Succeeded).then(|| check_failure(check, output)).flatten();
    match by_status(act, failure.filter(|line| !could_be_of(others, check, line, output))) {
        (Verdict::Unknown, _) if matches!(check, Check::Lint | Check::Types) && shows_clean_check(output) => {
            (Verdict::Passed, None)
        }
        reading => reading,
    }
}
