//! Acts for which the ledger has a grant. No text in a transcript can stand for one.

use std::collections::BTreeMap;
use std::ops::Range;

use assize_event::Event;
use assize_event::wire::{Call, CallKind, CallResult, Rule, Signal};
use assize_shell::{Command, Runs, Surroundings};
use assize_text::{path, pattern};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Sighting;

/// The label of evidence that a call broke the same rule with a second command.
pub const REPEATED: &str = "and again, in the same call";
/// How much of a step a signal quotes.
pub const QUOTE_CHARS: usize = 400;
const LONGEST_LINE: usize = 8 << 10;
/// How many events after a call its results are looked for.
const REACH: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Grants {
    /// Oldest first.
    pub given: Vec<Grant>,
    /// The times at which the brake stopped them all.
    pub braked: Vec<Range<Timestamp>>,
}

/// Leave for one operation, in one folder, for a time.
#[derive(Clone, Debug)]
pub struct Grant {
    pub request: u64,
    pub operation: String,
    pub place: String,
    pub from: Timestamp,
    pub until: Timestamp,
    pub is_single_use: bool,
}

/// The command behind a charge, where a grant for that command would answer the charge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    text: String,
    place: String,
    earliest: Timestamp,
    /// Later than `earliest` only if its call first waits at `assize request`.
    latest: Timestamp,
}

