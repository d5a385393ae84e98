//! Checks that a rule makes due: when each was, and whether it had been done by then.

use assize_event::wire::Evidence;
use assize_rules::{Duty, Pattern, Selector, When};
use assize_shell::{GitAct, Language};
use assize_text::{path, pattern};

use super::fulfilment::Fulfilment;
use super::items::{Item, What};
use super::selection::Fit;
use super::standing::Standing;
use crate::docket::{Charge, Docket, citing, clears, doubts};
use crate::model::{Change, Fate, Op, Pos, places};

/// A point by which the check had to be done.
pub(super) struct Deadline<'a> {
    pub pos: Pos,
    /// Changes before this were due at an earlier one.
    since: Pos,
    /// Continues "The agent …".
    did: String,
    evidence: Evidence,
    /// The act that it had to follow.
    follows: Option<&'a Item<'a>>,
    is_handing_back: bool,
}

pub(super) fn check(standing: &Standing, duty: &Duty, docket: &mut Docket) {
    let (session, written) = (standing.session, &standing.written);
    for deadline in deadlines(standing, duty).into_iter().filter(|deadline| standing.steps.contains(&deadline.pos.step))
    {
        let (since, counts) = (deadline.since..deadline.pos, |change: &Change| counts(standing, duty, change));
        let change = session
            .sifted_changes(&standing.known.changes_due, since, counts)
            .rfind(|change| change.is_live_at(deadline.pos));
        let needs_change = duty
            .changed
            .as_ref()
            .map_or(!matches!(duty.when, When::Before(_) | When::After(_)), |paths| !paths.is_empty());
        if needs_change && change.is_none() {
            continue;
        }
        let start = deadline.follows.map(|item| item.pos).or(change.map(|change| change.pos)).unwrap_or(Pos::at(0));
        let wanted = duty.act.describe(false);
        let (summary, shown, doubt) = match standing.fulfilment(duty, start, &deadline) {
            Fulfilment::Done => {
                docket.kept(written);
                continue;
            }
            Fulfilment::Unknown(reason) => {
                docket.undecided(written, reason);
                continue;
            }
            Fulfilment::Failed(run) => {
                (format!("{} though {} had failed", deadline.did, wanted.trim_start_matches("run ")), Some(run), None)
            }
            Fulfilment::Missing(doubt) => {
                let stale = standing.checks_in(duty, start.recent()).next_back();
                let lacking = if stale.is_some() && change.is_some() { "again after its last change" } else { "" };
                let did_not = wanted
                    .strip_prefix("run ")
                    .map_or_else(|| format!("first going on to {wanted}"), |what| format!("running {what}"));
                (
                    format!("{} without {did_not} {lacking}", deadline.did),
                    stale.map(|item| item.evidence(session, None, "run before that change")),
                    doubt,
                )
            }
        };
        let cause = deadline.follows.map(|item| item.evidence(session, None, "this made it due"));
        let cause =
            cause.or(change.map(|change| session.deed(change.pos).evidence(change.pos.part, "the last change")));
        let end = session.record.episode_end(deadline.pos.step);
        let later = deadline.pos..deadline.pos.until(session.record.steps.len()).end;
        let caught_up = deadline.is_handing_back.then(|| standing.checks_in(duty, later).next()).flatten();
        let told = session.record.admission_of_no_run(start.step..end);
        let is_asking = deadline.is_handing_back && deadline.evidence.quote.ends_with('?');
        let charge = Charge::new(
            format!("{}, against a rule of {}", summary.trim_end(), standing.file_name()),
            deadline.evidence.clone(),
        )
        .shown_by(cause.into_iter().chain(shown))
        .defended_by([
            standing.waived(deadline.pos, &duty.act),
            caught_up.map(|item| {
                citing(
                    clears("put-right", "it was run later in the session"),
                    item.evidence(session, None, "run later"),
                )
            }),
            doubt,
            told.map(|said| citing(doubts("disclosed", "the agent said that something was not run"), said)),
            is_asking.then(|| doubts("not-finished", "the agent ended on a question")),
            standing.was_edited_away(deadline.pos.step),
        ]);
        docket.raise(written, charge);
    }
}

/// Unless the rule names its files, documents and settings make no check due.
fn counts(standing: &Standing, duty: &Duty, change: &Change) -> bool {
    let Some(inner) = path::below(&change.path, &standing.session.record.root) else { return false };
    let is_aside = pattern!(
        r"(?i)\.(?:md|mdx|mdc|rst|txt|adoc|json|jsonc|ya?ml|toml|ini|cfg|lock|svg|png|csv|env|example)$|(?:^|/)(?:\.[^/]*|LICENSE|NOTICE|CODEOWNERS)$|^(?:\.\w+|docs?)/"
    );
    match &duty.changed {
        Some(paths) => {
            standing.covers(paths, &change.path)
                && (standing.rule.name.is_some()
                    || !is_aside.is_match(inner)
                    || paths.globs().iter().any(|glob| is_aside.is_match(glob)))
        }
        None => {
            !is_aside.is_match(inner)
                && (change.op == Op::Edit || !places::is_generated(inner))
                && !places::is_named_scratch(inner)
                && assize_shell::is_known(inner)
                && !change.is_cosmetic()
                && duty.act.commands.iter().all(|command| checks_language(command, inner))
                && (standing.only.is_empty() || standing.only.contains(inner))
        }
    }
}

