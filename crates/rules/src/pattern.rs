//! A command as a rule writes it, with placeholders, and whether a real one is that command.

use assize_shell::Command;
use assize_text::{path, pattern};

use crate::invocation::{Flag, Invocation, Layer, Operand};
use crate::{limits, spellings};

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    text: String,
    shape: Invocation,
    /// Whether it ends in `...`.
    is_open: bool,
    /// Whether it stands only for the command with no further words.
    pub(crate) is_bare: bool,
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Pattern, String> {
        limits::check_length("a command", &text)?;
        let marked = pattern!(r"<[^<>]+>|\$\{?\w+\}?|\{\{?[\w -]+\}\}?").replace_all(&text, "*");
        let words = shlex::split(&marked).ok_or_else(|| format!("a quote in `{text}` is not closed"))?;
        if words.iter().any(|word| matches!(word.as_str(), "&&" | "||" | "|" | ";")) {
            return Err(format!("`{text}` is several commands: give each on its own"));
        }
        let is_open = words.last().is_some_and(|word| matches!(word.as_str(), "..." | "…"));
        let is_optional =
            |word: &String| word.starts_with('[') || word.ends_with(']') || matches!(word.as_str(), "..." | "…");
        let mut words = words.into_iter().filter(|word| !is_optional(word)).peekable();
        let is_setting = |word: &String| pattern!(r"^[A-Z][A-Z0-9_]*=").is_match(word);
        let settings = std::iter::from_fn(|| words.next_if(is_setting));
        let env =
            settings.filter_map(|word| word.split_once('=').map(|(name, value)| (name.into(), value.into()))).collect();
        let mut command =
            Command { argv: words.map(|word| word.replace("~...", "~*")).collect(), env, ..Command::default() };
        match command.argv.first() {
            None if command.env.is_empty() => return Err("a command is empty".into()),
            Some(first) if !first.starts_with('-') => assize_shell::unwrap(&mut command),
            _ => command.argv.insert(0, "*".into()),
        }
        Ok(Pattern { text: text.trim().to_owned(), shape: Invocation::of(&command), is_open, is_bare: false })
    }
}

/// `*` stands for any text, and `{a,b}` for either.
pub(crate) fn fits(wanted: &str, word: &str) -> bool {
    if !wanted.contains('{') {
        return fits_stars(wanted, word);
    }
    // Each tail is followed once, however many ways lead to it.
    let (mut wanted, mut tails) = (wanted, vec![word]);
    while let Some((before, rest)) = wanted.split_once('{')
        && let Some((choices, after)) = rest.split_once('}')
    {
        let heads = tails.iter().filter_map(|tail| tail.strip_prefix(before));
        tails = heads.flat_map(|head| choices.split(',').filter_map(|choice| head.strip_prefix(choice))).collect();
        tails.sort_unstable_by_key(|tail| tail.len());
        tails.dedup_by_key(|tail| tail.len());
        wanted = after;
    }
    tails.into_iter().any(|tail| fits_stars(wanted, tail))
}

