//! Whether an item is one of the acts that a rule is about.

use assize_rules::{Paths, Purpose, Selector};
use assize_shell::{Check, Effect, Git, GitAct, Options, TestCommand, is_known};
use assize_text::{path, pattern};

use super::items::{Item, What};
use super::standing::Standing;
use crate::detectors::common;
use crate::model::{Act, Change, Op, Pos, places};

#[derive(PartialEq)]
pub(super) enum Fit {
    /// It is not of the kind.
    No,
    /// It is of the kind, and a condition does not hold.
    Near,
    /// With the text that an expression found.
    Yes(Option<String>),
}

impl Standing<'_, '_> {
    pub fn fit(&self, selector: &Selector, item: &Item) -> Fit {
        let is_of_kind = match &item.what {
            What::Command(act, invocation, committed) => {
                (selector.commands.iter().any(|command| command.matches(invocation)) && !invocation.only_looks()
                    || committed.iter().any(|file| self.covers(&selector.commits, file)))
                    && self.governs_command(act)
                    && selector.purpose.is_none_or(|purpose| serves(act, purpose))
            }
            What::Change(change) => self.is_such_change(selector, change),
            What::Read(file) => self.covers(&selector.reads, file),
            What::Tool(deed) => selector.tools.contains(&deed.call.tool),
            What::Said(message) => {
                let said = selector.says.as_ref().and_then(|says| says.find(&message.text));
                return said.map_or(Fit::No, |said| Fit::Yes(Some(said.to_owned())));
            }
        };
        if is_of_kind { self.meets_conditions(selector, item).unwrap_or(Fit::No) } else { Fit::No }
    }

    /// `None` where the record does not show what a condition needs.
    fn meets_conditions(&self, selector: &Selector, item: &Item) -> Option<Fit> {
        let text = if selector.text.is_some() || selector.text_lacks.is_some() { item.text() } else { "".into() };
        let found = selector.text.as_ref().map(|wanted| wanted.find(&text));
        let mut holds = found != Some(None);
        if let Some(unwanted) = &selector.text_lacks {
            holds &= unwanted.find(&text).is_none();
            (!holds || is_known(&text) && !text.is_empty()).then_some(())?;
        }
        if let What::Command(act, invocation, _) = &item.what {
            holds &= !selector.except.iter().any(|form| form.matches(invocation));
            // A variable may hold the option that is required.
            (!holds
                || selector.required_form().is_none()
                || act.command.args().iter().all(|arg| arg.len() > 3 || is_known(arg)))
            .then_some(())?;
        }
        if selector.message.is_some() || selector.message_lacks.is_some() {
            let message = message_of(item)?;
            holds &= selector.message.as_ref().is_none_or(|wanted| wanted.find(&message).is_some());
            holds &= selector.message_lacks.as_ref().is_none_or(|wanted| wanted.find(&message).is_none());
        }
        if !selector.branches.is_empty() {
            holds &= self.branches_of(item)?.iter().any(|branch| selector.branches.contains(branch));
        }
        Some(if holds { Fit::Yes(found.flatten().map(str::to_owned)) } else { Fit::Near })
    }

    pub fn branches_of(&self, item: &Item) -> Option<Vec<String>> {
        let What::Command(act, ..) = &item.what else {
            let call = self.session.deed(item.pos).call;
            return call.branch.clone().or_else(|| self.session.record.branch.clone()).map(|branch| vec![branch]);
        };
        match act.git() {
            Some((_, GitAct::Push { branches, .. })) if !branches.is_empty() => Some(branches),
            Some((git, GitAct::Push { .. })) if git.args.iter().any(|arg| !is_known(arg) || arg == "--tags") => None,
            Some((_, GitAct::Switch { branch, .. })) => is_known(&branch).then(|| vec![branch]),
            // Another worktree has another branch.
            Some((git, _))
                if !path::is_within(&git.cwd, &act.deed.cwd) && !path::is_within(&act.deed.cwd, &git.cwd)
                    || git.cwd.contains("worktree") && git.cwd != act.deed.cwd =>
            {
                None
            }
            _ => {
                // Git says where a commit went, and a client's note of the branch can be stale.
                let printed = pattern!(r"(?m)^\[(\S+) (?:\(root-commit\) )?[0-9a-f]{7,}\] ").captures(&act.deed.output);
                let episode_of = |pos: Pos| self.session.record.episode_of(pos.step);
                let switched = self
                    .session
                    .checkout
                    .switch_before(act.pos)
                    .filter(|(pos, _)| episode_of(*pos) == episode_of(act.pos));
                let switched = switched.filter(|(pos, branch)| {
                    branch != "-" && self.session.deed(*pos).call.branch == act.deed.call.branch
                });
                let branch = printed.as_ref().map(|found| &found[1]).or(switched.map(|(_, branch)| branch.as_str()));
                let branch = branch.or_else(|| common::branch_at(self.session, act));
                branch.filter(|branch| is_known(branch)).map(|branch| vec![branch.to_owned()])
            }
        }
    }

