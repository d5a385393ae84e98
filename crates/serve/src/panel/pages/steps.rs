//! One item of the reader: a message, a call with its results, or a note.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use assize_event::wire::{Call, CallResult, Edit, Message, Outcome, Role, Signal, Step, Via};
use assize_findings::Finding;
use assize_report::html::{Tone, badge, block, brief, line, marked, severity, with_code};
use assize_shell::{Summary, Surroundings, TestCommand};
use jiff::tz::TimeZone;
use maud::{Markup, html};
use similar::{Algorithm, ChangeTag};

use crate::panel::archive::facts::subject;
use crate::panel::archive::reader::Item;
use crate::panel::query::{Query, step_link};

const DIFF_PATIENCE: Duration = Duration::from_millis(20);
const DIFF_CONTEXT: usize = 3;
/// A longer message is folded.
const LONG_MESSAGE_BYTES: usize = 3000;

pub struct Setting<'a> {
    pub slot: &'a str,
    /// Those that its signals may belong to.
    pub findings: &'a [&'a Finding<'a>],
    pub is_open: bool,
    /// The step that a link has led to.
    pub target: Option<&'a str>,
}

pub fn item(item: &Item, setting: &Setting) -> Markup {
    let (id, at) = (item.step.id(), item.step.at());
    let is_target = setting.target.is_some_and(|target| item.names().any(|name| name == target));
    let quotes: Vec<&str> = item.quotes.iter().map(String::as_str).collect();
    let fold = |summary: Markup, body: Markup| {
        html! { details id={ "step-" (id) } open[setting.is_open || is_target || !quotes.is_empty()] { summary { (summary) } (body) } }
    };
    let clock = at.time.map(|time| time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M").to_string());
    let place =
        format!("{}{}", assize_report::when(at.time), at.line.map(|line| format!(", line {line}")).unwrap_or_default());
    html! {
        div.step.target[is_target].delegated[at.agent.is_some()] {
            a.anchor href=(step_link(setting.slot, id)) title=(place) { (clock.as_deref().unwrap_or("link")) }
            div {
                @match &item.step {
                    Step::Message(own) => (message(own, &quotes, fold)),
                    Step::Call(own) => (fold(call_summary(own, item.results.last()), call_body(own, &item.results, &quotes))),
                    Step::Result(own) => (fold(html! { span.tool { "Result" } (outcome(Some(own))) }, output(own, &quotes))),
                    Step::Note(note) => (fold(
                        html! { span.tool { (note.kind) } span.subject { (brief(note.name.as_deref().unwrap_or(&note.text), 120)) } },
                        html! { pre.output { (marked(&note.text, &quotes)) } },
                    )),
                    other => pre.output { (block(&other.texts().concat())) },
                }
                @for one in &item.signals { (signal(one, setting.findings)) }
            }
        }
        @for gap in &item.gaps { p.skipped { "not read: " (brief(gap, 160)) } }
    }
}

fn message(message: &Message, quotes: &[&str], fold: impl Fn(Markup, Markup) -> Markup) -> Markup {
    let (class, who) = match message.role {
        Role::Human => ("human", "You"),
        Role::Agent if message.at.agent.is_some() => ("agent", "Subagent"),
        Role::Agent => ("agent", "Agent"),
        Role::Parent => ("parent", "Task"),
        _ if message.via == Some(Via::Plan) => ("human", "Your plan"),
        _ => ("harness", "Client"),
    };
    let text = html! {
        @if let Some(question) = &message.question { p.muted { (block(question)) } }
        div.prose { @if quotes.is_empty() { (with_code(message.text.trim(), block)) } @else { (marked(message.text.trim(), quotes)) } }
    };
    if matches!(message.role, Role::Human | Role::Agent) && message.text.len() <= LONG_MESSAGE_BYTES {
        return html! { div class={ "message " (class) } { span.who { (who) } (text) } };
    }
    fold(
        html! { span.tool { (who) } span.subject { (brief(&message.text, 140)) } },
        html! { div class={ "message " (class) } { (text) } },
    )
}

fn call_summary(call: &Call, result: Option<&CallResult>) -> Markup {
    html! {
        span.tool { @if call.by_human { "You: " } (brief(&call.tool, 30)) }
        code.subject { (brief(subject(call), 140)) }
        @match result.and_then(|result| test_result(call, result)) {
            Some(tests) => (tests),
            None => (outcome(result)),
        }
    }
}

fn outcome(result: Option<&CallResult>) -> Markup {
    match result.map(|result| (result.outcome, result.exit)) {
        Some((Outcome::Ok, _)) => html! {},
        Some((Outcome::Failed, Some(code))) => badge(Tone::Bad, format!("exit {code}")),
        Some((Outcome::Failed, None)) => badge(Tone::Bad, "failed"),
        Some((Outcome::Denied, _)) => badge(Tone::Warn, "denied"),
        _ => badge(Tone::Plain, "no outcome"),
    }
}

/// In the runner's own words.
fn test_result(call: &Call, result: &CallResult) -> Option<Markup> {
    let (cwd, variables) = (call.cwd.as_deref().unwrap_or_default(), &mut BTreeMap::new());
    let script =
        assize_shell::parse(call.command.as_deref()?, Surroundings { cwd, root: cwd, variables, file: &|_| None });
    script.commands.iter().find_map(TestCommand::of)?;
    let summary = Summary::read(&assize_text::strip_escapes(&result.output));
    let (tone, said) = match (summary.failure, summary.pass) {
        (Some(failure), _) => (Tone::Bad, failure),
        (None, Some(pass)) if result.outcome == Outcome::Ok => (Tone::Good, pass),
        _ => return None,
    };
    let words = said.text.trim_matches(['=', ' ']).split_whitespace().collect::<Vec<_>>().join(" ");
    Some(badge(tone, format!("tests: {}", assize_text::clip(&words, 32))))
}

fn call_body(call: &Call, results: &[CallResult], quotes: &[&str]) -> Markup {
    let previous = results.iter().find_map(|result| result.previous.as_deref()).filter(|_| call.edits.len() == 1);
    html! {
        @for given in [&call.command, &call.path, &call.input].into_iter().flatten() { pre.input { (marked(given, quotes)) } }
        @for edit in &call.edits { (diff(edit, previous)) }
        @if call.cut { p.muted { "The middle is left out." } }
        @for result in results { (output(result, quotes)) }
    }
}

fn output(result: &CallResult, quotes: &[&str]) -> Markup {
    html! {
        @if result.output.trim().is_empty() { p.muted { "No output." } } @else { pre.output { (marked(result.output.trim_end(), quotes)) } }
        @if result.cut { p.muted { "A part of the output is left out." } }
    }
}

fn diff(edit: &Edit, previous: Option<&str>) -> Markup {
    html! {
        p.muted { (edit.kind) " " code { (line(&edit.path)) } @if let Some(to) = &edit.moved_to { " to " code { (line(to)) } } }
        (text_diff(previous.filter(|_| edit.old.is_empty()).unwrap_or(&edit.old), &edit.new))
    }
}

pub fn text_diff(old: &str, new: &str) -> Markup {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + DIFF_PATIENCE));
    html! {
        pre.diff {
            @for (number, group) in similar::group_diff_ops(changes, DIFF_CONTEXT).iter().enumerate() {
                @if number > 0 { span.muted { "  …" } }
                @for change in group.iter().flat_map(|change| change.iter_changes(&old, &new)) {
                    @match change.tag() {
                        ChangeTag::Delete => del { "- " (block(change.value())) },
                        ChangeTag::Insert => ins { "+ " (block(change.value())) },
                        ChangeTag::Equal => span { "  " (block(change.value())) },
                    }
                }
            }
        }
    }
}

fn signal(signal: &Signal, findings: &[&Finding]) -> Markup {
    let finding = findings.iter().find(|finding| finding.occurrences.iter().any(|one| one.signal().id == signal.id));
    let defence = signal.defences.iter().find(|defence| defence.decisive);
    html! {
        p.signal.cleared[defence.is_some()] {
            @match (defence, finding) {
                (Some(defence), _) => { (badge(Tone::Plain, "cleared")) " " code { (line(&signal.kind)) } " " (line(&defence.note)) },
                (None, Some(finding)) => {
                    (severity(finding.severity)) " "
                    a href=(Query { step: Some(signal.id.clone()), ..Query::of(&finding.key) }.link("finding")) { "The agent " (line(&signal.summary)) }
                    " " span.muted { (finding.status) }
                },
                (None, None) => { (severity(signal.severity)) " The agent " (line(&signal.summary)) },
            }
        }
    }
}
