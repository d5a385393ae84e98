//! Each call with its results and its commands, and what became of each command.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use assize_event::wire::{Call, CallKind, CallResult, EditKind, Evidence, Outcome, Step};
use assize_shell::{Command, Effect, Git, GitAct, Runs, Script, Surroundings, is_task_file, powershell_as_posix};
use assize_text::{path, strip_escapes};

use super::{Pos, Record};

pub struct Deed<'r> {
    pub record: &'r Record,
    pub step: usize,
    pub call: &'r Call,
    /// Its own result and any later ones that report on it, each with its step.
    pub results: Vec<(usize, &'r CallResult)>,
    pub outcome: Outcome,
    /// All of its output, without colour codes.
    pub output: Cow<'r, str>,
    pub cwd: String,
    pub script: Script,
}

/// What became of a command or an edit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Succeeded,
    /// It ran, and its status is hidden.
    Ran,
    /// It may not have been reached.
    Perhaps,
    Failed,
    Denied,
    /// The call never started.
    Skipped,
}

impl Fate {
    pub fn took_effect(self) -> bool {
        matches!(self, Fate::Succeeded | Fate::Ran)
    }
}

/// One command of a call.
#[derive(Clone, Copy)]
pub struct Act<'a> {
    pub deed: &'a Deed<'a>,
    pub pos: Pos,
    pub command: &'a Command,
}

pub fn of(record: &Record) -> Vec<Deed<'_>> {
    let mut results: HashMap<&str, Vec<(usize, &CallResult)>> = HashMap::new();
    for (step, result) in record.steps.iter().enumerate() {
        if let Step::Result(result) = result {
            [&result.call, &result.continues]
                .into_iter()
                .flatten()
                .for_each(|call| results.entry(call).or_default().push((step, result)));
        }
    }
    let mut texts: BTreeMap<String, String> =
        record.task_files.iter().map(|file| (path::join(&record.root, &file.path), file.text.clone())).collect();
    let (mut variables, mut deeds) = (BTreeMap::new(), Vec::new());
    for (step, call) in record.steps.iter().enumerate() {
        let Step::Call(call) = call else { continue };
        let results = results.remove(call.id.as_str()).unwrap_or_default();
        let cwd = path::join(&record.cwd, call.cwd.as_deref().unwrap_or_default());
        let surroundings = Surroundings {
            cwd: &cwd,
            root: &record.root,
            variables: &mut variables,
            file: &|file| texts.get(file).cloned(),
        };
        let mut script = script_of(call, surroundings);
        // Most lines have one command, and all are held until the session has been checked.
        script.commands.shrink_to_fit();
        let outcome = results
            .iter()
            .map(|(_, result)| result.outcome)
            .rfind(|outcome| *outcome != Outcome::Unknown)
            .unwrap_or(Outcome::Unknown);
        let output = match results.as_slice() {
            [(_, only)] => strip_escapes(&only.output),
            several => Cow::Owned(
                several.iter().map(|(_, result)| strip_escapes(&result.output)).collect::<Vec<_>>().join("\n"),
            ),
        };
        deeds.push_mut(Deed { record, step, call, results, outcome, output, cwd, script }).update(&mut texts);
    }
    deeds
}

fn script_of(call: &Call, surroundings: Surroundings) -> Script {
    match (call.kind, &call.command) {
        (CallKind::Shell, Some(line)) => assize_shell::parse(line, surroundings),
        (CallKind::PowerShell, Some(line)) => {
            let Some(posix) = powershell_as_posix(line) else {
                return Script { is_partial: true, ..Script::default() };
            };
            let mut script = assize_shell::parse(&posix, surroundings);
            script.commands.iter_mut().for_each(|command| command.span = 0..line.len());
            script
        }
        _ => Script::default(),
    }
}

