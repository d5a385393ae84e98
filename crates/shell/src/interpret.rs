//! Walks a script as a shell would, keeping track of its folder and variables, and notes each command.

use std::collections::BTreeMap;
use std::ops::Range;

use assize_text::path;
use tree_sitter::Node;

use crate::command::UNKNOWN;
use crate::limits::{self, Spent};
use crate::syntax::{self, Element, Statement, children, fields};
use crate::{Command, Effect, Flow, Patching, Route, Runs, Script};

/// What a command line runs in.
pub struct Surroundings<'a> {
    pub cwd: &'a str,
    /// The top of the project.
    pub root: &'a str,
    /// Variables that earlier lines set. They are updated.
    pub variables: &'a mut BTreeMap<String, String>,
    /// The text of a task-runner file or a script, by its absolute path.
    pub file: &'a dyn Fn(&str) -> Option<String>,
}

pub fn parse(source: &str, surroundings: Surroundings) -> Script {
    let variables = std::mem::take(surroundings.variables);
    let mut interpreter = Interpreter {
        shell: Shell { cwd: surroundings.cwd.to_owned(), variables, ..Shell::default() },
        root: surroundings.root,
        file: surroundings.file,
        written: BTreeMap::new(),
        script: Script::default(),
        route: Vec::new(),
        span: None,
        depth: 0,
        steps: 0,
        bytes: 0,
        spent: Spent::default(),
    };
    interpreter.source(source, Flow::default());
    interpreter.shell.forget_excess();
    *surroundings.variables = interpreter.shell.variables;
    interpreter.script
}

/// What a subshell gets a copy of.
#[derive(Clone, Default)]
pub(crate) struct Shell {
    pub cwd: String,
    pub earlier_folders: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub exported: Vec<(String, String)>,
    pub arguments: Option<Vec<String>>,
    pub functions: BTreeMap<String, String>,
    pub stops_on_error: bool,
    pub pipe_fails: bool,
}

pub(crate) struct Interpreter<'a> {
    pub shell: Shell,
    pub root: &'a str,
    file: &'a dyn Fn(&str) -> Option<String>,
    /// Files that this very line has written.
    written: BTreeMap<String, String>,
    pub script: Script,
    pub route: Vec<Route>,
    /// While in text other than the command line, the part of the line that led there.
    pub span: Option<Range<usize>>,
    depth: usize,
    steps: usize,
    bytes: usize,
    pub spent: Spent,
}

