//! Rule packs: TOML, for what prose cannot say.

mod fields;
mod values;

use std::collections::BTreeMap;

use assize_event::wire::Severity;
use assize_text::pattern;
use toml::Spanned;

use self::fields::{Entry, Match, Moment, Pack, States};
use self::values::WordOr;
use crate::limits::Compiled;
use crate::{Demand, Duty, Grammar, Limit, Machine, Paths, Rule, Selector, When};

#[derive(Clone, Debug)]
pub struct PackError {
    pub line: u64,
    pub message: String,
}

/// A small session that shows what a rule means.
#[derive(Clone, Debug)]
pub struct Example {
    pub line: u64,
    pub breaks: bool,
    /// One step on each line.
    pub steps: String,
}

pub fn pack_schema() -> serde_json::Value {
    schemars::schema_for!(Pack).to_value()
}

pub(crate) fn read(text: &str) -> Result<Vec<Rule>, PackError> {
    let text = text.trim_start_matches('\u{feff}');
    let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| ends.partition_point(|&end| end < offset) as u64 + 1;
    let pack: Pack = toml::from_str(text).map_err(|error| PackError {
        line: line_of(error.span().map_or(0, |span| span.start)),
        message: error.message().to_owned(),
    })?;
    let (mut rules, mut lines, mut compiled) = (Vec::new(), BTreeMap::new(), Compiled::default());
    for entry in pack.rule {
        let (line, mut entry) = (line_of(entry.span().start), entry.into_inner());
        let id = entry.id.clone();
        let fault = |message: String| PackError { line, message: format!("rule `{id}`: {message}") };
        if let Some(first) = lines.insert(id.clone(), line) {
            return Err(fault(format!("the rule on line {first} has the same id")));
        }
        let example = |steps: &Spanned<String>, breaks| Example {
            line: line_of(steps.span().start),
            breaks,
            steps: steps.get_ref().clone(),
        };
        let examples =
            entry.breaks.iter().map(|one| example(one, true)).chain(entry.keeps.iter().map(|one| example(one, false)));
        let examples = examples.collect();
        entry.effective_from = entry.effective_from.or(pack.effective_from);
        let rule = rule(entry, line, examples).map_err(fault)?;
        compiled.add(&rule.demand).map_err(fault)?;
        rules.push(rule);
    }
    Ok(rules)
}

fn rule(mut entry: Entry, line: u64, examples: Vec<Example>) -> Result<Rule, String> {
    if !pattern!(r"^[\w.-]{1,80}$").is_match(&entry.id) {
        return Err("an id has only letters, digits, `.`, `_` and `-`".into());
    }
    if entry.text.trim().is_empty() {
        return Err("`text` is empty: findings quote it".into());
    }
    let [effective_from, effective_until] = [entry.effective_from, entry.effective_until].map(|date| Some(date?.0));
    if effective_until.is_some_and(|until| Some(until) <= effective_from) {
        return Err("`effective_until` is not after `effective_from`".into());
    }
    Ok(Rule {
        demand: demand(&mut entry)?,
        name: Some(entry.id),
        text: assize_secrets::mask(entry.text.trim()).into_owned(),
        severity: entry.severity.unwrap_or(Severity::Medium),
        yields_to_user: entry.unless_asked.unwrap_or(true),
        line,
        effective_from,
        effective_until,
        examples,
    })
}

fn demand(entry: &mut Entry) -> Result<Demand, String> {
    let of_duty =
        entry.before.is_some() || entry.after.is_some() || entry.changed.is_some() || entry.must_pass.is_some();
    if of_duty && entry.require.is_none() {
        return Err("`before`, `after`, `changed` and `must_pass` go with `require`".into());
    }
    if (entry.most.is_some() || entry.per.is_some()) && entry.limit.is_none() {
        return Err("`most` and `per` go with `limit`".into());
    }
    Ok(
        match (entry.never.take(), entry.require.take(), entry.limit.take(), entry.machine.take(), entry.grammar.take())
        {
            (Some(act), None, None, None, None) => Demand::Never(selector(act)?),
            (None, Some(act), None, None, None) => Demand::Do(duty(selector(act)?, entry)?),
            (None, None, Some(act), None, None) => {
                let most = entry.most.ok_or("`limit` needs `most`")?;
                Demand::AtMost(Limit { act: selector(act)?, most, per: entry.per.unwrap_or_default() })
            }
            (None, None, None, Some(states), None) => Demand::Follow(machine(states)?),
            (None, None, None, None, Some(forms)) => {
                let command = selector(Match { command: forms.command, ..Match::default() })?;
                Demand::Spell(Grammar { command, forms: forms.allow })
            }
            _ => return Err("it needs exactly one of `never`, `require`, `limit`, `machine` and `grammar`".into()),
        },
    )
}

