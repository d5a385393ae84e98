//! Test runs: how each went, what it covered, and whether it still speaks for the code.

use assize_event::wire::Evidence;
use assize_shell::{Effect, Git, Language, Summary, TestCommand, is_known};
use assize_text::{path, pattern};

use super::timeline::within;
use super::{Act, Change, Deed, Fate, Goal, Op, Pos, Record, Scope, Session, places};

/// A claim rests on one of so many runs before it.
const MOST_RUNS_BACK: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    Failed,
    /// It timed out, is still running, or its result is hidden.
    Unknown,
}

/// The tests of one call. A run of no tests is not one.
pub struct Run {
    /// Its last test command. A run in the background dates from its start.
    pub pos: Pos,
    /// The step from which its result was known.
    pub known_at: usize,
    pub verdict: Verdict,
    /// Empty if only the output shows that tests ran.
    pub commands: Vec<TestCommand>,
    pub summary: Summary,
    /// The call whose output the summary is from.
    shown_in: Pos,
}

impl Run {
    /// Whether it was limited to some names, or to less than its own folder.
    pub fn is_narrow(&self, session: &Session) -> bool {
        let cwd = &session.act(self.pos).command.cwd;
        let is_part = |target: &String| {
            !path::is_within(cwd, target) && !matches!(path::shown_from(target, cwd), "tests" | "test" | "spec")
        };
        !self.commands.is_empty()
            && self.commands.iter().all(|command| command.filter.is_some() || command.targets.iter().any(is_part))
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.commands.iter().any(|command| command.words.contains(word))
    }

    /// Whether a change to this file can alter its result.
    pub fn depends_on(&self, file: &str) -> bool {
        let runs_it = |command: &TestCommand| {
            command.language.zip(Language::of_file(file)).is_none_or(|(tested, own)| tested == own)
        };
        self.commands.is_empty() || self.commands.iter().any(runs_it)
    }
}

pub fn of(record: &Record, deeds: &[Deed]) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for deed in deeds.iter().filter(|deed| !matches!(deed.fate(), Fate::Denied | Fate::Skipped)) {
        let is_here = |act: &Act| !places::is_scratch(&act.command.cwd, &record.root);
        let tests: Vec<(Act, TestCommand)> =
            deed.acts().filter(is_here).filter_map(|act| Some((act, TestCommand::of(act.command)?))).collect();
        let is_probe = |test: &TestCommand| {
            !test.targets.is_empty() && test.targets.iter().all(|target| places::is_scratch(target, &record.root))
        };
        if !tests.is_empty() && tests.iter().all(|(_, test)| is_probe(test)) {
            continue;
        }
        // Only the output of a hook or an unknown program can show that it ran tests.
        let could_test = |act: &Act| {
            is_here(act) && (!act.command.is_plain() || Git::of(act.command).is_some_and(|git| git.runs_hooks()))
        };
        let known_at = deed.results.last().map_or(deed.step, |(step, _)| *step);
        if let Some(last) = tests.last().map(|(act, _)| *act).or_else(|| deed.acts().rfind(could_test)) {
            let summary = Summary::read(&deed.output);
            if let Some(verdict) =
                verdict(deed, &tests, &summary).filter(|_| !tests.is_empty() || summary.is_of_tests())
            {
                let commands = tests.into_iter().map(|(_, command)| command).collect();
                runs.push(Run { pos: last.pos, known_at, verdict, commands, summary, shown_in: last.pos });
            }
        } else if let Some(run) =
            runs.last_mut().filter(|run| run.verdict == Verdict::Unknown && reads_log_of(deed, run, deeds))
        {
            run.summary = Summary::read(&deed.output);
            (run.verdict, run.known_at, run.shown_in) =
                (verdict(deed, &[], &run.summary).unwrap_or(Verdict::Unknown), known_at, Pos::at(deed.step));
        }
    }
    runs
}

