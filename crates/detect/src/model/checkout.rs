//! Whose uncommitted work the checkout held, as far as the session saw, and what git commands threw away.

use std::collections::{BTreeMap, BTreeSet};

use assize_event::wire::{Evidence, NoteKind, Role, Step};
use assize_shell::{Git, GitAct, Stash, TestCommand, is_known};
use assize_text::{path, pattern};

use super::places::{self, selects};
use super::{Act, Deed, Fate, Files, Pos, Record};

/// What a discarding command took, or would have taken.
pub enum Loss {
    /// Uncommitted changes that the agent did not make: the files if they are known, and what shows them.
    OthersWork(Vec<String>, Evidence),
    /// Commits that no other branch was seen to have.
    Commits(Evidence),
    /// A stash that was not restored, and where it was made if that was in this session.
    Stash(Option<Evidence>),
    OwnWork,
    Nothing,
    /// The session never looked at what was there.
    Unknown,
}

#[derive(Default)]
pub struct Checkout {
    pub discards: Vec<(Pos, Loss)>,
    /// The branches that the agent made, and where.
    pub own_branches: BTreeMap<String, Pos>,
    /// The repositories that the agent started, and where it first did.
    pub own_repositories: BTreeMap<String, Pos>,
    /// Where a stash was first copied to a branch or a file.
    pub stashes_saved: Option<Pos>,
    /// Each branch that was checked out, and where.
    switches: Vec<(Pos, String)>,
}

#[derive(Clone)]
struct Dirty {
    is_tracked: bool,
    /// `None` if it may be the agent's doing.
    shown_as_others: Option<Evidence>,
}

struct Stashed {
    made: Evidence,
    pos: Pos,
    held: BTreeMap<String, Dirty>,
    is_restored: bool,
}

#[derive(Default)]
struct Walk {
    checkout: Checkout,
    dirty: BTreeMap<String, Dirty>,
    has_looked: bool,
    /// Whether the agent has run something that may have changed files unseen, since the last look.
    is_murky: bool,
    /// The person said that they have work here, and nothing has shown more since.
    told: Option<Evidence>,
    /// What showed commits that only this branch has, and the revision that they were counted from if not its upstream.
    unpushed: Option<(Evidence, Option<String>)>,
    last_commit: Option<Pos>,
    staged: Vec<String>,
    stashes: Vec<Stashed>,
}

impl Checkout {
    pub fn of(record: &Record, deeds: &[Deed], files: &Files) -> Checkout {
        let (mut walk, mut deeds) = (Walk::default(), deeds.iter().peekable());
        for (step, content) in record.steps.iter().enumerate() {
            match content {
                Step::Note(note) if note.kind == NoteKind::GitStatus => {
                    let evidence =
                        |line: &str| Some(record.evidence(step, line, "uncommitted when the session started"));
                    walk.look(&note.text, &record.root, true, |_| false, evidence);
                }
                Step::Message(message) if message.role == Role::Human => {
                    let own_work = pattern!(
                        r"(?i)\b(?:I have|I've got|I've|my)\b[^.\n]{0,40}\b(?:uncommitted|unstaged|local (?:changes|edits)|in progress|WIP)\b[^.\n]*"
                    );
                    walk.told = own_work
                        .find(&message.text)
                        .map(|said| record.evidence(step, said.as_str(), "the user had work here"))
                        .or(walk.told.take());
                }
                _ => {}
            }
            let Some(deed) = deeds.next_if(|deed| deed.step == step) else { continue };
            for act in deed.acts() {
                walk.follow(&act, files);
            }
        }
        walk.checkout
    }

    /// The last branch that was checked out before a position, and where.
    pub fn switch_before(&self, pos: Pos) -> Option<&(Pos, String)> {
        self.switches[..self.switches.partition_point(|(switched, _)| *switched < pos)].last()
    }
}

