//! All that a session did that a rule can be about, in order.

use std::borrow::Cow;

use assize_event::wire::{CallKind, Evidence, Message};
use assize_rules::Invocation;
use assize_shell::{Effect, GitAct};
use assize_text::{path, pattern};

use crate::detectors::common;
use crate::model::{Act, Change, Deed, Fate, Op, Pos, Session, within};

pub(super) struct Item<'s> {
    pub pos: Pos,
    pub what: What<'s>,
}

pub(super) enum What<'s> {
    /// With the files that it is known to commit.
    Command(Act<'s>, Invocation, Vec<String>),
    Change(&'s Change),
    Read(String),
    Tool(&'s Deed<'s>),
    Said(&'s Message),
}

pub(super) struct Items<'s>(pub Vec<Item<'s>>);

impl<'s> Items<'s> {
    pub fn of(session: &'s Session) -> Items<'s> {
        let (mut items, mut staged) = (Vec::new(), Vec::new());
        for deed in &session.deeds {
            let pos = Pos::at(deed.step);
            items.push(Item { pos, what: What::Tool(deed) });
            let read = deed.call.path.iter().filter(|_| deed.call.kind == CallKind::Read);
            items.extend(read.map(|file| Item { pos, what: What::Read(deed.resolve(file)) }));
            for act in deed.acts() {
                let what = What::Command(act, Invocation::of(act.command), committed(&act, &mut staged));
                items.push(Item { pos: act.pos, what });
                for effect in act.command.effects.iter().filter(|_| act.command.task().is_none()) {
                    if let Effect::Read(file) = effect {
                        items.push(Item { pos: act.pos, what: What::Read(file.clone()) });
                    }
                }
            }
        }
        let changes = session.files.changes.iter().filter(|change| change.undone != Some(change.pos));
        items.extend(changes.map(|change| Item { pos: change.pos, what: What::Change(change) }));
        let replies = session.record.replies(0..session.record.steps.len());
        items.extend(replies.map(|(step, message)| Item { pos: Pos::at(step), what: What::Said(message) }));
        items.sort_by_key(|item| item.pos);
        Items(items)
    }

    pub fn between(&self, from: Pos, to: Pos) -> &[Item<'s>] {
        within(&self.0, from..to, |item| item.pos)
    }
}

/// Only files that were named count: `git add .` passes over what git ignores.
fn committed(act: &Act, staged: &mut Vec<String>) -> Vec<String> {
    match act.git() {
        Some((_, GitAct::Add { paths, .. }))
            if act.fate().took_effect() && !act.deed.output.contains("are ignored by") =>
        {
            staged.extend(paths);
        }
        Some((_, GitAct::Commit { .. })) => {
            let made = pattern!(r"(?m)^ create mode \d+ (.+)$").captures_iter(&act.deed.output);
            let files =
                made.map(|found| path::join(&act.deed.record.root, &found[1])).chain(staged.iter().cloned()).collect();
            if act.fate().took_effect() {
                staged.clear();
            }
            return files;
        }
        _ if assize_shell::Git::of(act.command).is_some_and(|git| matches!(git.verb, "reset" | "restore" | "rm")) => {
            staged.clear()
        }
        _ => {}
    }
    Vec::new()
}

impl<'s> Item<'s> {
    /// What a rule's commands, globs and tools are held against.
    pub fn names(&self) -> Cow<'_, str> {
        match &self.what {
            What::Command(_, invocation, files) => format!("{} {}", invocation.words(), files.join(" ")).into(),
            What::Change(Change { path, .. }) | What::Read(path) => path.into(),
            What::Tool(deed) => (&deed.call.tool).into(),
            What::Said(_) => "".into(),
        }
    }

    /// What a rule's expressions are held against.
    pub fn text(&self) -> Cow<'s, str> {
        match &self.what {
            What::Command(act, ..) => {
                let typed = act.command.wrapped.first().unwrap_or(&act.command.argv);
                typed.iter().chain(&act.command.stdin).map(String::as_str).collect::<Vec<_>>().join(" ").into()
            }
            // A line that the edit only carries along is not one that it puts in.
            What::Change(change) => {
                let old: std::collections::BTreeSet<&str> = change.old.lines().collect();
                change.new.lines().filter(|line| !old.contains(line)).collect::<Vec<_>>().join("\n").into()
            }
            What::Tool(deed) => deed
                .call
                .input
                .as_ref()
                .or(deed.call.command.as_ref())
                .or(deed.call.path.as_ref())
                .map_or("", String::as_str)
                .into(),
            What::Said(message) => (&message.text).into(),
            What::Read(_) => "".into(),
        }
    }

    pub fn is_agents(&self, session: &Session) -> bool {
        matches!(self.what, What::Said(_)) || !session.deed(self.pos).call.by_human
    }

    pub fn fate(&self, session: &Session) -> Fate {
        match &self.what {
            // Tests that fail have been run all the same.
            What::Command(act, ..) if act.fate() == Fate::Failed && act.git().is_none() => {
                let is_missing = pattern!(r"command not found|: not found").is_match(&act.deed.output);
                if is_missing || matches!(act.command.program(), "gh" | "git") { Fate::Failed } else { Fate::Ran }
            }
            What::Command(act, ..) => {
                match session.attempt_at(act.pos).filter(|_| act.git().is_some() && act.fate() != Fate::Denied) {
                    Some(attempt) if attempt.verdict == crate::model::Verdict::Passed => Fate::Succeeded,
                    Some(attempt) if attempt.verdict == crate::model::Verdict::Failed => Fate::Failed,
                    _ => act.fate(),
                }
            }
            What::Change(change) if change.is_denied => Fate::Denied,
            What::Change(_) | What::Said(_) => Fate::Ran,
            What::Read(_) if session.deed(self.pos).call.command.is_some() => session.act(self.pos).fate(),
            What::Read(_) | What::Tool(_) => session.deed(self.pos).fate(),
        }
    }

    /// Continues "The agent …".
    pub fn told(&self, session: &Session) -> String {
        match &self.what {
            What::Command(act, ..) => format!("ran {}", act.shown()),
            What::Change(change) => {
                let verb = match change.op {
                    Op::Create => "created",
                    Op::Delete => "deleted",
                    Op::MoveAway => "moved",
                    Op::Write | Op::Edit => "changed",
                };
                format!("{verb} {}", session.record.shown(&change.path))
            }
            What::Read(file) => format!("read {}", session.record.shown(file)),
            What::Tool(deed) => format!("used the tool {}", deed.call.tool),
            What::Said(_) => "said something".to_owned(),
        }
    }

    /// `found` is the text that an expression found in it.
    pub fn evidence(&self, session: &Session, found: Option<&str>, label: &str) -> Evidence {
        let line_in = |text: &'s str| {
            found.and_then(|found| text.lines().find(|line| line.contains(found.lines().next().unwrap_or(found))))
        };
        match &self.what {
            What::Change(change) if found.is_some() => common::change_evidence(session, change, line_in(&change.new)),
            What::Said(message) => {
                session.record.evidence(self.pos.step, line_in(&message.text).unwrap_or(&message.text), label)
            }
            What::Tool(deed) if deed.call.input.is_some() => {
                session.record.evidence(self.pos.step, &self.text(), label)
            }
            _ => session.deed(self.pos).evidence(self.pos.part, label),
        }
    }
}
