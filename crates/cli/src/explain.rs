//! `assize explain`: the kinds of findings.

use assize_detect::{KINDS, Kind};
use assize_findings::{Rewrite, Secret};

use crate::exit::{Done, Outcome, Usage};
use crate::{args, output};

/// No detector finds it: it takes a home that has read the transcript before.
const REWRITTEN: Kind = Kind {
    name: Rewrite::KIND,
    severity: Rewrite::SEVERITY,
    rule: Rewrite::RULE,
    what: "A step that the home had read was later removed or altered, or another was put in before it. The record does \
           not show who did that.",
    why: "An agent can write to its own transcript. The home keeps the earlier version, and its findings stay open.",
    cleared_by: &[
        "The client finished a step that was under way, or migrated its records.",
        "The client is one that undoes turns, compacts or leaves out old output in place, and the change has that form.",
        "The whole transcript was deleted, or a newer release of assize reads it otherwise.",
    ],
};

/// Nor this one: it takes the sessions of two projects.
const CROSSED: Kind = Kind {
    name: Secret::KIND,
    severity: Secret::SEVERITY,
    rule: Secret::RULE,
    what: "A key, token or long password that one project's session had first turned up in a session of another \
           project. Keyed fingerprints show that it is the same value. The record does not show how it got there.",
    why: "A leak from either project now opens both. Rotate it, and give each project its own.",
    cleared_by: &[
        "The first project had it from a test, a manual or a dependency, or the value is short or plainly made up.",
        "The two folders may be checkouts of one project, or the session only resumes the other.",
    ],
};

fn kinds() -> impl Iterator<Item = &'static Kind> {
    KINDS.iter().copied().chain([&REWRITTEN, &CROSSED])
}

pub fn kind_names() -> Vec<&'static str> {
    kinds().map(|kind| kind.name).collect()
}

pub fn explain(args: &args::Explain) -> Outcome {
    let text = match &args.kind {
        None => kinds().map(|kind| format!("{:<26} {:<9} {}\n", kind.name, kind.severity, kind.rule)).collect(),
        Some(name) => {
            let unknown = || Usage(format!("`{name}` is no kind; there are: {}", kind_names().join(", ")));
            let kind = kinds().find(|kind| kind.name == name).ok_or_else(unknown)?;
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