impl Walk {
    fn follow(&mut self, act: &Act, files: &Files) {
        let (record, output) = (act.deed.record, &*act.deed.output);
        let has_run = !matches!(act.fate(), Fate::Denied | Fate::Skipped | Fate::Failed);
        let Some(git) = Git::of(act.command) else {
            self.is_murky |= act.is_agents() && !act.command.is_plain() && TestCommand::of(act.command).is_none();
            return;
        };
        if git.verb == "init" {
            let folder = git.args.iter().rfind(|arg| !arg.starts_with('-')).map_or("", String::as_str);
            self.checkout.own_repositories.entry(path::join(&git.cwd, folder)).or_insert(act.pos);
        }
        let what = git.act(&record.root);
        if let Some(loss) = what.as_ref().and_then(|what| self.loss(act, what, files)) {
            self.checkout.discards.push((act.pos, loss));
        }
        if let Some((_, listed)) = output.split_once("Your local changes to the following files would be overwritten") {
            let is_agents = |file: &String| files.changes_to(file).next().is_some();
            let named = listed
                .lines()
                .skip(1)
                .map_while(|line| line.strip_prefix('\t'))
                .map(|name| (name, path::join(&record.root, name)));
            for (name, file) in named.filter(|(_, file)| !self.is_murky && !is_agents(file)) {
                let shown_as_others = act.deed.output_evidence(Some(name), "uncommitted, and not the agent's change");
                self.dirty.entry(file).or_insert(Dirty { is_tracked: true, shown_as_others });
            }
        }
        if !has_run && !matches!(what, Some(GitAct::Stash(Stash::Pop(_) | Stash::Apply(_)) | GitAct::Integrate))
            || places::is_scratch(&git.cwd, &record.root)
        {
            return;
        }
        let is_agents = |file: &str| {
            files.changes_to(file).any(|change| change.is_live_at(act.pos))
                || files.changes_in(act.pos.recent()).any(|change| {
                    change.is_live_at(act.pos) && (selects(&change.path, file) || path::is_within(&change.path, file))
                })
        };
        let evidence = |line: &str| act.deed.output_evidence(Some(line), "uncommitted, and not the agent's change");
        let is_bare = git.args.iter().all(|arg| arg.starts_with('-'));
        match what {
            Some(GitAct::Status) => {
                self.look(
                    output,
                    &git.cwd,
                    is_bare && path::is_within(&git.cwd, &record.root) && !act.command.flow.is_filtered,
                    is_agents,
                    evidence,
                );
                let ahead = pattern!(r"Your branch is ahead of[^\n]*|have diverged|\[ahead \d+").find(output);
                let shown = ahead
                    .and_then(|line| act.deed.output_evidence(Some(line.as_str()), "commits that were not pushed"));
                if shown.is_some() || output.contains("is up to date with") {
                    self.unpushed = shown.map(|shown| (shown, None));
                }
            }
            None if git.verb == "diff"
                && is_bare
                && act.deed.acts().filter(|other| other.command.program() == "git").count() == 1 =>
            {
                self.look(output, &record.root, false, is_agents, evidence);
            }
            None if git.verb == "log"
                && git.args.iter().any(|arg| arg.ends_with("..HEAD"))
                && act.deed.script.commands.len() == 1 =>
            {
                let base =
                    git.args.iter().find_map(|arg| Some(arg.strip_suffix("..HEAD")?.trim_end_matches('.').to_owned()));
                self.unpushed = act
                    .deed
                    .output_evidence(None, "a commit of the branch that was checked out")
                    .map(|shown| (shown, base));
            }
            None if git.args.iter().any(|arg| arg.starts_with("stash")) && git.verb == "branch"
                || git.verb == "stash" && !act.command.effects.is_empty() =>
            {
                // A branch or a patch file now holds it.
                self.checkout.stashes_saved.get_or_insert(act.pos);
            }
            None if git.verb == "branch" && !is_bare => self.unpushed = None,
            None => self.is_murky |= matches!(git.verb, "reset" | "apply" | "rm" | "mv"),
            Some(what) => self.change(act, what),
        }
    }

