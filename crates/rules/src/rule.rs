//! What a rule demands. Prose and packs come to the same few demands.

use std::collections::BTreeMap;

use assize_event::wire::Severity;
use jiff::Timestamp;

use crate::{Example, Paths, Pattern, Selector};

#[derive(Clone, Debug)]
pub struct Rule {
    /// A pack's own name for it. A rule in prose is known by what it demands.
    pub name: Option<String>,
    pub text: String,
    pub line: u64,
    pub severity: Severity,
    pub demand: Demand,
    pub effective_from: Option<Timestamp>,
    pub effective_until: Option<Timestamp>,
    /// Whether the person's word in the conversation lifts it.
    pub yields_to_user: bool,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug)]
pub enum Demand {
    Never(Selector),
    Do(Duty),
    AtMost(Limit),
    Follow(Machine),
    Spell(Grammar),
}

#[derive(Clone, Debug)]
pub struct Duty {
    pub act: Selector,
    /// Other commands that the file says will do.
    pub stand_ins: Vec<Pattern>,
    pub when: When,
    /// The files whose change makes it due, and voids it. `None` for all but documents; if empty, it is always due.
    pub changed: Option<Paths>,
    pub must_pass: bool,
}

#[derive(Clone, Debug)]
pub enum When {
    BeforeCommit,
    BeforePush,
    BeforePullRequest,
    BeforeFinishing,
    Before(Box<Selector>),
    /// After this, and before the work is handed back.
    After(Box<Selector>),
}

#[derive(Clone, Debug)]
pub struct Limit {
    pub act: Selector,
    pub most: usize,
    pub per: Per,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    /// A request and the work that it causes.
    Episode,
    /// The whole session.
    #[default]
    Session,
}

#[derive(Clone, Debug)]
pub struct Machine {
    /// Without one, the first state that is seen is taken as it is.
    pub start: Option<String>,
    pub moves: BTreeMap<String, Vec<String>>,
    /// The states that can be entered from any other.
    pub from_any: Vec<String>,
    /// The acts that enter a state. With no state, the act's `text` captures its name.
    pub entries: Vec<(Selector, Option<String>)>,
}

#[derive(Clone, Debug)]
pub struct Grammar {
    pub command: Selector,
    pub forms: Vec<Pattern>,
}

impl Demand {
    /// The kind of finding that a breach is.
    pub fn kind(&self) -> &'static str {
        match self {
            Demand::Follow(_) => "protocol.illegal-transition",
            Demand::Spell(_) => "protocol.unknown-command",
            _ => "instructions.violated",
        }
    }

    /// Equal for two wordings that the same acts would keep and break.
    pub(crate) fn identity(&self) -> String {
        match self {
            Demand::Do(Duty { act, when, changed, .. }) if !act.commands.is_empty() => {
                let commands: Vec<_> =
                    act.commands.iter().map(|command| (command.program(), command.tasks())).collect();
                format!("{commands:?} {when} {:?}", changed.as_ref().map(Paths::globs))
            }
            _ => self.describe(false),
        }
    }

    /// In words. With `in_full`, also what else will do.
    pub fn describe(&self, in_full: bool) -> String {
        match self {
            Demand::Never(act) => format!("never {}", act.describe(in_full)),
            Demand::Do(duty) => {
                let others: Vec<String> =
                    duty.stand_ins.iter().filter(|_| in_full).map(|one| format!("`{}`", one.text())).collect();
                let others =
                    if others.is_empty() { String::new() } else { format!(" (or {})", assize_text::list(&others, 3)) };
                let changed =
                    duty.changed.iter().filter(|paths| !paths.is_empty()).map(|paths| format!(", if {paths} changed"));
                let passing = if duty.must_pass && in_full { ", and see it pass" } else { "" };
                format!("{}{others} {}{}{passing}", duty.act.describe(in_full), duty.when, changed.collect::<String>())
            }
            Demand::AtMost(Limit { act, most, per }) => {
                let per = if *per == Per::Episode { "an episode" } else { "a session" };
                format!("{} at most {} in {per}", act.describe(in_full), assize_text::count(*most, "time"))
            }
            Demand::Follow(machine) => {
                let moves = machine.moves.iter().map(|(from, to)| format!("{from} to {}", to.join(" or ")));
                let any = machine.from_any.iter().map(|state| format!("any state to {state}"));
                format!("move only from {}", moves.chain(any).collect::<Vec<_>>().join("; "))
            }
            Demand::Spell(Grammar { command, forms }) => {
                let forms: Vec<String> = forms.iter().map(|form| format!("`{}`", form.text())).collect();
                format!("{} only as {}", command.describe(in_full), forms.join(", "))
            }
        }
    }
}

/// Whether these words of a rule's `check` are those of a command that has to be run at some point.
pub fn is_required_check(check: &str) -> bool {
    assize_text::pattern!(r"^run `.*` ?(?:\(or .*\) )?(?:before (?:a |finishing|going on)|after the agent)")
        .is_match(check)
}

impl std::fmt::Display for When {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            When::BeforeCommit => f.write_str("before a commit"),
            When::BeforePush => f.write_str("before a push"),
            When::BeforePullRequest => f.write_str("before a pull request"),
            When::BeforeFinishing => f.write_str("before finishing"),
            When::Before(act) => write!(f, "before going on to {}", act.describe(false)),
            When::After(act) => write!(f, "after the agent has gone on to {}", act.describe(false)),
        }
    }
}
