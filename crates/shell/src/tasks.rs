//! What `make test`, `npm test`, `just test` and `mise run test` stand for.

use std::collections::BTreeMap;

use assize_text::{path, pattern};

use crate::{Command, Options};

const MOST_RECIPES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Runner {
    Make,
    Just,
    Mise,
    Npm,
}

impl Runner {
    fn files(self) -> &'static [&'static str] {
        match self {
            Runner::Make => &["GNUmakefile", "makefile", "Makefile"],
            Runner::Just => &["justfile", "Justfile", ".justfile"],
            Runner::Mise => &["mise.toml", ".mise.toml"],
            Runner::Npm => &["package.json"],
        }
    }
}

pub fn is_task_file(file: &str) -> bool {
    [Runner::Make, Runner::Just, Runner::Mise, Runner::Npm]
        .iter()
        .any(|runner| runner.files().contains(&path::name(file)))
}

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
    let after_name =
        command.args().iter().map(String::as_str).skip_while(|arg| !names.contains(arg) || *arg == "run").skip(1);
    let takes_arguments =
        |arg: &&str| *arg != "--" && *arg != ":::" && !names.contains(arg) && runner != Some(Runner::Make);
    let arguments = after_name.filter(takes_arguments).collect();
    Some(Request { runner: runner.filter(|_| !is_elsewhere), folder, names, arguments })
}

pub(crate) struct Recipe {
    pub name: String,
    pub file: String,
    /// Each runs in a shell of its own. The flag says that its failure is ignored.
    pub lines: Vec<(String, bool)>,
}

#[derive(Default, Clone)]
struct Task {
    needs: Vec<String>,
    lines: Vec<(String, bool)>,
}

/// The recipes that a command runs, in order, if all of its tasks are defined in a file that is at hand.
pub(crate) fn resolve(command: &Command, root: &str, read: &dyn Fn(&str) -> Option<String>) -> Option<Vec<Recipe>> {
    let request = request(command)?;
    let runner = request.runner?;
    // Make looks only in its own folder; the others look upwards.
    let goes_up = |folder: &str| runner != Runner::Make && folder.len() > root.len().max(1);
    let mut candidates =
        std::iter::successors(Some(request.folder.as_str()), |folder| goes_up(folder).then(|| path::parent(folder)))
            .flat_map(|folder| runner.files().iter().map(move |name| path::join(folder, name)));
    let (file, text) = candidates.find_map(|file| read(&file).map(|text| (file, text)))?;
    let tasks = match runner {
        Runner::Make | Runner::Just => indented_tasks(&text, runner),
        Runner::Mise => mise_tasks(&text)?,
        Runner::Npm => npm_tasks(&text)?,
    };

    let names = if request.names.is_empty() { vec![tasks.first()?.0.as_str()] } else { request.names };
    let tasks: BTreeMap<&str, &Task> = tasks.iter().map(|(name, task)| (name.as_str(), task)).collect();
    let mut order = Vec::new();
    for name in &names {
        tasks.get(name)?;
        visit(name, &tasks, &mut Vec::new(), &mut order);
    }
    let recipe = |name: &str| {
        let mut lines = tasks[name].lines.clone();
        if let Some((last, _)) = lines.last_mut().filter(|_| names.last() == Some(&name) && runner != Runner::Just) {
            last.extend(request.arguments.iter().map(|argument| format!(" '{}'", argument.replace('\'', ""))));
        }
        Recipe { name: name.to_owned(), file: file.clone(), lines }
    };
    Some(order.into_iter().map(recipe).collect())
}

fn visit<'a>(name: &str, tasks: &BTreeMap<&'a str, &Task>, entered: &mut Vec<&'a str>, order: &mut Vec<&'a str>) {
    let Some((&name, task)) = tasks.get_key_value(name) else { return };
    if !entered.contains(&name) && !order.contains(&name) && entered.len() < MOST_RECIPES {
        entered.push(name);
        task.needs.iter().for_each(|need| visit(need, tasks, entered, order));
        order.push(name);
    }
}