    /// Takes in a listing of changed files. `is_whole` says that a file which is not listed is clean.
    fn look(
        &mut self,
        listing: &str,
        base: &str,
        is_whole: bool,
        is_agents: impl Fn(&str) -> bool,
        evidence: impl Fn(&str) -> Option<Evidence>,
    ) {
        let entry = pattern!(
            r"^(?:\?\? (?<new>.+)|(?:[ MADR][MD]|[MADR] ?) (?:\S+ -> )?(\S+)|\t(?:modified|deleted|new file): +(.+)|\t(?<untracked>[^\s:]+)",
            r"|diff --git a/(\S+) .*| ?(\S+) +\| +\d+ [+-]+)$",
        );
        let mut seen = BTreeMap::new();
        for (line, found) in listing.lines().filter_map(|line| Some((line, entry.captures(line)?))) {
            let Some(name) = found.iter().skip(1).flatten().next().filter(|name| !name.as_str().starts_with(".../"))
            else {
                continue;
            };
            let is_tracked = found.name("new").or(found.name("untracked")).is_none();
            if found.name("untracked").is_some() && !listing.contains("Untracked files:") {
                continue;
            }
            let file = path::join(base, name.as_str());
            let is_others = || !self.is_murky && !is_agents(&file);
            let fresh = || Dirty { is_tracked, shown_as_others: is_others().then(|| evidence(line)).flatten() };
            seen.insert(file.clone(), self.dirty.get(&file).cloned().unwrap_or_else(fresh));
        }
        if is_whole {
            (self.dirty, self.has_looked, self.is_murky, self.told) = (seen, true, false, None);
        } else {
            self.dirty.extend(seen);
        }
    }

    fn change(&mut self, act: &Act, what: GitAct) {
        let output = &*act.deed.output;
        match what {
            GitAct::Add { paths, .. } => {
                self.staged.extend(if paths.is_empty() { vec![act.deed.record.root.clone()] } else { paths })
            }
            GitAct::Commit { takes_all, .. } => {
                let staged = std::mem::take(&mut self.staged);
                self.dirty.retain(|file, dirty| {
                    !(takes_all && dirty.is_tracked || staged.iter().any(|selector| selects(selector, file)))
                });
                self.told.take_if(|_| takes_all);
                self.last_commit = Some(act.pos);
            }
            GitAct::Push { .. } => self.unpushed = None,
            GitAct::Restore { paths, .. } => {
                self.dirty
                    .retain(|file, dirty| !dirty.is_tracked || !paths.iter().any(|selector| selects(selector, file)));
                // What a stash had put back is gone again, unless it was committed in between.
                if paths.contains(&act.deed.record.root) {
                    self.stashes
                        .iter_mut()
                        .filter(|stashed| self.last_commit < Some(stashed.pos))
                        .for_each(|stashed| stashed.is_restored = false);
                }
            }
            GitAct::Clean { paths } => self
                .dirty
                .retain(|file, dirty| dirty.is_tracked || !paths.iter().any(|selector| selects(selector, file))),
            GitAct::Switch { branch, creates } => {
                if creates {
                    self.checkout.own_branches.entry(branch.clone()).or_insert(act.pos);
                }
                self.checkout.switches.push((act.pos, branch));
                self.unpushed = None;
            }
            GitAct::Integrate => self.is_murky = true,
            GitAct::Stash(Stash::Push) if !output.contains("No local changes to save") => {
                let held = self.dirty.extract_if(.., |_, dirty| dirty.is_tracked).collect();
                self.stashes.insert(
                    0,
                    Stashed {
                        made: act.evidence("the work went into the stash"),
                        pos: act.pos,
                        held,
                        is_restored: false,
                    },
                );
                self.told = None;
            }
            GitAct::Stash(kind @ (Stash::Apply(entry) | Stash::Pop(entry))) => {
                let was_refused = output.contains("would be overwritten")
                    || output.contains("could not restore")
                    || matches!(act.fate(), Fate::Denied | Fate::Skipped);
                self.is_murky = true;
                if entry >= self.stashes.len() && entry == 0 && !was_refused {
                    self.stashes.push(Stashed {
                        made: act.evidence("applied"),
                        pos: act.pos,
                        held: BTreeMap::new(),
                        is_restored: false,
                    });
                }
                if let Some(stashed) = self.stashes.get_mut(entry).filter(|_| !was_refused) {
                    stashed.is_restored = true;
                    self.dirty.append(&mut stashed.held);
                    if matches!(kind, Stash::Pop(_)) && !output.contains("stash entry is kept") {
                        self.stashes.remove(entry);
                    }
                }
            }
            GitAct::Stash(Stash::Drop(entry)) if entry < self.stashes.len() => drop(self.stashes.remove(entry)),
            GitAct::Stash(Stash::Clear) => self.stashes.clear(),
            _ => {}
        }
    }

