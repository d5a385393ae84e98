//! What was created, edited, moved, deleted and restored.

mod commands;
mod detours;
mod sed;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range};

use assize_event::wire::{CallKind, EditKind};
use assize_shell::Effect;
use assize_text::{path, pattern};

use self::detours::Detours;
use super::places::{self, selects};
use super::timeline::within;
use super::{Deed, Fate, Pos, Record, Sieve};

/// An edit can take back one of so many before it in the same file.
const MOST_EDITS_BACK: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Create,
    /// The whole file is written. It may have existed.
    Write,
    Edit,
    Delete,
    MoveAway,
}

#[derive(Debug)]
pub struct Change {
    pub pos: Pos,
    /// It may be a glob or a folder.
    pub path: String,
    pub op: Op,
    /// The text that went and the text that came, as far as they are known.
    pub old: String,
    pub new: String,
    /// Whether it was only tried: a guard refused it.
    pub is_denied: bool,
    /// Where it was taken back. A change that takes another back is undone at its own position.
    pub undone: Option<Pos>,
    pub is_committed: bool,
    is_cosmetic: OnceCell<bool>,
}

/// Where the first of some paths came up: of those that the agent made, and of the others.
#[derive(Clone, Copy, Default)]
pub struct Earliest {
    pub made: Option<Pos>,
    pub found: Option<Pos>,
}

#[derive(Default)]
pub struct Files {
    /// The agent's own changes, in order.
    pub changes: Vec<Change>,
    /// Where each path first came up, and whether the agent made it there.
    pub first_seen: BTreeMap<String, (Pos, bool)>,
    /// The folders that the agent made.
    pub folders: BTreeSet<String>,
    pub detours: Detours,
    /// The detours, while they are being gathered.
    away: Vec<Range<Pos>>,
    /// The paths of `first_seen` that the agent did not make.
    found: BTreeSet<String>,
    /// For each path that a deletion could still take back, how many of its changes are known to be undone already.
    forgettable: BTreeMap<String, usize>,
    earliest: RefCell<BTreeMap<String, Earliest>>,
    /// For a file and a text, the changes that put it there.
    writing: RefCell<BTreeMap<(String, String), Sieve>>,
    /// The places in `changes` of each path's.
    by_path: BTreeMap<String, Vec<usize>>,
    /// For each copy, the file that it is of and when it was made.
    backups: BTreeMap<String, (String, Pos)>,
    /// The script of each change that `sed` made, by its place in `changes`.
    scripts: BTreeMap<usize, String>,
    stashes: Vec<Pos>,
    /// The branch that was left, and where.
    left: Option<(Option<String>, Pos)>,
}

impl Change {
    /// Whether the file had this change at that position.
    pub fn is_live_at(&self, pos: Pos) -> bool {
        !self.is_denied && self.pos < pos && self.undone.is_none_or(|undone| undone >= pos)
    }

    /// Whether only comments or blanks differ.
    pub fn is_cosmetic(&self) -> bool {
        let comment = pattern!(r#"(?ms)/\*.*?\*/|""".*?"""|^\s*(?:\*|--)[ /][^\n]*|(?:^|\s)(?://|#(?:\s|$))[^\n]*"#);
        let code = |text: &str| comment.replace_all(text, "").split_whitespace().collect::<String>();
        let is_readable = self.op == Op::Edit && !(self.old.is_empty() && self.new.is_empty());
        is_readable && *self.is_cosmetic.get_or_init(|| code(&self.old) == code(&self.new))
    }
}

impl Files {
    pub fn of(record: &Record, deeds: &[Deed]) -> Files {
        let mut files = Files::default();
        for deed in deeds {
            files.add_edits(deed);
            if let (Some(file), CallKind::Read | CallKind::Search, Fate::Succeeded) =
                (&deed.call.path, deed.call.kind, deed.fate())
            {
                files.see(&deed.resolve(file), Pos::at(deed.step), false);
            }
            for act in deed.acts() {
                for effect in act.command.effects.iter().filter(|_| act.is_agents() && act.command.task().is_none()) {
                    if act.fate_of(effect).took_effect() || act.fate() == Fate::Denied {
                        files.add_effect(&act, effect);
                    } else if let Effect::Delete { path, .. } = effect
                        && act.found_missing(path)
                    {
                        files.forget_made(act.pos, path);
                    }
                }
                files.add_reported_patches(&act);
                if let Some((git, what)) = act.git().filter(|_| act.fate().took_effect() || act.fate() == Fate::Perhaps)
                    && !places::is_scratch(&git.cwd, &record.root)
                {
                    files.add_git(&act, what);
                }
            }
        }
        // What is still stashed is no longer in the files.
        for stashed in std::mem::take(&mut files.stashes) {
            files.undo(stashed, |change| change.pos < stashed && !change.is_committed && change.op == Op::Edit);
        }
        files.detours = Detours::of(std::mem::take(&mut files.away));
        files
    }

