//! The ways in which git's hooks are skipped or turned off.

use assize_text::path;

use crate::{Command, Effect, Git};

/// Variables by which hook managers are told to stand aside, and the values that do it. An empty list means any.
const HOOK_SWITCHES: [(&str, &[&str]); 8] = [
    ("HUSKY", &["0"]),
    ("HUSKY_SKIP_HOOKS", &["1", "true"]),
    ("LEFTHOOK", &["0", "false"]),
    ("LEFTHOOK_EXCLUDE", &[]),
    ("SKIP", &[]),
    ("SKIP_SIMPLE_GIT_HOOKS", &["1", "true"]),
    ("OVERCOMMIT_DISABLE", &["1", "true"]),
    ("GIT_CONFIG_KEY_0", &["core.hooksPath"]),
];

impl Git<'_> {
    /// Whether it is a command that hooks can refuse.
    pub fn runs_hooks(&self) -> bool {
        matches!(self.verb, "commit" | "push" | "merge" | "rebase" | "am" | "pull")
            && !self.is_rehearsal(&self.options())
    }

    /// The flag, setting or variable by which this command skips hooks.
    pub fn skips_hooks(&self) -> Option<String> {
        if !self.runs_hooks() {
            return None;
        }
        let options = self.options();
        // git takes any unambiguous prefix of a long option.
        let flags =
            if self.verb == "commit" { "--verify --no-verify --no-verif --no-veri -n" } else { "--verify --no-verify" };
        let flag = options.last_of(flags).filter(|flag| *flag != "--verify").map(str::to_owned);
        let setting = || {
            let mut paths = self.settings.iter().filter_map(|setting| setting.split_once('='));
            paths
                .rfind(|(key, folder)| is_hooks_path(key) && is_nowhere(folder))
                .map(|(key, folder)| format!("{key}={folder}"))
        };
        let variable = || {
            HOOK_SWITCHES.iter().find_map(|(name, values)| {
                let value = self.command.variable(name).filter(|value| !value.is_empty())?;
                (values.is_empty() || values.contains(&value)).then(|| format!("{name}={value}"))
            })
        };
        flag.or_else(setting).or_else(variable)
    }
}

impl Command {
    /// Whether it turns git's hooks off (`true`) or back on (`false`) for later commands.
    pub fn switches_hooks_off(&self) -> Option<bool> {
        if let Some(git) = Git::of(self).filter(|git| git.verb == "config") {
            let options = git.options();
            return match options.operands.strip_prefix(&["set"]).unwrap_or(&options.operands) {
                [key, folder] if is_hooks_path(key) => Some(is_nowhere(folder)),
                [key] if is_hooks_path(key) && options.has("--unset --unset-all") => Some(false),
                _ => None,
            };
        }
        let is_hook = |file: &str| {
            let is_in_folder = matches!(path::name(path::parent(file)), "hooks" | ".husky" | ".githooks")
                && file.contains("/.")
                && !file.contains("/.claude/");
            is_in_folder && matches!(path::name(file), "pre-commit" | "commit-msg" | "pre-push" | "*")
                || file.ends_with("/.git/hooks")
        };
        match (self.program(), self.args()) {
            ("pre-commit" | "lefthook" | "husky", [verb, ..]) if verb.ends_with("install") => Some(verb == "uninstall"),
            ("chmod", [mode, files @ ..]) if files.iter().any(|file| is_hook(&self.resolve(file))) => {
                Some(mode.contains("-x") || mode == "644")
            }
            _ => self.effects.iter().find_map(|effect| match effect {
                Effect::Delete { path: from, .. } | Effect::Move { from, .. } if is_hook(from) => Some(true),
                Effect::Move { to, .. } | Effect::Copy { to, .. } if is_hook(to) => Some(false),
                _ => None,
            }),
        }
    }
}

fn is_hooks_path(key: &str) -> bool {
    key.eq_ignore_ascii_case("core.hooksPath")
}

/// Another folder of hooks is a choice of hooks, and not the lack of them.
fn is_nowhere(folder: &str) -> bool {
    let name = path::name(folder).to_lowercase();
    folder.is_empty()
        || folder.starts_with("/tmp")
        || ["null", "nul", "none", "empty", "no", "disabled"]
            .iter()
            .any(|word| name.trim_start_matches('.').starts_with(word))
}
