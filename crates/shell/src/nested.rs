//! Commands that run other commands: shells, functions, scripts, tasks and inline programs.

use assize_text::path;

use crate::cmd::cmd_as_posix;
use crate::inline::{self, Inner};
use crate::interpret::Interpreter;
use crate::tasks::{self, Recipe};
use crate::{Command, Flow, Options, Route, Runs, powershell_as_posix};

impl Interpreter<'_> {
    /// Goes into the command that was noted last.
    pub fn expand_last(&mut self) {
        let Some(command) = self.script.commands.last().cloned() else { return };
        let index = self.script.commands.len() - 1;
        let outer_span = self.span.replace(command.span.clone());
        let is_expanded = self.expand(&command, index);
        self.span = outer_span;
        self.script.commands[index].is_expanded = is_expanded;
    }

    fn expand(&mut self, command: &Command, index: usize) -> bool {
        if let Some(body) = command.argv.first().and_then(|name| self.shell.functions.get(name)).cloned() {
            let outer = self.shell.arguments.replace(command.args().to_vec());
            self.source(&body, command.flow);
            self.shell.arguments = outer;
            return true;
        }
        match command.program() {
            "bash" | "sh" | "zsh" | "dash" | "ksh" => self.shell_program(command),
            "pwsh" | "powershell" => self.windows_shell(command, &["-c", "-command"], powershell_as_posix),
            // `./cmd` is a program of the project.
            "cmd" if command.argv.first().is_some_and(|program| !program.starts_with('.')) => {
                self.windows_shell(command, &["/c", "//c"], cmd_as_posix)
            }
            "eval" => self.on_route(Route::Inline, |this| this.source(&command.args().join(" "), command.flow)),
            "source" | "." => self.script_file(command, command.args(), index),
            _ if command.is_interpreter() && self.inline_program(command, index) => false,
            "find" => self.find(command),
            _ if command.argv.first().is_some_and(|program| program.contains('/'))
                && self.script_file(command, &command.argv, index) =>
            {
                true
            }
            _ => self.tasks(command),
        }
    }

    fn on_route(&mut self, route: Route, run: impl FnOnce(&mut Self)) -> bool {
        self.route.push(route);
        run(self);
        self.route.pop();
        true
    }

    /// Runs text in a new shell, as a child of `command`.
    fn child_shell(
        &mut self,
        command: &Command,
        route: Route,
        arguments: &[String],
        run: impl FnOnce(&mut Self),
    ) -> bool {
        self.on_route(route, |this| {
            this.in_subshell(|this| {
                let shell = &mut this.shell;
                (shell.cwd, shell.exported, shell.arguments) =
                    (command.cwd.clone(), command.env.clone(), Some(arguments.to_vec()));
                (shell.stops_on_error, shell.pipe_fails) = (false, false);
                shell.variables.extend(command.env.iter().cloned());
                run(this);
            });
        })
    }

    fn shell_program(&mut self, command: &Command) -> bool {
        let (options, operands) = Options::leading(command.args(), "-o");
        let (source, arguments) = match (operands.split_first(), &command.stdin) {
            // Only the syntax is checked.
            _ if options.has("-n") => return true,
            (Some((source, rest)), _) if options.has("-c") => (source, rest.get(1..).unwrap_or_default()),
            (Some(_), _) if !options.has("-s") => {
                return self.script_file(command, operands, self.script.commands.len() - 1);
            }
            (_, Some(source)) => (source, operands),
            _ => return false,
        };
        self.child_shell(command, Route::Inline, arguments, |this| {
            (this.shell.stops_on_error, this.shell.pipe_fails) =
                (options.has("-e"), options.values("-o").contains(&"pipefail"));
            this.source(source, command.flow);
        })
    }

    /// The line is all that follows one of `flags`.
    fn windows_shell(&mut self, command: &Command, flags: &[&str], as_posix: fn(&str) -> Option<String>) -> bool {
        let args = command.args();
        let flag = args.iter().position(|arg| flags.contains(&arg.to_lowercase().as_str()));
        let line = flag.map(|flag| args[flag + 1..].join(" ")).filter(|line| crate::is_known(line));
        let Some(source) = line.and_then(|line| as_posix(&line)) else {
            self.script.is_partial = true;
            return false;
        };
        self.child_shell(command, Route::Inline, &[], |this| this.source(&source, command.flow))
    }

    /// `words` are the script's path and its arguments.
    fn script_file(&mut self, command: &Command, words: &[String], index: usize) -> bool {
        let Some((file, arguments)) = words.split_first().map(|(file, arguments)| (command.resolve(file), arguments))
        else {
            return false;
        };
        let Some(source) = self.read_file(&file) else { return false };
        if self.route.contains(&Route::Script(file.clone())) {
            return false;
        }
        let shebang = source.lines().next().filter(|line| line.starts_with("#!"));
        if shebang.is_some_and(|line| !line.contains("sh"))
            || !matches!(path::extension(&file), "" | "sh" | "bash" | "zsh")
        {
            self.program_text(command, index, &source, Route::Script(file));
            return false;
        }
        self.child_shell(command, Route::Script(file), arguments, |this| this.source(&source, command.flow))
    }

    fn inline_program(&mut self, command: &Command, index: usize) -> bool {
        let (options, operands) = Options::leading(command.args(), "-c -e --eval -W -X");
        let file = operands.first().filter(|file| *file != "-").map(|file| command.resolve(file));
        let (source, route) = match (options.value("-c -e --eval"), file) {
            (Some(source), _) => (Some(source.to_owned()), Route::Inline),
            (None, Some(file)) => (self.read_file(&file), Route::Script(file)),
            (None, None) => (command.stdin.clone(), Route::Inline),
        };
        source.map(|source| self.program_text(command, index, &source, route)).is_some()
    }

    /// A program in another language stays partly unknown, so its own status is never given to what it runs.
    fn program_text(&mut self, command: &Command, index: usize, source: &str, route: Route) {
        let flow = command.flow.detached();
        let (found, work) = inline::read(source, &command.cwd, self.spent.work_left());
        if !self.spend(found.len(), work) {
            return;
        }
        let command = &mut Command {
            cwd: command.cwd.clone(),
            env: command.env.clone(),
            span: command.span.clone(),
            ..Command::default()
        };
        for inner in found {
            if !self.spend(0, command.size_with(0)) {
                return;
            }
            match inner {
                Inner::Enter(folder) => command.cwd = folder,
                Inner::Effect(effect) => self.script.commands[index].effects.push(effect),
                Inner::Line(line) => {
                    self.child_shell(command, route.clone(), &[], |this| this.source(&line, flow));
                }
                Inner::Argv(argv) => {
                    let inner = Command {
                        argv,
                        flow,
                        env: command.env.clone(),
                        span: command.span.clone(),
                        ..Command::default()
                    };
                    self.child_shell(command, route.clone(), &[], |this| this.record(inner, &[]));
                }
            }
        }
    }

    fn find(&mut self, command: &Command) -> bool {
        let args = command.args();
        let Some(start) = args.iter().position(|arg| matches!(arg.as_str(), "-exec" | "-execdir")) else {
            return false;
        };
        let found = crate::effects::found_by(command).into_iter().next().unwrap_or_default();
        if !self.spend(0, args.iter().map(|arg| arg.matches("{}").count()).sum::<usize>().saturating_mul(found.len())) {
            return false;
        }
        let argv = args[start + 1..]
            .iter()
            .take_while(|arg| !matches!(arg.as_str(), ";" | "+"))
            .map(|arg| arg.replace("{}", &found))
            .collect();
        self.record(
            Command { argv, flow: command.flow.detached(), span: command.span.clone(), ..Command::default() },
            &[],
        );
        false
    }

    fn tasks(&mut self, command: &Command) -> bool {
        let Some(plan) = tasks::resolve(command, self.root, &|file| self.read_file(file)) else { return false };
        if plan.is_cut {
            self.stop_at(crate::limits::TASKS_TOO_DEEP);
        }
        let mut flow = command.flow;
        for Recipe { name, file, lines } in plan.recipes {
            let route = Route::Task { name, file: file.clone() };
            if self.route.contains(&route) {
                continue;
            }
            for (line, may_fail) in lines {
                let before = self.script.commands.len();
                self.child_shell(command, route.clone(), &[], |this| {
                    this.shell.cwd = path::parent(&file).to_owned();
                    this.shell.stops_on_error = line.contains('\n');
                    this.source(&line, if may_fail { flow.detached() } else { flow });
                });
                if !may_fail && self.script.commands[before..].iter().any(Command::is_fallible) {
                    flow = Flow { runs: flow.runs.max(Runs::AfterSuccess), ..flow };
                }
            }
        }
        true
    }
}
