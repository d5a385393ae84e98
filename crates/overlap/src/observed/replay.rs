//! Plays all sessions' touches in the order of time, and holds each write against the few before it.

use std::collections::{BTreeMap, HashMap, VecDeque};

use assize_event::wire::TouchKind;
use assize_text::path;

use super::worker::{Worker, intersect};
use super::{Act, Kind};
use crate::{DAY, MINUTE};

/// These two bounds keep the work, and the list, in proportion to the number of writes.
const WRITES_KEPT: usize = 32;
const MOST_OTHERS: usize = 3;
/// Work that has lain for longer may have been committed or dropped by a person, which no transcript shows.
const FRESH_FOR: i64 = 60 * MINUTE;

type Report<'r, 'a> = &'r mut dyn FnMut(Kind, &'a Act<'a>, &'a Act<'a>);

/// What a session last knew of a file.
#[derive(Clone, Copy, Default)]
struct View {
    /// When it last read it, or wrote all of it.
    seen: Option<i64>,
    /// When it last read it, or wrote any of it.
    touched: Option<i64>,
}

#[derive(Default)]
struct Disks<'a> {
    /// The latest writes to each file.
    written: BTreeMap<&'a str, VecDeque<&'a Act<'a>>>,
    /// The files with writes that no commit has followed: since when, and whether git tracks the file.
    uncommitted: BTreeMap<&'a str, (i64, Option<bool>)>,
    /// The latest writes to each path of each repository, in any checkout.
    in_repository: HashMap<(&'a str, &'a str), VecDeque<&'a Act<'a>>>,
    views: HashMap<(&'a str, &'a str), View>,
}

pub(super) fn run<'a>(acts: &'a [Act<'a>], report: Report<'_, 'a>) {
    let mut disks = Disks::default();
    let mut oldest = acts.iter().peekable();
    for act in acts {
        while let Some(old) = oldest.next_if(|old| act.touch.time.saturating_sub(old.touch.time) > DAY) {
            disks.forget(old);
        }
        match act.touch.kind {
            TouchKind::Commit => disks.commit(act),
            TouchKind::Restore | TouchKind::Clean | TouchKind::Delete => disks.discard(act, report),
            _ => {}
        }
        if act.is_write() {
            disks.compare_on_disk(act, report);
            disks.compare_in_repository(act, report);
            disks.write(act);
        }
        if act.is_write() || act.touch.kind == TouchKind::Read {
            let view = disks.views.entry((act.worker.family, &act.place.path)).or_default();
            view.touched = Some(act.touch.time);
            view.seen = if act.touch.kind == TouchKind::Edit { view.seen } else { view.touched };
        }
    }
}

fn keep<'a>(writes: &mut VecDeque<&'a Act<'a>>, act: &'a Act<'a>) {
    writes.truncate(WRITES_KEPT - 1);
    writes.push_front(act);
}

/// The writes of the last few other sessions that still stood at the time of this act, the latest first.
fn others<'a>(writes: Option<&VecDeque<&'a Act<'a>>>, act: &'a Act<'a>) -> Vec<&'a Act<'a>> {
    let (now, mut families) = (act.touch.time, Vec::new());
    let stands = |write: &&Act| {
        write.touch.undone.is_none_or(|undone| undone > now)
            && now.saturating_sub(write.touch.time) <= DAY
            && write.worker.is_beside(act.worker)
    };
    let is_among_last = |write: &&'a Act<'a>| {
        if families.len() < MOST_OTHERS && !families.contains(&write.worker.family) {
            families.push(write.worker.family);
        }
        families.contains(&write.worker.family)
    };
    writes.into_iter().flatten().copied().filter(stands).filter(is_among_last).collect()
}

fn is_fresh(write: &Act, now: i64) -> bool {
    now.saturating_sub(write.worker.stretch_at(write.touch.time)[1]) <= FRESH_FOR
}

/// Whether the writer was still at work during the other's turn.
fn is_at_work(write: &Act, other: &Worker, now: i64) -> bool {
    let (stretch, turn) = (write.worker.stretch_at(write.touch.time), other.turn_at(now));
    write.worker.works_during([turn[0].max(stretch[0]), turn[1].min(stretch[1].saturating_add(1))])
}

impl<'a> Disks<'a> {
    /// Drops a file if this was its last write, so that commands on folders have only a day's files to go through.
    fn forget(&mut self, act: &Act) {
        let file = act.place.path.as_str();
        if act.is_write()
            && self.written.get(file).and_then(VecDeque::front).is_some_and(|last| std::ptr::eq(last.touch, act.touch))
        {
            self.written.remove(file);
            self.uncommitted.remove(file);
        }
    }

