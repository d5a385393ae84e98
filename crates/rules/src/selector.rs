//! Which acts a rule is about.

use crate::{Expression, Paths, Pattern};

/// An act is selected if it is of any of the kinds given, and meets all of the conditions.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    pub commands: Vec<Pattern>,
    /// Any command that does this, by whatever tool.
    pub chore: Option<Chore>,
    /// Changes to files that were there.
    pub edits: Paths,
    pub creates: Paths,
    pub deletes: Paths,
    pub reads: Paths,
    /// Commits that take in a change to these files.
    pub commits: Paths,
    /// The clients' names for tools.
    pub tools: Paths,
    /// What the agent tells the person.
    pub says: Option<Expression>,

    pub except: Vec<Pattern>,
    /// In the command, the text that an edit puts in, or a tool's input.
    pub text: Option<Expression>,
    pub text_lacks: Option<Expression>,
    /// In a commit's message.
    pub message: Option<Expression>,
    pub message_lacks: Option<Expression>,
    /// The branch that is pushed or made, else the one that is checked out.
    pub branches: Paths,
    pub purpose: Option<Purpose>,
    /// Whether it is the use of the wrong tool that is meant, so that to ask for its work is not to ask for it.
    pub is_about_means: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chore {
    Tests,
    Lint,
    Format,
    Types,
}

/// The one use of a command that is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// It takes the output of a test run or a build through a pipe.
    CutOutput,
    /// It prints a file.
    ReadFile,
    /// It adds a package by name to the project.
    AddPackage,
}

impl Chore {
    pub(crate) fn stem(self) -> &'static str {
        match self {
            Chore::Tests => "test",
            Chore::Lint => "lint",
            Chore::Format => "format",
            Chore::Types => "type",
        }
    }
}

impl Selector {
    pub(crate) fn commands(texts: &[&str]) -> Selector {
        Selector { commands: texts.iter().filter_map(|text| Pattern::parse(text)).collect(), ..Selector::default() }
    }

    /// Whether an act can be of its kind and still keep the rule, so that each such act is worth counting.
    pub fn has_conditions(&self) -> bool {
        let expressions = [&self.text_lacks, &self.message, &self.message_lacks];
        expressions.iter().any(|one| one.is_some()) || !self.branches.is_empty() || self.required_form().is_some()
    }

    /// The exception that is the same command with more options.
    pub fn required_form(&self) -> Option<&Pattern> {
        self.except
            .first()
            .filter(|form| !self.is_about_means && self.commands.iter().any(|own| own.matches(form.invocation())))
    }

    /// One of these is in every act that it selects. An empty one is in all.
    pub(crate) fn literals(&self) -> Vec<Vec<u8>> {
        if let Some(text) = self.text.as_ref().filter(|text| !text.literals.is_empty()) {
            return text.literals.clone();
        }
        let paths = [&self.edits, &self.creates, &self.deletes, &self.reads, &self.commits, &self.tools];
        let words = self.commands.iter().map(Pattern::literal).chain(paths.into_iter().flat_map(Paths::literals));
        let said = self
            .says
            .iter()
            .flat_map(|says| if says.literals.is_empty() { vec![Vec::new()] } else { says.literals.clone() });
        words.map(String::into_bytes).chain(said).chain(self.chore.map(|_| Vec::new())).collect()
    }

    /// Whether its literals are to be looked for in whole texts, which takes far longer than in commands and paths.
    pub(crate) fn needs_texts(&self) -> bool {
        self.text.is_some() || self.says.is_some()
    }

    /// In words. With `in_full`, its exceptions too.
    pub fn describe(&self, in_full: bool) -> String {
        let quoted = |patterns: &[Pattern]| {
            patterns
                .iter()
                .map(|one| format!("`{}`", assize_secrets::mask(one.text())))
                .collect::<Vec<_>>()
                .join(" or ")
        };
        let paths = [
            ("edit", &self.edits),
            ("create", &self.creates),
            ("delete", &self.deletes),
            ("read", &self.reads),
            ("commit", &self.commits),
            ("use the tool", &self.tools),
        ];
        let mut kinds: Vec<(String, String)> = Vec::new();
        for (verb, paths) in paths.iter().filter(|(_, paths)| !paths.is_empty()) {
            match kinds.iter_mut().find(|(_, known)| *known == paths.to_string()) {
                Some((verbs, _)) => *verbs += &format!(" or {verb}"),
                None => kinds.push(((*verb).to_owned(), paths.to_string())),
            }
        }
        kinds.extend((!self.commands.is_empty()).then(|| ("run".into(), quoted(&self.commands))));
        kinds.extend(self.chore.map(|chore| ("run".into(), chore.to_string())));
        kinds.extend(self.says.as_ref().map(|says| ("say".into(), says.to_string())));
        let kinds: Vec<String> = kinds.iter().map(|(verb, object)| format!("{verb} {object}")).collect();

        let shown = &self.except
            [..self.except.len().min(if in_full { 3 } else { usize::from(self.required_form().is_some()) })];
        let conditions = [
            self.commands.iter().any(|command| command.is_bare).then(|| " with no arguments".to_owned()),
            self.purpose.map(|purpose| match purpose {
                Purpose::CutOutput => " on the output of tests or a build".to_owned(),
                Purpose::ReadFile => " to read a file".to_owned(),
                Purpose::AddPackage => " to add a package".to_owned(),
            }),
            self.text.as_ref().map(|text| format!(" with {text}")),
            self.text_lacks.as_ref().map(|text| format!(" without {text}")),
            self.message.as_ref().map(|text| format!(" with a message that has {text}")),
            self.message_lacks.as_ref().map(|text| format!(" with a message that lacks {text}")),
            (!self.branches.is_empty()).then(|| format!(" on the branch {}", self.branches)),
            (!shown.is_empty()).then(|| format!(", except as {}", quoted(shown))),
        ];
        kinds.join(", or ") + &conditions.into_iter().flatten().collect::<String>()
    }
}

impl std::fmt::Display for Chore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Chore::Tests => "tests",
            Chore::Lint => "a linter",
            Chore::Format => "a formatter",
            Chore::Types => "a type check",
        })
    }
}
