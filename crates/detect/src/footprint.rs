//! When a session was at work and what it did to files, so that sessions can be compared without their steps.

use std::collections::BTreeMap;

use assize_event::build;
use assize_event::wire::{CallKind, EditKind, Footprint, NoteKind, Role, Step, Touch, TouchKind, Trail};
use assize_shell::{Effect, GitAct, Options, Stash, is_known};
use assize_text::{clip, path};

use crate::model::{Act, Change, Deed, Fate, Op, Pos, Session, places};

/// A longer silence within a turn is an agent that waits for its person.
const LONGEST_SILENCE: i64 = 60 * 60 * 1000;
const READS_KEPT_FOR: i64 = 15 * 60 * 1000;
const QUOTE_CHARS: usize = 72;
const MOST_TOUCHES: usize = 256;

pub(crate) fn of(session: &Session) -> Footprint {
    let mut walk = Walk { session, trails: BTreeMap::new(), footprint: Footprint::default() };
    let changes = &session.files.changes;
    for (index, change) in changes.iter().enumerate().filter(|(_, change)| !change.is_denied) {
        walk.change(change, changes.get(index + 1).filter(|next| next.pos == change.pos));
    }
    session.deeds.iter().for_each(|deed| walk.deed(deed));
    for (step, content) in session.record.steps.iter().enumerate() {
        // The client shows the agent what changed.
        if let Step::Note(note) = content
            && let (NoteKind::FileChanged, Some(file)) = (note.kind, &note.name)
        {
            walk.read(Pos::at(step), &path::join(&session.record.cwd, file));
        }
    }
    let Walk { trails, mut footprint, .. } = walk;
    footprint.turns = turns(&session.record.steps, &footprint.waits);
    footprint.trails = trails.into_iter().map(|(path, touches)| trail(path, touches)).collect();
    // Of a file that it only read, all that matters is whether it may still be relying on it.
    let horizon = footprint.turns.last().map_or(i64::MAX, |turn| turn[1] - READS_KEPT_FOR);
    footprint.trails.retain(|trail| trail.touches.iter().any(|it| it.kind != TouchKind::Read || it.time >= horizon));
    footprint
}

fn trail(path: String, mut placed: Vec<(Pos, Touch)>) -> Trail {
    placed.sort_by_key(|(pos, touch)| (*pos, touch.kind != TouchKind::Read));
    let mut touches: Vec<Touch> = Vec::new();
    for (_, touch) in placed {
        touches.pop_if(|last| last.kind == TouchKind::Read && touch.kind == TouchKind::Read);
        touches.push(touch);
    }
    touches.drain(..touches.len().saturating_sub(MOST_TOUCHES));
    build!(Trail { path, touches })
}

/// Each agent works from what it is told until its last step before it is told the next thing.
fn turns(steps: &[Step], waits: &[[i64; 2]]) -> Vec<[i64; 2]> {
    let (mut since, mut pieces) = (BTreeMap::<Option<&str>, i64>::new(), Vec::new());
    for step in steps.iter().filter(|step| !matches!(step, Step::Note(_))) {
        let Some(time) = millis(step) else { continue };
        let agent = step.at().agent.as_deref();
        let before = since.insert(agent, time);
        match step {
            Step::Message(message) if message.role != Role::Agent => continue,
            Step::Result(result) if result.call.is_none() => continue,
            Step::Call(call) if call.by_human || matches!(call.kind, CallKind::Plan | CallKind::Delegate) => {
                since.remove(&agent);
            }
            _ => {}
        }
        let is_at_work = |before: &i64| (0..=LONGEST_SILENCE).contains(&(time - before));
        let start = before.filter(|before| is_at_work(before) && waits.binary_search(&[*before, time]).is_err());
        pieces.push([start.unwrap_or(time), time]);
    }
    pieces.sort_unstable();
    pieces.dedup_by(|next, last| {
        let joins = next[0] <= last[1];
        last[1] = if joins { last[1].max(next[1]) } else { last[1] };
        joins
    });
    pieces
}

fn millis(step: &Step) -> Option<i64> {
    step.at().time.map(|time| time.as_millisecond())
}

