//! The tasks that a Makefile, justfile, mise.toml or package.json defines.

use std::collections::BTreeMap;
use std::sync::Arc;

use assize_text::{Memo, path, pattern};

const MOST_TARGETS_OF_RULE: usize = 64;

/// In the order of their file.
type Tasks = Arc<[(String, Task)]>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Runner {
    Make,
    Just,
    Mise,
    Npm,
}

impl Runner {
    /// A project's sessions run its tasks thousands of times, so each text is read once.
    pub fn tasks(self, text: String) -> Option<Tasks> {
        static READ: Memo<(Runner, String), Option<Tasks>> = Memo::new(4 << 20);
        let key = (self, text);
        READ.get(&key, || {
            let tasks = self.read(&key.1);
            let bytes: usize = tasks.iter().flatten().map(|(_, task)| task.bytes()).sum();
            (tasks.map(Tasks::from), key.1.len() + bytes)
        })
    }

    fn read(self, text: &str) -> Option<Vec<(String, Task)>> {
        match self {
            Runner::Make | Runner::Just => Some(indented_tasks(text, self)),
            Runner::Mise => mise_tasks(text),
            Runner::Npm => npm_tasks(text),
        }
    }

    pub fn files(self) -> &'static [&'static str] {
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

#[derive(Default, Clone)]
pub(crate) struct Task {
    pub needs: Vec<String>,
    pub lines: Vec<(String, bool)>,
}

impl Task {
    fn bytes(&self) -> usize {
        let texts = self.needs.iter().chain(self.lines.iter().map(|(line, _)| line));
        size_of::<(String, Task)>() + texts.map(|text| size_of::<String>() + text.len()).sum::<usize>()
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
        let names = names.split_whitespace().take(if runner == Runner::Make { MOST_TARGETS_OF_RULE } else { 1 });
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