    /// The uncommitted files at or below a path. Git does not reach into another checkout.
    fn uncommitted_within(&self, folder: &str, is_git: bool) -> Vec<&'a str> {
        let below = format!("{}/", folder.trim_end_matches('/'));
        let inside = self.uncommitted.range(below.as_str()..).map(|(file, _)| *file);
        let is_reached = |file: &&str| {
            let checkout = self.written.get(file).and_then(VecDeque::front).map(|write| &write.place.checkout);
            !is_git || checkout.is_none_or(|own| !own.is_top || path::is_within(folder, &own.root))
        };
        let itself = self.uncommitted.get_key_value(folder).map(|(file, _)| *file);
        let inside: Vec<&str> = inside.take_while(|file| file.starts_with(&below)).filter(is_reached).collect();
        itself.into_iter().chain(inside).filter_map(|file| Some(*self.uncommitted.get_key_value(file)?.0)).collect()
    }

    /// Which files a commit took is not on record, so all count as safe.
    fn commit(&mut self, act: &Act) {
        let root = &act.place.checkout.root;
        for file in self.uncommitted_within(if root.is_empty() { &act.place.path } else { root }, true) {
            self.uncommitted.remove(file);
        }
    }

    fn discard(&mut self, act: &'a Act<'a>, report: Report<'_, 'a>) {
        let kind = act.touch.kind;
        for file in self.uncommitted_within(&act.place.path, kind != TouchKind::Delete) {
            let (since, is_tracked) = self.uncommitted[file];
            // One deleted file is a write like any other.
            let is_spared = match kind {
                TouchKind::Restore => is_tracked != Some(true) && file != act.place.path,
                TouchKind::Clean => is_tracked != Some(false),
                _ => file == act.place.path,
            };
            if is_spared {
                continue;
            }
            self.uncommitted.remove(file);
            for write in others(self.written.remove(file).as_ref(), act).into_iter().rev() {
                if write.touch.time >= since && is_fresh(write, act.touch.time) {
                    report(if kind == TouchKind::Restore { Kind::Reverted } else { Kind::Overwritten }, write, act);
                }
            }
        }
    }

    fn compare_on_disk(&self, act: &'a Act<'a>, report: Report<'_, 'a>) {
        let (file, touch, now) = (act.place.path.as_str(), act.touch, act.touch.time);
        let view = self.views.get(&(act.worker.family, file)).copied().unwrap_or_default();
        // It only takes back what the same session did.
        if touch.undone == Some(now) {
            return;
        }
        for write in others(self.written.get(file), act).into_iter().rev() {
            let (theirs, then) = (write.touch, write.touch.time);
            let has_seen_it = view.seen.is_some_and(|seen| seen >= then);
            let is_committed = self.uncommitted.get(file).is_none_or(|(since, _)| then < *since);
            let is_stale = view.touched.is_some_and(|last| last < then && last >= act.worker.stretch_at(now)[0]);
            let is_at_once = is_stale || is_at_work(write, act.worker, now) && !(is_committed && has_seen_it);
            let is_blind = !has_seen_it && (view.seen.is_some() || is_fresh(write, now));
            let is_there = !matches!(theirs.kind, TouchKind::Delete | TouchKind::Move);
            let is_lost = match touch.kind {
                TouchKind::Write => match touch.lacks_line(theirs.added) {
                    Some(lacks) => lacks && (is_blind || is_at_once),
                    None => is_blind,
                },
                TouchKind::Delete => is_at_once || is_blind && !is_committed,
                _ => is_at_once && touch.removed != 0 && touch.removed == theirs.added,
            };
            if touch.delta != 0 && touch.delta.wrapping_add(theirs.delta) == 0 && is_fresh(write, now) {
                report(Kind::Reverted, write, act);
            } else if is_lost && is_there {
                report(Kind::Overwritten, write, act);
            } else if is_at_once {
                report(Kind::BothWrote, write, act);
            }
        }
    }

    fn compare_in_repository(&mut self, act: &'a Act<'a>, report: Report<'_, 'a>) {
        let (place, now) = (&act.place, act.touch.time);
        if place.checkout.root.is_empty() || act.touch.undone.is_some() {
            return;
        }
        let writes = self.in_repository.entry((&place.checkout.project, place.inner())).or_default();
        for write in others(Some(writes), act).into_iter().rev() {
            let then = write.touch.time;
            if write.place.path != place.path
                && intersect(write.worker.stretch_at(then), act.worker.stretch_at(now))
                && !act.worker.has_taken_in(write.worker, then, now)
            {
                report(Kind::MergeToCome, write, act);
            }
        }
        keep(writes, act);
    }

    fn write(&mut self, act: &'a Act<'a>) {
        let (file, touch) = (act.place.path.as_str(), act.touch);
        if let Some(to) = &act.to {
            // The file's past goes with it.
            let past = self.written.get(file).cloned().unwrap_or_default();
            self.written.entry(&to.path).or_default().extend(past);
            if let Some(&state) = self.uncommitted.get(file) {
                self.uncommitted.insert(&to.path, state);
            }
        }
        let writes = self.written.entry(file).or_default();
        if touch.kind == TouchKind::Create || writes.front().is_some_and(|last| !is_fresh(last, touch.time)) {
            self.uncommitted.remove(file);
        }
        if matches!(touch.kind, TouchKind::Create | TouchKind::Delete | TouchKind::Move) {
            writes.clear();
        }
        keep(writes, act);
        let is_tracked = match touch.kind {
            TouchKind::Create => Some(false),
            TouchKind::Write => self.views.contains_key(&(act.worker.family, file)).then_some(true),
            _ => Some(true),
        };
        self.uncommitted.entry(file).or_insert((touch.time, is_tracked));
    }
}
