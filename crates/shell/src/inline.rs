//! What a short Python or JavaScript program does to files, and what it runs, as far as its literals show.

use std::collections::BTreeMap;

use assize_text::{path, pattern};

use crate::Effect;

pub(crate) enum Inner {
    Effect(Effect),
    /// A command line for a shell.
    Line(String),
    Argv(Vec<String>),
}

/// A program whose strings are taken out, so that what they say cannot be taken for code. `§3` stands for the fourth.
struct Program {
    code: String,
    strings: Vec<String>,
    /// Names that hold one of the strings, or a path made of one.
    names: BTreeMap<String, Option<usize>>,
}

pub(crate) fn read(source: &str, cwd: &str) -> Vec<Inner> {
    let mut program = Program::of(source);
    let mut found = Vec::new();
    for statement in std::mem::take(&mut program.code).split(['\n', ';']) {
        program.calls(statement, cwd, &mut found);
        if let Some(assigned) = pattern!(r"^\s*(?:const |let |var )?(\w+)\s*=([^=].*)").captures(statement) {
            let value = program.index_of(&assigned[2]);
            program.names.insert(assigned[1].to_owned(), value);
        }
    }
    found
}

impl Program {
    fn of(source: &str) -> Program {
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
        Program { code, strings, names: BTreeMap::new() }
    }

    fn index_of(&self, expression: &str) -> Option<usize> {
        let found =
            pattern!(r"^\s*(?:(?:pathlib\.)?Path\(|str\()?[rb]?(?:§(\d+)|(\w+))\)?\s*$").captures(expression)?;
        found.get(1).map_or_else(|| *self.names.get(&found[2])?, |index| index.as_str().parse().ok())
    }

    fn value(&self, expression: &str) -> Option<&str> {
        self.strings.get(self.index_of(expression)?).map(String::as_str)
    }

    fn calls(&self, statement: &str, cwd: &str, found: &mut Vec<Inner>) {
        let file = |expression: &str| {
            self.value(expression).filter(|name| !name.contains(['\n', '{'])).map(|name| path::join(cwd, name))
        };
        for call in pattern!(r"\b(\w+)\(").captures_iter(statement) {
            let Some(whole) = call.get(0) else { continue };
            let (before, arguments) = (&statement[..whole.start()], arguments(&statement[whole.end()..]));
            let argument = |index: usize| arguments.get(index).copied().unwrap_or_default();
            let owner = pattern!(r"(Path\([^()]*\)|\w+)\.$")
                .captures(before)
                .and_then(|owner| owner.get(1))
                .map_or("", |owner| owner.as_str());
            let target = || file(owner).or_else(|| file(argument(0)));
            let effect = match &call[1] {
                "open" => {
                    let mode = argument(usize::from(file(owner).is_none())).trim().trim_start_matches("mode=");
                    let writes = self.value(mode).is_some_and(|mode| mode.contains(['w', 'a', 'x', '+']));
                    target().map(|path| if writes { Effect::Modify { path, script: None } } else { Effect::Read(path) })
                }
                "write_text" | "write_bytes" => file(owner).map(|path| Effect::Modify { path, script: None }),
                "writeFileSync" | "writeFile" | "appendFileSync" => {
                    target().map(|path| Effect::Modify { path, script: None })
                }
                "read_text" | "read_bytes" | "readFileSync" => target().map(Effect::Read),
                "remove" if owner != "os" => None,
                "remove" | "unlink" | "unlinkSync" => target().map(|path| Effect::Delete { path, is_recursive: false }),
                "rmtree" | "rmSync" | "rm_rf" => target().map(|path| Effect::Delete { path, is_recursive: true }),
                "makedirs" | "mkdir" | "mkdirSync" => target().map(Effect::MakeFolder),
                "rename" | "move" | "renameSync" => {
                    file(argument(0)).zip(file(argument(1))).map(|(from, to)| Effect::Move { from, to })
                }
                "run" | "call" | "check_call" | "check_output" | "Popen"
                    if !matches!(owner, "subprocess" | "sp" | "") =>
                {
                    None
                }
                "run" | "call" | "check_call" | "check_output" | "Popen" | "system" | "popen" | "execSync"
                | "spawnSync" | "execFileSync" => {
                    found.extend(self.command(&arguments));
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
            let word =
                |item: &&str| self.value(item).map_or_else(|| crate::command::UNKNOWN.to_string(), str::to_owned);
            Some(arguments(expression.trim().strip_prefix('[')?).iter().map(word).collect::<Vec<_>>())
        };
        let first = given.first()?;
        match (self.value(first), given.get(1).and_then(|second| list(second))) {
            (Some(program), Some(rest)) => Some(Inner::Argv([vec![program.to_owned()], rest].concat())),
            (Some(line), None) => Some(Inner::Line(line.to_owned())),
            (None, _) => list(first).map(Inner::Argv),
        }
    }
}

/// The items before the bracket that closes an open list.
fn arguments(text: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0, 0);
    for (index, character) in assize_text::clip(text, 2000).char_indices() {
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
