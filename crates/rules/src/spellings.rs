//! The many spellings of one command.

use std::collections::BTreeSet;
use std::sync::LazyLock;

/// The one name for a program that has several.
pub(crate) fn program(name: &str) -> &str {
    let bare = |name, ending| if str::ends_with(name, ending) { str::trim_end_matches(name, ending) } else { name };
    let name = [".exe", ".cmd", ".bat"].into_iter().fold(name, bare);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        stem @ ("python" | "pip") => stem,
        "gmake" => "make",
        "gradlew" => "gradle",
        "mvnw" => "mvn",
        "prek" => "pre-commit",
        _ => name,
    }
}

/// The one name for a subcommand, or `None` for a word that can be left out. `next` is the word after it.
pub(crate) fn verb<'w>(program: &str, word: &'w str, next: Option<&str>) -> Option<&'w str> {
    Some(match (program, word) {
        // These two are bun's own commands as well as common names of scripts.
        ("bun", "run") if matches!(next, Some("test" | "build")) => word,
        ("npm" | "pnpm" | "yarn" | "bun" | "composer" | "turbo", "run" | "run-script") | ("mise", "run" | "r")
            if next.is_some() =>
        {
            return None;
        }
        ("npm" | "pnpm" | "bun", "i") | ("npm", "add") => "install",
        ("npm" | "pnpm" | "cargo", "t") => "test",
        ("cargo", "b") => "build",
        ("cargo", "c") => "check",
        ("cargo", "r") => "run",
        _ => word,
    })
}

/// The one name for an option. Each row has a program, a subcommand or none, the other names and that name.
pub(crate) fn flag<'w>(program: &str, verb: &str, name: &'w str) -> &'w str {
    const ALIASES: [(&str, &str, &str, &str); 22] = [
        ("git", "commit", "-n", "--no-verify"),
        ("git", "commit", "-s", "--signoff"),
        ("git", "commit", "-a", "--all"),
        ("git", "commit", "-m", "--message"),
        ("git", "commit", "-S", "--gpg-sign"),
        ("git", "add", "-A", "--all"),
        ("git", "add", "-u", "--update"),
        ("git", "push", "-u", "--set-upstream"),
        ("git", "push", "-d", "--delete"),
        ("git", "push add clean", "-n", "--dry-run"),
        ("git", "rebase add", "-i", "--interactive"),
        ("git", "", "-f", "--force"),
        ("gh", "pr", "-B", "--base"),
        ("gh", "pr", "-d", "--draft"),
        ("cargo", "", "-r", "--release"),
        ("cargo", "", "-p", "--package"),
        ("cargo", "", "--all", "--workspace"),
        ("rm", "", "-R --recursive", "-r"),
        ("rm", "", "--force", "-f"),
        ("npm pnpm bun", "", "-g", "--global"),
        ("pnpm", "", "-r", "--recursive"),
        ("pnpm", "", "-F", "--filter"),
    ];
    let has =
        |list: &str, word: &str| list.as_bytes().split(|&byte| byte == b' ').any(|known| known == word.as_bytes());
    let fits = |(programs, verbs, others, _): &&(&str, &str, &str, &str)| {
        has(others, name) && has(programs, program) && (verbs.is_empty() || has(verbs, verb))
    };
    ALIASES.iter().find(fits).map_or(name, |(.., one)| one)
}

/// Whether `-abc` is three options to this program, and not one with a long name.
pub(crate) fn joins_letters(program: &str) -> bool {
    matches!(
        program,
        "git" | "rm" | "cp" | "ls" | "grep" | "sed" | "tar" | "curl" | "docker" | "chmod" | "kill" | "pkill"
    )
}

/// Whether the next word is this option's value, for the options where it matters that it is no operand.
pub(crate) fn takes_value(program: &str, flag: &str) -> bool {
    matches!(
        flag,
        "--message"
            | "--title"
            | "--body"
            | "--notes"
            | "--base"
            | "--head"
            | "--filter"
            | "--package"
            | "--grep"
            | "--prefix"
            | "--cwd"
            | "--dir"
            | "--python"
            | "--group"
            | "--only-group"
            | "--extra"
            | "--with"
            | "--features"
            | "--profile"
            | "--target"
            | "--trailer"
            | "--author"
            | "-C"
            | "-tags"
            | "-run"
    ) || matches!(
        (program, flag),
        ("git", "-c" | "-m" | "-F") | ("gh", "-t" | "-b" | "-R") | ("grep" | "rg", "-e") | ("pytest", "-k")
    )
}

/// Whether each operand is a task of its own, in any order.
pub(crate) fn takes_many_tasks(program: &str) -> bool {
    matches!(program, "make" | "gradle" | "mvn" | "rake" | "just" | "task" | "turbo" | "sbt" | "mage" | "ninja")
}

/// Whether a word is the name of a program that instruction files speak of, and that is no common name in code.
pub(crate) fn is_tool(name: &str) -> bool {
    const TOOLS: &str = "ansible ant apt apt-get awk aws az bash bazel bazelisk biome black brew buck2 buf bun bundle bunx \
        cabal cargo cat cd chmod clang-format cmake composer conda ctest curl dart ddev deno devbox docker docker-compose dotnet \
        eslint find flake8 flutter fvm gcloud gem gh git glab go gofmt gofumpt goimports golangci-lint gradle grep hatch \
        helm isort java javac jest jj just killall kubectl lando lerna mage make meson mise mix mocha mvn mypy ninja nix node \
        nox npm npx nx oxlint pdm php php-cs-fixer phpcs phpstan phpunit pint pip pipenv pipx pixi pkill playwright pnpm pnpx pod podman poe \
        poetry pre-commit prettier prisma psql pylint pyright pytest python rails rake rg rm rspec rsync rubocop ruby ruff \
        rustc rustfmt rustup sbt sed sh shellcheck ssh sudo swift swiftformat swiftlint task terraform tox ts-node tsc \
        tsx turbo ty uv uvx vite vitest wget wrangler xcodebuild yarn zig";
    static KNOWN: LazyLock<BTreeSet<&str>> = LazyLock::new(|| TOOLS.split(' ').collect());
    KNOWN.contains(program(name))
}
