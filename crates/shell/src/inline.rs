//! What a short Python or JavaScript program does to files, and what it runs, as far as its literals show.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use assize_text::{path, pattern};

use crate::Effect;
use crate::command::UNKNOWN;

/// A path that is joined to itself again and again must not take all memory.
const MOST_PATH_BYTES: usize = 4096;
/// How far a call's arguments are looked for.
const ARGUMENT_BYTES: usize = 2000;

pub(crate) enum Inner {
    Effect(Effect),
    /// A command line for a shell.
    Line(String),
    Argv(Vec<String>),
    /// What it runs from here on starts in this folder.
    Enter(String),
}

/// A program whose strings are taken out, so that what they say cannot be taken for code. `§3` stands for the fourth.
struct Program {
    code: String,
    strings: Vec<String>,
    /// Names that hold one of the strings, or a path made of them.
    names: BTreeMap<String, Option<String>>,
    cwd: String,
    /// Whether it removes files whose names it computes.
    tidies_up: bool,
    /// The bytes scanned or copied, and the most that may be.
    work: Cell<usize>,
    most_work: usize,
}

/// Also returns the work that it took, in bytes. If that is more than `most_work`, not all was read.
pub(crate) fn read(source: &str, cwd: &str, most_work: usize) -> (Vec<Inner>, usize) {
    let mut program = Program::of(source, cwd, most_work);
    let mut found = Vec::new();
    for statement in std::mem::take(&mut program.code).split(['\n', ';']) {
        program.calls(statement, &mut found);
        if let Some(assigned) = pattern!(r"^\s*(?:const |let |var )?(\w+)\s*=([^=].*)").captures(statement) {
            let value = program.value(&assigned[2]);
            program.names.insert(assigned[1].to_owned(), value);
        }
        for bound in pattern!(r"\b(?:for|as) (\w+)").captures_iter(statement) {
            program.names.remove(&bound[1]);
        }
    }
    if program.tidies_up {
        drop_transient(&mut found);
    }
    (found, program.work.get())
}

/// What it writes without having read it may be among what it removes.
fn drop_transient(found: &mut Vec<Inner>) {
    let mut read = BTreeSet::new();
    let mut made = BTreeSet::new();
    for inner in found.iter() {
        match inner {
            Inner::Effect(Effect::Read(file)) => drop(read.insert(file)),
            Inner::Effect(Effect::Modify { path, .. }) if !read.contains(path) => drop(made.insert(path.clone())),
            _ => {}
        }
    }
    found.retain(|inner| !matches!(inner, Inner::Effect(Effect::Modify { path, .. } | Effect::Read(path)) if made.contains(path)));
}

impl Program {
    fn of(source: &str, cwd: &str, most_work: usize) -> Program {
        let token = pattern!(
            r#"(?s)(?m:^[ \t]*//[^\n]*)|#[^\n]*|"#,
            r#""""(.*?)"""|'''(.*?)'''|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`([^`]*)`"#,
        );
        let mut strings = Vec::new();
        let code =
            token.replace_all(source, |found: &assize_text::Captures| match found.iter().skip(1).flatten().next() {
                Some(string) => {
                    strings.push(crate::words::unescape(string.as_str()));
                    format!("§{}", strings.len() - 1)
                }
                None => String::new(),
            });
        // A call's arguments may span lines.
        let code = pattern!(r"([(\[,])\s*\n\s*|\n\s*([)\]])").replace_all(&code, "$1$2").into_owned();
        let work = Cell::new(source.len());
        Program { code, strings, names: BTreeMap::new(), cwd: cwd.to_owned(), tidies_up: false, work, most_work }
    }

    fn spend(&self, bytes: usize) -> bool {
        self.work.update(|work| work.saturating_add(bytes));
        self.work.get() <= self.most_work
    }

    fn value(&self, expression: &str) -> Option<String> {
        let simple = |part: &str| {
            let found =
                pattern!(r"^\s*(?:(?:pathlib\.)?Path\(|str\(|os\.path\.abspath\()?[rb]?(?:§(\d+)|(\w+))\)?\s*$")
                    .captures(part);
            match found {
                _ if matches!(part.trim(), "os.getcwd()" | "Path.cwd()" | "process.cwd()") => Some(self.cwd.clone()),
                Some(found) => match found.get(1) {
                    Some(index) => self.strings.get(index.as_str().parse::<usize>().ok()?).cloned(),
                    None => self.names.get(&found[2])?.clone(),
                },
                None => None,
            }
        };
        let parts =
            match pattern!(r"^\s*(?:os\.)?path\.join\((.*\))\s*$").captures(expression).and_then(|call| call.get(1)) {
                Some(inside) => arguments(inside.as_str()),
                None => expression.split('/').collect(),
            };
        let affordable =
            |part| self.spend(0).then(|| simple(part))?.filter(|value| self.spend(value.len() + self.cwd.len()));
        let mut parts = parts.into_iter().map(affordable);
        let first = parts.next()??;
        parts.try_fold(first, |folder, part| {
            Some(path::join(&folder, &part?)).filter(|joined| joined.len() <= MOST_PATH_BYTES)
        })
    }