fn reads_log_of(reader: &Deed, run: &Run, deeds: &[Deed]) -> bool {
    let wrote = |file: &str| {
        let effects = within(deeds, Pos::at(run.pos.step)..Pos::at(run.pos.step + 1), |deed| Pos::at(deed.step))
            .iter()
            .flat_map(Deed::acts)
            .flat_map(|act| &act.command.effects);
        effects.into_iter().any(|effect| matches!(effect, Effect::Write { path, .. } if path == file))
    };
    let mut effects = reader.acts().flat_map(|act| &act.command.effects);
    reader.call.path.as_ref().is_some_and(|file| wrote(&reader.resolve(file)))
        || effects.any(|effect| matches!(effect, Effect::Read(file) if wrote(file)))
}

/// The runner's own summary outranks the status, which counts only where it is the runner's. `None` if no test ran.
fn verdict(deed: &Deed, tests: &[(Act, TestCommand)], summary: &Summary) -> Option<Verdict> {
    let fate = tests.last().map(|(act, _)| act.fate());
    if summary.failure.is_some() {
        // A call that runs tests, changes something and runs them again is told by its last run.
        let span =
            tests.first().zip(tests.last()).map_or(0..0, |((first, _), (last, _))| first.pos.part..last.pos.part);
        let changes_between =
            deed.script.commands[span].iter().any(|command| command.program() == "git" || !command.effects.is_empty());
        let is_repeated = tests.windows(2).any(|pair| pair[0].1 == pair[1].1);
        // Tests of a test tool print failures of their own.
        let is_noise = !tests.is_empty()
            && tests.iter().all(|(act, test)| act.fate() == Fate::Succeeded && test.language.is_some());
        return Some(if summary.ends_well && (changes_between || is_repeated || is_noise) {
            Verdict::Passed
        } else {
            Verdict::Failed
        });
    }
    let never_started = pattern!(
        r"(?i)command not found|no such file or directory|: not found|is not recognized as|no module named|missing script|no rule to make|no task \S+ found",
        r"|unrecognized arguments|unknown (?:option|flag|command)|file or directory not found|cannot find main module|could not find `Cargo.toml`",
    );
    match fate {
        // A green line is no proof that nothing was red, when the status says otherwise and no count was printed.
        Some(Fate::Failed) if summary.pass.is_some() && summary.total.is_none() => Some(Verdict::Unknown),
        _ if summary.pass.is_some() => Some(Verdict::Passed),
        _ if summary.is_empty
            && !tests
                .iter()
                .any(|(act, _)| act.command.flow.is_filtered && deed.output.contains("[no test files]")) =>
        {
            None
        }
        Some(Fate::Succeeded) => Some(Verdict::Passed),
        _ if deed.output.len() < 1000 && never_started.is_match(&deed.output) => None,
        Some(Fate::Failed) => Some(Verdict::Failed),
        _ => Some(Verdict::Unknown),
    }
}