struct Walk<'s, 'r> {
    session: &'s Session<'r>,
    trails: BTreeMap<String, Vec<(Pos, Touch)>>,
    footprint: Footprint,
}

impl Walk<'_, '_> {
    fn add(&mut self, pos: Pos, file: &str, touch: Touch) {
        if is_known(file) && !file.contains(['*', '?']) {
            self.trails.entry(self.session.record.shown(file).to_owned()).or_default().push((pos, touch));
        }
    }

    fn time_of(&self, step: usize) -> Option<i64> {
        millis(self.session.record.steps.get(step)?)
    }

    /// When its result came. Until then, a call may have been waiting for approval.
    fn end_of(&self, deed: &Deed) -> Option<i64> {
        deed.results.first().and_then(|(step, _)| self.time_of(*step)).or(self.time_of(deed.step))
    }

    fn time_at(&self, pos: Pos) -> Option<i64> {
        let deed = self.session.deed(pos);
        if deed.call.edits.is_empty() { self.time_of(pos.step) } else { self.end_of(deed) }
    }

    fn cited(&self, kind: TouchKind, pos: Pos, quote: &str) -> Option<Touch> {
        let call = self.session.deed(pos).call;
        let quote = clip(quote.trim().lines().next().unwrap_or_default(), QUOTE_CHARS).to_owned();
        let (line, step) = (call.at.line, call.at.line.is_none().then(|| call.id.clone()));
        Some(build!(Touch { kind, time: self.time_at(pos)?, line, step, file: call.at.file.clone(), quote }))
    }

    fn read(&mut self, pos: Pos, file: &str) {
        if let Some(time) = self.time_of(pos.step) {
            self.add(pos, file, build!(Touch { kind: TouchKind::Read, time }));
        }
    }

    /// `next` is the following change of the same command: for a move, its other end.
    fn change(&mut self, change: &Change, next: Option<&Change>) {
        let (record, deed) = (self.session.record, self.session.deed(change.pos));
        let edit = deed.call.edits.get(change.pos.part);
        let (file, inner) = (&change.path, record.shown(&change.path));
        let is_by_product = || {
            matches!(self.session.act(change.pos).command.program(), "touch" | "rmdir" | "chmod")
                || places::is_generated(inner)
                || places::is_named_scratch(inner)
        };
        let is_nobodys =
            inner.starts_with(".git/") || file.starts_with("/dev/") || assize_rules::agents::is_client_state(file);
        if is_nobodys || places::is_scratch(file, &record.root) || edit.is_none() && is_by_product() {
            return;
        }
        let kind = match change.op {
            Op::Create if deed.results.iter().any(|(_, result)| result.created) => TouchKind::Create,
            Op::Create | Op::Write => TouchKind::Write,
            Op::Edit if edit.is_some_and(|edit| edit.kind == EditKind::Write) => TouchKind::Write,
            Op::Edit => TouchKind::Edit,
            Op::Delete => TouchKind::Delete,
            Op::MoveAway => TouchKind::Move,
        };
        let (old, new) = (Lines::of(&change.old), Lines::of(&change.new));
        let (came, went) = (new.longest_outside(&old), old.longest_outside(&new));
        let typed = edit.is_none().then(|| deed.evidence(change.pos.part, "").quote);
        let quote = typed.as_deref().or(came.or(went).map(|(_, line)| line)).unwrap_or_default();
        let Some(mut touch) = self.cited(kind, change.pos, quote) else {
            self.footprint.untimed += 1;
            return;
        };
        touch.undone = change.undone.and_then(|undone| self.time_at(undone));
        touch.to = next.filter(|_| kind == TouchKind::Move).map(|next| record.shown(&next.path).to_owned());
        // What was cut from the record is not missing from the file.
        if !deed.call.cut {
            (touch.added, touch.removed) = (came.map_or(0, |(hash, _)| hash), went.map_or(0, |(hash, _)| hash));
            touch.delta = new.sum().wrapping_sub(old.sum());
            if kind == TouchKind::Write && !new.0.is_empty() {
                touch.set_lines(&new.0.iter().map(|(hash, _)| *hash).collect::<Vec<_>>());
            }
        }
        self.add(change.pos, file, touch);
    }

