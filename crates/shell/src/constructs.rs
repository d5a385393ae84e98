//! The shell's own constructs: builtins, assignments, loops and branches.

use tree_sitter::Node;

use crate::command::UNKNOWN;
use crate::interpret::Interpreter;
use crate::syntax::{children, fields};
use crate::{Command, Flow, Runs};

/// A longer loop is read once, with its variable unknown.
const MOST_ROUNDS: usize = 16;

impl Interpreter<'_> {
    pub fn builtin(&mut self, command: &Command) {
        let shell = &mut self.shell;
        match (
            command.program(),
            command.args().iter().find(|arg| !arg.starts_with('-') || *arg == "-").map(String::as_str),
        ) {
            ("popd", _) | ("cd", Some("-")) => {
                shell.cwd = shell.earlier_folders.pop().unwrap_or_else(|| UNKNOWN.to_string())
            }
            ("cd" | "pushd", folder) => {
                shell.earlier_folders.push(std::mem::replace(&mut shell.cwd, command.resolve(folder.unwrap_or("~"))))
            }
            ("set", _) => {
                for arg in command.args().iter().filter(|arg| arg.contains('e') && arg.starts_with(['-', '+'])) {
                    shell.stops_on_error = arg.starts_with('-');
                }
                shell.pipe_fails |= command.args().iter().any(|arg| arg == "pipefail");
            }
            ("read", _) => command.args().iter().for_each(|name| drop(shell.variables.remove(name))),
            _ => {}
        }
    }

    pub fn assignment(&mut self, node: Node, source: &str, flow: Flow) -> Option<(String, String)> {
        let name = source[node.child_by_field_name("name")?.byte_range()].to_owned();
        Some((name, node.child_by_field_name("value").map_or_else(String::new, |value| self.word(value, source, flow))))
    }

    pub fn compound(&mut self, node: Node, source: &str, flow: Flow) {
        let parts = children(node);
        let perhaps = Flow { runs: Runs::Perhaps, shares_success: false, ..flow };
        match node.kind() {
            "subshell" => self.in_subshell(|this| this.block(&parts, source, flow)),
            "compound_statement" | "do_group" | "variable_assignments" => self.block(&parts, source, flow),
            "variable_assignment" => self.declare(&[node], source, flow),
            "declaration_command" => self.declare(&parts, source, flow),
            "unset_command" => {
                for name in parts.iter().map(|part| &source[part.byte_range()]) {
                    if !self.spend(1, 8 * self.shell.exported.len()) {
                        return;
                    }
                    self.shell.variables.remove(name);
                    self.shell.exported.retain(|(exported, _)| exported != name);
                }
            }
            "function_definition" => {
                let text = |field| node.child_by_field_name(field).map(|part| source[part.byte_range()].to_owned());
                self.shell.functions.extend(text("name").zip(text("body")));
            }
            "for_statement" => self.for_each(node, source, flow),
            "if_statement" | "while_statement" => {
                let test_end = parts.iter().position(|part| matches!(part.kind(), "then" | "do_group")).unwrap_or(0);
                self.block(&parts[..test_end], source, flow.detached());
                self.block(&parts[test_end..], source, perhaps);
            }
            "case_statement" | "case_item" | "elif_clause" | "else_clause" | "c_style_for_statement" => {
                self.block(&parts, source, perhaps)
            }
            // A test can fail a line, so it stands as a command.
            "test_command" => self.record(Command { argv: vec!["[".into()], flow, ..Command::default() }, &[]),
            _ => {}
        }
    }

    fn declare(&mut self, parts: &[Node], source: &str, flow: Flow) {
        let exports = parts.first().is_some_and(|keyword| keyword.kind() == "export");
        for &part in parts {
            let text = &source[part.byte_range()];
            let variable = match part.kind() {
                "variable_assignment" => self.assignment(part, source, flow),
                _ => self.shell.variables.get(text).map(|value| (text.to_owned(), value.clone())),
            };
            if let Some((name, value)) =
                variable.filter(|(_, value)| self.spend(1, value.len() + 8 * self.shell.exported.len()))
            {
                if exports || self.shell.exported.iter().any(|(exported, _)| *exported == name) {
                    self.shell.exported.retain(|(exported, _)| *exported != name);
                    self.shell.exported.push((name.clone(), value.clone()));
                }
                self.shell.variables.insert(name, value);
            }
        }
    }

    fn for_each(&mut self, node: Node, source: &str, flow: Flow) {
        let (Some(variable), Some(body)) = (node.child_by_field_name("variable"), node.child_by_field_name("body"))
        else {
            return;
        };
        let mut values = self.words(&fields(node, "value"), source, flow);
        if values.is_empty() || values.len() > MOST_ROUNDS {
            values = vec![UNKNOWN.to_string()];
        }
        let last = values.len() - 1;
        for (round, value) in values.into_iter().enumerate() {
            self.shell.variables.insert(source[variable.byte_range()].to_owned(), value);
            self.block(&[body], source, if round == last { flow } else { flow.detached() });
        }
    }
}
