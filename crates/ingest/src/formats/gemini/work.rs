//! The calls and results in a conversation's messages, each taken once however often it is written.

use std::collections::HashSet;
use std::path::Path;

use assize_event::wire::Call;
use assize_event::{build, short_id};
use serde_json::Value;

use super::project;
use super::record::{LineOf, Record, ToolCall};
use crate::draft::Draft;
use crate::formats::genai::{self, Calls, Ending};
use crate::json::{self, Shape};

#[derive(Default)]
pub(super) struct Work {
    pub project_hash: String,
    has_looked_on_disk: bool,
    /// Each call's message and id.
    called: HashSet<(String, String)>,
    /// The tools and arguments of those calls.
    acts: HashSet<String>,
    calls: Calls,
}

impl Work {
    pub fn tool_calls(&mut self, id: &str, message: &Record, line_of: LineOf, draft: &mut Draft) {
        let Shape::List(calls) = &message.tool_calls else { return };
        for (number, raw) in calls.iter().enumerate() {
            draft.at.line = line_of(raw.get()).or(draft.at.line);
            let call: ToolCall = json::part(Some(*raw));
            let key = call.id.owned().unwrap_or_else(|| format!("{id}.{number}"));
            if self.called.insert((id.to_owned(), key.clone())) {
                let arguments: Value = json::part(call.args);
                self.acts.insert(act(call.name.as_str(), &arguments));
                self.call(&key, known(id, number, call.name.as_str(), message, draft), &arguments, draft);
            }
            let has_ended = call.result.is_some() || matches!(call.status.as_str(), "success" | "error" | "cancelled");
            if has_ended && self.calls.is_open(&key) {
                draft.set_time(call.timestamp.get().or(message.timestamp.get()));
                self.result(&key, &call, draft);
            }
        }
    }

    /// A history that was loaded from elsewhere has its calls only as parts.
    pub fn calls_in_content(&mut self, id: &str, message: &Record, draft: &mut Draft) {
        for (number, call) in genai::parts_of(&message.content, "functionCall").enumerate() {
            let tool = call["name"].as_str().unwrap_or_default();
            let key = call["id"].as_str().map_or_else(|| format!("{id}.{number}"), str::to_owned);
            if !self.acts.contains(&act(tool, &call["args"])) && draft.called(&key).is_none() {
                self.called.insert((id.to_owned(), key.clone()));
                self.call(&key, known(id, number, tool, message, draft), &call["args"], draft);
            }
        }
    }

    fn call(&mut self, key: &str, known: Call, arguments: &Value, draft: &mut Draft) {
        self.locate(arguments.as_object().into_iter().flat_map(|fields| fields.values()), draft);
        self.calls.runs_powershell = draft.begin.cwd.as_deref().is_some_and(|cwd| cwd.get(1..2) == Some(":"));
        self.calls.begin(key, known, arguments, draft);
    }

    fn result(&mut self, key: &str, call: &ToolCall, draft: &mut Draft) {
        let (result, display): (Value, Value) = (json::part(call.result), json::part(call.result_display));
        // Once results have been masked, each call holds those of its whole turn.
        let responses = || genai::parts_of(&result, "functionResponse");
        let own = responses().find(|response| response["id"] == key).or(responses().next());
        let text = Some(genai::reply(&result)).filter(|text| !text.is_empty()).map_or(Value::Null, Value::String);
        let response = own.map_or(&text, |own| &own["response"]);
        self.locate([&response["output"]].into_iter(), draft);
        if draft.begin.cwd.is_none() {
            let arguments: Value = json::part(call.args);
            let edit = arguments["file_path"].as_str().zip(response["output"].as_str());
            draft.begin.cwd = edit.and_then(|(file, output)| project::before(file, output));
        }
        let (status, subagent) = (call.status.as_str(), call.agent_id.owned());
        self.calls.end(key, Ending { display: &display, status, subagent, ..Ending::of(response) }, draft);
    }

    pub fn responses(&mut self, content: &Value, draft: &mut Draft) {
        for response in genai::parts_of(content, "functionResponse") {
            self.calls.answer(response, Ending::of(&response["response"]), draft);
        }
    }

    /// Older sessions name their folder only by its hash, and in the paths that they work on.
    pub fn locate<'a>(&mut self, values: impl Iterator<Item = &'a Value>, draft: &mut Draft) {
        if draft.begin.cwd.is_none() && !std::mem::replace(&mut self.has_looked_on_disk, true) {
            draft.begin.cwd = project::on_disk(Path::new(&draft.begin.source), &self.project_hash);
        }
        if draft.begin.cwd.is_none() {
            draft.begin.cwd =
                values.filter_map(Value::as_str).find_map(|text| project::above_path_in(text, &self.project_hash));
        }
    }
}

fn act(tool: &str, arguments: &Value) -> String {
    short_id(&[tool, &arguments.to_string()])
}

/// The client's ids for calls are made of the time, so the message's is the one that is unique.
fn known(id: &str, number: usize, tool: &str, message: &Record, draft: &mut Draft) -> Call {
    build!(Call { id: draft.id_of(&format!("{id}.call{number}")), tool: tool.to_owned(), model: message.model.owned() })
}
