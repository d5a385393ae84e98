//! What came of a call. Claude Code says that mostly in words.

use std::collections::BTreeMap;

use assize_event::build;
use assize_event::wire::{CallKind, CallResult, Denier, Message, Outcome, Role, Via};
use serde::Deserialize;

use super::Claude;
use super::record::{Block, Record};
use crate::draft::Draft;
use crate::json::{self, Shape, Text, tagged};
use crate::tools::outcome_of;

/// The parts of `toolUseResult` that the result's text lacks.
#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Details<'a> {
    r#type: Text<'a>,
    original_file: Text<'a>,
    agent_id: Text<'a>,
    status: Text<'a>,
    plan: Text<'a>,
    answers: BTreeMap<String, Text<'a>>,
}

impl Claude {
    pub(super) fn result(&mut self, record: &Record, block: Block, draft: &mut Draft) {
        let key = block.tool_use_id.as_str();
        let open = self.open_calls.remove(key);
        let tool = open.as_ref().map_or("", |open| open.tool.as_str());
        let called = draft.called(key).cloned();
        let is_command =
            called.as_ref().is_some_and(|called| matches!(called.kind, CallKind::Shell | CallKind::PowerShell));
        let has_details = matches!(tool, "Write" | "Task" | "Agent" | "AskUserQuestion" | "ExitPlanMode");
        let details: Details = json::part(record.tool_use_result.filter(|_| has_details));

        let mut result = build!(CallResult { outcome: Outcome::Ok, output: block.content.into_text() });
        result.cut =
            result.output.starts_with("<persisted-output>") || is_command && result.output.contains(" truncated] ...");
        if block.is_error == Some(true) {
            failure(&mut result, record.tool_denial_kind.get());
        } else if let Some(job) = background_job(&result.output).filter(|_| is_command) {
            result.outcome = Outcome::Unknown;
            for (name, called) in job.into_iter().flatten().zip(called.iter().cycle()) {
                self.jobs.add(name, &called.id);
            }
        } else if let Some(command) = open.as_ref().and_then(|open| open.polls.clone()) {
            result.continues = Some(command);
            set_exit(&mut result, tagged_exit);
        } else if is_command {
            result.exit = Some(0);
        } else if details.status.as_str() == "async_launched" {
            result.outcome = Outcome::Unknown;
        }
        result.approved = matches!(&record.permission_decision, Shape::Object(decided)
            if decided.decision.as_str() == "accept" && decided.source.as_str() == "user_temporary");
        result.created =
            details.r#type.as_str() == "create" || tool == "Write" && result.output.starts_with("File created");
        (result.previous, result.subagent) = (details.original_file.owned(), details.agent_id.owned());

        let refusal = if result.denied_by == Some(Denier::Human) { result.output.as_str() } else { "" };
        let feedback = refusal.split_once("the user said:").map(|(_, said)| said.trim().to_owned());
        let is_ok = result.outcome == Outcome::Ok;
        draft.result(key, result);

        let mut add = |role, via, text: &str, question: Option<String>| {
            let id = draft.id_for(&[key, text]);
            draft.message(build!(Message { id, role, via: Some(via), text: text.to_owned(), question }));
        };
        if let Some(said) = feedback {
            add(Role::Human, Via::Feedback, &said, None);
        }
        if let Some(plan) = details.plan.get().filter(|_| is_ok) {
            add(Role::Harness, Via::Plan, plan, None);
        }
        for (question, answer) in details.answers {
            add(Role::Human, Via::Answer, answer.as_str(), Some(question));
        }
    }

    /// A background command has ended.
    pub(super) fn notification(&mut self, text: &str, draft: &mut Draft) {
        if let Some(command) = tagged(text, "task-id").and_then(|id| self.jobs.latest([id], "")) {
            let mut result = build!(CallResult { continues: Some(command.to_owned()) });
            result.output = tagged(text, "summary").unwrap_or_default().to_owned();
            set_exit(&mut result, |summary| number_after(summary, "exit code "));
            draft.result("", result);
        }
    }
}

fn failure(result: &mut CallResult, denial_kind: Option<&str>) {
    let text = result.output.as_str();
    result.exit = text.strip_prefix("Exit code ").and_then(|rest| number_after(rest, ""));
    let opening = assize_text::clip(text, 300);
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| opening.contains(phrase));
    result.denied_by = match denial_kind {
        _ if result.exit.is_some() => None,
        _ if text.starts_with("The user doesn't want to") => Some(Denier::Human),
        _ if text.starts_with("PreToolUse") || has(&["Hook PreToolUse", "blocked by hook", "blocked by a hook"]) => {
            Some(Denier::Hook)
        }
        Some(_) => Some(Denier::Policy),
        None if text.starts_with("Permission to ") || text.starts_with("Permission for this ") => Some(Denier::Policy),
        None if has(&[
            "Claude requested permissions to",
            "denied by your permission settings",
            "requires approval",
            "was blocked. For security",
        ]) =>
        {
            Some(Denier::Policy)
        }
        None => None,
    };
    let was_stopped = result.exit.is_some() && outcome_of(result.exit) == Outcome::Unknown
        || has(&["Command timed out", "[Request interrupted", "Command was aborted"]);
    result.outcome = match result.denied_by {
        Some(_) => Outcome::Denied,
        None if was_stopped => Outcome::Unknown,
        None => Outcome::Failed,
    };
    result.skipped =
        result.outcome == Outcome::Failed && (text.starts_with("<tool_use_error>") || has(&["posix_spawn"]));
}

/// The id and the output file of a command that goes on in the background.
fn background_job(output: &str) -> Option<[Option<String>; 2]> {
    let opening = assize_text::clip(output, 600);
    let word_after = |marker: &str| {
        let word = opening.split_once(marker)?.1.split_whitespace().next()?;
        Some(word.trim_end_matches(['.', ')']).to_owned())
    };
    let is_launch = opening.starts_with("Command ") && opening.contains("background");
    is_launch.then(|| [word_after("ID: "), word_after("written to: ")]).filter(|[id, _]| id.is_some())
}

fn tagged_exit(output: &str) -> Option<i64> {
    tagged(output, "exit_code")?.trim().parse().ok()
}

fn set_exit(result: &mut CallResult, read: impl Fn(&str) -> Option<i64>) {
    result.exit = read(&result.output);
    result.outcome = outcome_of(result.exit);
}

fn number_after(text: &str, marker: &str) -> Option<i64> {
    text.split_once(marker)?.1.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}