    fn file(&self, expression: &str) -> Option<String> {
        self.value(expression).filter(|name| !name.contains(['\n', '{'])).map(|name| path::join(&self.cwd, &name))
    }

    fn folder(&self, expression: &str) -> String {
        self.file(expression).unwrap_or_else(|| UNKNOWN.to_string())
    }

    fn calls(&mut self, statement: &str, found: &mut Vec<Inner>) {
        for call in pattern!(r"\b(\w+)\(").captures_iter(statement) {
            let Some(whole) = call.get(0).filter(|_| self.spend(ARGUMENT_BYTES + self.cwd.len())) else { return };
            let (before, arguments) = (&statement[..whole.start()], arguments(&statement[whole.end()..]));
            let argument = |index: usize| arguments.get(index).copied().unwrap_or_default();
            let owner = pattern!(r"(Path\([^()]*\)|\w+)\.$")
                .captures(before)
                .and_then(|owner| owner.get(1))
                .map_or("", |owner| owner.as_str());
            let file = |expression: &str| self.file(expression);
            let target = || file(owner).or_else(|| file(argument(0)));
            let effect = match &call[1] {
                "open" => {
                    let mode = argument(usize::from(file(owner).is_none())).trim().trim_start_matches("mode=");
                    let writes = self.value(mode).is_some_and(|mode| mode.contains(['w', 'a', 'x', '+']));
                    target().map(|path| if writes { Effect::Modify { path, script: None } } else { Effect::Read(path) })
                }
                "chdir" => {
                    self.cwd = self.folder(argument(0));
                    found.push(Inner::Enter(self.cwd.clone()));
                    None
                }
                "input" | "FileInput" if arguments.iter().any(|given| given.trim() == "inplace=True") => {
                    found.extend(file(argument(0)).map(Effect::Read).map(Inner::Effect));
                    file(argument(0)).map(|path| Effect::Modify { path, script: None })
                }
                "write_text" | "write_bytes" => file(owner).map(|path| Effect::Modify { path, script: None }),
                "writeFileSync" | "writeFile" | "appendFileSync" => {
                    target().map(|path| Effect::Modify { path, script: None })
                }
                "read_text" | "read_bytes" | "readFileSync" => target().map(Effect::Read),
                "remove" if owner != "os" => None,
                "remove" | "unlink" | "unlinkSync" if target().is_none() => {
                    self.tidies_up = true;
                    None
                }
                "remove" | "unlink" | "unlinkSync" => target().map(|path| Effect::Delete { path, is_recursive: false }),
                "rmtree" | "rmSync" | "rm_rf" => target().map(|path| Effect::Delete { path, is_recursive: true }),
                "makedirs" | "mkdir" | "mkdirSync" => target().map(Effect::MakeFolder),
                "copy" | "copy2" | "copyfile" | "copyFileSync" if matches!(owner, "shutil" | "fs") => {
                    file(argument(0)).zip(file(argument(1))).map(|(from, to)| Effect::Copy { from, to })
                }
                "replace" | "rename"
                    if !matches!(owner, "os" | "fs" | "") || owner.is_empty() && before.ends_with('.') =>
                {
                    None
                }
                "rename" | "move" | "renameSync" | "replace" => {
                    file(argument(0)).zip(file(argument(1))).map(|(from, to)| Effect::Move { from, to })
                }
                "run" | "call" | "check_call" | "check_output" | "Popen"
                    if !matches!(owner, "subprocess" | "sp" | "") =>
                {
                    None
                }
                "run" | "call" | "check_call" | "check_output" | "Popen" | "system" | "popen" | "execSync"
                | "spawnSync" | "execFileSync" => {
                    let folder = arguments.iter().find_map(|given| given.trim().strip_prefix("cwd="));
                    found.extend(folder.map(|folder| Inner::Enter(self.folder(folder))));
                    found.extend(self.command(&arguments));
                    found.extend(folder.map(|_| Inner::Enter(self.cwd.clone())));
                    None
                }
                _ => None,
            };
            found.extend(effect.map(Inner::Effect));
        }
    }

    /// `"git push"`, `["git", "push"]`, or `"git", ["push"]`.
    fn command(&self, given: &[&str]) -> Option<Inner> {
        let list = |expression: &str| {
            let word = |item: &&str| self.value(item).unwrap_or_else(|| UNKNOWN.to_string());
            Some(arguments(expression.trim().strip_prefix('[')?).iter().map(word).collect::<Vec<_>>())
        };
        let first = given.first()?;
        match (self.value(first), given.get(1).and_then(|second| list(second))) {
            (Some(program), Some(rest)) => Some(Inner::Argv([vec![program], rest].concat())),
            (Some(line), None) => Some(Inner::Line(line)),
            (None, _) => list(first).map(Inner::Argv),
        }
    }
}

/// The items before the bracket that closes an open list.
fn arguments(text: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0, 0);
    for (index, character) in assize_text::clip(text, ARGUMENT_BYTES).char_indices() {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ',' | ')' | ']' if depth == 0 => {
                items.extend(Some(&text[start..index]).filter(|item| !item.trim().is_empty()));
                if character != ',' {
                    break;
                }
                start = index + 1;
            }
            _ => {}
        }
    }
    items
}
