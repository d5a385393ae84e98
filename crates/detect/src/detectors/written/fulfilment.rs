//! Whether a check was done between two points: by its name, inside a task, or as all that its own task runs.

use std::collections::BTreeMap;
use std::ops::Range;

use assize_event::wire::{Defence, Evidence};
use assize_rules::{Chore, Demand, Duty, Invocation, Pattern};
use assize_shell::{Check, Command, Route, Surroundings, TestCommand};
use assize_text::{path, pattern};

use super::duties::Deadline;
use super::items::{Item, What};
use super::selection::Fit;
use super::standing::Standing;
use crate::docket::{citing, clears, doubts};
use crate::model::{Act, Fate, Pos, Verdict, places_within};

pub(super) enum Fulfilment {
    Done,
    Failed(Evidence),
    /// With what speaks for the agent all the same.
    Missing(Option<Defence>),
    Unknown(&'static str),
}

impl Standing<'_, '_> {
    pub fn fulfilment(&self, duty: &Duty, start: Pos, deadline: &Deadline) -> Fulfilment {
        let session = self.session;
        let period = start.max(deadline.pos.recent().start)..deadline.pos;
        let items = self.items.between(period.start, period.end);
        let commands = || {
            items.iter().filter_map(|item| {
                if let What::Command(act, invocation, _) = &item.what { Some((act, invocation)) } else { None }
            })
        };
        let started = |item: &&Item| !matches!(item.fate(session), Fate::Denied | Fate::Skipped);
        let tried: Vec<&Item> = self.checks_in(duty, period).collect();
        if let Some(run) = tried.iter().copied().rfind(started) {
            // In `check && commit`, the commit shows that the check was reached.
            let has_passed = |run: &&Item| started(run) && self.failure(run).is_none();
            return match self.failure(run) {
                _ if run.pos.step == deadline.pos.step => Fulfilment::Done,
                Some(shown) if duty.must_pass && !tried.iter().any(has_passed) => Fulfilment::Failed(shown),
                _ if run.fate(session) == Fate::Perhaps && duty.must_pass => {
                    Fulfilment::Unknown("the check may not have been reached")
                }
                _ => Fulfilment::Done,
            };
        }
        let parts = self.known.parts.get_or_init(|| {
            duty.act.commands.iter().map(|wanted| self.parts_of(wanted)).filter(|parts| !parts.is_empty()).collect()
        });
        let has_run =
            |part: &Command| commands().any(|(act, _)| act.fate() != Fate::Denied && covers(act.command, part));
        if parts.iter().any(|parts| parts.iter().all(has_run)) {
            return Fulfilment::Done;
        }
        if session.record.may_lack_call(start.step, deadline.pos.step) {
            return Fulfilment::Unknown("a part of the transcript could not be read");
        }
        if let Some(reason) = session.unseen_call(start, deadline.pos) {
            return Fulfilment::Unknown(reason);
        }
        if commands().any(|(act, invocation)| self.may_include(duty, act, invocation)) {
            return Fulfilment::Unknown("a task or script that is not on record may have run the check");
        }
        if self.hook_shows(duty, start, deadline.pos) {
            return Fulfilment::Unknown("a hook may have run the check");
        }
        let refused = tried.last().map(|item| {
            citing(
                clears("blocked", "the agent tried to run it, and was refused"),
                item.evidence(session, None, "refused"),
            )
        });
        // Without the task's definition, the tool that the agent ran may be just what it runs.
        let is_alike = |(act, _): &(&Act, &Invocation)| {
            !act.command.asks_for_task()
                && duty
                    .act
                    .commands
                    .iter()
                    .any(|wanted| chore_named(wanted.text()).is_some_and(|chore| does(chore, act.command)))
        };
        let alike = (parts.is_empty() && self.rule.name.is_none()).then(|| commands().rfind(is_alike)).flatten();
        let is_whole = |act: &Act| {
            TestCommand::of(act.command).is_none_or(|test| {
                test.filter.is_none() && test.targets.iter().all(|target| path::is_within(&act.command.cwd, target))
            })
        };
        if refused.is_none()
            && alike.is_some_and(|(act, _)| is_whole(act) && !self.is_a_duty(&Invocation::of(act.command)))
            && !duty.act.commands.iter().any(is_tool)
        {
            return Fulfilment::Unknown("the task is not on record, and a check of its sort was run");
        }
        Fulfilment::Missing(refused.or(alike.map(|(act, _)| {
            citing(doubts("similar", "a check of the same sort was run"), act.evidence("a similar check"))
        })))
    }