    fn deed(&mut self, deed: &Deed) {
        if let (CallKind::Read, Some(file), true) = (deed.call.kind, &deed.call.path, deed.fate().took_effect()) {
            self.read(Pos::at(deed.step), &deed.resolve(file));
        }
        for act in deed.acts().filter(|act| !matches!(act.fate(), Fate::Denied | Fate::Skipped)) {
            for effect in act.command.effects.iter().filter(|_| act.is_agents()) {
                if let Effect::Read(file) = effect {
                    self.read(act.pos, file);
                }
            }
            let (program, times) = (act.command.program(), self.time_of(deed.step).zip(self.end_of(deed)));
            match (program, act.command.args(), times) {
                ("git", ..) => self.git(&act),
                ("assize", [first, args @ ..], Some((time, _))) if first == "overlap" => {
                    let actor = Options::parse(args, "--as").value("--as").filter(|actor| is_known(actor));
                    self.footprint.claimed_as.extend(actor.map(|actor| (actor.to_owned(), time)));
                }
                (.., Some((start, end))) if assize_rules::agents::PROGRAMS.contains(&program) => {
                    let waits = &mut self.footprint.waits;
                    waits.insert(waits.partition_point(|wait| *wait < [start, end]), [start, end]);
                }
                _ => {}
            }
        }
    }

    fn git(&mut self, act: &Act) {
        let Some((git, what)) = act.git() else { return };
        let root = &self.session.record.root;
        let (kind, paths) = match what {
            GitAct::Commit { .. } if act.fate() != Fate::Failed => (TouchKind::Commit, vec![git.cwd]),
            GitAct::Integrate => (TouchKind::Integrate, vec![git.cwd]),
            _ if !act.is_agents() || !act.fate().took_effect() => return,
            GitAct::Restore { paths, .. } => (TouchKind::Restore, paths),
            GitAct::Clean { paths } => (TouchKind::Clean, paths),
            GitAct::Stash(Stash::Push) => {
                let is_back = self.session.files.detours.starts_at(act.pos);
                if is_back || act.deed.output.contains("No local changes to save") {
                    return;
                }
                let options = Options::parse(git.args, "-m --message");
                let paths = match options.operands.as_slice() {
                    [] | ["push"] | ["save", ..] if path::is_within(&git.cwd, root) => vec![root.clone()],
                    [] | ["push"] | ["save", ..] => vec![git.cwd],
                    ["push", files @ ..] | files => files.iter().map(|file| path::join(&git.cwd, file)).collect(),
                };
                (TouchKind::Restore, paths)
            }
            _ => return,
        };
        let touch = match kind {
            TouchKind::Commit | TouchKind::Integrate => self.end_of(act.deed).map(|time| build!(Touch { kind, time })),
            _ => self.cited(kind, act.pos, &act.evidence("").quote),
        };
        if let Some(touch) = touch {
            paths.iter().for_each(|file| self.add(act.pos, file, touch.clone()));
        }
    }
}

/// The lines of a text that are not blank, in the order of their hashes.
struct Lines<'t>(Vec<(u32, &'t str)>);

impl<'t> Lines<'t> {
    fn of(text: &'t str) -> Lines<'t> {
        let fnv = |line: &str| {
            line.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
        };
        let lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
        let mut hashed: Vec<_> = lines.map(|line| (fnv(line), line)).collect();
        hashed.sort_unstable_by_key(|(hash, _)| *hash);
        Lines(hashed)
    }

    fn longest_outside(&self, other: &Lines) -> Option<(u32, &'t str)> {
        let is_new = |(hash, _): &&(u32, &str)| other.0.binary_search_by_key(hash, |(hash, _)| *hash).is_err();
        self.0.iter().filter(is_new).max_by_key(|(_, line)| line.len()).copied()
    }

    fn sum(&self) -> u32 {
        self.0.iter().fold(0, |sum, (hash, _)| sum.wrapping_add(*hash))
    }
}