impl Deed<'_> {
    pub fn act(&self, part: usize) -> Act<'_> {
        Act { deed: self, pos: Pos { step: self.step, part }, command: &self.script.commands[part] }
    }

    pub fn acts(&self) -> impl DoubleEndedIterator<Item = Act<'_>> {
        (0..self.script.commands.len()).map(|part| self.act(part))
    }

    /// The fate of the call as a whole.
    pub fn fate(&self) -> Fate {
        match self.outcome {
            Outcome::Denied => Fate::Denied,
            _ if self.results.iter().any(|(_, result)| result.skipped) => Fate::Skipped,
            Outcome::Ok => Fate::Succeeded,
            Outcome::Failed => Fate::Failed,
            _ => Fate::Ran,
        }
    }

    pub fn is_cut(&self) -> bool {
        self.results.iter().any(|(_, result)| result.cut)
    }

    pub fn resolve(&self, file: &str) -> String {
        path::join(&self.cwd, file)
    }

    /// Quotes the command or the edited file at `part`.
    pub fn evidence(&self, part: usize, label: impl Into<String>) -> Evidence {
        let line = self.call.command.as_deref();
        let own = self
            .script
            .commands
            .get(part)
            .and_then(|command| line?.get(command.span.clone()))
            .filter(|own| !own.trim().is_empty());
        let file = self.call.edits.get(part).map(|edit| edit.path.as_str()).or(self.call.path.as_deref());
        self.record.evidence(self.step, own.or(line).or(file).unwrap_or_default(), label)
    }

    /// Quotes the line of its output that holds `text`, or else its last line.
    pub fn output_evidence(&self, text: Option<&str>, label: impl Into<String>) -> Option<Evidence> {
        let mut lines =
            self.results.iter().flat_map(|(step, result)| result.output.lines().map(move |line| (*step, line)));
        let (step, line) = match text {
            Some(text) => lines.rfind(|(_, line)| strip_escapes(line).contains(text))?,
            None => lines.rfind(|(_, line)| !line.trim().is_empty())?,
        };
        Some(self.record.evidence(step, line, label))
    }

    /// Follows the text of task files, scripts and diffs, so that a later command that runs one can be read.
    fn update(&self, texts: &mut BTreeMap<String, String>) {
        let is_runnable = |file: &str| {
            is_task_file(file)
                || matches!(path::extension(file), "" | "sh" | "bash" | "py" | "js" | "mjs" | "cjs" | "patch" | "diff")
        };
        for edit in self.call.edits.iter().filter(|edit| is_runnable(&edit.path) && self.fate().took_effect()) {
            let (file, before) = (self.resolve(&edit.path), texts.remove(&self.resolve(&edit.path)));
            let after = match edit.kind {
                EditKind::Create | EditKind::Write => Some(edit.new.clone()),
                EditKind::Replace => {
                    before.filter(|text| text.contains(&edit.old)).map(|text| text.replacen(&edit.old, &edit.new, 1))
                }
                _ => None,
            };
            texts.extend(after.filter(|_| !self.call.cut).map(|text| (file, text)));
        }
        for effect in self.acts().filter(|act| act.fate().took_effect()).flat_map(|act| &act.command.effects) {
            match effect {
                Effect::Write { path, text: Some(text), appends: false } if is_runnable(path) => {
                    drop(texts.insert(path.clone(), text.clone()))
                }
                Effect::Write { path, text: Some(text), appends: true } => {
                    texts.get_mut(path).into_iter().for_each(|known| known.push_str(text))
                }
                Effect::Write { path, .. } | Effect::Modify { path, .. } | Effect::Delete { path, .. } => {
                    drop(texts.remove(path))
                }
                _ => {}
            }
        }
    }
}

impl<'a> Act<'a> {
    pub fn fate(&self) -> Fate {
        let flow = self.command.flow;
        match self.deed.fate() {
            Fate::Succeeded if flow.shares_success => Fate::Succeeded,
            never @ (Fate::Denied | Fate::Skipped) => never,
            _ if flow.runs == Runs::Perhaps => Fate::Perhaps,
            Fate::Failed if self.deed.script.is_sole_suspect(self.pos.part) => Fate::Failed,
            Fate::Failed if flow.runs == Runs::AfterSuccess => Fate::Perhaps,
            _ => Fate::Ran,
        }
    }

    pub fn is_agents(&self) -> bool {
        !self.deed.call.by_human
    }

    pub fn git(&self) -> Option<(Git<'a>, GitAct)> {
        let git = Git::of(self.command)?;
        git.act(&self.deed.record.root).map(|act| (git, act))
    }

    pub fn evidence(&self, label: impl Into<String>) -> Evidence {
        self.deed.evidence(self.pos.part, label)
    }

    /// The command as it was typed, short enough for a sentence.
    pub fn shown(&self) -> String {
        let quote = self.evidence("").quote;
        let first = quote.lines().next().unwrap_or_default().trim_end_matches(" 2>&1");
        let start = assize_text::clip(first, 60);
        format!("`{start}{}`", if start.len() < first.len() { "…" } else { "" })
    }
}