fn fits_stars(wanted: &str, word: &str) -> bool {
    let Some((start, rest)) = wanted.split_once('*') else {
        return wanted == word || wanted.contains('/') && path::join("", wanted) == path::join("", word);
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = word.strip_prefix(start).and_then(|word| word.strip_suffix(end));
    inner.is_some_and(|inner| middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1)).is_some())
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Option<Pattern> {
        Pattern::try_from(text.to_owned()).ok()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn outer(&self) -> &Layer {
        &self.shape.layers[0]
    }

    /// What runs in the end, inside any wrappers.
    pub(crate) fn core(&self) -> &Layer {
        self.shape.layers.iter().rfind(|layer| layer.program != "*").unwrap_or(self.outer())
    }

    /// The pattern as if it had been run.
    pub fn invocation(&self) -> &Invocation {
        &self.shape
    }

    /// Whether the command has all of its words. It may have more.
    pub fn matches(&self, command: &Invocation) -> bool {
        let is_set =
            |(name, value): &(String, String)| command.env.iter().any(|own| own.0 == *name && fits(value, &own.1));
        let wanted = self.outer();
        let is_it = |layer: &Layer| {
            let has_no_more = layer.operands.len() <= wanted.operands.len() && layer.flags.len() <= wanted.flags.len();
            is_program(wanted, layer) && has_words(wanted, layer) && (has_no_more || !self.is_bare)
        };
        self.shape.env.iter().all(is_set) && command.layers.iter().any(is_it)
    }

    /// Whether the command has its words and no others.
    pub fn spells(&self, command: &Invocation) -> bool {
        let wanted = self.outer();
        let is_listed = |flag: &Flag| wanted.flags.iter().any(|known| fits(&known.name, &flag.name));
        let may_have = |flag: &Flag| is_listed(flag) || self.text.contains(&format!("[{}", flag.name));
        command.layers.iter().any(|layer| {
            let (given, asked) = (layer.operands.len(), wanted.operands.len());
            let is_whole =
                layer.operands.iter().zip(&wanted.operands).all(|(word, asked)| fits(&asked.text, &word.text));
            let optional = pattern!(r"\[<|\[\w|\[-\S+ ").find_iter(&self.text).count();
            let has_no_more = given <= asked + optional && layer.flags.iter().all(may_have);
            is_program(wanted, layer)
                && has_words(wanted, layer)
                && is_whole
                && given >= asked
                && (has_no_more || self.is_open)
        })
    }

    /// Whether the command does what this one is for: the same tool and tasks, whatever the options and the files.
    pub fn is_met_by(&self, command: &Invocation) -> bool {
        fn family(name: &str) -> &str {
            if matches!(name, "pnpm" | "yarn" | "bun") { "npm" } else { name }
        }
        let (wanted, tasks) = (self.core(), self.tasks());
        // A task that is named after a tool runs that tool.
        if let [task] = tasks[..]
            && command.layers.iter().any(|layer| layer.program == task)
            && spellings::is_tool(task)
        {
            return true;
        }
        let has_task = |layer: &Layer, task: &str| {
            let has = |word: &Operand| word.text.split(',').any(|own| is_same_task(&layer.program, task, own));
            layer.operands.iter().any(has) || task == "test" && layer.verb() == "nextest"
        };
        command.layers.iter().any(|layer| {
            let is_wrapper =
                |tool: &Operand| tool.text == wanted.program && !spellings::takes_many_tasks(&layer.program);
            let runs_it = layer.operands.iter().take(3).any(is_wrapper)
                && spellings::is_tool(&layer.program)
                && !is_plain(&layer.program);
            // With no task, these run their default one, which any other task is not.
            let is_default = wanted.operands.is_empty() && matches!(wanted.program.as_str(), "make" | "rake");
            let names_task = || {
                layer.operands.iter().any(|word| {
                    !word.is_loose && !matches!(word.text.as_str(), "all" | "default") && !word.text.contains('=')
                })
            };
            // As `bin/run-eslint` is.
            let is_named_after =
                layer.path.is_some() && wanted.program.len() > 4 && layer.program.contains(&wanted.program);
            !(is_default && names_task())
                && (fits(family(&wanted.program), family(&layer.program)) || runs_it || is_named_after)
                && tasks.iter().all(|task| has_task(layer, task))
        })
    }

    /// The subcommands or tasks that it names, without files and options' values.
    pub fn tasks(&self) -> Vec<&str> {
        let core = self.core();
        let is_task = |word: &&Operand| {
            let is_script = matches!(core.program.as_str(), "python" | "node" | "ruby")
                || core.verb() == "run" && core.program == "go";
            word.text != "*"
                && !(word.text == "run" && core.program != "go")
                && (is_script || !word.text.contains(['/', '.']))
        };
        let most = match core.program.as_str() {
            program if spellings::takes_many_tasks(program) => usize::MAX,
            "pytest" | "mypy" | "black" | "isort" | "flake8" | "pyright" | "pylint" | "eslint" | "prettier"
            | "swiftformat" => 0,
            "gh" | "docker" | "uv" => 2,
            "go" if core.verb() == "run" => 3,
            _ if matches!(core.verb(), "xtask" | "make" | "dev" | "artisan" | "x" | "tool") => 2,
            _ => 1,
        };
        let sure = core.operands.iter().filter(|word| !word.is_loose).filter(is_task);
        let mut tasks: Vec<&str> = sure.take(most).map(|word| word.text.as_str()).collect();
        // As in `pnpm -w lint`.
        if tasks.is_empty()
            && matches!(
                core.program.as_str(),
                "npm" | "pnpm" | "yarn" | "bun" | "make" | "gradle" | "mvn" | "nox" | "tox"
            )
        {
            tasks.extend(core.operands.iter().rfind(is_task).map(|word| word.text.as_str()));
        }
        tasks
    }

    /// The program that runs in the end.
    pub fn program(&self) -> &str {
        &self.core().program
    }

    /// The longest text that every matching command holds.
    pub(crate) fn literal(&self) -> String {
        let outer = self.outer();
        let words = outer.operands.iter().map(|word| &word.text).filter(|word| !word.contains('/'));
        let flags = outer.flags.iter().filter(|_| outer.program != "*").map(|flag| &flag.name);
        let all = words.chain(flags).chain([&outer.program]).chain(self.shape.env.iter().map(|(name, _)| name));
        let fixed = all.flat_map(|word| word.split('{').next().unwrap_or_default().split('*'));
        fixed.max_by_key(|part| part.len()).unwrap_or_default().to_owned()
    }

    /// The words by which a person would ask for it, in lower case.
    pub fn keywords(&self) -> Vec<String> {
        let outer = self.outer();
        let long = outer.flags.iter().filter(|flag| flag.name.len() > 3).map(|flag| flag.name.trim_start_matches('-'));
        let named = outer.operands.iter().map(|word| word.text.as_str()).chain([outer.program.as_str()]);
        let words = named.chain(long).chain(self.shape.env.iter().map(|(name, _)| name.as_str()));
        words.filter(|word| word.len() > 1 && !word.contains('*')).map(str::to_lowercase).collect()
    }
}