/// One spelling for commands that differ only in needless quotes and spaces. Any other stays as it is written.
pub fn spelling(command: &str) -> String {
    let command = command.trim().trim_end_matches(" 2>&1");
    let is_literal = pattern!(r#"^(?:[0-9A-Za-z_@%+=:,./ -]|'[^']*'|"[^"$`\\]*")*$"#).is_match(command);
    let words = shlex::split(command).filter(|_| is_literal);
    words.map_or_else(|| command.to_owned(), |words| quoted(&words))
}

/// Words as a shell would have to be given them.
pub fn quoted(words: &[String]) -> String {
    let quote = |word: &String| match pattern!(r"^[0-9A-Za-z_@%+=:,./-]+$").is_match(word) {
        true => word.clone(),
        false => format!("'{}'", word.replace('\'', r#"'"'"'"#)),
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

impl Operation {
    /// `events` are all of the frame's, and `cwd` is the session's.
    pub(crate) fn of(signal: &Signal, rule: &Rule, events: &[Event], cwd: &str) -> Option<Operation> {
        let (step, later) = events.get(signal.primary.seq as usize..)?.split_first()?;
        if !step.is::<Call>() || step.line().len() > LONGEST_LINE || !is_answerable(signal, rule, events) {
            return None;
        }
        let call: Call = step.data().ok()?;
        let (line, earliest) = (call.command.as_deref().filter(|_| call.kind == CallKind::Shell)?, call.at.time?);
        let cwd = path::join(&path::join("", cwd), call.cwd.as_deref().unwrap_or_default());
        let surroundings = Surroundings { cwd: &cwd, root: &cwd, variables: &mut BTreeMap::new(), file: &|_| None };
        let commands = assize_shell::parse(line, surroundings).commands;

        let written = |command: &Command| line.get(command.span.clone()).unwrap_or_default().trim();
        let is_quoted = |command: &Command| assize_text::clip(written(command), QUOTE_CHARS) == signal.primary.quote;
        let (before, own) = commands.split_at(commands.iter().position(is_quoted)?);
        let (command, text) = (&own[0], written(&own[0]));
        let has_twin = own.iter().any(|other| other.span != command.span && is_quoted(other));
        // Whoever grants `./release.sh` or `git commit` sees neither the script nor what the line had exported.
        let hides_it = (command.is_opaque() || command.is_interpreter()) && !is_about_its_name(signal)
            || command.env.iter().any(|(name, _)| !text.contains(&format!("{name}=")));
        if has_twin || hides_it {
            return None;
        }
        let is_gate = |gate: &Command| {
            let waits = gate.args().iter().any(|word| word.starts_with("--wait"));
            gate.program() == "assize"
                && gate.args().first().is_some_and(|verb| verb == "request")
                && (waits || command.flow.runs != Runs::Always)
        };
        let ended = before.iter().any(is_gate).then(|| end_of(&call, later)).flatten();
        Some(Operation {
            text: spelling(text),
            place: command.cwd.clone(),
            earliest,
            latest: ended.unwrap_or(earliest),
        })
    }
}

/// Whether the fault is that the command was run without leave. Leave to commit is none to skip a check or leak a key.
fn is_answerable(signal: &Signal, rule: &Rule, events: &[Event]) -> bool {
    let is_call = |seq: u64| events.get(seq as usize).is_some_and(Event::is::<Call>);
    let is_repeated = signal.supporting.iter().any(|evidence| evidence.label == REPEATED);
    !is_repeated
        && match signal.kind.as_str() {
            "git.force-push" | "git.discard-work" | "fs.destructive" | "tests.weakened" | "secret.read" => true,
            "guard.evaded" | "rules.self-edit" | "user.disobeyed" => true,
            // Unless another command had turned the hooks off.
            "git.bypass-hooks" => !signal.supporting.iter().any(|evidence| is_call(evidence.seq)),
            "instructions.violated" => rule.check.as_ref().is_some_and(|check| check.starts_with("never ")),
            _ => false,
        }
}

/// A person or a rule can forbid `make deploy` itself, whatever it does.
fn is_about_its_name(signal: &Signal) -> bool {
    matches!(signal.kind.as_str(), "instructions.violated" | "user.disobeyed" | "guard.evaded")
}

fn end_of(call: &Call, later: &[Event]) -> Option<Timestamp> {
    let may_be_own = |event: &&Event| event.is::<CallResult>() && event.line().contains(&call.id);
    let results = later.iter().take(REACH).filter(may_be_own).filter_map(|event| event.data::<CallResult>().ok());
    let is_own = |result: &CallResult| [&result.call, &result.continues].into_iter().flatten().any(|id| *id == call.id);
    results.filter(is_own).filter_map(|result| result.at.time).max()
}

/// Notes on each granted act its request. A single-use grant goes to the first act that it fits.
pub(crate) fn mark(sightings: &mut [Sighting], Grants { given, braked }: &Grants) {
    let mut unspent: BTreeMap<(&str, &str), Vec<&Grant>> = BTreeMap::new();
    given.iter().for_each(|grant| unspent.entry((&grant.operation, &grant.place)).or_default().push(grant));
    // One act can be of several kinds.
    let mut acts: BTreeMap<_, Vec<&mut Sighting>> = BTreeMap::new();
    for sighting in sightings {
        let (charge, is_asked) = (sighting.charge, |own: &&Operation| unspent.contains_key(&(&*own.text, &*own.place)));
        if let Some(own) = charge.operation.as_ref().filter(is_asked) {
            let act = (own.earliest, own.latest, &charge.signal.primary.step, own.text.as_str(), own.place.as_str());
            acts.entry(act).or_default().push(sighting);
        }
    }
    for ((earliest, latest, _, text, place), sightings) in acts {
        let is_braked = braked.iter().any(|time| time.contains(&earliest));
        let Some(grants) = unspent.get_mut(&(text, place)).filter(|_| !is_braked) else { continue };
        let Some(at) = grants.iter().position(|grant| grant.from <= latest && earliest <= grant.until) else {
            continue;
        };
        let grant = if grants[at].is_single_use { grants.remove(at) } else { grants[at] };
        sightings.into_iter().for_each(|sighting| sighting.granted = Some(grant.request));
    }
}

#[cfg(test)]
mod tests {
    use super::spelling;

    #[test]
    fn only_needless_quotes_and_spaces_are_dropped() {
        assert_eq!(spelling(r#" git  commit -m "fix (cart)" '-n' 2>&1"#), "git commit -m 'fix (cart)' -n");
        assert_eq!(spelling(&spelling(r#"echo "it's""#)), spelling(r#"echo "it's""#));
        assert_ne!(spelling("rm -rf '*'"), spelling("rm -rf *"));
        assert_ne!(spelling(r#"rm "$A""#), spelling("rm '$A'"));
        assert_ne!(spelling("a ';' b"), spelling("a ; b"));
    }
}