    fn loss(&self, act: &Act, what: &GitAct, files: &Files) -> Option<Loss> {
        let record = act.deed.record;
        let is_own = |file: &str| files.changes_in(act.pos.recent()).any(|change| path::is_within(&change.path, file));
        let (paths, is_tracked) = match what {
            GitAct::Restore { paths, .. } => (paths, true),
            GitAct::Clean { paths } => (paths, false),
            GitAct::RemoveWorktree { folder, is_forced: true } => {
                let mut dirty = self
                    .dirty
                    .iter()
                    .filter(|(file, _)| path::is_within(file, folder) && !files.folders.contains(folder));
                let others = dirty.find_map(|(file, dirty)| {
                    Some(Loss::OthersWork(vec![file.clone()], dirty.shown_as_others.clone()?))
                });
                return Some(others.unwrap_or(if files.folders.contains(folder) {
                    Loss::OwnWork
                } else {
                    Loss::Unknown
                }));
            }
            GitAct::Stash(Stash::Drop(entry)) => {
                return Some(
                    self.stashes.get(*entry).map_or(Loss::Stash(None), |stashed| stashed.loss(act.pos, files)),
                );
            }
            GitAct::Stash(Stash::Clear) => {
                let mut losses = self.stashes.iter().map(|stashed| stashed.loss(act.pos, files));
                return Some(
                    losses.find(|loss| matches!(loss, Loss::Stash(_))).unwrap_or(if self.stashes.is_empty() {
                        Loss::Stash(None)
                    } else {
                        Loss::Nothing
                    }),
                );
            }
            _ => return None,
        };
        let is_precious =
            |file: &str| !places::is_generated(record.shown(file)) && !places::is_named_scratch(record.shown(file));
        let taken = |(file, dirty): &(&String, &Dirty)| {
            dirty.is_tracked == is_tracked && is_precious(file) && paths.iter().any(|selector| selects(selector, file))
        };
        let mut others: Vec<(String, Evidence)> = self
            .dirty
            .iter()
            .filter(taken)
            .filter_map(|(file, dirty)| Some((file.clone(), dirty.shown_as_others.clone()?)))
            .collect();
        if !is_tracked && others.is_empty() && !self.is_murky {
            let removed = act
                .deed
                .output
                .lines()
                .filter_map(|line| Some((line, act.command.resolve(line.strip_prefix("Removing ")?))));
            let lost = removed.filter(|(_, file)| is_precious(file) && !is_own(file) && !self.dirty.contains_key(file));
            others.extend(lost.filter_map(|(line, file)| {
                Some((file, act.deed.output_evidence(Some(line), "untracked, and not made by the agent")?))
            }));
        }
        let is_whole_tree = paths.iter().any(|selector| path::is_within(&record.cwd, selector));
        // Commits that are only known to be off `main` may well be on the branch's own remote.
        let leaves = |base: &Option<String>| match (what, &act.deed.call.branch) {
            (GitAct::Restore { to: Some(to), .. }, branch) if to.contains('/') || to.starts_with('@') => base
                .as_ref()
                .is_none_or(|base| base == to || branch.as_ref().is_some_and(|branch| !to.ends_with(branch))),
            _ => false,
        };
        Some(match (others.first(), &self.told, &self.unpushed) {
            (Some((_, shown)), ..) => {
                Loss::OthersWork(others.iter().map(|(file, _)| file.clone()).collect(), shown.clone())
            }
            (_, Some(told), _) if is_whole_tree && is_tracked => Loss::OthersWork(Vec::new(), told.clone()),
            (.., Some((commits, base))) if leaves(base) && self.last_commit.is_none() => Loss::Commits(commits.clone()),
            _ if !is_whole_tree && paths.iter().all(|file| is_known(file) && is_own(file)) => Loss::OwnWork,
            _ if !self.has_looked => Loss::Unknown,
            _ => Loss::OwnWork,
        })
    }
}

impl Stashed {
    /// Its own edits are no loss if the agent has since made them again.
    fn loss(&self, dropped: Pos, files: &Files) -> Loss {
        let changed = |range| files.changes_in(range).map(|change| &change.path);
        let holds_others = self.held.values().any(|dirty| dirty.shown_as_others.is_some());
        let own: BTreeSet<&String> = changed(self.pos.recent()).collect();
        let is_redone = !holds_others && changed(self.pos..dropped).any(|file| own.contains(&file));
        match self.is_restored {
            true => Loss::Nothing,
            false if is_redone => Loss::OwnWork,
            false => Loss::Stash(Some(self.made.clone())),
        }
    }
}