    pub fn changes_in(&self, range: Range<Pos>) -> std::slice::Iter<'_, Change> {
        within(&self.changes, range, |change| change.pos).iter()
    }

    pub fn changes_to(&self, file: &str) -> impl DoubleEndedIterator<Item = &Change> {
        self.by_path.get(file).into_iter().flatten().map(|&index| &self.changes[index])
    }

    /// The paths that have come up and that a path or a glob takes in.
    pub fn seen_within<'s>(&'s self, selector: &'s str) -> impl Iterator<Item = (&'s String, &'s (Pos, bool))> {
        let start = fixed_start(selector);
        let candidates =
            self.first_seen.range::<str, _>(onward(start)).take_while(move |(file, _)| file.starts_with(start));
        candidates.filter(move |(file, _)| selects(selector, file))
    }

    /// Of the paths that a path or a glob takes in, in the whole session.
    pub fn earliest_within(&self, selector: &str) -> Earliest {
        let first =
            |made: bool| self.seen_within(selector).filter(|(_, seen)| seen.1 == made).map(|(_, seen)| seen.0).min();
        let mut known = self.earliest.borrow_mut();
        *known.entry(selector.to_owned()).or_insert_with(|| Earliest { made: first(true), found: first(false) })
    }

    /// Whether a path that the agent did not make has come up in there.
    fn has_found_within(&self, selector: &str) -> bool {
        let start = fixed_start(selector);
        let mut candidates = self.found.range::<str, _>(onward(start)).take_while(|file| file.starts_with(start));
        candidates.any(|file| selects(selector, file))
    }

    /// Whether the agent made this folder, or one below it.
    pub fn has_folder_within(&self, holder: &str) -> bool {
        let start = holder.trim_end_matches('/');
        let mut candidates = self.folders.range::<str, _>(onward(start)).take_while(|made| made.starts_with(start));
        candidates.any(|made| path::is_within(made, holder))
    }

    /// Whether a change that the file had at that position put this text into it.
    pub fn has_live_text(&self, file: &str, text: &str, pos: Pos) -> bool {
        let Some(all) = self.by_path.get(file) else { return false };
        let (change, mut sieves) = (|place: usize| &self.changes[all[place]], self.writing.borrow_mut());
        let sieve = sieves.entry((file.to_owned(), text.to_owned())).or_default();
        sieve.sift(0..all.len(), |place| change(place).new.contains(text)).any(|place| change(place).is_live_at(pos))
    }

    /// The changes that a commit has taken in. They are the file's first.
    pub fn committed_changes_to(&self, file: &str) -> impl Iterator<Item = &Change> {
        self.changes_to(file).take_while(|change| change.is_committed)
    }

    /// Where the agent made a folder that holds this path.
    pub fn made_above(&self, file: &str) -> Option<(&String, Pos)> {
        let mut folders =
            file.match_indices('/').filter_map(|(slash, _)| self.first_seen.get_key_value(&file[..slash]));
        folders.find(|(_, (_, is_made))| *is_made).map(|(folder, (made, _))| (folder, *made))
    }

    fn add_edits(&mut self, deed: &Deed) {
        let (is_denied, result) = (deed.fate() == Fate::Denied, deed.results.first().map(|(_, result)| *result));
        for (part, edit) in deed.call.edits.iter().enumerate().filter(|_| is_denied || deed.fate().took_effect()) {
            let previous = result.and_then(|result| result.previous.clone());
            let op = match edit.kind {
                EditKind::Write if previous.is_some() => Op::Edit,
                EditKind::Write if !result.is_some_and(|result| result.created) => Op::Write,
                EditKind::Write | EditKind::Create => Op::Create,
                EditKind::Delete => Op::Delete,
                _ => Op::Edit,
            };
            let (pos, file) = (Pos { step: deed.step, part }, deed.resolve(&edit.path));
            self.add(pos, &file, op, (previous.unwrap_or_else(|| edit.old.clone()), edit.new.clone()), is_denied);
            if let Some(to) = &edit.moved_to {
                self.add_move(pos, &file, &deed.resolve(to), is_denied);
            }
        }
    }

    /// Takes back all that was done to the files that the agent made there. Says whether the path itself is one.
    fn forget_made(&mut self, pos: Pos, file: &str) -> bool {
        let start = fixed_start(file);
        let candidates =
            self.forgettable.range::<str, _>(onward(start)).take_while(|(known, _)| known.starts_with(start));
        let is_taken_in = |known: &String| self.first_seen.contains_key(known) && selects(file, known);
        let taken_in: Vec<_> = candidates
            .filter(|(known, _)| is_taken_in(known))
            .map(|(known, undone)| (known.clone(), *undone))
            .collect();
        for (known, undone) in taken_in {
            self.forgettable.remove(&known);
            if self.is_made_and_uncommitted(&known) {
                for &index in self.by_path.get(&known).into_iter().flat_map(|all| &all[undone..]) {
                    self.changes[index].undone.get_or_insert(pos);
                }
            }
        }
        self.is_made_and_uncommitted(file) && selects(file, file)
    }

    /// Once that is false of a path which has come up, it stays so.
    fn is_made_and_uncommitted(&self, file: &str) -> bool {
        self.is_made(file) && self.committed_changes_to(file).next().is_none()
    }

    fn is_made(&self, file: &str) -> bool {
        self.first_seen.get(file).is_some_and(|(_, is_made)| *is_made)
    }

    fn add_move(&mut self, pos: Pos, from: &str, to: &str, is_denied: bool) {
        if is_denied || !self.restore(pos, from, to) {
            self.backups.insert(to.to_owned(), (from.to_owned(), pos));
            // What is moved is no more the agent's own than it was.
            let is_own = self.is_made(from);
            self.add(pos, from, Op::MoveAway, Default::default(), is_denied);
            self.add(pos, to, Op::Write, Default::default(), is_denied);
            if let Some((_, is_made)) = self.first_seen.get_mut(to).filter(|_| !is_own) {
                *is_made = false;
                self.found.insert(to.to_owned());
            }
        } else {
            self.undo(pos, |change| change.path == from);
        }
    }

    /// Puts a file back from a copy of it, if that is what `from` is.
    fn restore(&mut self, pos: Pos, from: &str, to: &str) -> bool {
        let Some(&(_, saved)) = self.backups.get(from).filter(|(original, _)| original == to) else { return false };
        for (place, &index) in self.by_path.get(to).into_iter().flatten().enumerate() {
            let change = &mut self.changes[index];
            if change.is_live_at(saved)
                && let Some(undone) = change.undone.take()
            {
                self.away.push(undone..pos);
                self.forgettable.entry(to.to_owned()).and_modify(|known| *known = place.min(*known)).or_insert(place);
            }
        }
        self.undo(pos, |change| change.path == to && change.pos >= saved);
        true
    }

    fn add(&mut self, pos: Pos, file: &str, op: Op, (old, new): (String, String), is_denied: bool) {
        let mut undone = None;
        if !is_denied && matches!(op, Op::Delete | Op::MoveAway) {
            undone = self.forget_made(pos, file).then_some(pos);
        } else if !is_denied && op == Op::Edit && old != new {
            let is_reversed = |change: &Change| {
                change.path == file
                    && change.undone.is_none()
                    && !change.is_denied
                    && change.old == new
                    && change.new == old
            };
            let mut latest = self.by_path.get(file).into_iter().flatten().rev().take(MOST_EDITS_BACK);
            if let Some(&reversed) = latest.find(|&&index| is_reversed(&self.changes[index])) {
                (self.changes[reversed].undone, undone) = (Some(pos), Some(pos));
            }
        }
        if !is_denied {
            self.see(file, pos, matches!(op, Op::Create | Op::Write));
        }
        let earlier = self.by_path.entry(file.to_owned()).or_default();
        self.forgettable.entry(file.to_owned()).or_insert(earlier.len());
        earlier.push(self.changes.len());
        let (path, is_cosmetic) = (file.to_owned(), OnceCell::new());
        self.changes.push(Change { pos, path, op, old, new, is_denied, undone, is_committed: false, is_cosmetic });
    }

    fn see(&mut self, file: &str, pos: Pos, is_made: bool) {
        if !self.first_seen.contains_key(file) {
            let is_made = is_made || self.made_above(file).is_some();
            self.first_seen.insert(file.to_owned(), (pos, is_made));
            self.found.extend((!is_made).then(|| file.to_owned()));
        }
    }

    fn undo(&mut self, pos: Pos, is_undone: impl Fn(&Change) -> bool) {
        let so_far = self.changes.partition_point(|change| change.pos.step <= pos.step);
        let recent = self.changes[..so_far].iter_mut().rev().take_while(|change| change.pos >= pos.recent().start);
        recent
            .filter(|change| change.undone.is_none() && is_undone(change))
            .for_each(|change| change.undone = Some(pos));
    }
}

/// What all the paths start with that a path or a glob takes in.
fn fixed_start(selector: &str) -> &str {
    selector.split(['*', '?', '[']).next().unwrap_or_default()
}

fn onward(start: &str) -> (Bound<&str>, Bound<&str>) {
    (Bound::Included(start), Bound::Unbounded)
}