impl Interpreter<'_> {
    pub fn read_file(&self, path: &str) -> Option<String> {
        self.written.get(path).cloned().or_else(|| (self.file)(path))
    }

    pub fn source(&mut self, source: &str, flow: Flow) {
        self.bytes += source.len();
        if self.bytes > limits::MOST_SOURCE_BYTES {
            return self.stop_at(limits::TOO_LONG);
        }
        let (tree, work) = syntax::parse(source, self.spent.work_left());
        match tree {
            _ if !self.spend(0, work) => {}
            Some(tree) if !tree.root_node().is_error() => self.block(&children(tree.root_node()), source, flow),
            _ => self.script.is_partial = true,
        }
    }

    /// Runs something whose changes to the shell do not last.
    pub fn in_subshell(&mut self, run: impl FnOnce(&mut Self)) {
        if !self.spent.is_over() && self.spend(0, self.shell.size()) {
            let saved = self.shell.clone();
            run(self);
            self.shell = saved;
        }
    }

    /// Runs one level deeper, unless a limit is reached.
    pub fn deeper(&mut self, run: impl FnOnce(&mut Self)) {
        self.steps += 1;
        if self.depth >= limits::MOST_DEPTH {
            return self.stop_at(limits::TOO_DEEP);
        } else if self.steps > limits::MOST_STEPS || self.spent.is_over() {
            return self.stop_at(limits::TOO_MANY_STEPS);
        }
        self.depth += 1;
        run(self);
        self.depth -= 1;
    }

    pub fn block(&mut self, nodes: &[Node], source: &str, mut flow: Flow) {
        // What follows a part that was not understood may be the inside of its quotes or its here-document.
        let sound = nodes.iter().position(Node::has_error).unwrap_or(nodes.len());
        self.script.is_partial |= sound < nodes.len();
        let statements = syntax::statements(&nodes[..sound]);
        for (index, statement) in statements.iter().enumerate() {
            let is_last = index + 1 == statements.len() && sound == nodes.len();
            let counts = (is_last || self.shell.stops_on_error) && !statement.is_background;
            let before = self.script.commands.len();
            self.statement(statement, source, if counts { flow } else { flow.detached() });
            if self.shell.stops_on_error && self.script.commands[before..].iter().any(Command::is_fallible) {
                flow.runs = flow.runs.max(Runs::AfterSuccess);
            }
        }
    }

    fn statement(&mut self, statement: &Statement, source: &str, outer: Flow) {
        let first = self.script.commands.len();
        let last_fallback = statement.pipelines.iter().rposition(|pipeline| pipeline.is_fallback);
        for (index, pipeline) in statement.pipelines.iter().enumerate().take(limits::MOST_STEPS + 1) {
            let is_caught = last_fallback.is_some_and(|last| index < last);
            let mut flow = if is_caught || pipeline.is_negated { outer.detached() } else { outer };
            if pipeline.is_fallback {
                (flow.runs, flow.shares_success) = (Runs::Perhaps, false);
            } else if self.script.commands[first..].iter().any(Command::is_fallible) {
                flow.runs = flow.runs.max(Runs::AfterSuccess);
            }
            let mut piped = None;
            for (position, element) in pipeline.elements.iter().enumerate() {
                let feeds_next = position + 1 < pipeline.elements.len();
                let mut flow = if feeds_next && !self.shell.pipe_fails { flow.detached() } else { flow };
                flow.is_filtered |= feeds_next;
                let before = self.script.commands.len();
                self.deeper(|this| this.element(element, source, flow, piped.take()));
                piped = self.script.commands[before..].last().and_then(Command::printed);
            }
        }
    }

    fn element(&mut self, element: &Element, source: &str, mut flow: Flow, piped: Option<String>) {
        let own =
            element.body.filter(|body| body.kind() == "command").map_or_else(Vec::new, |body| fields(body, "redirect"));
        let nodes =
            element.body.iter().chain(element.redirects.iter().filter(|node| node.kind() != "heredoc_redirect"));
        let written = nodes.map(Node::byte_range).reduce(|first, next| first.start..next.end).unwrap_or_default();
        if !self.spend(0, written.len()) {
            return;
        }
        let mut command = Command { stdin: piped, span: self.span.clone().unwrap_or(written), ..Command::default() };
        let mut outputs = Vec::new();
        for &redirect in own.iter().chain(&element.redirects) {
            self.redirect(redirect, source, flow, &mut command, &mut outputs);
        }
        flow.is_filtered |= !outputs.is_empty();
        command.flow = flow;
        match element.body {
            Some(body) if body.kind() == "command" => self.simple(body, source, command, &outputs),
            body => {
                if !outputs.is_empty() {
                    command.flow = flow.detached();
                    command.argv.clear();
                    self.record(command, &outputs);
                }
                body.into_iter().for_each(|body| self.compound(body, source, flow));
            }
        }
    }

    /// Adds to the command's input, or to `outputs`: each file, and whether it is appended to.
    fn redirect(
        &mut self,
        node: Node,
        source: &str,
        flow: Flow,
        command: &mut Command,
        outputs: &mut Vec<(String, bool)>,
    ) {
        match node.kind() {
            "heredoc_redirect" => {
                let body = children(node).into_iter().find(|child| child.kind() == "heredoc_body");
                command.stdin = Some(body.map_or("", |body| &source[body.byte_range()]).to_owned());
                command.argv.extend(self.words(&fields(node, "argument"), source, flow));
            }
            "herestring_redirect" => command.stdin = children(node).last().map(|&word| self.word(word, source, flow)),
            _ => {
                // The grammar takes the arguments after a redirect for more of its targets.
                let mut words = self.words(&fields(node, "destination"), source, flow).into_iter();
                let Some(target) = words.next() else { return };
                command.argv.extend(words);
                if !self.spend(0, self.shell.cwd.len()) {
                    return;
                }
                let is_errors =
                    node.child_by_field_name("descriptor").is_some_and(|number| &source[number.byte_range()] == "2");
                let file = if target.starts_with(UNKNOWN) { target } else { path::join(&self.shell.cwd, &target) };
                match children(node).iter().find(|child| !child.is_named()).map_or("", |operator| operator.kind()) {
                    "<" => command.effects.push(Effect::Read(file)),
                    _ if is_errors && file.starts_with("/dev/") => {}
                    operator @ (">" | ">|" | "&>" | ">>" | "&>>") => outputs.push((file, operator.ends_with(">>"))),
                    _ => {}
                }
            }
        }
    }

    fn simple(&mut self, node: Node, source: &str, mut command: Command, outputs: &[(String, bool)]) {
        let flow = command.flow;
        command.env = self.shell.exported.clone();
        for assignment in children(node).into_iter().filter(|child| child.kind() == "variable_assignment") {
            command.env.extend(self.assignment(assignment, source, flow));
        }
        let name = node.child_by_field_name("name").and_then(|name| name.named_child(0));
        let words: Vec<Node> = name.into_iter().chain(fields(node, "argument")).collect();
        let after_redirects = std::mem::replace(&mut command.argv, self.words(&words, source, flow));
        command.argv.extend(after_redirects);
        self.record(command, outputs);
    }

    /// Notes a command with its effects, and goes into what it runs.
    pub fn record(&mut self, mut command: Command, outputs: &[(String, bool)]) {
        (command.cwd, command.route) = (self.shell.cwd.clone(), self.route.clone());
        crate::wrappers::unwrap(&mut command);
        if !self.spend(0, command.size_with(outputs.len())) {
            return;
        }
        let patched = Patching::of(&command).map(|patching| patching.effects(&|file| self.read_file(file)));
        command.effects.extend(patched.unwrap_or_default());
        command.add_effects(outputs);
        for effect in &command.effects {
            if let Effect::Write { path, text: Some(text), appends } = effect {
                let earlier = appends.then(|| self.read_file(path)).flatten().unwrap_or_default();
                if self.spend(0, earlier.len() + text.len()) {
                    self.written.insert(path.clone(), earlier + text);
                }
            }
        }
        self.builtin(&command);
        self.script.commands.push(command);
        self.deeper(Self::expand_last);
    }
}
