//! Which commit a session started from.

use assize_event::wire::{Proof, SessionBegin};
use gix::Commit;

use crate::repositories::Repository;

pub(crate) fn first_parents(tip: Commit<'_>) -> impl Iterator<Item = Commit<'_>> {
    // A shallow clone ends where a parent is absent.
    std::iter::successors(Some(tip), |commit| commit.parent_ids().next()?.object().ok()?.try_into_commit().ok())
}

/// The commit that the client named, else the one that the branch had at the time, else the default branch's.
pub(crate) fn commit_of<'a>(
    git: &'a gix::Repository,
    repository: &Repository,
    begin: &SessionBegin,
) -> Option<(Commit<'a>, Proof)> {
    if let Some(named) = begin.commit.as_deref().and_then(|hex| by_hash(git, hex)) {
        return Some((named, Proof::Commit));
    }
    let started = begin.started?.as_second();
    let branches = [begin.branch.as_deref(), repository.default_branch.as_deref(), Some("main"), Some("master")];
    let references = branches
        .into_iter()
        .flatten()
        .flat_map(|name| [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")]);
    let tips = references.filter_map(|name| git.find_reference(name.as_str()).ok()?.peel_to_commit().ok());
    let at_the_time = |tip| first_parents(tip).find(|commit| commit.time().is_ok_and(|time| time.seconds <= started));
    tips.chain(git.head_commit().ok()).find_map(at_the_time).map(|commit| (commit, Proof::Time))
}

/// Only a hash is looked up: text from a transcript is never read as a revision expression.
fn by_hash<'a>(git: &'a gix::Repository, hex: &str) -> Option<Commit<'a>> {
    let prefix = gix::hash::Prefix::from_hex(hex).ok()?;
    let id = git.objects.lookup_prefix(prefix, None).ok()??.ok()?;
    git.find_commit(id).ok()
}
