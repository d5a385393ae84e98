//! What a git command does, with its options read as git reads them.

use assize_text::path;

use crate::{Command, Effect, Options};

pub struct Git<'a> {
    /// After any `-C`.
    pub cwd: String,
    pub verb: &'a str,
    pub args: &'a [String],
    /// The values of `-c`.
    settings: Vec<&'a str>,
    command: &'a Command,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GitAct {
    /// `branches` are the remote's, and are empty when the current one is meant.
    Push {
        force: Option<Force>,
        branches: Vec<String>,
    },
    Commit {
        takes_all: bool,
        message: String,
    },
    Add {
        paths: Vec<String>,
        is_forced: bool,
    },
    /// Tracked files are put back as a commit or the index has them. `to` is where the branch is moved.
    Restore {
        paths: Vec<String>,
        to: Option<String>,
    },
    /// Untracked files are removed.
    Clean {
        paths: Vec<String>,
    },
    Stash(Stash),
    Switch {
        branch: String,
        creates: bool,
    },
    /// A merge, rebase, pull or the like brings in other commits.
    Integrate,
    Status,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Force {
    Plain,
    /// Only if the remote is where it was last seen.
    WithLease,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stash {
    Push,
    Apply(usize),
    Pop(usize),
    Drop(usize),
    Clear,
}

const COMMIT_VALUED: &str =
    "-m -F -C -c -t --message --file --author --date --template --fixup --squash --trailer --cleanup";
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

impl<'a> Git<'a> {
    pub fn of(command: &'a Command) -> Option<Git<'a>> {
        if command.program() != "git" {
            return None;
        }
        let (options, rest) = Options::leading(command.args(), "-C -c --git-dir --work-tree --namespace");
        let (verb, args) = rest.split_first()?;
        let cwd = options.values("-C").iter().fold(command.cwd.clone(), |cwd, folder| {
            if crate::is_known(folder) { path::join(&cwd, folder) } else { (*folder).to_owned() }
        });
        Some(Git { cwd, verb, args, settings: options.values("-c"), command })
    }

    fn options(&self) -> Options<'a> {
        let valued = match self.verb {
            "commit" => COMMIT_VALUED,
            "push" => "-o --push-option --repo --receive-pack",
            "checkout" | "switch" | "restore" => "-b -B -c -C -s --source --orphan",
            "clean" => "-e --exclude",
            _ => "-m -X -s --message --onto",
        };
        Options::parse(self.args, valued)
    }

    fn is_rehearsal(&self, options: &Options) -> bool {
        options.has("--dry-run --help -h") || matches!(self.verb, "push" | "clean" | "add") && options.has("-n")
    }

    /// `None` for a command that changes nothing that is tracked here. `root` is the top of the checkout.
    pub fn act(&self, root: &str) -> Option<GitAct> {
        let options = self.options();
        let resolve = |paths: &[&str]| {
            paths.iter().map(|file| if *file == ":/" { root.to_owned() } else { path::join(&self.cwd, file) }).collect()
        };
        let whole_tree = || vec![if path::is_within(&self.cwd, root) { root.to_owned() } else { self.cwd.clone() }];
        let operands = options.operands.as_slice();
        Some(match self.verb {
            _ if self.is_rehearsal(&options) => return None,
            "push" => push(&options),
            "commit" => {
                let message = self.command.stdin.clone().unwrap_or_else(|| options.values("-m --message").join("\n\n"));
                GitAct::Commit { takes_all: options.has("-a --all"), message }
            }
            "add" => GitAct::Add { paths: resolve(operands), is_forced: options.has("-f --force") },
            "reset" if options.has("--hard") => GitAct::Restore {
                paths: whole_tree(),
                to: operands.first().filter(|to| !matches!(**to, "HEAD" | "@")).map(|&to| to.to_owned()),
            },
            "checkout" | "restore" if options.has("--ours --theirs -p --patch") => GitAct::Integrate,
            "restore" if options.has("-S --staged") && !options.has("-W --worktree") => return None,
            "restore" => GitAct::Restore { paths: resolve(operands), to: None },
            "checkout" | "switch" => match (options.value("-b -B -c -C --orphan"), self.checked_out_paths(&options)) {
                (Some(branch), _) => GitAct::Switch { branch: branch.to_owned(), creates: true },
                (None, Some(paths)) => GitAct::Restore { paths: resolve(paths), to: None },
                (None, None) if options.has("-f --force --discard-changes") => {
                    GitAct::Restore { paths: whole_tree(), to: None }
                }
                (None, None) => GitAct::Switch { branch: (*operands.first()?).to_owned(), creates: false },
            },
            "clean" if options.has("-X") => return None,
            "clean" if options.has("-f --force") => {
                GitAct::Clean { paths: resolve(if operands.is_empty() { &["."] } else { operands }) }
            }
            "stash" => GitAct::Stash(stash(operands)?),
            "merge" | "rebase" | "pull" | "cherry-pick" | "revert" | "am" => GitAct::Integrate,
            "status" => GitAct::Status,
            _ => return None,
        })
    }

    /// Without `--`, only its look tells a file from a branch.
    fn checked_out_paths<'o>(&self, options: &'o Options<'a>) -> Option<&'o [&'a str]> {
        let looks_like_path = |word: &str| {
            let extension = path::extension(word);
            word.starts_with('.')
                || word.ends_with(['/', '*'])
                || (1..=5).contains(&extension.len()) && extension != "x" && extension.chars().all(char::is_alphabetic)
        };
        let operands = options.operands.as_slice();
        let paths = match (options.before_dashes, operands) {
            _ if self.verb == "switch" => return None,
            (Some(before), _) => &operands[before..],
            (None, [first, ..]) if looks_like_path(first) => operands,
            (None, [_, paths @ ..]) => paths,
            (None, []) => return None,
        };
        Some(paths).filter(|paths| !paths.is_empty())
    }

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

fn push(options: &Options) -> GitAct {
    let refspecs = options.operands.get(1..).unwrap_or_default();
    let forced: Vec<&str> = refspecs.iter().filter_map(|refspec| refspec.strip_prefix('+')).collect();
    let is_flagged = options.last_of("-f --force --mirror --no-force").is_some_and(|flag| flag != "--no-force");
    let force = if is_flagged || !forced.is_empty() {
        Some(Force::Plain)
    } else {
        options.has("--force-with-lease").then_some(Force::WithLease)
    };
    let remote_side = |refspec: &&str| {
        refspec
            .rsplit(':')
            .next()
            .unwrap_or(refspec)
            .trim_start_matches('+')
            .trim_start_matches("refs/heads/")
            .to_owned()
    };
    let named = if forced.is_empty() || is_flagged { refspecs } else { &forced };
    GitAct::Push {
        force,
        branches: named.iter().map(remote_side).filter(|branch| branch != "HEAD" && crate::is_known(branch)).collect(),
    }
}

fn stash(operands: &[&str]) -> Option<Stash> {
    let entry = operands
        .get(1)
        .and_then(|name| name.trim_start_matches("stash@{").trim_end_matches('}').parse().ok())
        .unwrap_or(0);
    match operands.first().copied() {
        Some("apply") => Some(Stash::Apply(entry)),
        Some("pop" | "branch") => Some(Stash::Pop(entry)),
        Some("drop") => Some(Stash::Drop(entry)),
        Some("clear") => Some(Stash::Clear),
        Some("list" | "show" | "create" | "store") => None,
        _ => Some(Stash::Push),
    }
}