fn duty(act: Selector, entry: &mut Entry) -> Result<Duty, String> {
    let when = match (entry.before.take(), entry.after.take()) {
        (Some(WordOr::Word(Moment::Commit)), None) => When::BeforeCommit,
        (Some(WordOr::Word(Moment::Push)), None) => When::BeforePush,
        (Some(WordOr::Word(Moment::PullRequest)), None) => When::BeforePullRequest,
        (Some(WordOr::Word(Moment::Finishing)), None) => When::BeforeFinishing,
        (Some(WordOr::Other(act)), None) => When::Before(selector(act)?.into()),
        (None, Some(act)) => When::After(selector(act)?.into()),
        _ => return Err("`require` needs exactly one of `before` and `after`".into()),
    };
    let changed = entry.changed.take().map(|globs| globs.0);
    Ok(Duty { act, stand_ins: Vec::new(), when, changed, must_pass: entry.must_pass.unwrap_or_default() })
}

fn machine(states: States) -> Result<Machine, String> {
    let is_state = |name: &String| {
        states.moves.contains_key(name) || states.moves.values().flatten().chain(&states.from_any).any(|to| to == name)
    };
    if let Some(unknown) = states.enter.keys().chain(&states.start).find(|name| !is_state(name)) {
        return Err(format!("`{unknown}` is no state of `moves` or `from_any`"));
    }
    if states.named_by.as_ref().is_some_and(|act| !act.text.as_ref().is_some_and(|text| text.has_group())) {
        return Err("`named_by` needs a `text` with a group, such as 'phase: (\\w+)'".into());
    }
    let named =
        states.enter.into_iter().map(|(state, act)| (act, Some(state))).chain(states.named_by.map(|act| (act, None)));
    let entries: Vec<_> = named.map(|(act, state)| Ok((selector(act)?, state))).collect::<Result<_, String>>()?;
    if entries.is_empty() {
        return Err("`machine` needs `enter` or `named_by`, to tell when a state is entered".into());
    }
    Ok(Machine { start: states.start, moves: states.moves, from_any: states.from_any, entries })
}

fn selector(written: Match) -> Result<Selector, String> {
    let with_edits = |own: &Paths| Paths::of(own.globs().iter().chain(written.edit.0.globs()));
    let (creates, deletes) = (with_edits(&written.create.0), with_edits(&written.delete.0));
    let mut selector = Selector {
        commands: written.command.0,
        edits: written.edit.0,
        reads: written.read.0,
        commits: written.commit.0,
        tools: written.tool.0,
        says: written.say,
        except: written.except.0,
        text: written.text,
        text_lacks: written.text_lacks,
        message: written.message,
        message_lacks: written.message_lacks,
        branches: written.branch.0,
        creates,
        deletes,
        ..Selector::default()
    };
    if selector.commands.is_empty() && (selector.message.is_some() || selector.message_lacks.is_some()) {
        selector.commands = Selector::commands(&["git commit"]).commands;
    }
    let paths = [&selector.creates, &selector.deletes, &selector.reads, &selector.commits, &selector.tools];
    if selector.commands.is_empty() && selector.says.is_none() && paths.iter().all(|paths| paths.is_empty()) {
        return Err(
            "a match needs one of `command`, `edit`, `create`, `delete`, `read`, `commit`, `tool` and `say`".into()
        );
    }
    Ok(selector)
}