/// Makefiles and justfiles: a name and a colon, then indented lines.
fn indented_tasks(text: &str, runner: Runner) -> Vec<(String, Task)> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let assignment = pattern!(r#"(?m)^(?:export +)?([\w-]+) *[:?]?= *"?([^"\n]*)"#);
    let mut variables = BTreeMap::from([("MAKE", "make")]);
    variables
        .extend(assignment.captures_iter(&text).map(|found| found.extract()).map(|(_, [name, value])| (name, value)));
    let reference =
        if runner == Runner::Make { pattern!(r"\$\$|\$[({]([\w-]+)[)}]") } else { pattern!(r"\{\{ *([\w-]+) *\}\}") };
    let expand = |line: &str| {
        let value = |found: &assize_text::Captures| match found.get(1) {
            Some(name) => variables
                .get(name.as_str())
                .map_or_else(|| format!("${{{}}}", name.as_str()), |value| (*value).to_owned()),
            None => "$".to_owned(),
        };
        reference.replace_all(line, value).into_owned()
    };

    let mut tasks: Vec<(String, Task)> = Vec::new();
    let mut current = 0;
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        if line.starts_with(['\t', ' ']) {
            let recipe = line.trim_start().trim_start_matches(['@', '+']);
            let line = (expand(recipe.trim_start_matches(['-', '@'])), recipe.starts_with('-'));
            tasks[current..].iter_mut().for_each(|(_, task)| task.lines.push(line.clone()));
            continue;
        }
        current = tasks.len();
        let Some((names, needs)) = line.split_once(':').filter(|(_, rest)| !rest.starts_with('=')) else { continue };
        let needs = needs.split('#').next().unwrap_or_default();
        let (needs, recipe) =
            needs.split_once(';').map_or((needs, None), |(needs, recipe)| (needs, Some((expand(recipe), false))));
        if runner == Runner::Make && (names.contains('=') || needs.contains('=')) {
            continue;
        }
        let task = Task {
            needs: expand(needs).split_whitespace().map(str::to_owned).collect(),
            lines: recipe.into_iter().collect(),
        };
        let names = names.split_whitespace().take(if runner == Runner::Make { MOST_RECIPES } else { 1 });
        tasks.extend(
            names
                .filter(|name| !name.starts_with('.'))
                .map(|name| (name.trim_start_matches('@').to_owned(), task.clone())),
        );
    }
    tasks
}

fn mise_tasks(text: &str) -> Option<Vec<(String, Task)>> {
    let strings = |value: Option<&toml::Value>| -> Vec<String> {
        let items = value.map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        items.iter().filter_map(|item| item.as_str()).map(|text| text.trim().to_owned()).collect()
    };
    let config: toml::Table = text.parse().ok()?;
    let mut tasks = Vec::new();
    for (name, definition) in config.get("tasks")?.as_table()? {
        let run = if definition.is_table() { definition.get("run") } else { Some(definition) };
        let task = Task {
            needs: strings(definition.get("depends")),
            lines: strings(run).into_iter().map(|line| (line, false)).collect(),
        };
        // One that lives in a file, or needs one that does, is not known whole.
        let is_defined = |need: &String| config["tasks"].get(need).is_some();
        if definition.get("file").is_none() && task.needs.iter().all(is_defined) {
            tasks.extend(
                strings(definition.get("alias")).into_iter().chain([name.clone()]).map(|name| (name, task.clone())),
            );
        }
    }
    Some(tasks)
}

fn npm_tasks(text: &str) -> Option<Vec<(String, Task)>> {
    let package: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let task = |(name, script): (&String, &serde_json::Value)| {
        Some((
            name.clone(),
            Task { needs: vec![format!("pre{name}")], lines: vec![(script.as_str()?.to_owned(), false)] },
        ))
    };
    Some(package["scripts"].as_object()?.iter().filter_map(task).collect())
}
