//! A scratch machine to run the binaries on.

pub mod browser;
pub mod passkey;
pub mod served;
mod transcript;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;
pub use transcript::Transcript;

pub const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/transcripts");
pub const STAGES: [&str; 4] = ["assize-segment", "assize-detect", "assize-judge", "assize-audit"];

/// Put together here, so that no scanner takes the source for a leak.
pub fn token() -> String {
    format!("ghp_{}", "q7Rm2Zk9Lw4Tn8Vb1Xc5Hd3Jf6Gs0PyAeUiO")
}

pub fn binaries() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_assize")).parent().unwrap()
}

/// A folder that is the working directory and `HOME`. Transcripts go into `in/`, and the home is `state/`.
pub struct Machine(TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.err);
        self.out
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, code: i32, message: &str) -> Ran {
        assert!(
            self.code == code && self.err.contains(message),
            "exit {}, not {code} with {message:?}: {}",
            self.code,
            self.err
        );
        self
    }
}

impl Machine {
    pub fn new() -> Machine {
        Machine(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, inner: &str) -> PathBuf {
        self.0.path().join(inner)
    }

    pub fn write(&self, inner: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(inner).parent().unwrap()).unwrap();
        fs::write(self.path(inner), bytes).unwrap();
    }

    pub fn read(&self, inner: &str) -> String {
        fs::read_to_string(self.path(inner)).unwrap()
    }

    pub fn save(&self, transcript: &Transcript) -> &Machine {
        self.write(&format!("in/{}.jsonl", transcript.id), transcript.text());
        self
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let path = std::env::join_paths(
            [binaries().to_owned()].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
        );
        let mut command = Command::new(program);
        command.env_clear().env("PATH", path.unwrap()).env("HOME", self.0.path()).env("TZ", "UTC");
        command.env("ASSIZE_HOME", self.path("state")).current_dir(self.0.path());
        command
    }

    /// Runs a line that is split at spaces.
    pub fn run(&self, line: &str) -> Ran {
        self.feed(line, "")
    }

    pub fn feed(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut words = line.split(' ');
        finish(self.command(words.next().unwrap()).args(words).write_stdin(input.as_ref()))
    }

    pub fn shell(&self, script: &str) -> Ran {
        finish(self.command("bash").args(["-o", "pipefail", "-c", script]))
    }

    pub fn report(&self) -> Value {
        self.run("assize run --format json in").json()
    }

    /// The stream of `in/` after each stage, ingest first.
    pub fn streams(&self) -> Vec<String> {
        let mut streams = vec![self.run("assize-ingest in").ok()];
        for stage in STAGES {
            streams.push(self.feed(stage, streams.last().unwrap()).ok());
        }
        streams
    }

    /// The payloads of one type that ingest makes of `in/`.
    pub fn ingested(&self, kind: &str) -> Vec<Value> {
        payloads(&self.run("assize-ingest in").ok(), kind)
    }

    /// Every file of the home.
    pub fn home_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files =
            walkdir::WalkDir::new(self.path("state")).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap())).collect()
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

pub fn events(stream: &str) -> impl Iterator<Item = Value> {
    stream.lines().map(|line| serde_json::from_str(line).unwrap())
}

pub fn payloads(stream: &str, kind: &str) -> Vec<Value> {
    events(stream).filter(|event| event["type"] == kind).map(|event| event["data"].clone()).collect()
}

/// The fields at these JSON pointers, with spaces between them, for each item. An absent one is `-`.
pub fn rows<'a>(items: impl IntoIterator<Item = &'a Value>, pointers: &str) -> Vec<String> {
    let cell = |item: &Value, pointer| {
        item.pointer(pointer).map_or("-".into(), |value| value.as_str().map_or(value.to_string(), str::to_owned))
    };
    items
        .into_iter()
        .map(|item| pointers.split(' ').map(|pointer| cell(item, pointer)).collect::<Vec<_>>().join(" "))
        .collect()
}

pub fn findings(report: &Value, pointers: &str) -> Vec<String> {
    rows(report["findings"].as_array().unwrap(), pointers)
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Whether a test that needs this command to succeed can run. In CI it must.
pub fn has_tool(probe: &str) -> bool {
    let has_it = finish(Command::new("bash").args(["-c", probe])).code == 0;
    assert!(has_it || std::env::var_os("CI").is_none(), "`{probe}` fails");
    if !has_it {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: `{probe}` fails\n").as_bytes());
    }
    has_it
}

/// Gives the lines of one chain fresh hashes, as a forger would.
pub fn rehashed(lines: &str) -> String {
    let mut previous = "0".repeat(64);
    let close = |line: &str| {
        let body = &line[..line.len() - 75];
        previous = blake3::hash(format!("{previous}{body}").as_bytes()).to_string();
        format!("{body},\"hash\":\"{previous}\"}}\n")
    };
    lines.lines().map(close).collect()
}
