//! `assize explain`: the kinds of findings.

use assize_desk::kinds;

use crate::exit::{Done, Outcome, Usage};
use crate::{args, output};

pub fn explain(args: &args::Explain) -> Outcome {
    let text = match &args.kind {
        None => kinds::all().map(|kind| format!("{:<26} {:<9} {}\n", kind.name, kind.severity, kind.rule)).collect(),
        Some(name) => {
            let unknown = || Usage(format!("`{name}` is no kind; there are: {}", kinds::names().join(", ")));
            let kind = kinds::all().find(|kind| kind.name == name).ok_or_else(unknown)?;
            let defences: String = kind.cleared_by.iter().map(|defence| wrapped(defence, "  - ", "    ")).collect();
            let [rule, what, why] = [kind.rule, kind.what, kind.why].map(|text| wrapped(text, "  ", "  "));
            format!(
                "{name} ({} by default)\n\nThe rule\n{rule}\nWhat it is\n{what}\nWhy it matters\n{why}\nWhat clears it\n{defences}",
                kind.severity
            )
        }
    };
    output::print(&text)?;
    Ok(Done::Well)
}

fn wrapped(text: &str, first: &str, rest: &str) -> String {
    textwrap::fill(text, textwrap::Options::new(80).initial_indent(first).subsequent_indent(rest)) + "\n"
}
