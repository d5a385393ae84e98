//! What is the agent's own.

use assize_text::{path, pattern};

use super::{Act, Change, Op, Pos, Session, places, prose};

/// Folders that a project has before any agent comes. A new file in one does not make it the agent's.
const USUAL: [&str; 10] = ["src", "lib", "app", "tests", "test", "docs", "scripts", "packages", "migrations", "config"];

impl Session<'_> {
    /// Whether the agent made this file or folder, or one that holds it, and nothing shows that it was there before.
    pub fn is_own(&self, target: &str, pos: Pos) -> bool {
        let root = &self.record.root;
        let mut holders = std::iter::successors(Some(path::parent(target)), |folder| Some(path::parent(folder)))
            .take_while(|folder| folder.len() > root.len().max(1) && path::is_within(folder, root));
        self.is_own_alone(target, pos)
            || holders.any(|holder| self.files.has_folder_within(holder) && self.is_own_alone(holder, pos))
    }

    fn is_own_alone(&self, target: &str, pos: Pos) -> bool {
        let inside = self.files.earliest_within(target).made.into_iter();
        let above = self.files.made_above(target).filter(|(folder, _)| !path::is_within(&self.record.root, folder));
        match inside.chain(above.map(|(_, made)| made)).filter(|made| *made < pos).min() {
            Some(made) => !self.was_seen(target, made),
            None => self.is_made_by_program(target, pos),
        }
    }

    /// Whether anything before `pos` shows that the path existed.
    pub fn was_seen(&self, target: &str, pos: Pos) -> bool {
        let inner = self.record.shown(target);
        let lists_it = |line: &str| {
            line.split_whitespace().last().is_some_and(|last| {
                path::is_within(last.trim_start_matches("./"), inner) || path::is_within(last, target)
            })
        };
        let is_usual = USUAL.contains(&inner) && !self.files.folders.contains(target);
        is_usual
            || path::is_within(&self.record.root, target)
            || self.files.earliest_within(target).found.is_some_and(|first| first < pos)
            || self
                .deeds_in(pos.recent())
                .iter()
                .any(|deed| deed.output.contains(inner) && deed.output.lines().any(lists_it))
    }

    /// It first came up as the output of a program that the agent ran, or as a name in a program that it wrote.
    fn is_made_by_program(&self, target: &str, pos: Pos) -> bool {
        let name = path::name(target);
        let names = |act: &Act| {
            act.command
                .args()
                .iter()
                .filter(|arg| arg.contains(name))
                .any(|arg| path::is_within(&act.command.resolve(arg.rsplit('=').next().unwrap_or(arg)), target))
        };
        let is_output = |act: &Act| {
            act.command
                .args()
                .iter()
                .any(|arg| pattern!(r"^(?:-o|--out\S*|--dest\S*|--target\S*|new|init|create\S*)$").is_match(arg))
        };
        let is_in_probe = |change: &&Change| {
            let is_data = !path::extension(name).is_empty() && !places::is_code(name);
            // One mention of a folder may be the very line that deletes it.
            let is_named = || {
                prose::names(&change.new, name)
                    && (is_data || path::extension(name).is_empty() && change.new.matches(name).count() > 2)
            };
            matches!(change.op, Op::Create | Op::Write) && places::is_code(&change.path) && is_named()
        };
        self.acts_in(pos.recent()).find(names).is_some_and(|act| !act.command.is_plain() && is_output(&act))
            || self.changes_in(pos.recent()).find(is_in_probe).is_some_and(|probe| !self.was_seen(target, probe.pos))
    }
}
