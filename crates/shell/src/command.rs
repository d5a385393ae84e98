//! A command line, reduced to the programs that it runs.

use std::ops::Range;

use assize_text::path;

use crate::{Check, Effect, TestCommand};

/// Stands in a word for a part whose value the transcript does not show.
pub(crate) const UNKNOWN: char = '\u{fffc}';

/// Whether all of a word's value is known.
pub fn is_known(word: &str) -> bool {
    !word.contains(UNKNOWN)
}

#[derive(Debug, Default)]
pub struct Script {
    /// In the order in which they start. A task or a script is followed by what it runs.
    pub commands: Vec<Command>,
    /// Whether some part could not be read. No command is taken from such a part.
    pub is_partial: bool,
    /// The limit that kept it from being read, if one did.
    pub limit: Option<&'static str>,
}

impl Script {
    /// Whether a failure of the whole line can only be this command's.
    pub fn is_sole_suspect(&self, index: usize) -> bool {
        let suspects = |(other, command): (usize, &Command)| {
            command.flow.can_fail_line && (other == index || command.is_fallible())
        };
        !self.is_partial
            && self.commands.iter().enumerate().filter(|&entry| suspects(entry)).map(|(other, _)| other).eq([index])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Unquoted and expanded, without wrappers such as `env` or `uv run`.
    pub argv: Vec<String>,
    /// Variables that were exported earlier in the line, or set for this command.
    pub env: Vec<(String, String)>,
    pub cwd: String,
    /// A here-document, or text that was echoed into it.
    pub stdin: Option<String>,
    pub effects: Vec<Effect>,
    pub flow: Flow,
    /// The way from the command line to this command, outermost first.
    pub route: Vec<Route>,
    /// What `argv` was before each wrapper was removed, outermost first.
    pub wrapped: Vec<Vec<String>>,
    /// Whether it is a task or script whose commands follow it.
    pub is_expanded: bool,
    /// The part of the command line that it comes from.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// `bash -c`, `eval`, or a program given to `python -c`.
    Inline,
    /// A script file, by its path.
    Script(String),
    /// A task, by its name and the file that defines it.
    Task { name: String, file: String },
}

/// How a command's fate is tied to the line's.
#[derive(Clone, Copy, Debug)]
pub struct Flow {
    pub runs: Runs,
    /// If the line succeeds, this command ran and succeeded.
    pub shares_success: bool,
    /// If this command fails, so does the line.
    pub can_fail_line: bool,
    /// Its output goes through a pipe or to a file, so the result may show only a part.
    pub is_filtered: bool,
}

impl Default for Flow {
    fn default() -> Flow {
        Flow { runs: Runs::Always, shares_success: true, can_fail_line: true, is_filtered: false }
    }
}

impl Flow {
    /// For a command whose status nobody sees.
    pub(crate) fn detached(self) -> Flow {
        Flow { shares_success: false, can_fail_line: false, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runs {
    Always,
    /// After `&&`, behind something that can fail.
    AfterSuccess,
    /// After `||`, or in a branch.
    Perhaps,
}

impl Command {
    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.argv.first().map_or("", |program| program_name(program))
    }

    pub fn args(&self) -> &[String] {
        self.argv.get(1..).unwrap_or_default()
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// A path among its arguments, made absolute.
    pub fn resolve(&self, word: &str) -> String {
        if word.starts_with(UNKNOWN) { word.to_owned() } else { path::join(&self.cwd, word) }
    }

    /// The innermost task that it belongs to: its name and its file.
    pub fn task(&self) -> Option<(&str, &str)> {
        self.route
            .iter()
            .rev()
            .find_map(|route| if let Route::Task { name, file } = route { Some((&**name, &**file)) } else { None })
    }

    /// Whether it is likely enough to fail to be blamed for a line that did.
    pub fn is_fallible(&self) -> bool {
        let is_safe = matches!(
            self.program(),
            "" | ":" | "cd" | "echo" | "mkdir" | "printf" | "pwd" | "set" | "sleep" | "touch" | "true"
        );
        !is_safe
            && !self.is_expanded
            && !matches!(self.argv.as_slice(), [git, verb, ..] if git == "git" && verb == "add")
    }

    /// Whether all that it does is known: it shows things, or its effects are in `effects`.
    pub fn is_plain(&self) -> bool {
        const PLAIN: [&str; 72] = [
            "", ":", "[", "awk", "base64", "basename", "bat", "cat", "cd", "chmod", "cmp", "column", "cp", "curl",
            "cut", "date", "df", "diff", "dirname", "du", "echo", "env", "exit", "false", "fd", "file", "find", "gh",
            "git", "grep", "head", "hexdump", "jq", "kill", "less", "ln", "ls", "lsof", "mkdir", "mktemp", "more",
            "mv", "nl", "od", "pgrep", "pkill", "popd", "printenv", "printf", "ps", "pushd", "pwd", "readlink",
            "realpath", "rg", "rm", "rmdir", "sed", "set", "sleep", "sort", "stat", "tail", "tee", "test", "touch",
            "tr", "tree", "true", "uniq", "wc", "which",
        ];
        self.is_expanded || PLAIN.contains(&self.program()) || self.asks_for_help()
    }

    /// Whether it is a task, a script or a remote command that could do anything, and whose text is not at hand.
    pub fn is_opaque(&self) -> bool {
        if self.is_plain()
            || Check::of(self).is_some_and(|check| check != Check::All)
            || TestCommand::of(self).is_some()
        {
            return false;
        }
        let is_chore = |name: &&str| {
            matches!(*name, "install" | "i" | "add" | "remove" | "clean" | "ls" | "list" | "tasks" | "trust" | "why")
        };
        let is_script = self.argv.first().is_some_and(|program| program.contains('/') || !is_known(program));
        let runs_others = matches!(
            self.program(),
            "bash"
                | "sh"
                | "zsh"
                | "docker"
                | "podman"
                | "ssh"
                | "act"
                | "nix"
                | "pre-commit"
                | "lefthook"
                | "hatch"
                | "gt"
                | "jj"
        );
        is_script && !self.is_interpreter()
            || runs_others
            || crate::tasks::request(self).is_some_and(|request| !request.names.iter().any(is_chore))
    }

    pub fn asks_for_task(&self) -> bool {
        crate::tasks::request(self).is_some()
    }

    pub fn is_interpreter(&self) -> bool {
        matches!(self.program(), "python" | "node" | "ruby" | "perl" | "bun" | "deno" | "tsx" | "php")
    }

    pub(crate) fn asks_for_help(&self) -> bool {
        self.args().iter().any(|arg| matches!(arg.as_str(), "--help" | "--version"))
    }
}

pub(crate) fn program_name(word: &str) -> &str {
    let name = path::name(word);
    let name = name.strip_suffix(".exe").or(name.strip_suffix(".cmd")).unwrap_or(name);
    if name.strip_prefix("python").is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.')) {
        "python"
    } else {
        name
    }
}
