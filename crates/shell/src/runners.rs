//! Which commands run tests, and which tests they run.

use assize_text::{path, pattern};

use crate::{Command, Options, Route, tasks};

/// Whose source files a runner tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Go,
    Rust,
    Ruby,
    Jvm,
    DotNet,
    Php,
}

impl Language {
    pub fn of_file(file: &str) -> Option<Language> {
        Some(match path::extension(file) {
            "py" | "pyx" => Language::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => Language::JavaScript,
            "go" => Language::Go,
            "rs" => Language::Rust,
            "rb" | "erb" => Language::Ruby,
            "java" | "kt" | "scala" | "groovy" => Language::Jvm,
            "cs" | "fs" | "vb" => Language::DotNet,
            "php" => Language::Php,
            _ => return None,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestCommand {
    /// `None` for a task or script whose name is all that is known of it.
    pub language: Option<Language>,
    /// The files or folders that it is limited to.
    pub targets: Vec<String>,
    /// The name, pattern or package that it is limited to.
    pub filter: Option<String>,
    /// Its words and those of the tasks that led to it, in lower case. They hint at the kind of tests.
    pub words: String,
}

/// Options that take a value, in any runner, and among them those that select tests.
const VALUED: &str = "-k -m -t -g -p -c -n -E -e -o -W -r -run -tags -timeout -count -parallel -coverprofile -bench -skip -cpu --filter --grep \
    --package --test --tests --config --reporter --project --tb --maxfail --cov --ignore --deselect --features --manifest-path \
    --testNamePattern --testPathPattern --timeout --rootdir --format --bin -Dtest -pl";
const SELECTING: &str = "-k -m -t -g -E -run -Dtest -pl --filter --grep --package --test --tests --bin --testNamePattern --testPathPattern --project";
/// With one of these, a runner runs nothing.
const IDLE: [&str; 12] = [
    "--collect-only",
    "--co",
    "--list",
    "-list",
    "--listTests",
    "--list-tests",
    "--no-run",
    "--dry-run",
    "--fixtures",
    "-DskipTests",
    "-DskipTests=true",
    "-Dmaven.test.skip=true",
];

impl TestCommand {
    pub fn of(command: &Command) -> Option<TestCommand> {
        let is_idle = command.args().iter().any(|arg| IDLE.contains(&arg.as_str())) || command.asks_for_help();
        if command.is_expanded || is_idle {
            return None;
        }
        let (language, args) = runner(command)?;
        let options = Options::parse(&args, VALUED);
        if language == Some(Language::Go) && (args.iter().any(|arg| arg == "-c") || options.value("-run") == Some("^$"))
        {
            return None;
        }
        let is_path = |word: &&str| word.contains(['/', '.']) || language == Some(Language::Python);
        let (paths, names): (Vec<&str>, Vec<&str>) =
            options.operands.iter().copied().filter(|word| crate::is_known(word)).partition(is_path);
        let package = options.value("-p").filter(|_| language == Some(Language::Rust));
        let single = paths.iter().find_map(|target| target.split_once("::")).map(|(_, test)| test);
        let filter = options.value(SELECTING).or(package).or(single).or(names.first().copied());
        let target = |word: &str| command.resolve(word.split("::").next().unwrap_or(word).trim_end_matches("..."));
        let tasks = command
            .route
            .iter()
            .filter_map(|route| if let Route::Task { name, .. } = route { Some(name) } else { None });
        let words = tasks.chain(&command.argv).map(|word| word.to_lowercase()).collect::<Vec<_>>().join(" ");
        Some(TestCommand {
            language,
            targets: paths.into_iter().map(target).collect(),
            filter: filter.map(str::to_owned),
            words,
        })
    }
}

/// The runner's language, and the arguments after the words that name it.
fn runner(command: &Command) -> Option<(Option<Language>, Vec<String>)> {
    use Language::{DotNet, Go, JavaScript, Jvm, Php, Python, Ruby, Rust};
    let args: Vec<&str> = command.args().iter().map(String::as_str).skip_while(|arg| arg.starts_with('+')).collect();
    let has_goal = |goals: &[&str]| {
        args.iter().any(|arg| goals.contains(&arg.rsplit(':').next().unwrap_or(arg))) && !args.contains(&"-x")
    };
    let flags_only = || {
        args.iter()
            .copied()
            .filter(|arg| arg.starts_with("-Dtest="))
            .chain(args.windows(2).filter(|pair| pair[0] == "--tests").flatten().copied())
    };
    let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
    let (language, rest): (_, &[&str]) = match (command.program(), args.as_slice()) {
        ("pytest" | "py.test" | "nosetests" | "nose2", rest) | ("unittest", ["discover", rest @ ..] | rest) => {
            (Python, rest)
        }
        ("tox" | "nox", rest) if !rest.iter().any(|arg| is_other_check(arg)) => (Python, &[]),
        ("python", [script, "test", rest @ ..]) if script.ends_with("manage.py") => (Python, rest),
        ("vitest", ["list", ..]) => return None,
        ("jest" | "mocha" | "ava" | "jasmine", rest) | ("vitest", ["run", rest @ ..] | rest) => (JavaScript, rest),
        ("pnpm" | "yarn", ["vitest", "run", rest @ ..] | ["vitest" | "jest" | "mocha", rest @ ..]) => {
            (JavaScript, rest)
        }
        ("bun" | "deno" | "playwright" | "ng" | "react-scripts", ["test", rest @ ..])
        | ("cypress", ["run", rest @ ..]) => (JavaScript, rest),
        ("node" | "tsx", rest) if rest.contains(&"--test") => (JavaScript, rest.rsplit(|arg| *arg == "--test").next()?),
        ("go", ["test", rest @ ..]) => (Go, rest),
        ("gotestsum", rest) => (Go, rest.rsplit(|arg| *arg == "--").next()?),
        ("cargo", ["test" | "t", rest @ ..] | ["nextest", "run", rest @ ..]) => {
            (Rust, rest.split(|arg| *arg == "--").next()?)
        }
        ("rspec", rest) | ("rails", ["test", rest @ ..]) => (Ruby, rest),
        ("mvn" | "mvnw", _) if has_goal(&["test", "verify", "package", "install"]) => {
            return Some((Some(Jvm), owned(&flags_only().collect::<Vec<_>>())));
        }
        ("gradle" | "gradlew" | "sbt", _) if has_goal(&["test", "check", "build"]) => {
            return Some((Some(Jvm), owned(&flags_only().collect::<Vec<_>>())));
        }
        ("dotnet", ["test", rest @ ..]) => (DotNet, rest),
        ("phpunit" | "pest", rest) | ("php", ["artisan", "test", rest @ ..]) => (Php, rest),
        ("ctest" | "bats" | "prove", rest)
        | ("mix" | "swift" | "flutter" | "dart" | "zig" | "bazel" | "meson", ["test", rest @ ..]) => {
            return Some((None, owned(rest)));
        }
        _ => return by_name(command).map(|rest| (None, rest)),
    };
    Some((Some(language), owned(rest)))
}

/// A task or script that is not at hand, and is named as tests are.
fn by_name(command: &Command) -> Option<Vec<String>> {
    let is_test_name = |name: &str| {
        pattern!(r"(?:^|[:_.-])(?:tests?|specs?|e2e|runtests)(?:$|[:_.-])").is_match(name) && !is_other_check(name)
    };
    if let Some(request) = tasks::request(command) {
        return request
            .names
            .iter()
            .any(|name| is_test_name(name))
            .then(|| request.arguments.iter().map(|&word| word.to_owned()).collect());
    }
    let is_interpreter = matches!(command.program(), "bash" | "sh" | "python");
    let script = if is_interpreter {
        command.args().first()?
    } else {
        command.argv.first().filter(|program| program.contains('/'))?
    };
    // `test_x.py` run by itself is as often a probe as a suite: only its output can tell.
    pattern!(r"^(?:run[_-]?)?(?:all[_-])?tests?(?:\.\w+)?$").is_match(path::name(script)).then(Vec::new)
}

fn is_other_check(name: &str) -> bool {
    pattern!(r"lint|type|mypy|format|docs|build|clean|setup|install|list|generate").is_match(name)
}