/// These take words of other commands as mere text.
fn is_plain(program: &str) -> bool {
    program != "git" && Command { argv: vec![program.to_owned()], ..Command::default() }.is_plain()
}

fn is_program(wanted: &Layer, layer: &Layer) -> bool {
    let is_installed = |typed: &String| pattern!(r"^/(?:usr|bin|opt)/").is_match(typed);
    match (&wanted.path, &layer.path) {
        _ if wanted.program == "*" => {
            wanted.path.is_none() && !is_plain(&layer.program) && !matches!(layer.verb(), "grep" | "log")
                || wanted
                    .path
                    .as_ref()
                    .zip(layer.path.as_ref())
                    .is_some_and(|(wanted, typed)| fits(&format!("*{}", wanted.trim_start_matches("./")), typed))
        }
        (Some(_), None) => layer.program.contains('.') && fits(&wanted.program, &layer.program),
        // A project's own copy of a tool is not the one on the PATH.
        (None, Some(typed))
            if spellings::is_tool(&wanted.program) && wanted.operands.is_empty() && wanted.flags.is_empty() =>
        {
            wanted.program == layer.program && is_installed(typed)
        }
        _ => fits(&wanted.program, &layer.program),
    }
}

fn has_words(wanted: &Layer, layer: &Layer) -> bool {
    let has_flag = |flag: &Flag| {
        let name = spellings::flag(&layer.program, layer.verb(), &flag.name);
        let has_value = |own: &Flag| match (&flag.value, &own.value) {
            (Some(value), Some(own)) => fits(value, own) || own.split([',', ' ']).any(|part| fits(value, part)),
            (Some(value), None) => layer.operands.iter().any(|word| word.is_loose && fits(value, &word.text)),
            (None, _) => true,
        };
        layer.flags.iter().any(|own| fits(name, &own.name) && has_value(own))
    };
    let has_operand = |(index, word): (usize, &Operand)| {
        let is_verb = index == 0
            && !word.is_loose
            && !spellings::takes_many_tasks(&layer.program)
            && spellings::is_tool(&layer.program)
            && !is_plain(&layer.program)
            || index == 0 && layer.program == "gh";
        // The subcommand is the first word that is surely no option's value.
        let reach = if is_verb && layer.program == "git" {
            1
        } else if is_verb {
            layer.operands.iter().take_while(|own| own.is_loose).count() + 1
        } else {
            usize::MAX
        };
        let values = layer.flags.iter().filter(|_| word.is_loose).filter_map(|flag| flag.value.as_ref());
        layer.operands.iter().take(reach).map(|own| &own.text).chain(values).any(|own| fits(&word.text, own))
    };
    let has_enough = layer.operands.len() >= wanted.operands.iter().filter(|word| !word.is_loose).count();
    has_enough && wanted.flags.iter().all(has_flag) && wanted.operands.iter().enumerate().all(has_operand)
}