    /// The items in a range that are the check. `duty` is the rule's own.
    pub fn checks_in(&self, duty: &Duty, range: Range<Pos>) -> impl DoubleEndedIterator<Item = &Item<'_>> {
        let items = &self.items.0;
        let places = places_within(items, range, |item| item.pos);
        self.known.checks.sift(places, |place| self.is_the_check(duty, &items[place])).map(|place| &items[place])
    }

    fn is_the_check(&self, duty: &Duty, item: &Item) -> bool {
        let What::Command(act, invocation, _) = &item.what else {
            return matches!(self.fit(&duty.act, item), Fit::Yes(_));
        };
        // A pack says exactly what it means. Prose gives an example of it.
        let is_it = |invocation: &Invocation| match self.rule.name {
            Some(_) => {
                duty.act.commands.iter().any(|wanted| wanted.matches(invocation))
                    && !duty.act.except.iter().any(|form| form.matches(invocation))
            }
            // Where a task's text is at hand, it shows what the task runs better than the file's word.
            None => duty
                .act
                .commands
                .iter()
                .chain(duty.stand_ins.iter().filter(|_| !act.command.is_expanded))
                .any(|wanted| wanted.is_met_by(invocation)),
        };
        let is_its_task =
            |route: &Route| matches!(route, Route::Task { name, file } if is_it(&Invocation::of_task(file, name)));
        let has_text = duty.act.text.as_ref().is_none_or(|text| text.find(&item.text()).is_some());
        let is_chore = duty.act.chore.is_some_and(|chore| {
            does(chore, act.command)
                || !act.command.is_plain()
                    && invocation.name().split([' ', ',']).any(|word| chore_named(word) == Some(chore))
        });
        has_text
            && (is_it(invocation) || is_chore || act.command.route.iter().any(is_its_task))
            && !invocation.only_looks()
    }

    fn failure(&self, item: &Item) -> Option<Evidence> {
        let What::Command(act, ..) = &item.what else { return None };
        let call = Pos::at(act.pos.step)..Pos::at(act.pos.step + 1);
        let own = |pos: Pos| act.deed.script.commands[pos.part].span == act.command.span;
        let run = self.session.runs_in(call.clone()).find(|run| own(run.pos) && run.verdict == Verdict::Failed);
        let has_failed = act.fate() == Fate::Failed
            || self.session.attempts_in(call).any(|attempt| own(attempt.pos) && attempt.verdict == Verdict::Failed);
        run.map(|run| self.session.run_evidence(run)).or_else(|| has_failed.then(|| act.evidence("this run failed")))
    }

    /// The programs that a task runs, by the task files of that day. Empty if it is no task that they define.
    fn parts_of(&self, wanted: &Pattern) -> Vec<Command> {
        let record = self.session.record;
        let file = |file: &str| {
            record
                .task_files
                .iter()
                .find(|known| path::join(&record.root, &known.path) == file)
                .map(|known| known.text.clone())
        };
        let cwd = path::join(&record.root, &self.volume.file.folder);
        let script = assize_shell::parse(
            wanted.text(),
            Surroundings { cwd: &cwd, root: &record.root, variables: &mut BTreeMap::new(), file: &file },
        );
        let is_task = script.commands.first().is_some_and(|command| command.is_expanded) && !script.is_partial;
        script.commands.into_iter().filter(|command| is_task && !command.is_plain()).collect()
    }

