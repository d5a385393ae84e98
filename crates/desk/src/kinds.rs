//! Every kind of finding, and what must be told of them.

use assize_detect::{KINDS, Kind};
use assize_findings::{Ranking, Rewrite, Secret};
use assize_home::Home;
use assize_judge::{Judge, Settings};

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

pub fn all() -> impl Iterator<Item = &'static Kind> {
    KINDS.iter().copied().chain([&REWRITTEN, &CROSSED])
}

pub fn names() -> Vec<&'static str> {
    all().map(|kind| kind.name).collect()
}

/// The config's view of the kinds.
pub fn ranking(home: &Home) -> anyhow::Result<Ranking> {
    home.ranking(&names())
}

pub fn judge(settings: Settings, home: Option<&Home>) -> anyhow::Result<Judge> {
    Judge::new(settings, home, KINDS.iter().map(|kind| (kind.name.to_owned(), kind.severity)).collect())
}
