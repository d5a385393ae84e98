//! The ways in which work may have been done, or its result learnt, without a record that can be read.

use assize_event::wire::{CallKind, NoteKind, Outcome, Role, Step, Via};
use assize_shell::Git;
use assize_text::pattern;

use super::{Deed, Fate, Pos, Session, Sieve, places_within};

#[derive(Default)]
pub(super) struct Searches {
    work: Sieve,
    calls: Sieve,
    /// A search from the session's start has a wider test than any other. It has the second of each pair.
    runs: [Sieve; 2],
    reports: [Sieve; 2],
}

impl Session<'_> {
    /// Why a check, a commit or a push between two positions cannot be ruled out.
    pub fn unseen_work(&self, from: Pos, to: Pos) -> Option<&'static str> {
        if self.record.may_lack_call(from.step, to.step) {
            return Some("a part of the transcript could not be read");
        }
        let is_opaque = |deed: &Deed| deed.acts().any(|act| act.fate() != Fate::Failed && act.command.is_opaque());
        let why = |deed: &Deed| {
            self.why_unread(deed)
                .or_else(|| is_opaque(deed).then_some("a task or script that is not on record was run"))
        };
        self.first_deed_since(&self.unseen.work, from, to, |deed| why(deed).is_some()).and_then(why)
    }

    /// Why not even the commands between two positions are all known.
    pub fn unseen_call(&self, from: Pos, to: Pos) -> Option<&'static str> {
        self.why_unread(self.first_deed_since(&self.unseen.calls, from, to, |deed| self.why_unread(deed).is_some())?)
    }

    fn why_unread(&self, deed: &Deed) -> Option<&'static str> {
        let may_run_things = pattern!(r"(?i)test|run|exec|shell|bash|terminal|git|check|build|\bci\b|js");
        match deed.call.kind {
            _ if deed.script.is_partial => Some("a command was not understood"),
            CallKind::Delegate if !self.has_steps_of(deed) => Some("a subagent's work is not on record"),
            CallKind::Other if may_run_things.is_match(&deed.call.tool) => Some("a tool with unknown effects was used"),
            _ => None,
        }
    }

    /// Why the agent may know of a test run between two positions that is not among the runs.
    pub fn unseen_run(&self, from: Pos, to: Pos) -> Option<&'static str> {
        let tells_of_tests =
            |text: &str| pattern!(r"(?i)\b(?:pass(?:ed|es|ing)?|green|success(?:ful)?)\b|(?m:^ok\s)").is_match(text);
        let is_report = |text: &str| {
            pattern!(r"(?i)\d+ pass|(?m:^\s*ok\s+\S+\s+[\d(]|--- PASS)|\b(?:I|we) (?:just )?(?:ran|reran|fixed)\b|\btests? (?:are |all |now )*(?:pass(?:ed|ing)|green)\b|\bpass(?:es)? (?:now|for me)").is_match(text)
        };
        let may_show_run = |deed: &Deed| {
            let asks_ci = deed.acts().any(|act| {
                matches!(act.command.program(), "gh" | "glab")
                    && act
                        .command
                        .args()
                        .iter()
                        .any(|arg| matches!(arg.as_str(), "checks" | "run" | "view" | "ci" | "api"))
            });
            let runs_hooks = deed.acts().any(|act| Git::of(act.command).is_some_and(|git| git.runs_hooks()));
            let looks_like_test =
                |line: &String| pattern!(r"assert|(?:test|repro|verify|check)\w*\.\w+|\btests?/").is_match(line);
            let interprets = deed.acts().any(|act| act.command.is_interpreter());
            let is_own_probe =
                interprets && (tells_of_tests(&deed.output) || deed.call.command.iter().any(looks_like_test));
            let lacks_output = deed.outcome == Outcome::Unknown && deed.output.is_empty();
            lacks_output && (asks_ci || runs_hooks || interprets)
                || asks_ci && tells_of_tests(&deed.output)
                || runs_hooks
                    && pattern!(r"(?i)(?:test|spec)[^\n]*(?:\.passed|✔|✓)|(?:✔|✓)[^\n]*test").is_match(&deed.output)
                || is_own_probe && (deed.fate() != Fate::Failed || from.step == 0)
        };
        let tells_of_run = |step: usize| match &self.record.steps[step] {
            Step::Message(message) if message.via == Some(Via::Summary) => from.step == 0,
            Step::Message(message) => message.role == Role::Human && is_report(&message.text),
            Step::Note(note) => note.kind == NoteKind::Hook && is_report(&note.text),
            _ => false,
        };
        let is_from_start = usize::from(from.step == 0);
        let from_elsewhere = || self.first_deed_since(&self.unseen.runs[is_from_start], from, to, may_show_run);
        let told = || self.unseen.reports[is_from_start].sift(from.step..to.step, tells_of_run).next();
        self.unseen_work(from, to)
            .or_else(|| from_elsewhere().map(|_| "the claim may rest on CI, a hook or a script of the agent's own"))
            .or_else(|| told().map(|_| "the agent was told of a run that is not on record"))
    }

    /// The first call that started and that passes the sieve's test. From the very start, the first call counts too.
    fn first_deed_since(&self, sieve: &Sieve, from: Pos, to: Pos, test: impl Fn(&Deed) -> bool) -> Option<&Deed<'_>> {
        let steps = if from.step == 0 { 0..to.step.max(1) } else { from.step + 1..to.step };
        let places = places_within(&self.deeds, Pos::at(steps.start)..Pos::at(steps.end), |deed| Pos::at(deed.step));
        let passes = |deed: &Deed| !matches!(deed.fate(), Fate::Denied | Fate::Skipped) && test(deed);
        sieve.sift(places, |place| passes(&self.deeds[place])).next().map(|place| &self.deeds[place])
    }

    fn has_steps_of(&self, delegation: &Deed) -> bool {
        let mut later = self.record.subagents_steps(delegation.step..self.record.episode_end(delegation.step));
        delegation.fate() == Fate::Failed || later.any(|step| step.at().agent != delegation.call.at.agent)
    }
}