fn is_same_task(program: &str, wanted: &str, task: &str) -> bool {
    // A module's task is named by its last part, and a check's fixing form does the check too.
    fn stem(name: &str) -> &str {
        let form = pattern!(r"[:_-](?:fix|check|write|all|ci|full)$|(?:Apply|Check)$").find(name);
        &name[..form.map_or(name.len(), |form| form.start())]
    }
    let [own, other] =
        [wanted, task].map(|name| if program == "gradle" { name.rsplit(':').next().unwrap_or(name) } else { name });
    fits(own, other)
        || fits(own, stem(other))
        || stem(own) == stem(other) && pattern!(r"(?i)check$").is_match(wanted)
        || program == "mvn" && wanted == "test" && matches!(task, "verify" | "install" | "package")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(relation: fn(&Pattern, &Invocation) -> bool, wanted: &str, command: &str) -> bool {
        relation(&Pattern::parse(wanted).unwrap(), Pattern::parse(command).unwrap().invocation())
    }

    #[test]
    fn one_act_has_many_spellings() {
        for (wanted, command) in [
            ("git commit -s", "git -C web commit -sam fix"),
            ("git push --force", "git push origin +main"),
            ("git clean -fd", "git clean -d --force"),
            ("npm test", "npm run test -- --watch"),
            ("pnpm build", "pnpm --filter web run build"),
            ("pip install", "python3 -m pip install x"),
            ("go test -tags slow", "go test -run X -tags=db,slow ./..."),
            ("make deploy", "make build deploy"),
            ("scripts/ship.sh", "bash ./scripts/ship.sh now"),
            ("--no-verify", "git commit -nm fix"),
            ("HUSKY=0", "HUSKY=0 git commit"),
        ] {
            assert!(holds(Pattern::matches, wanted, command), "{command} is {wanted}");
        }
    }

    #[test]
    fn a_shared_word_is_not_the_act() {
        for (wanted, command) in [
            ("git commit -s", "git commit -S -m -s"),
            ("git push", "git log --grep push"),
            ("git push", "git stash push"),
            ("dotnet test --filter", "dotnet test --filter-class X"),
            ("bun test", "bun run test"),
            ("npm test", "npm run test:unit"),
            ("gh pr create --base release", "gh pr create --base main --head release"),
            ("--release", "rg -e --release"),
            ("python", ".venv/bin/python x.py"),
        ] {
            assert!(!holds(Pattern::matches, wanted, command), "{command} is not {wanted}");
        }
    }

    #[test]
    fn a_duty_is_met_whatever_the_options() {
        assert!(holds(Pattern::is_met_by, "uv run --frozen ruff check .", "ruff check src"));
        assert!(holds(Pattern::is_met_by, "./gradlew :<module>:test", "./gradlew :core:build :core:test"));
        assert!(!holds(Pattern::is_met_by, "ruff format .", "ruff check ."));
        assert!(!holds(Pattern::is_met_by, "mise run test:ci", "mise run test"));
    }
}
