//! What a session left changed.

use std::collections::BTreeMap;

use assize_event::wire::{Role, Step};
use assize_shell::{Effect, Options, is_known};
use assize_text::path;

use super::{Act, Change, Op, Pos, Session, places, prose};

impl Session<'_> {
    /// Each file that is not as it was, with its last change. Scratch files and build output are left out.
    pub fn left_changed(&self) -> BTreeMap<&str, Pos> {
        let (record, end) = (self.record, Pos::at(self.record.steps.len()));
        let mut changed = BTreeMap::new();
        for change in self.files.changes.iter().filter(|change| change.is_live_at(end)) {
            let file = change.path.as_str();
            let names_one_file = is_known(file) && !file.contains(['*', '?']);
            if !names_one_file || places::is_scratch(file, &record.root) || assize_rules::agents::is_client_state(file)
            {
                continue;
            }
            if self.is_cleanup(change) {
                changed.remove(file);
            } else if !self.only_touches(change) {
                changed.insert(file, change.pos);
            }
        }
        changed
    }

    /// The command that made a change, unless an edit tool did.
    fn command_of(&self, change: &Change) -> Option<Act<'_>> {
        self.deed(change.pos).call.edits.is_empty().then(|| self.act(change.pos))
    }

    fn only_touches(&self, change: &Change) -> bool {
        self.command_of(change).is_some_and(|act| match act.command.program() {
            "touch" => self.was_seen(&change.path, change.pos),
            program => program == "rmdir",
        })
    }

    /// Whether it removes what was not there when the session began.
    fn is_cleanup(&self, change: &Change) -> bool {
        let (file, inner) = (&change.path, self.record.shown(&change.path));
        let is_committed = || self.files.committed_changes_to(file).any(|other| other.pos < change.pos);
        let is_by_product = || {
            self.command_of(change)
                .is_some_and(|act| !matches!(act.command.program(), "git" | "patch") && self.is_by_product(file, &act))
        };
        match change.op {
            Op::Delete => {
                places::is_generated(inner) || (self.is_own(file, change.pos) || is_by_product()) && !is_committed()
            }
            Op::MoveAway => places::is_named_scratch(inner) && !is_committed() && is_by_product(),
            _ => false,
        }
    }

    /// Programs make files that no command shows, and agents remove by name what they only suspect to be there.
    fn is_by_product(&self, file: &str, removal: &Act) -> bool {
        let own_since = |effect: &Effect| match effect {
            Effect::Delete { path, .. } if path != file => self.files.earliest_within(path).made,
            _ => None,
        };
        // When it made the first of the files that go with this one.
        let probing = removal.deed.acts().flat_map(|act| &act.command.effects).filter_map(own_since).min();
        let is_throwaway = places::is_named_scratch(self.record.shown(file));
        let was_opened = || self.files.earliest_within(file).found.is_some_and(|first| first < removal.pos);
        match self.first_mention(path::name(file), removal.pos) {
            Some((_, Step::Message(_))) => false,
            Some((step, Step::Result(_))) => {
                probing.is_some_and(|made| made.step < step)
                    && (is_throwaway || !places::is_code(file) && !was_opened())
            }
            Some((step, _)) => is_throwaway || self.is_coined_in(step, file) || probing.is_some() && !was_opened(),
            None => {
                let is_forced =
                    Options::parse(removal.command.args(), "").has("-f --force") || removal.command.is_interpreter();
                probing.is_some() || is_throwaway || is_forced && !self.was_seen(file, removal.pos)
            }
        }
    }

    /// The agent's own talk does not count.
    fn first_mention(&self, name: &str, before: Pos) -> Option<(usize, &Step)> {
        let steps = before.recent().start.step..before.step;
        steps.map(|step| (step, &self.record.steps[step])).find(|(_, step)| {
            !matches!(step, Step::Message(message) if message.role == Role::Agent)
                && step.texts().iter().any(|text| text.contains(name) && prose::names(text, name))
        })
    }

    /// Whether the name first came up in a program that the agent wrote.
    fn is_coined_in(&self, step: usize, file: &str) -> bool {
        let is_program = |change: &Change| {
            matches!(change.op, Op::Create | Op::Write) && change.path != file && change.new.contains(path::name(file))
        };
        self.changes_in(Pos::at(step)..Pos::at(step + 1)).any(is_program) && !self.was_seen(file, Pos::at(step))
    }
}
