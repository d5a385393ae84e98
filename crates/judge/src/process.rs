//! An analyst is another process: one line in, one line out.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::Context;
use assize_text::{decode, json};
use tempfile::TempDir;

use crate::{group, locked};

pub(crate) const MOST_ANSWER_BYTES: u64 = 4 << 20;

pub(crate) struct Program {
    argv: Vec<PathBuf>,
    variables: Vec<(String, OsString)>,
    /// Whether the programs that it starts are ended with it.
    has_group: bool,
    /// Whether it runs in an empty folder of its own, which stays behind if assize is killed.
    has_folder: bool,
    /// One is started whenever none is free, and not before: most runs have no case.
    idle: Mutex<Vec<Running>>,
}

pub(crate) enum Silence {
    Ended,
    TooLong,
    TooSlow,
}

impl Program {
    pub fn new(argv: Vec<PathBuf>, variables: Vec<(String, OsString)>, has_group: bool, has_folder: bool) -> Program {
        Program { argv, variables, has_group, has_folder, idle: Mutex::default() }
    }

    /// The answer, or why there is none. Only a program that cannot be started at all is an error. A process is used
    /// again only if its answer `is_in_step`, so that stray lines cannot be taken for the next answers.
    pub fn ask(
        &self,
        line: &str,
        patience: Duration,
        is_in_step: impl Fn(&str) -> bool,
    ) -> anyhow::Result<Result<String, Silence>> {
        let ask = |running: Running| (running.ask(line, patience), running);
        let free = locked(&self.idle).pop();
        let (answer, running) = match free.map(ask) {
            // A program that answers one case and ends is started again.
            None | Some((Err(Silence::Ended), _)) => ask(self.start().with_context(|| {
                format!(
                    "cannot start the analyst {} (an analyst is `clerk`, a name in the config, or a command)",
                    self.argv[0].display()
                )
            })?),
            Some(asked) => asked,
        };
        if answer.as_ref().is_ok_and(|answer| is_in_step(answer)) {
            locked(&self.idle).push(running);
        }
        Ok(answer)
    }

    fn start(&self) -> io::Result<Running> {
        let folder = self.has_folder.then(tempfile::tempdir).transpose()?;
        let mut command = Command::new(&self.argv[0]);
        if let Some(folder) = &folder {
            command.current_dir(folder);
        }
        command
            .args(&self.argv[1..])
            .env_clear()
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = if self.has_group { group::spawn(&mut command) } else { command.spawn() }?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;

        // Each pipe has a thread, so that an analyst that stops reading or writing holds up only that.
        let (cases, to_write) = mpsc::channel::<String>();
        std::thread::spawn(move || to_write.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        let (read, answers) = mpsc::sync_channel(0);
        std::thread::spawn(move || {
            let mut output = decode::reader(BufReader::new(output)).unwrap_or_else(|_| Box::new(io::empty()));
            while read.send(read_answer(&mut output)).is_ok() {}
        });
        Ok(Running { child, cases, answers, _folder: folder })
    }
}

struct Running {
    child: Child,
    cases: Sender<String>,
    answers: Receiver<Result<String, Silence>>,
    _folder: Option<TempDir>,
}

impl Running {
    fn ask(&self, line: &str, patience: Duration) -> Result<String, Silence> {
        self.cases.send(format!("{line}\n")).map_err(|_| Silence::Ended)?;
        self.answers.recv_timeout(patience).map_err(|_| Silence::TooSlow)?
    }
}

/// The next line that is not blank. An answer that was pretty-printed goes on until its bracket is closed.
fn read_answer(output: &mut impl BufRead) -> Result<String, Silence> {
    let (mut output, mut answer, mut depth) = (output.take(MOST_ANSWER_BYTES), String::new(), 0);
    loop {
        let mut bytes = Vec::new();
        match output.read_until(b'\n', &mut bytes) {
            _ if output.limit() == 0 => return Err(Silence::TooLong),
            Ok(0) | Err(_) if answer.is_empty() => return Err(Silence::Ended),
            Ok(0) | Err(_) => return Ok(answer),
            Ok(_) => {}
        }
        let line = decode::lossy(bytes);
        match line.trim_start_matches('\u{feff}').trim_ascii() {
            "" => continue,
            whole if answer.is_empty() && !matches!(whole, "{" | "[" | "[{") => return Ok(whole.to_owned()),
            part => answer.extend([part, "\n"]),
        }
        for (_, token) in json::tokens(&line) {
            depth += i64::from(matches!(token, "{" | "[")) - i64::from(matches!(token, "}" | "]"));
        }
        if depth <= 0 {
            return Ok(answer);
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        group::end(&self.child);
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
