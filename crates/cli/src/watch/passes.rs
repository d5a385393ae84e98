//! The work, which `assize run` and `assize report` do as child processes, so that an idle watch holds none of it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args};

use super::children::Children;
use crate::{args, output, privacy};

/// How `run` says that there is no session yet.
pub const NOTHING_TO_READ: &str = "no transcript could be read";
/// Set for each `run` that a watch starts.
pub const IN_WATCH: &str = "ASSIZE_IN_WATCH";
const MOST_REMEMBERED: usize = 1000;

pub struct Passes<'a> {
    /// Found once: after an upgrade, the system's name for this process's file leads nowhere.
    program: PathBuf,
    paths: &'a [PathBuf],
    children: &'a Children,
    home_flag: Vec<OsString>,
    run_flags: Vec<OsString>,
    view_flags: Vec<OsString>,
    /// Every pass would say the same of the same files.
    said: BTreeSet<String>,
}

impl<'a> Passes<'a> {
    pub fn new(paths: &'a [PathBuf], children: &'a Children) -> anyhow::Result<Passes<'a>> {
        let typed = privacy::command::<args::Assize>().get_matches();
        let typed = typed.subcommand().context("no command was given")?.1;
        let view = flags_of::<args::View>();
        let again = |flags: &[Arg], skip: &dyn Fn(&Arg) -> bool| {
            flags.iter().filter(|flag| !skip(flag)).flat_map(|flag| as_typed(flag, typed)).collect()
        };
        Ok(Passes {
            program: std::env::current_exe().context("cannot find this program's own file")?,
            home_flag: again(&flags_of::<args::HomeFlag>(), &|_| false),
            run_flags: again(&[flags_of::<args::Run>(), privacy::masks::args()].concat(), &|flag| view.contains(flag)),
            view_flags: again(&view, &|flag| matches!(flag.get_long(), Some("format" | "fail-on"))),
            paths,
            children,
            said: BTreeSet::new(),
        })
    }

    /// Takes in what has changed. Returns whether there are any sessions to read.
    pub fn run(&mut self) -> anyhow::Result<bool> {
        let (present, absent): (Vec<&PathBuf>, Vec<_>) = self.paths.iter().partition(|path| path.exists());
        absent.iter().for_each(|path| self.say(&format!("waiting for {}", path.display())));
        if present.is_empty() && !absent.is_empty() {
            return Ok(false);
        }
        let mut command = Command::new(&self.program);
        match self.finish(command.env(IN_WATCH, "1").arg("run").args(&self.run_flags).args(present), |_| Ok(())) {
            Ok(((), messages)) => {
                // A message goes on in the indented lines below it.
                messages.replace("\n ", "\0").lines().for_each(|message| self.say(&message.replace('\0', "\n ")));
                Ok(true)
            }
            Err(error) if error.to_string().starts_with(NOTHING_TO_READ) => {
                self.say("no transcript to read yet: `assize doctor` says what is there");
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }

    /// The home's report in JSON, as far as `T` has fields for it.
    pub fn report<T: serde::de::DeserializeOwned>(&self) -> anyhow::Result<T> {
        let mut command = Command::new(&self.program);
        command.args(["report", "--format=json"]).args(&self.home_flag).args(&self.view_flags);
        Ok(self.finish(&mut command, |output| Ok(serde_json::from_reader(BufReader::new(output))?))?.0)
    }

    pub fn show(&self, finding: &str) -> anyhow::Result<String> {
        let mut command = Command::new(&self.program);
        Ok(self.finish(command.args(["show", finding]).args(&self.home_flag), |output| io::read_to_string(output))?.0)
    }

    /// What `read` made of its output, and its messages.
    fn finish<T>(
        &self,
        command: &mut Command,
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> anyhow::Result<(T, String)> {
        if self.children.is_stopping() {
            bail!("stopped");
        }
        let child = self.children.spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let mut child = child.with_context(|| format!("cannot start {}", self.program.display()))?;
        let (mut output, mut errors) = child.stdout.take().zip(child.stderr.take()).context("no pipes")?;
        let mut messages = Vec::new();
        let value = std::thread::scope(|scope| {
            scope.spawn(|| errors.read_to_end(&mut messages));
            let value = read(&mut output);
            io::copy(&mut output, &mut io::sink()).and(value)
        });
        let messages = String::from_utf8_lossy(&messages);
        match (
            self.children.wait(&mut child, None)?.filter(|status| !status.success()),
            messages.split_once("assize: "),
        ) {
            (None, _) => Ok((value?, messages.into_owned())),
            (Some(_), Some((_, cause))) => bail!("{}", cause.trim_end()),
            (Some(status), None) => bail!("{}", format!("it ended with {status}\n{messages}").trim_end()),
        }
    }

    fn say(&mut self, message: &str) {
        if self.said.len() >= MOST_REMEMBERED {
            self.said.clear();
        }
        if self.said.insert(message.to_owned()) {
            output::message(message);
        }
    }
}

fn flags_of<T: Args>() -> Vec<Arg> {
    T::augment_args(clap::Command::new("")).get_arguments().cloned().collect()
}

/// From the parser's own record, so that a flag that `run` gains needs no line here.
fn as_typed(flag: &Arg, typed: &ArgMatches) -> Vec<OsString> {
    let id = flag.get_id().as_str();
    // `serve` has only some of them.
    let is_typed = typed.try_contains_id(id).is_ok() && typed.value_source(id) == Some(ValueSource::CommandLine);
    let Some(long) = flag.get_long().filter(|_| is_typed) else {
        return Vec::new();
    };
    let values: Vec<_> = typed.get_raw(id).into_iter().flatten().collect();
    if values.is_empty() || !flag.get_action().takes_values() {
        return vec![format!("--{long}").into()];
    }
    values.into_iter().map(|value| [format!("--{long}=").as_ref(), value].into_iter().collect()).collect()
}