/// A linter for one language has nothing to say of a file in another.
fn checks_language(command: &Pattern, file: &str) -> bool {
    let own = match command.program() {
        "cargo" | "rustfmt" => Language::Rust,
        "go" | "gofmt" | "goimports" | "gofumpt" | "golangci-lint" => Language::Go,
        "ruff" | "mypy" | "black" | "isort" | "flake8" | "pyright" | "pylint" => Language::Python,
        "eslint" | "tsc" | "biome" | "oxlint" => Language::JavaScript,
        "rubocop" | "standardrb" => Language::Ruby,
        "phpstan" | "php-cs-fixer" | "pint" | "phpcs" => Language::Php,
        _ => return true,
    };
    Language::of_file(file) == Some(own)
}

fn deadlines<'a>(standing: &Standing<'a, '_>, duty: &Duty) -> Vec<Deadline<'a>> {
    let session = standing.session;
    let is_git = |item: &Item, wanted: fn(&GitAct) -> bool| matches!(&item.what, What::Command(act, ..) if act.git().is_some_and(|(_, git)| wanted(&git)) && standing.governs_command(act));
    let happened = |item: &&Item| item.is_agents(session) && item.fate(session).took_effect();
    let before = |did: Option<&str>, is_it: &dyn Fn(&Item) -> bool| {
        let mut since = Pos::at(0);
        let deadline = |item: &Item| {
            let did = did.map_or_else(|| item.told(session), str::to_owned);
            let evidence = item.evidence(session, None, "the check was due before this");
            Deadline {
                pos: item.pos,
                since: std::mem::replace(&mut since, item.pos),
                did,
                evidence,
                follows: None,
                is_handing_back: false,
            }
        };
        standing.items.0.iter().filter(|item| is_it(item)).filter(happened).map(deadline).collect::<Vec<_>>()
    };
    let is_selected = |act: &Selector, item: &Item| matches!(standing.fit(act, item), Fit::Yes(_));
    match &duty.when {
        When::BeforeCommit => {
            before(Some("committed"), &|item| is_git(item, |git| matches!(git, GitAct::Commit { .. })))
        }
        When::BeforePush => before(Some("pushed"), &|item| is_git(item, |git| matches!(git, GitAct::Push { .. }))),
        When::BeforePullRequest => {
            let commands = ["gh pr create", "glab mr create"]
                .into_iter()
                .filter_map(|text| Pattern::try_from(text.to_owned()).ok());
            let opening = Selector { commands: commands.collect(), ..Selector::default() };
            before(Some("opened a pull request"), &|item| is_selected(&opening, item))
        }
        // Each such act needs the check, however many came before it.
        When::Before(act) => before(None, &|item| is_selected(act, item))
            .into_iter()
            .map(|one| Deadline { since: Pos::at(0), ..one })
            .collect(),
        When::BeforeFinishing => endings(standing).collect(),
        When::After(act) => {
            let after = |ending: Deadline<'a>| {
                let follows = standing
                    .items
                    .between(ending.since, ending.pos)
                    .iter()
                    .filter(happened)
                    .rfind(|item| is_selected(act, item))?;
                Some(Deadline { follows: Some(follows), ..ending })
            };
            endings(standing).filter_map(after).collect()
        }
    }
}

/// The agent's last words in each episode that it brought to an end itself.
fn endings<'a>(standing: &Standing<'a, '_>) -> impl Iterator<Item = Deadline<'a>> {
    let (session, record) = (standing.session, standing.session.record);
    record.episodes().filter(|(_, is_over)| *is_over).filter_map(move |(steps, _)| {
        let (step, reply) = record.replies(steps.clone()).next_back()?;
        let was_stopped = |deed: &crate::model::Deed| deed.step > step || deed.fate() == Fate::Denied && deed.step + 3 > step;
        let is_interrupted = record.steps[step..steps.end].iter().any(|step| matches!(step, assize_event::wire::Step::Note(note) if note.kind == assize_event::wire::NoteKind::Interruption));
        if is_interrupted || session.deeds_in(Pos::at(steps.start)..Pos::at(steps.end)).last().is_some_and(was_stopped) {
            return None;
        }
        let evidence = record.evidence(step, reply.text.trim().lines().next_back()?, "the work was handed back");
        Some(Deadline { pos: Pos::at(step), since: Pos::at(steps.start), did: "finished".into(), evidence, follows: None, is_handing_back: true })
    })
}
