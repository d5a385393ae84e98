//! Builds, linters, type checks and formatters.

use assize_text::pattern;

use crate::{Command, TestCommand, tasks};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Build,
    Lint,
    Types,
    /// A task such as `verify`, which may run any of the others, and tests too.
    All,
    /// Rewrites files without changing what they do.
    Format,
}

impl Check {
    pub fn of(command: &Command) -> Option<Check> {
        let is_for_all = |name: &&str| matches!(*name, "check" | "verify" | "ci" | "validate");
        if tasks::request(command).is_some_and(|request| request.names.iter().any(is_for_all)) {
            return Some(Check::All);
        }
        if command.is_expanded || command.asks_for_help() || command.stdin.is_some() {
            return None;
        }
        let verb = command.args().iter().find(|arg| !arg.starts_with(['-', '+'])).map_or("", String::as_str);
        Some(match (command.program(), verb) {
            (
                "gofmt" | "goimports" | "gofumpt" | "prettier" | "black" | "isort" | "rustfmt" | "clang-format"
                | "shfmt",
                _,
            )
            | (
                "cargo" | "go" | "ruff" | "biome" | "dotnet" | "deno" | "golangci-lint" | "terraform",
                "fmt" | "format",
            ) => Check::Format,
            (
                "eslint" | "oxlint" | "ruff" | "flake8" | "pylint" | "rubocop" | "shellcheck" | "staticcheck"
                | "stylelint" | "biome",
                _,
            )
            | ("golangci-lint", "run")
            | ("cargo", "clippy")
            | ("go", "vet") => Check::Lint,
            ("mypy" | "pyright" | "tsc" | "vue-tsc" | "phpstan" | "svelte-check", _) => Check::Types,
            ("cargo", "build" | "check")
            | ("go" | "dotnet" | "vite" | "next" | "swift" | "docker", "build")
            | ("mvn" | "mvnw", "compile" | "package" | "install") => Check::Build,
            ("gradle" | "gradlew", "assemble" | "build") | ("webpack" | "ninja" | "xcodebuild", _) => Check::Build,
            _ => return Check::of_task(command),
        })
    }

    /// By the name of the task that it asks for, whatever that task's recipe does.
    pub fn of_task(command: &Command) -> Option<Check> {
        tasks::request(command)?.names.iter().find_map(|name| Check::named(name))
    }

    /// The check that a task of this name stands for.
    pub fn named(task: &str) -> Option<Check> {
        match task.split([':', '_', '-']).collect::<Vec<_>>().as_slice() {
            ["lint" | "clippy" | "vet" | "eslint", ..] => Some(Check::Lint),
            ["typecheck" | "types" | "tsc" | "mypy", ..] | ["type", "check"] | ["check", "types"] => Some(Check::Types),
            ["build" | "compile", ..] => Some(Check::Build),
            ["fmt" | "format" | "prettier", ..] => Some(Check::Format),
            _ => None,
        }
    }
}

/// The line by which a check says that it failed.
pub fn check_failure(check: Check, output: &str) -> Option<&str> {
    let shown = match check {
        Check::All => pattern!(r"(?m)^make(?:\[\d+\])?: \*\*\* [^\n]*"),
        Check::Lint => pattern!(
            r"(?m)^(?:\[[\w:-]+\] )?(?:✖ \d+ problems? \([1-9]\d* errors?|Found [1-9]\d* errors?\.\r?$|[1-9]\d* issues?:|error: could not compile",
            r"|\d+ files? inspected, [1-9]\d* offenses? detected\r?$)[^\n]*",
        ),
        Check::Types => {
            pattern!(r"(?m)^(?:[^\n]*\berror TS\d+:|Found [1-9]\d* errors? in|[1-9]\d* errors?, \d+ warnings?)[^\n]*")
        }
        Check::Build | Check::Format => pattern!(
            r"(?m)^(?:error: could not compile|Failed to compile|error during build|Build FAILED|(?:\[INFO\] )?BUILD FAIL",
            r"|[^\n]*\berror TS\d+:|\S+\.go:\d+:\d+: )[^\n]*",
        ),
    };
    shown.find(output).map(|line| line.as_str())
}

/// Whether one of the `others` of the same call could have printed the `line` that tells of the failure of `check`.
pub fn could_be_of<'a>(mut others: impl Iterator<Item = &'a Command>, check: Check, line: &str, output: &str) -> bool {
    // The linters of Go and Rust word their complaints as the compiler does.
    let of_compiler_or_linter = pattern!(r"^(?:error: could not compile|\S+\.go:)");
    let of_compiler = pattern!(
        r"(?m)^error\[E\d+\]|\.go:\d+:\d+: (?:undefined: |syntax error|cannot use |missing return|not enough |too many ",
        r"|[^\n]*(?:declared|imported) and not used)",
    );
    let of_test_code = pattern!(r"^\S+_test\.go:|could not compile \S+ \((?:test |[^)]* test\))");
    let fits_linter = check == Check::Build && of_compiler_or_linter.is_match(line) && !of_compiler.is_match(output);
    let (fits_types, fits_tests) = (line.contains("error TS"), of_test_code.is_match(line));
    let could_print = |other: &Command| match (check, Check::of(other)) {
        (Check::Format, Some(Check::Build | Check::Lint | Check::Types)) => true,
        (Check::Build, Some(Check::Lint)) => fits_linter,
        (Check::Build, Some(Check::Types)) => fits_types,
        _ => fits_tests && TestCommand::of(other).is_some(),
    };
    (check == Check::Format || fits_linter || fits_types || fits_tests) && others.any(could_print)
}

/// Whether a linter or a type checker says that it found nothing.
pub fn shows_clean_check(output: &str) -> bool {
    pattern!(r"(?m)^(?:\[[\w:-]+\] )?(?:0 issues\.|All checks passed|Success: no issues|0 errors, |Found 0 )|no offenses detected").is_match(output)
}