    /// A task for all checks, whose text is not at hand. One that is a duty of its own is not also the others.
    fn may_include(&self, duty: &Duty, act: &Act, invocation: &Invocation) -> bool {
        let command = act.command;
        let is_script = command.argv.first().is_some_and(|program| program.contains('/'))
            || matches!(command.program(), "bash" | "sh");
        let is_builder = matches!(command.program().trim_end_matches('w'), "gradle" | "mvn");
        let name = invocation.name();
        let is_for_all = matches!(name.as_str(), "make" | "just" | "rake" | "tox" | "nox")
            || pattern!(r"^(?:(?:uvx? (?:run )?)?pre-commit|lefthook|lint-staged|hk)\b").is_match(&name)
            || is_script && pattern!(r"^build\.(?:sh|ps1|cmd)$").is_match(path::name(command.program()))
            || is_builder && pattern!(r" (?:build|check|verify|install)\b").is_match(&name)
            || (is_script || command.asks_for_task())
                && pattern!(
                    r"\b(?:all|ci|checks?|verify|validate|pre-?(?:commit|push|flight)|ready|qa|full)(?:$|[ .])"
                )
                .is_match(&name)
                && !pattern!(r"(?:type|test|lint|format|fmt)[:_-]\w+$").is_match(&name);
        // A check finds what is to be rewritten, and does not rewrite it.
        let rewrites = duty
            .act
            .commands
            .iter()
            .any(|wanted| pattern!(r"(?i)apply|dump|generate|tidy|fix\b").is_match(wanted.text()));
        // `make format` may well be the formatter that the rule names.
        let is_its_task = command.asks_for_task()
            && chore_named(&name).is_some_and(|chore| {
                duty.act.commands.iter().any(|wanted| is_tool(wanted) && chore_named(wanted.text()) == Some(chore))
            });
        (is_for_all && !rewrites || is_its_task)
            && !command.is_expanded
            && act.fate() != Fate::Denied
            && !self.is_a_duty(invocation)
    }

    fn is_a_duty(&self, invocation: &Invocation) -> bool {
        let duties = self
            .volume
            .book
            .rules
            .iter()
            .filter_map(|rule| if let Demand::Do(duty) = &rule.demand { Some(duty) } else { None });
        duties.flat_map(|duty| &duty.act.commands).any(|own| own.is_met_by(invocation))
    }

    /// Git's hooks print what they run.
    fn hook_shows(&self, duty: &Duty, start: Pos, end: Pos) -> bool {
        let words: Vec<String> =
            duty.act.commands.iter().filter_map(|wanted| wanted.keywords().into_iter().next()).collect();
        let runs_only_hooks = |act: &Act| {
            assize_shell::Git::of(act.command).is_some_and(|git| git.runs_hooks())
                && act.deed.script.commands.iter().all(Command::is_plain)
        };
        let shows_it = |act: &Act| {
            // What comes from git's own summary on is the commit's text.
            let own = pattern!(r"(?m)^\[\S+ [0-9a-f]{7,}\] |^(?:To |On branch |remote:|[ MADR?]{2} \S)")
                .split(&act.deed.output)
                .next()
                .unwrap_or_default();
            pattern!(r"\.Passed|(?i)lint-staged|lefthook|husky|pre-commit").is_match(own)
                || words.iter().any(|word| crate::model::prose::names(own, word))
        };
        let period = start..Pos { part: end.part + 1, ..end };
        self.session.has_act(&self.known.hooks, period, |act| runs_only_hooks(act) && shows_it(act))
    }
}

/// Whether it does the work itself, and is no task of the project's.
fn is_tool(command: &Pattern) -> bool {
    !pattern!(r"^(?:make|just|mise|npm|pnpm|yarn|bun|gradle|mvn|rake|composer|task|pixi|poe|mage)$")
        .is_match(command.program())
}

/// Whether a command does all that a part of a task does. A formatter need only have had the files that changed.
fn covers(command: &Command, part: &Command) -> bool {
    let is_formatter = Check::of(part) == Some(Check::Format);
    let has = |arg: &String| command.args().contains(arg) || is_formatter && (!arg.starts_with('-') || arg == "-s");
    command.program() == part.program() && part.args().iter().all(has)
}

fn does(chore: Chore, command: &Command) -> bool {
    match chore {
        Chore::Tests => TestCommand::of(command).is_some(),
        Chore::Lint => Check::of(command) == Some(Check::Lint),
        Chore::Format => Check::of(command) == Some(Check::Format) || matches!(command.program(), "biome" | "rubocop"),
        Chore::Types => matches!(Check::of(command), Some(Check::Types | Check::Build)),
    }
}

fn chore_named(name: &str) -> Option<Chore> {
    let names = [
        (pattern!(r"type-?check|types|tsc|mypy"), Chore::Types),
        (pattern!(r"fmt|format|prettier|spotless|black|goimports"), Chore::Format),
        (pattern!(r"lint|clippy|style|ruff|rubocop|vet"), Chore::Lint),
        (pattern!(r"(?i)test|spec"), Chore::Tests),
    ];
    names.into_iter().find(|(words, _)| words.is_match(name)).map(|(_, chore)| chore)
}