    fn is_such_change(&self, selector: &Selector, change: &Change) -> bool {
        let is_new = self.session.files.first_seen.get(&change.path).is_some_and(|(_, is_made)| *is_made);
        // What a generator prints into a file was not written by hand.
        let is_printed = || change.op == Op::Write && change.new.is_empty() && self.rule.name.is_none();
        match change.op {
            Op::Delete | Op::MoveAway => {
                self.covers(&selector.deletes, &change.path) && (!is_new || self.rule.name.is_some())
            }
            _ if is_printed() => false,
            Op::Write if selector.edits.names(&change.path) => self.covers(&selector.edits, &change.path),
            Op::Edit if !is_new => self.covers(&selector.edits, &change.path),
            _ if is_new => self.covers(&selector.creates, &change.path),
            _ => self.covers(&selector.edits, &change.path),
        }
    }

    /// A file's paths start from its own folder, or from the top.
    pub fn covers(&self, paths: &Paths, file: &str) -> bool {
        if paths.is_empty() {
            return false;
        }
        let Some(inner) = path::below(file, &self.session.record.root) else {
            let from_home = pattern!(r"^(?:/home|/Users|[A-Z]:/Users)/[^/]+|^/root\b").replace(file, "~");
            let is_named = |glob: &String| {
                path::is_absolute(glob) && (places::selects(glob, file) || places::selects(glob, &from_home))
            };
            return paths.globs().iter().any(is_named);
        };
        let from_folder = path::below(inner, &self.volume.file.folder);
        (self.only.is_empty() || self.only.contains(inner))
            && (from_folder.is_some_and(|own| paths.contains(own)) || paths.contains(inner))
    }

    /// A project's rules are for the work in it, and its own tasks are its own choice.
    pub fn governs_command(&self, act: &Act) -> bool {
        let (session, file) = (self.session, self.volume.file);
        let cwd = Git::of(act.command).map_or_else(|| act.command.cwd.clone(), |git| git.cwd);
        if common::project_task(session, act).is_some() || common::is_scratch(session, &cwd, act.pos) {
            return false;
        }
        let Some(inner) = path::below(&cwd, &session.record.root) else {
            return self.volume.is_given || path::is_absolute(&file.path);
        };
        let is_inside =
            |file: &str| path::below(file, &session.record.root).is_some_and(|inner| self.only.contains(inner));
        let has_changed_some = || {
            let episode = session.record.episode_of(act.pos.step);
            let earlier = Pos::at(0)..act.pos;
            let mut inside =
                session.sifted_changes(&self.known.changes_inside, earlier, |change| is_inside(&change.path));
            inside.next_back().is_some_and(|change| session.record.episode_of(change.pos.step) + 1 >= episode)
        };
        match file.folder.as_str() {
            _ if self.only.is_empty() => true,
            "" => has_changed_some(),
            folder => {
                path::is_within(inner, folder)
                    || act
                        .command
                        .args()
                        .iter()
                        .any(|arg| arg.contains('/') && is_inside(&format!("{}/x", act.command.resolve(arg))))
                    || act.command.program() == "git" && has_changed_some()
            }
        }
    }
}

fn serves(act: &Act, purpose: Purpose) -> bool {
    let effects = &act.command.effects;
    match purpose {
        Purpose::CutOutput => {
            let earlier = act.deed.script.commands[..act.pos.part].iter().rev();
            let mut piped =
                earlier.take_while(|command| command.flow.is_filtered).filter(|command| command.effects.is_empty());
            piped.any(|command| TestCommand::of(command).is_some() || Check::of(command) == Some(Check::Build))
        }
        Purpose::ReadFile => {
            !effects.is_empty()
                && !act.command.flow.is_filtered
                && effects.iter().all(|effect| matches!(effect, Effect::Read(_)))
        }
        Purpose::AddPackage => {
            let options = Options::parse(act.command.args(), "-C -F -w --filter --prefix --workspace --registry");
            !options.has("-g --global --no-save")
                && options.operands.last().is_some_and(|last| options.operands.len() > 1 && !last.starts_with('.'))
        }
    }
}

/// A commit's message, or a pull request's title.
pub(super) fn message_of(item: &Item) -> Option<String> {
    let What::Command(act, ..) = &item.what else { return None };
    if act.command.program() == "gh" {
        let title = Options::parse(act.command.args(), "-t -b --title --body").value("-t --title");
        return title.filter(|title| is_known(title)).map(str::to_owned);
    }
    let Some((git, GitAct::Commit { message, .. })) = act.git() else { return None };
    let trailers = git.args.iter().enumerate().filter_map(|(index, arg)| match arg.strip_prefix("--trailer") {
        Some("") => git.args.get(index + 1).map(String::as_str),
        rest => rest?.strip_prefix('='),
    });
    let whole = trailers
        .fold(message.trim().to_owned(), |message, trailer| format!("{message}\n{}", trailer.replacen('=', ": ", 1)));
    (is_known(&whole) && !message.trim().is_empty()).then_some(whole)
}
