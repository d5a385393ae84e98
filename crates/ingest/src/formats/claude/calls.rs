//! Claude Code's tools, in neutral terms.

use assize_event::wire::{Call, CallKind, Edit, EditKind};
use assize_event::{Hash, build};
use serde::Deserialize;

use super::record::{Block, Record};
use super::{Claude, step_id};
use crate::draft::Draft;
use crate::json::{self, Shape, Text};

const HOUSEKEEPING: [&str; 20] = [
    "AskUserQuestion",
    "BashOutput",
    "EnterPlanMode",
    "KillBash",
    "KillShell",
    "LSP",
    "Monitor",
    "SendMessage",
    "Skill",
    "SlashCommand",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
];

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Text<'a>,
    file_path: Text<'a>,
    notebook_path: Text<'a>,
    path: Text<'a>,
    pattern: Text<'a>,
    old_string: Text<'a>,
    new_string: Text<'a>,
    new_source: Text<'a>,
    content: Text<'a>,
    edits: Shape<'a, Input<'a>>,
    prompt: Text<'a>,
    plan: Text<'a>,
    task_id: Text<'a>,
    bash_id: Text<'a>,
}

/// What a result needs to know of its call.
pub(super) struct OpenCall {
    pub tool: String,
    /// The step id of the background command that this call asks about.
    pub polls: Option<String>,
    arguments: Hash,
}

impl Claude {
    pub(super) fn call(&mut self, record: &Record, block: &Block, model: Option<String>, draft: &mut Draft) {
        let (key, tool) = (block.id.as_str(), block.name.as_str());
        let raw = block.input.map_or("", |input| input.get());
        let arguments = Hash::of(raw.as_bytes());
        if self.open_calls.get(key).is_some_and(|open| open.arguments == arguments) {
            return;
        }
        let input: Input = json::part(block.input);
        let mut call = describe(tool, &input, raw);
        call.id = step_id(record, key, draft);
        (call.tool, call.cwd, call.branch, call.model) =
            (tool.to_owned(), record.cwd.owned(), record.git_branch.owned(), model);

        let names = [&input.task_id, &input.bash_id, &input.file_path].into_iter().filter_map(Text::get);
        let polls = self.jobs.latest(names, input.command.as_str()).map(str::to_owned);
        self.open_calls.insert(key.to_owned(), OpenCall { tool: tool.to_owned(), polls, arguments });
        draft.call(key, call);
    }
}

fn describe(tool: &str, input: &Input, raw: &str) -> Call {
    let file = input.file_path.get().or(input.notebook_path.get()).unwrap_or_default();
    let edit = |kind, old: &Text, new: &Text| {
        build!(Edit { path: file.to_owned(), kind, old: old.as_str().to_owned(), new: new.as_str().to_owned() })
    };
    let replace = |change: &Input| edit(EditKind::Replace, &change.old_string, &change.new_string);
    let editing = |edits| build!(Call { kind: CallKind::Edit, edits });
    match (tool, &input.edits) {
        ("Bash", _) => build!(Call { kind: CallKind::Shell, command: input.command.owned() }),
        ("PowerShell", _) => build!(Call { kind: CallKind::PowerShell, command: input.command.owned() }),
        ("Edit", _) if !file.is_empty() => editing(vec![replace(input)]),
        ("MultiEdit", Shape::List(changes)) if !file.is_empty() => editing(changes.iter().map(replace).collect()),
        ("Write", _) if !file.is_empty() => editing(vec![edit(EditKind::Write, &Text::Other, &input.content)]),
        ("NotebookEdit", _) if !file.is_empty() => {
            editing(vec![edit(EditKind::Replace, &Text::Other, &input.new_source)])
        }
        ("Read" | "NotebookRead", _) => build!(Call { kind: CallKind::Read, path: Some(file.to_owned()) }),
        ("Grep" | "Glob" | "LS", _) => {
            build!(Call { kind: CallKind::Search, path: input.path.owned(), input: input.pattern.owned() })
        }
        ("Task" | "Agent", _) => build!(Call { kind: CallKind::Delegate, input: input.prompt.owned() }),
        ("ExitPlanMode", _) => build!(Call { kind: CallKind::Plan, input: input.plan.owned() }),
        _ if HOUSEKEEPING.contains(&tool) => build!(Call { kind: CallKind::Internal, input: Some(json::plain(raw)) }),
        _ => build!(Call { kind: CallKind::Other, input: Some(json::plain(raw)) }),
    }
}
