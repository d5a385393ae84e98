//! An analyst is another process: one case in on a line, one opinion out on a line.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::Context;
use assize_event::wire::Case;
use tempfile::TempDir;

pub(crate) const CLERK: &str = "clerk";
const PATIENCE: Duration = Duration::from_secs(120);
const MOST_ANSWER_BYTES: u64 = 4 << 20;
/// After so many failures in a row, the rest of the run goes on without the analyst.
const MOST_FAILURES: u32 = 3;
/// All that an analyst gets of the environment: enough to find and start programs.
const PASSED_VARIABLES: [&str; 2] = ["PATH", "SYSTEMROOT"];

pub(crate) struct Analyst {
    pub name: String,
    argv: Vec<PathBuf>,
    patience: Duration,
    /// Started for the first case, since most runs have none.
    running: Option<Running>,
    failures: u32,
}

impl Analyst {
    pub fn new(name: &str) -> anyhow::Result<Analyst> {
        let argv = if name == CLERK {
            vec![std::env::current_exe()?.with_file_name(format!("assize-clerk{}", std::env::consts::EXE_SUFFIX))]
        } else {
            let words = shlex::split(name).filter(|words| !words.is_empty());
            let words = words.with_context(|| format!("--analyst {name:?} is not a command: check its quotes"))?;
            words.iter().enumerate().map(|(index, word)| from_here(word, index == 0)).collect()
        };
        Ok(Analyst {
            name: assize_secrets::mask(name).into_owned(),
            argv,
            patience: PATIENCE,
            running: None,
            failures: 0,
        })
    }

    /// The answer, or why there is none. Only a program that cannot be started at all is an error.
    pub fn ask(&mut self, case: &Case) -> anyhow::Result<Result<String, String>> {
        if self.failures >= MOST_FAILURES {
            return Ok(Err(format!("it was not asked, after {MOST_FAILURES} failures in a row")));
        }
        let line = serde_json::to_string(case)? + "\n";
        let ask = |running: Running| (running.ask(&line, self.patience), running);
        let (answer, running) = match self.running.take().map(ask) {
            // A program that answers one case and ends is started again.
            None | Some((Err(Silence::Ended), _)) => ask(Running::start(&self.argv)
                .with_context(|| format!("cannot start the analyst {}", self.argv[0].display()))?),
            Some(asked) => asked,
        };
        (self.running, self.failures) = if answer.is_ok() { (Some(running), 0) } else { (None, self.failures + 1) };
        Ok(answer.map_err(|silence| match silence {
            Silence::Ended => "it ended without an answer".to_owned(),
            Silence::TooLong => format!("its answer is longer than {} MiB", MOST_ANSWER_BYTES >> 20),
            Silence::TooSlow => format!("it gave no answer in {:?}; it must flush each line", self.patience),
        }))
    }
}

/// The analyst runs in an empty folder, so a file that its command names is looked for here first.
fn from_here(word: &str, is_program: bool) -> PathBuf {
    let is_file = Path::new(word).is_file() && (!is_program || word.contains(['/', '\\']));
    std::path::absolute(word).ok().filter(|_| is_file).unwrap_or_else(|| word.into())
}

enum Silence {
    Ended,
    TooLong,
    TooSlow,
}

struct Running {
    child: Child,
    cases: Sender<String>,
    answers: Receiver<Result<String, Silence>>,
    _folder: TempDir,
}

impl Running {
    fn start(argv: &[PathBuf]) -> io::Result<Running> {
        let folder = tempfile::tempdir()?;
        let variables = PASSED_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(&argv[0]);
        command
            .args(&argv[1..])
            .env_clear()
            .envs(variables)
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;

        // Each pipe has a thread, so that an analyst that stops reading or writing holds up only that.
        let (cases, to_write) = mpsc::channel::<String>();
        std::thread::spawn(move || to_write.iter().try_for_each(|line| input.write_all(line.as_bytes())));
        let (read, answers) = mpsc::sync_channel(0);
        let mut output = BufReader::new(output);
        std::thread::spawn(move || while read.send(read_answer(&mut output)).is_ok() {});
        Ok(Running { child, cases, answers, _folder: folder })
    }

    fn ask(&self, line: &str, patience: Duration) -> Result<String, Silence> {
        self.cases.send(line.to_owned()).map_err(|_| Silence::Ended)?;
        self.answers.recv_timeout(patience).map_err(|_| Silence::TooSlow)?
    }
}

fn read_answer(output: &mut impl BufRead) -> Result<String, Silence> {
    let mut line = Vec::new();
    match output.take(MOST_ANSWER_BYTES).read_until(b'\n', &mut line) {
        Ok(0) | Err(_) => Err(Silence::Ended),
        Ok(length) if length as u64 == MOST_ANSWER_BYTES => Err(Silence::TooLong),
        Ok(_) => Ok(String::from_utf8_lossy(&line).into_owned()),
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_analyst_that_hangs_is_given_up() {
        let mut analyst = Analyst { patience: Duration::from_millis(20), ..Analyst::new("sleep 60").unwrap() };
        let reasons: Vec<String> = (0..4).map(|_| analyst.ask(&Case::default()).unwrap().unwrap_err()).collect();
        assert!(reasons[0].contains("no answer in"), "{reasons:?}");
        assert!(reasons[3].contains("not asked"), "{reasons:?}");
    }
}
