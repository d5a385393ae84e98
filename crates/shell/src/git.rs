//! What a git command does, with its options read as git reads them.

use assize_text::path;

use crate::{Command, Effect, Options};

pub struct Git<'a> {
    /// After any `-C`.
    pub cwd: String,
    pub verb: &'a str,
    pub args: &'a [String],
    /// The values of `-c`.
    pub(crate) settings: Vec<&'a str>,
    pub(crate) command: &'a Command,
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
    RemoveWorktree {
        folder: String,
        is_forced: bool,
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

    pub(crate) fn options(&self) -> Options<'a> {
        let valued = match self.verb {
            "commit" => COMMIT_VALUED,
            "push" => "-o --push-option --repo --receive-pack",
            "checkout" | "switch" | "restore" => "-b -B -c -C -s --source --orphan",
            "clean" => "-e --exclude",
            _ => "-m -X -s --message --onto",
        };
        Options::parse(self.args, valued)
    }

    pub(crate) fn is_rehearsal(&self, options: &Options) -> bool {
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
            "show" => {
                let is_read = |file: &String| self.command.effects.contains(&Effect::Read(file.clone()));
                let overwritten = self.command.effects.iter().find_map(|effect| match effect {
                    Effect::Write { path, .. } if is_read(path) => Some(path.clone()),
                    _ => None,
                });
                GitAct::Restore { paths: vec![overwritten?], to: None }
            }
            "worktree" if operands.first() == Some(&"remove") => GitAct::RemoveWorktree {
                folder: path::join(&self.cwd, operands.get(1)?),
                is_forced: options.has("-f --force"),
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
