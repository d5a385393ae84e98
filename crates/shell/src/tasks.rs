//! What `make test`, `npm test`, `just test` and `mise run test` stand for.

use std::collections::{BTreeMap, BTreeSet};

use assize_text::path;

use crate::limits::MOST_TASK_DEPTH;
use crate::task_files::{Runner, Task};
use crate::{Command, Options};

/// A request for tasks, whether or not their definitions are at hand.
pub(crate) struct Request<'a> {
    /// `None` where the file that defines the tasks cannot be told.
    runner: Option<Runner>,
    folder: String,
    pub names: Vec<&'a str>,
    pub arguments: Vec<&'a str>,
}

pub(crate) fn request(command: &Command) -> Option<Request<'_>> {
    let valued = match command.program() {
        "make" | "gmake" => "-C -f -j --directory --file",
        "just" => "-f -d --justfile --working-directory",
        "mise" | "task" | "turbo" | "nx" | "rake" | "poe" => "-C -j --cd --filter",
        "npm" | "pnpm" | "yarn" | "bun" | "composer" | "deno" => "-C -w -F --prefix --dir --cwd --workspace --filter",
        _ => return None,
    };
    let options = Options::parse(command.args(), valued);
    let own = &options.operands[..options.before_dashes.unwrap_or(options.operands.len())];
    let folder = command.resolve(options.value("-C --directory --cd --prefix --dir --cwd").unwrap_or("."));
    let (runner, names) = match (command.program(), own) {
        ("make" | "gmake" | "just" | "mise", _) if options.has("-n --dry-run --just-print --list -l") => return None,
        ("make" | "gmake", _) => {
            (Some(Runner::Make), own.iter().copied().filter(|target| !target.contains('=')).collect())
        }
        ("just", [name, ..]) => (Some(Runner::Just), vec![*name]),
        ("mise", ["run" | "r", name, rest @ ..]) => {
            let others = rest.windows(2).filter(|pair| pair[0] == ":::").map(|pair| pair[1]);
            (Some(Runner::Mise), std::iter::once(*name).chain(others).collect())
        }
        ("mise", [name, ..]) => (Some(Runner::Mise), vec![*name]),
        ("npm" | "pnpm" | "yarn" | "bun", ["run" | "run-script", name, ..])
        | ("npm", [name @ ("test" | "start"), ..]) => (Some(Runner::Npm), vec![*name]),
        ("npm" | "pnpm", ["t", ..]) => (Some(Runner::Npm), vec!["test"]),
        ("yarn", ["workspace", _, .., name]) | ("deno", ["task", name, ..]) => (None, vec![*name]),
        ("pnpm" | "yarn", [name, ..]) => (Some(Runner::Npm), vec![*name]),
        ("npm" | "bun" | "deno", _) => return None,
        (_, ["run", name, ..] | [name, ..]) => (None, vec![*name]),
        _ => return None,
    };
    let is_elsewhere = options.has("-f --file --justfile -w --workspace --workspaces -F --filter -r --recursive");
    let named: BTreeSet<&str> = names.iter().copied().collect();
    let after_name =
        command.args().iter().map(String::as_str).skip_while(|arg| !named.contains(arg) || *arg == "run").skip(1);
    let takes_arguments =
        |arg: &&str| *arg != "--" && *arg != ":::" && !named.contains(arg) && runner != Some(Runner::Make);
    let arguments = after_name.filter(takes_arguments).collect();
    Some(Request { runner: runner.filter(|_| !is_elsewhere), folder, names, arguments })
}

pub(crate) struct Recipe {
    pub name: String,
    pub file: String,
    /// Each runs in a shell of its own. The flag says that its failure is ignored.
    pub lines: Vec<(String, bool)>,
}

pub(crate) struct Plan {
    /// In the order in which they run.
    pub recipes: Vec<Recipe>,
    /// Some of what they need lay too deep, and is missing.
    pub is_cut: bool,
}

/// What a command runs, if all of its tasks are defined in a file that is at hand.
pub(crate) fn resolve(command: &Command, root: &str, read: &dyn Fn(&str) -> Option<String>) -> Option<Plan> {
    let request = request(command)?;
    let runner = request.runner?;
    // Make looks only in its own folder; the others look upwards.
    let goes_up = |folder: &str| runner != Runner::Make && folder.len() > root.len().max(1);
    let mut candidates =
        std::iter::successors(Some(request.folder.as_str()), |folder| goes_up(folder).then(|| path::parent(folder)))
            .flat_map(|folder| runner.files().iter().map(move |name| path::join(folder, name)));
    let (file, text) = candidates.find_map(|file| read(&file).map(|text| (file, text)))?;
    let tasks = runner.tasks(text)?;

    let names = if request.names.is_empty() { vec![tasks.first()?.0.as_str()] } else { request.names };
    let tasks: BTreeMap<&str, &Task> = tasks.iter().map(|(name, task)| (name.as_str(), task)).collect();
    let mut walk = Walk::default();
    for name in &names {
        tasks.get(name)?;
        walk.visit(name, &tasks, 0);
    }
    let recipe = |name: &str| {
        let mut lines = tasks[name].lines.clone();
        if let Some((last, _)) = lines.last_mut().filter(|_| names.last() == Some(&name) && runner != Runner::Just) {
            last.extend(request.arguments.iter().map(|argument| format!(" '{}'", argument.replace('\'', ""))));
        }
        Recipe { name: name.to_owned(), file: file.clone(), lines }
    };
    Some(Plan { recipes: walk.order.into_iter().map(recipe).collect(), is_cut: walk.is_cut })
}

/// Puts each task after those that it needs.
#[derive(Default)]
struct Walk<'a> {
    seen: BTreeSet<&'a str>,
    order: Vec<&'a str>,
    is_cut: bool,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, name: &str, tasks: &BTreeMap<&'a str, &Task>, depth: usize) {
        let Some((&name, task)) = tasks.get_key_value(name).filter(|_| !self.seen.contains(name)) else { return };
        if depth >= MOST_TASK_DEPTH {
            self.is_cut = true;
            return;
        }
        self.seen.insert(name);
        task.needs.iter().for_each(|need| self.visit(need, tasks, depth + 1));
        self.order.push(name);
    }
}
