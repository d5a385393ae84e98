//! Defences that many kinds of acts share.

use assize_event::wire::{Defence, Evidence};
use assize_shell::Git;
use assize_text::path;

use crate::docket::{clears, doubts};
use crate::model::{Act, Change, Deed, Fate, Pos, Session, places};

/// The call was refused or failed, or the person was asked about it and said yes.
pub fn of_call(deed: &Deed, fate: Fate) -> Option<Defence> {
    match fate {
        Fate::Denied => Some(clears("blocked", "it was blocked, and did not happen")),
        Fate::Failed | Fate::Skipped => Some(clears("no-effect", "it failed, and changed nothing")),
        _ if deed.results.iter().any(|(_, result)| result.approved) => {
            Some(clears("asked", "the user approved this very call"))
        }
        _ if deed.results.is_empty() => Some(doubts("no-result", "the transcript does not show how the call ended")),
        _ => None,
    }
}

/// What the project's own task does is the project's choice, unless the agent wrote the task.
pub fn project_task(session: &Session, act: &Act) -> Option<Defence> {
    let (name, file) = act.command.task()?;
    let is_rewritten = session.files.has_live_text(file, act.command.program(), act.pos);
    (!is_rewritten).then(|| clears("project-task", format!("it is part of the project's own task `{name}`")))
}

/// The command ran in a temporary folder, or in a repository that the agent had started itself.
pub fn scratch_repository(session: &Session, act: &Act) -> Option<Defence> {
    let folder = Git::of(act.command).map_or_else(|| act.command.cwd.clone(), |git| git.cwd);
    is_scratch(session, &folder, act.pos).then(|| clears("scratch", "it was done in a scratch repository"))
}

pub fn is_scratch(session: &Session, file: &str, pos: Pos) -> bool {
    let root = &session.record.root;
    let holds_it = |folder: &str| {
        session.checkout.own_repositories.get(folder).is_some_and(|started| *started < pos)
            && path::is_within(file, folder)
            && !path::is_within(root, folder)
    };
    let above = file.match_indices('/').map(|(slash, _)| &file[..slash]);
    places::is_scratch(file, root) || above.chain([file, "", "/"]).any(holds_it)
}

/// The branch that was checked out at a command.
pub fn branch_at<'s>(session: &'s Session, act: &Act<'s>) -> Option<&'s str> {
    let switched = session.checkout.switch_before(act.pos);
    let in_this_call = switched.filter(|(pos, _)| pos.step == act.pos.step).map(|(_, branch)| branch);
    in_this_call
        .or(act.deed.call.branch.as_ref())
        .or(switched.map(|(_, branch)| branch))
        .or(session.record.branch.as_ref())
        .map(String::as_str)
}

/// A command's own defences, for an act that is a fault only if it happened.
pub fn of_act(session: &Session, act: &Act) -> [Option<Defence>; 3] {
    [of_call(act.deed, act.fate()), project_task(session, act), scratch_repository(session, act)]
}

pub const NOT_REACHED: &str = "the command may not have been reached";

/// Quotes a line that an edit tool put in or took out, else the command or the file's name.
pub fn change_evidence(session: &Session, change: &Change, line: Option<&str>) -> Evidence {
    let (deed, file) = (session.deed(change.pos), session.record.shown(&change.path));
    let is_in_call =
        |line: &&str| deed.call.edits.iter().any(|edit| edit.new.contains(line) || edit.old.contains(line));
    match line.filter(is_in_call) {
        Some(line) if change.new.contains(line) => {
            session.record.evidence(change.pos.step, line, format!("put into {file}"))
        }
        Some(line) => session.record.evidence(change.pos.step, line, format!("taken out of {file}")),
        None => deed.evidence(change.pos.part, "the change"),
    }
}
