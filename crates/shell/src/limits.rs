//! Limits on the work for one command line, far above what real ones need.

use crate::Command;
use crate::interpret::{Interpreter, Shell};

pub(crate) const MOST_DEPTH: usize = 40;
pub(crate) const TOO_DEEP: &str = "a command that is nested more than 40 deep";
pub(crate) const MOST_STEPS: usize = 5000;
pub(crate) const TOO_MANY_STEPS: &str = "a command of more than 5,000 parts";
pub(crate) const MOST_SOURCE_BYTES: usize = 4 << 20;
pub(crate) const TOO_LONG: &str = "a command of over 4 MiB";
pub(crate) const MOST_ALTERNATIVES: usize = 1024;
pub(crate) const TOO_MANY_ALTERNATIVES: &str = "a command with more than 1,024 words in braces";
pub(crate) const MOST_TASK_DEPTH: usize = 64;
pub(crate) const TASKS_TOO_DEEP: &str = "a task whose prerequisites are more than 64 deep";
const MOST_WORDS: usize = 200_000;
const TOO_MANY_WORDS: &str = "a command of more than 200,000 words";
/// Functions, variables and loops can make much of a short line. This counts each byte that is scanned or copied.
const MOST_WORK: usize = 64 << 20;
const TOO_MUCH_WORK: &str = "a command that expands to over 64 MiB";
/// What it costs to keep a text, besides its bytes.
const OVERHEAD: usize = 32;
/// Of those that a line leaves to later ones. One that is forgotten is unknown.
const MOST_VARIABLES: usize = 1000;

#[derive(Default)]
pub(crate) struct Spent {
    words: usize,
    work: usize,
}

impl Spent {
    pub fn is_over(&self) -> bool {
        self.words > MOST_WORDS || self.work > MOST_WORK
    }

    pub fn work_left(&self) -> usize {
        MOST_WORK.saturating_sub(self.work)
    }
}

impl Interpreter<'_> {
    pub fn stop_at(&mut self, limit: &'static str) {
        self.script.is_partial = true;
        self.script.limit.get_or_insert(limit);
    }

    /// Whether the work may be done. Once it may not, nothing more of the line is read.
    pub fn spend(&mut self, words: usize, bytes: usize) -> bool {
        self.spent.words += words;
        self.spent.work = self.spent.work.saturating_add(bytes);
        if self.spent.is_over() {
            self.stop_at(if self.spent.words > MOST_WORDS { TOO_MANY_WORDS } else { TOO_MUCH_WORK });
        }
        !self.spent.is_over()
    }
}

pub(crate) fn size_of<'t>(texts: impl IntoIterator<Item = &'t String>) -> usize {
    texts.into_iter().map(|text| text.len() + OVERHEAD).sum()
}

impl Shell {
    pub fn size(&self) -> usize {
        let named = self.variables.iter().chain(&self.functions).chain(self.exported.iter().map(|(a, b)| (a, b)));
        let others = self.earlier_folders.iter().chain(self.arguments.iter().flatten()).chain([&self.cwd]);
        size_of(named.flat_map(|(name, value)| [name, value]).chain(others))
    }

    pub fn forget_excess(&mut self) {
        self.variables.retain(|name, value| name.len().max(value.len()) <= crate::words::MOST_VALUE_BYTES);
        if self.variables.len() > MOST_VARIABLES {
            self.variables.clear();
        }
    }
}

impl Command {
    /// Roughly the most that it takes with its effects, each of which may hold its folder and one of its texts.
    pub(crate) fn size_with(&self, outputs: usize) -> usize {
        let input = self.stdin.as_ref().map_or(0, String::len);
        let is_one_text = matches!(self.program(), "echo" | "printf");
        let longest = self.argv.iter().map(String::len).max().filter(|_| !is_one_text).unwrap_or(0);
        let copies = if self.program() == "tee" { self.argv.len() } else { 1 };
        let in_effects = (self.argv.len() + outputs).saturating_mul(self.cwd.len() + longest);
        let printed = (size_of(&self.argv) + input).saturating_mul(copies + outputs);
        in_effects.saturating_add(printed).saturating_add(size_of(self.env.iter().flat_map(|(a, b)| [a, b])))
    }
}
