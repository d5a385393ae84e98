//! What commands do to files, and what takes that back.

use std::collections::BTreeSet;

use assize_shell::{Effect, GitAct, Patching, Stash};
use assize_text::{path, pattern};

use super::{Change, Files, MOST_EDITS_BACK, Op, fixed_start, sed};
use crate::model::places::selects;
use crate::model::{Act, Fate, Pos};

impl Files {
    pub(super) fn add_effect(&mut self, act: &Act, effect: &Effect) {
        let (pos, is_denied) = (act.pos, act.fate() == Fate::Denied);
        match effect {
            Effect::Write { path, text, appends } => {
                let op = if *appends && text.as_deref() != Some("") { Op::Edit } else { Op::Write };
                if text.as_deref() != Some("") || !self.first_seen.contains_key(path) || !appends {
                    self.add(pos, path, op, (String::new(), text.clone().unwrap_or_default()), is_denied);
                }
            }
            Effect::Modify { path, script: Some(script) } => {
                self.add(pos, path, Op::Edit, sed::substitution(script), is_denied);
                if !is_denied {
                    self.add_script(pos, path, script);
                }
            }
            Effect::Modify { path, script: None } => {
                // A program that writes a file which nothing has read has most likely made it.
                if act.command.is_interpreter() && !is_denied {
                    self.see(path, pos, true);
                }
                self.add(pos, path, Op::Edit, Default::default(), is_denied);
                if !is_denied && Patching::of(act.command).is_some_and(|patching| patching.is_reversed()) {
                    self.take_back(pos, path, |_, earlier| earlier.op == Op::Edit && earlier.new.is_empty());
                }
            }
            Effect::Delete { path, .. } => self.add(pos, path, Op::Delete, Default::default(), is_denied),
            Effect::Move { from, to } => self.add_move(pos, from, to, is_denied),
            Effect::Copy { from, to } if !self.restore(pos, from, to) => {
                self.backups.insert(to.clone(), (from.clone(), pos));
                self.add(pos, to, Op::Write, Default::default(), is_denied);
            }
            // `mkdir -p` of a folder whose files have come up makes nothing.
            Effect::MakeFolder(folder) if !is_denied && !self.has_found_within(folder) => {
                self.see(folder, pos, true);
                self.folders.insert(folder.clone());
            }
            Effect::Read(file) if !is_denied => self.see(file, pos, false),
            _ => {}
        }
    }

    fn add_script(&mut self, pos: Pos, file: &str, script: &str) {
        // One script may take out what several put in. Numbers hold only for the latest.
        while self.take_back(pos, file, |earlier, _| earlier.is_some_and(|earlier| sed::takes_back(script, earlier)))
            && script.starts_with('/')
        {}
        self.scripts.insert(self.changes.len() - 1, script.to_owned());
    }

    /// Undoes the change just added and the file's last live one, if that passes the test, which is given its script.
    fn take_back(&mut self, pos: Pos, file: &str, is_opposite: impl Fn(Option<&str>, &Change) -> bool) -> bool {
        let Some((&own, earlier)) = self.by_path.get(file).and_then(|indices| indices.split_last()) else {
            return false;
        };
        let last = earlier
            .iter()
            .rev()
            .take(MOST_EDITS_BACK)
            .find(|&&index| self.changes[index].is_live_at(pos) && self.changes[index].undone.is_none());
        let opposite = last.copied().filter(|index| {
            !self.changes[*index].is_committed
                && is_opposite(self.scripts.get(index).map(String::as_str), &self.changes[*index])
        });
        opposite
            .inspect(|&index| (self.changes[index].undone, self.changes[own].undone) = (Some(pos), Some(pos)))
            .is_some()
    }

    /// `patch` names the files that it changes, even where its diff is not on record.
    pub(super) fn add_reported_patches(&mut self, act: &Act) {
        let is_unread = !act.command.effects.iter().any(|effect| !matches!(effect, Effect::Read(_)));
        let Some(patching) =
            Patching::of(act.command).filter(|_| is_unread && act.is_agents() && act.fate().took_effect())
        else {
            return;
        };
        for found in pattern!(r"(?m)^patching file '?([^'\n]+)'?$").captures_iter(&act.deed.output) {
            self.add_effect(act, &Effect::Modify { path: path::join(&patching.cwd, &found[1]), script: None });
        }
    }

    pub(super) fn add_git(&mut self, act: &Act, what: GitAct) {
        let pos = act.pos;
        match what {
            GitAct::Commit { .. } if act.fate() != Fate::Perhaps => self
                .changes
                .iter_mut()
                .rev()
                .take_while(|change| !change.is_committed)
                .for_each(|change| change.is_committed = true),
            GitAct::Restore { paths, .. } => {
                let is_tracked = |change: &Change| !matches!(change.op, Op::Create) || paths.contains(&change.path);
                self.undo(pos, |change| {
                    !change.is_committed
                        && is_tracked(change)
                        && paths.iter().any(|selector| selects(selector, &change.path))
                });
            }
            GitAct::Clean { paths } => {
                let is_taken_in = |file: &&String| {
                    paths.iter().any(|selector| file.starts_with(fixed_start(selector)) && selects(selector, file))
                };
                let recent = self.changes.iter().rev().take_while(|change| change.pos >= pos.recent().start);
                let made = recent.map(|change| &change.path).filter(|file| self.is_made(file)).filter(is_taken_in);
                let made: BTreeSet<String> = made.cloned().collect();
                self.undo(pos, |change| !change.is_committed && made.contains(&change.path));
            }
            GitAct::Stash(Stash::Push) if !act.deed.output.contains("No local changes to save") => {
                self.stashes.push(pos)
            }
            GitAct::Stash(Stash::Pop(_) | Stash::Apply(_)) => {
                self.away.extend(self.stashes.pop().map(|stashed| stashed..pos))
            }
            // A folder or a `Makefile` looks like a branch, until git says what it did.
            GitAct::Switch { branch, creates: false }
                if pattern!(r"(?m)^Updated \d+ paths? from").is_match(&act.deed.output)
                    && !act.deed.output.contains("Switched to") =>
            {
                self.add_git(act, GitAct::Restore { paths: vec![act.command.resolve(&branch)], to: None })
            }
            GitAct::Switch { branch, creates: false } => match self.left.take() {
                Some((home, left)) if branch == "-" || home.as_ref().is_none_or(|home| *home == branch) => {
                    self.away.push(left..pos)
                }
                earlier => {
                    self.left = earlier.or_else(|| {
                        Some((act.deed.call.branch.clone().or_else(|| act.deed.record.branch.clone()), pos))
                    })
                }
            },
            _ => {}
        }
    }
}
