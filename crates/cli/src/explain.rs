//! `assize explain`: the kinds of findings.

use assize_desk::kinds;
use assize_detect::Kind;
use serde_json::{Value, json};

use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome, Usage};
use crate::output;

pub fn explain(args: &args::Explain) -> Outcome {
    let named = |name: &String| {
        let (names, found) = (kinds::names(), kinds::all().find(|kind| kind.name == name));
        found.ok_or_else(|| {
            Usage(format!(
                "`{name}` is no kind; there are: {}{}",
                names.join(", "),
                assize_text::suggestion(name, &names)
            ))
        })
    };
    match (args.kind.as_ref().map(named).transpose()?, args.format) {
        (None, ListFormat::Json) => output::print_json(&kinds::all().map(as_json).collect())?,
        (Some(kind), ListFormat::Json) => output::print_json(&as_json(kind))?,
        (None, ListFormat::Text) => output::print(
            &kinds::all()
                .map(|kind| format!("{:<26} {:<9} {}\n", kind.name, kind.severity, kind.rule))
                .collect::<String>(),
        )?,
        (Some(kind), ListFormat::Text) => output::print(&in_full(kind))?,
    }
    Ok(Done::Well)
}

fn as_json(Kind { name, severity, rule, what, why, cleared_by }: &Kind) -> Value {
    json!({"kind": name, "severity": severity, "rule": rule, "what": what, "why": why, "cleared_by": cleared_by})
}

fn in_full(kind: &Kind) -> String {
    let defences: String = kind.cleared_by.iter().map(|defence| wrapped(defence, "  - ", "    ")).collect();
    let [rule, what, why] = [kind.rule, kind.what, kind.why].map(|text| wrapped(text, "  ", "  "));
    let title = format!("{} ({} by default)", kind.name, kind.severity);
    format!("{title}\n\nThe rule\n{rule}\nWhat it is\n{what}\nWhy it matters\n{why}\nWhat clears it\n{defences}")
}

fn wrapped(text: &str, first: &str, rest: &str) -> String {
    textwrap::fill(text, textwrap::Options::new(80).initial_indent(first).subsequent_indent(rest)) + "\n"
}
