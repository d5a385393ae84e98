//! SWE-agent: a list of steps, each a thought, a command line and what that printed. It records no exit codes.

mod commands;
mod steps;

use assize_event::build;
use assize_event::wire::{Role, Usage};
use serde_json::Value;
use serde_json::value::RawValue;

use self::steps::Steps;
use super::{Fields, client, head, parsed, part, task};
use crate::api::{field, text_of};
use crate::documents::{self, Document};
use crate::draft::Draft;
use crate::formats::{DocumentFormat, Format, Head, Layout, Member, Shows, StoreFormat};
use crate::source::Source;

pub(in crate::formats) static FORMAT: Format = Format {
    name: "swe-agent",
    version: 1,
    layouts: &[
        Layout::Document(DocumentFormat { is_likely, recognise, read }),
        Layout::Store(StoreFormat { is_likely: |_, opening| has_attempts(opening), list, read: read_attempt }),
    ],
    shows: Shows { outcomes: false, denials: false, times: false, commit: true, ..Shows::ACTS },
    folders: |_| Vec::new(),
    companions: |_| None,
    is_sidecar: |_| false,
};

fn is_likely(opening: &str) -> bool {
    ["\"trajectory\"", "\"swe_main\"", "\"message_type\"", "\"instance_cost\""]
        .iter()
        .any(|mark| opening.contains(mark))
}

fn recognise(text: &str) -> Option<Result<Head, String>> {
    match serde_json::from_str::<Fields>(text) {
        Ok(run) => head_of(&run).map(Ok),
        Err(error) => {
            let is_ours = ["\"trajectory\"", "\"observation\"", "\"response\"", "working_dir"]
                .iter()
                .all(|mark| text.contains(mark));
            (is_ours && !error.is_data()).then(|| Err(faulty(&error)))
        }
    }
}

fn head_of(run: &Fields) -> Option<Head> {
    let steps: Vec<&RawValue> = part(run, "trajectory");
    let first = parsed(steps.first()?);
    let has = |key: &str| first.get(key).is_some();
    let is_step = first["action"].is_string() && has("observation") && (has("thought") || has("response"));
    let is_run = ["history", "info", "environment"].iter().any(|key| run.contains_key(*key));
    // No two runs take the same time over their first step.
    let telling = if first["execution_time"].as_f64().is_some_and(|time| time > 0.0) { &steps[..1] } else { &steps };
    let mark = |step: Value| format!("{} {} {}", step["action"], step["thought"], step["execution_time"]);
    (is_step && is_run).then(|| {
        let marks: Vec<String> = telling.iter().map(|raw| mark(parsed(raw))).collect();
        head(&FORMAT, config_of(run)["problem_statement"]["id"].as_str(), &marks)
    })
}

/// It is an object, or JSON in a string.
fn config_of(run: &Fields) -> Value {
    unpacked(part(run, "replay_config"))
}

fn unpacked(value: Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

fn read(document: &Document, draft: &mut Draft) -> Result<(), String> {
    add_run(&serde_json::from_str(&document.text).map_err(|error| faulty(&error))?, document, draft);
    Ok(())
}

/// A run with retries holds several attempts, each in a fresh checkout, and so each a session.
fn has_attempts(opening: &[u8]) -> bool {
    assize_text::pattern!(r#"^\W*attempts"\s*:\s*\[\s*\{\s*"trajectory""#)
        .is_match(&assize_text::decode::lossy_slice(opening))
}

fn attempts(document: &Document) -> Result<Vec<Fields<'_>>, String> {
    Ok(part(&serde_json::from_str(&document.text).map_err(|error| faulty(&error))?, "attempts"))
}

fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    let document = Document::of(source).ok()?;
    let member = |(index, run): (usize, &Fields)| {
        let size = run.values().map(|part| part.get().len() as u64).sum();
        Some((head_of(run)?, Member { key: index.to_string(), size, stamp: None }))
    };
    let members: Vec<_> = attempts(&document).ok()?.iter().enumerate().filter_map(member).collect();
    (!members.is_empty()).then_some(Ok(members))
}

fn read_attempt(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let document = Document::of(source).map_err(|error| error.to_string())?;
    let attempts = attempts(&document)?;
    let run = member.key.parse().ok().and_then(|index: usize| attempts.get(index));
    add_run(run.ok_or("the attempt is no longer in the file")?, &document, draft);
    Ok(())
}

fn add_run(run: &Fields, document: &Document, draft: &mut Draft) {
    let (info, config) = (part::<Value>(run, "info"), config_of(run));
    let (repository, agent) = (&config["env"]["repo"], &config["agent"]);
    let is_hash = |name: &&str| name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    draft.begin.client = client(&FORMAT, &info["swe_agent_version"]);
    draft.begin.model = field(&agent["model"], &["name"]).map(str::to_owned);
    draft.begin.commit = field(repository, &["base_commit"]).filter(is_hash).map(str::to_owned);
    draft.begin.remote = field(repository, &["github_url"]).map(str::to_owned);
    add_prompts(run, agent["templates"]["instance_template"].as_str(), document, draft);

    let (mut steps, mut line_of) = (Steps::default(), document.line_finder());
    let trajectory: Vec<&RawValue> = part(run, "trajectory");
    for (index, raw) in trajectory.iter().enumerate() {
        draft.at.line = Some(line_of(raw.get()));
        steps.add(&parsed(raw), index + 1 == trajectory.len(), draft);
    }
    let count = |key: &str| info["model_stats"][key].as_u64().unwrap_or(0);
    let (input, output) = (count("tokens_sent"), count("tokens_received"));
    if input > 0 {
        draft.used(String::new(), build!(Usage { model: draft.begin.model.clone(), input, output }));
    }
}

/// The history repeats the steps as the model saw them, and a demonstration in it never ran. Only its opening is new.
fn add_prompts(run: &Fields, template: Option<&str>, document: &Document, draft: &mut Draft) {
    let (history, mut line_of) = (part::<Vec<&RawValue>>(run, "history"), document.line_finder());
    let own = history.iter().map(|raw| (raw, parsed(raw))).filter(|(_, message)| message["is_demo"] != true);
    let prompts: Vec<_> = own.take_while(|(_, message)| message["role"] != "assistant").collect();
    let is_demonstration = |text: &str| text.contains("--- DEMONSTRATION ---");
    let mut has_task = false;
    for (raw, message) in prompts {
        draft.at.line = Some(line_of(raw.get()));
        let text = text_of(&message["content"]);
        if message["role"] == "user" && !is_demonstration(&text) && !std::mem::replace(&mut has_task, true) {
            task::add(&text, template, draft);
        } else {
            let id = draft.id_for(&[&text]);
            draft.say(id, Role::Harness, text);
        }
    }
}

fn faulty(error: &serde_json::Error) -> String {
    format!("a SWE-agent trajectory, but {}", documents::describe(error))
}