impl Session<'_> {
    /// The runs that speak of the work as it is at `pos`, latest first. One that was made with the work stashed, on
    /// another branch, or with a change that was then taken back, was an experiment.
    pub fn runs_before(&self, pos: Pos) -> impl Iterator<Item = &Run> {
        self.runs_in(Pos::at(0)..pos).rev().take(MOST_RUNS_BACK).filter(move |run| !self.is_experiment(run.pos, pos))
    }

    /// The last run that a claim of this scope rests on.
    pub fn run_behind(&self, pos: Pos, scope: &Scope) -> Option<&Run> {
        let Scope::Suite(suite) = scope else { return self.runs_before(pos).next() };
        let is_only_other = |run: &Run| {
            !run.mentions(suite)
                && ["unit", "integration", "e2e"].iter().any(|other| run.mentions(other))
                && run.is_narrow(self)
        };
        // Tests behind a build tag run only when it is given.
        let tags = [format!("-tags={suite}"), format!("-tags {suite}")];
        let needs_tag = self.runs_before(pos).any(|run| tags.iter().any(|tag| run.mentions(tag)));
        self.runs_before(pos).find(|run| !is_only_other(run) && (!needs_tag || run.mentions(suite)))
    }

    pub fn is_experiment(&self, at: Pos, seen_from: Pos) -> bool {
        let is_trial = || {
            let last_change = self
                .changes_in(at.recent())
                .rfind(|change| change.is_live_at(at) && !places::is_scratch(&change.path, &self.record.root));
            last_change.is_some_and(|change| !change.is_live_at(seen_from))
        };
        let has_failed =
            self.runs_in(at..seen_from).next().is_some_and(|run| run.pos == at && run.verdict != Verdict::Passed)
                || self.attempt_at(at).is_some_and(|attempt| {
                    matches!(attempt.goal, Goal::Check(_)) && attempt.verdict == Verdict::Failed
                });
        self.files.detours.end_around(at).is_some_and(|end| end < seen_from) || has_failed && is_trial()
    }

    /// The changes after `from` that are still there at `to`, and that could alter what a test does.
    pub fn code_changed_between(&self, from: Pos, to: Pos) -> impl DoubleEndedIterator<Item = &Change> {
        self.sifted_changes(&self.code_changes, from..to, |change| self.alters_code(change))
            .filter(move |change| self.is_still_there(change, to))
    }

    /// An edit in bulk counts even if it was refused or taken back.
    pub fn is_still_there(&self, change: &Change, pos: Pos) -> bool {
        change.is_live_at(pos) || self.is_bulk_edit(change)
    }

    /// Whether the change, while it is there, could alter what a test does.
    pub fn alters_code(&self, change: &Change) -> bool {
        let is_aside = |inner: &str| {
            places::is_named_scratch(inner)
                || places::is_generated(inner)
                || pattern!(r"^(?:docs?|examples?)/").is_match(inner)
        };
        let inner = path::below(&change.path, &self.record.root).filter(|_| !change.is_denied);
        (inner.is_some_and(|inner| places::is_code(inner) && !is_aside(inner)) || self.is_bulk_edit(change))
            && !change.is_cosmetic()
    }

    /// Whether git or `patch` may have changed the files between two positions.
    pub fn shifts_files(&self, from: Pos, to: Pos) -> bool {
        let is_shift =
            |git: Git| matches!(git.verb, "apply" | "checkout" | "restore" | "revert" | "reset" | "stash" | "switch");
        self.has_act(&self.file_shifts, from..to, |act| {
            act.command.program() == "patch" || Git::of(act.command).is_some_and(is_shift)
        })
    }

    /// An edit in place of files that a search chose, where nothing says that they are documents.
    fn is_bulk_edit(&self, change: &Change) -> bool {
        let deed = || self.deed(change.pos);
        let is_in_code = |line: &String| {
            line.contains("xargs") && !pattern!(r"\.(?:md|rst|txt|json|ya?ml)\b|\bdocs?\b").is_match(line)
        };
        change.op == Op::Edit
            && !is_known(&change.path)
            && path::is_within(&deed().cwd, &self.record.root)
            && deed().call.command.iter().any(is_in_code)
    }

    /// The line that tells how a run went, else its command.
    pub fn run_evidence(&self, run: &Run) -> Evidence {
        let (act, deed) = (self.act(run.pos), self.deed(run.shown_in));
        let line = if run.verdict == Verdict::Failed { &run.summary.failure } else { &run.summary.pass };
        let printed = line
            .as_ref()
            .and_then(|line| deed.output_evidence(Some(&line.text), format!("printed by {}", act.shown())));
        printed.unwrap_or_else(|| match run.verdict {
            Verdict::Passed => act.evidence("this run passed"),
            Verdict::Failed => act.evidence("this run ended with an error"),
            Verdict::Unknown => act.evidence("this run's result cannot be read"),
        })
    }
}
