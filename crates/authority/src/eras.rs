//! Which commit was checked out during each part of a session, and what proves it.

use assize_event::wire::{Binding, Proof};
use gix::ObjectId;

use crate::history;
use crate::outline::Outline;
use crate::repositories::Located;
use crate::tree::Snapshot;

/// How many commits away from the session's another one is looked for.
const REACH: usize = 500;

#[derive(Clone, Copy)]
pub(crate) struct Era {
    /// The moment at which it starts.
    pub from: usize,
    pub commit: ObjectId,
    pub proof: Proof,
}

impl Era {
    pub fn binding(&self) -> Binding {
        if self.proof == Proof::Time { Binding::Partial } else { Binding::Bound }
    }
}

pub(crate) struct Eras<'a> {
    git: &'a gix::Repository,
    pub located: &'a Located,
    /// Never empty. The first starts with the session.
    pub all: Vec<Era>,
    /// Why an era that rests on time alone has no better proof, and what would give one.
    pub unproved: String,
}

impl<'a> Eras<'a> {
    /// The error says why there is none, and what would help.
    pub fn of(
        git: &'a gix::Repository,
        located: &'a Located,
        outline: &Outline,
        pin: Option<&str>,
    ) -> Result<Eras<'a>, String> {
        let mut eras = Eras { git, located, all: Vec::new(), unproved: String::new() };
        if let Some(commit) = pin.and_then(|pin| history::by_revision(git, pin)) {
            eras.push(0, commit, Proof::Operator);
            return Ok(eras);
        }
        let named = outline.begin.commit.as_deref().and_then(|hex| history::by_hash(git, hex));
        eras.unproved = eras.lack_of_proof(outline, named, pin);
        if !eras.follow_reflog(outline, named) {
            eras.follow_branch(outline, named);
        }
        if eras.all.is_empty() { Err(eras.lack_of_commit(outline)) } else { Ok(eras) }
    }

    pub fn snapshot(&self, commit: ObjectId) -> Option<Snapshot<'a>> {
        Snapshot::of(self.git, &self.located.repository, commit)
    }

    /// The era that a moment lies in.
    pub fn at(&self, moment: usize) -> Era {
        self.all[self.all.partition_point(|era| era.from <= moment).saturating_sub(1)]
    }

    /// The commits near the session on its branch and the default one, nearest first.
    pub fn nearby(&self, outline: &Outline) -> Vec<ObjectId> {
        let (lines, started) = (&self.located.repository.lines, started(outline).unwrap_or(i64::MAX));
        let around = |tip| {
            let distance = lines.at(self.git, tip, started).map_or(0, |(_, distance)| distance);
            lines.around(self.git, tip, distance, REACH)
        };
        self.latest(outline).into_iter().flat_map(around).collect()
    }

    /// The commits that those branches have today.
    pub fn latest(&self, outline: &Outline) -> Vec<ObjectId> {
        self.tips(outline.begin.branch.as_deref())
    }

    fn push(&mut self, from: usize, commit: ObjectId, proof: Proof) {
        if self.all.last().is_none_or(|last| last.commit != commit) {
            self.all.push(Era { from, commit, proof });
        }
    }

    /// A reflog that never had the commit which the client named is another checkout's, at the same path.
    fn follow_reflog(&mut self, outline: &Outline, named: Option<ObjectId>) -> bool {
        let reflog = self.located.is_own.then(|| self.located.repository.reflog(self.git));
        let is_at_hand = |commit: &ObjectId| self.git.has_object(commit);
        let Some(reflog) = reflog.filter(|reflog| named.map_or(outline.begin.commit.is_none(), |id| reflog.has(id)))
        else {
            return false;
        };
        let Some(started) = started(outline) else { return false };
        let Some(first) = reflog.at(started).filter(is_at_hand) else { return false };
        self.push(0, named.unwrap_or(first), Proof::Commit);
        let mut head = first;
        for (at, time) in times(outline, started) {
            if let Some(commit) = reflog.at(time).filter(|commit| *commit != head && is_at_hand(commit)) {
                head = commit;
                self.push(at, commit, Proof::Commit);
            }
        }
        true
    }

    fn follow_branch(&mut self, outline: &Outline, named: Option<ObjectId>) {
        named.into_iter().for_each(|commit| self.push(0, commit, Proof::Commit));
        let Some(started) = started(outline) else { return };
        let (git, lines) = (self.git, &self.located.repository.lines);
        let mut branch = outline.begin.branch.as_deref();
        let mut tips = self.tips(branch);
        let at_time = |tips: &[ObjectId], time| tips.iter().find_map(|&tip| Some((tip, lines.at(git, tip, time)?)));
        let Some((tip, (mut head, distance))) = at_time(&tips, started) else { return };
        match named {
            None => self.push(0, head, Proof::Time),
            // The checkout was somewhere else, so what happened on this branch says nothing of it.
            Some(named) if !lines.around(git, tip, distance, REACH).contains(&named) => return,
            Some(_) => {}
        }
        for (at, time) in times(outline, started) {
            let now = outline.moments[at].branch.as_deref().filter(|now| Some(*now) != branch);
            if now.is_some_and(|now| !self.located.repository.tips_of(git, now).is_empty()) {
                tips = self.tips(now);
            }
            branch = now.or(branch);
            if let Some((_, (commit, _))) = at_time(&tips, time).filter(|(_, (commit, _))| *commit != head) {
                head = commit;
                self.push(at, commit, Proof::Time);
            }
        }
    }

    /// The branch's, then the default branch's.
    fn tips(&self, branch: Option<&str>) -> Vec<ObjectId> {
        let repository = &self.located.repository;
        let branches = [branch, repository.default_branch.as_deref(), Some("main"), Some("master")];
        let named = branches.into_iter().flatten().flat_map(|branch| repository.tips_of(self.git, branch));
        let mut tips = Vec::new();
        for tip in named.chain(repository.head(self.git)) {
            tips.extend((!tips.contains(&tip)).then_some(tip));
        }
        tips
    }

    fn is_shallow(&self) -> bool {
        self.git.is_shallow().unwrap_or_default()
    }

    fn lack_of_proof(&self, outline: &Outline, named: Option<ObjectId>, pin: Option<&str>) -> String {
        let fetch = if self.is_shallow() { "`git fetch --unshallow`" } else { "fetch it" };
        let why = match (&outline.begin.commit, named, pin) {
            (.., Some(pin)) => return format!("this repository has no revision `{pin}`: give --pin one that it has"),
            (Some(commit), None, _) => {
                let commit = assize_text::clip(commit, 12);
                return format!("the repository lacks the session's commit {commit}: {fetch}, then `assize rebind`");
            }
            (Some(_), ..) => "the branch moved during the session, and no reflog shows that the checkout followed",
            _ if self.located.is_own => "the transcript names no commit, and the reflog does not reach back that far",
            _ => "the transcript names no commit, and the session's own checkout is not here",
        };
        format!("{why}: `--pin REV` says which commit applied")
    }

    fn lack_of_commit(&self, outline: &Outline) -> String {
        if self.is_shallow() {
            "the clone is shallow, and ends after the session: `git fetch --unshallow`, then `assize rebind`".into()
        } else if outline.begin.started.is_none() {
            "the transcript has no times: `--pin REV` says which commit applied".into()
        } else {
            "the repository has no commit from before the session: `--pin REV` names one".into()
        }
    }
}

fn started(outline: &Outline) -> Option<i64> {
    outline.begin.started.map(|time| time.as_second())
}

/// Each moment with the last second that was over by then: what happened in the same second may have come after it.
fn times(outline: &Outline, started: i64) -> impl Iterator<Item = (usize, i64)> {
    outline.moments.iter().enumerate().scan(started, |latest, (at, moment)| {
        *latest = moment.time.map_or(*latest, |time| (*latest).max(time - 1));
        Some((at, *latest))
    })
}
