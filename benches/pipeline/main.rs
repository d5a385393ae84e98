//! Times assize beside `jq` and `find`, over the same files. `make bench` runs it.

mod claims;
mod first_run;
mod generate;
mod long_session;
mod many_sessions;
mod measure;
mod multiply;
mod pack;
mod served;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::ensure;

type Part = fn(&Bench) -> anyhow::Result<()>;

const PARTS: [(&str, Part); 8] = [
    ("first", first_run::as_given),
    ("tenfold", first_run::tenfold),
    ("many", many_sessions::bench),
    ("long", long_session::bench),
    ("packs", pack::bench),
    ("claims", claims::bench),
    ("pages", served::pages),
    ("decisions", served::decisions),
];

struct Bench {
    /// Emptied after each part.
    scratch: PathBuf,
    transcripts: PathBuf,
    repo: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let top = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let given = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let transcripts = match given("TRANSCRIPTS") {
        Some(folder) => folder.into(),
        None => generate::transcripts(&top.path().join("transcripts"))?,
    };
    let bench = Bench { scratch: top.path().join("scratch"), transcripts, repo: given("REPO").map(PathBuf::from) };
    let only = given("ONLY").unwrap_or_default();
    for name in only.split_whitespace() {
        ensure!(PARTS.iter().any(|(own, _)| *own == name), "no part is named {name}: {:?}", PARTS.map(|part| part.0));
    }
    writeln!(io::stdout(), "{} cores", std::thread::available_parallelism()?)?;
    for (_, part) in PARTS.iter().filter(|(name, _)| only.is_empty() || only.contains(name)) {
        std::fs::create_dir(&bench.scratch)?;
        part(&bench)?;
        std::fs::remove_dir_all(&bench.scratch)?;
    }
    Ok(())
}

impl Bench {
    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_assize")).with_file_name(name));
        command.env("HOME", &self.scratch);
        command
    }

    /// `assize`, on a home in the scratch folder.
    fn assize(&self, subcommand: &str, home: &str) -> Command {
        let mut command = self.program("assize");
        command.arg(subcommand).arg("--home").arg(self.scratch.join(home));
        command
    }

    fn reading(&self, mut command: Command, transcripts: &Path) -> Command {
        command.arg(transcripts).args(self.repo.iter().flat_map(|repo| [Path::new("--repo"), repo]));
        command
    }

    fn run(&self, transcripts: &Path, home: &str) -> Command {
        self.reading(self.assize("run", home), transcripts)
    }

    fn sessions_in(&self, home: &str) -> anyhow::Result<u64> {
        let status = self.assize("status", home).args(["--format", "json"]).output()?;
        Ok(serde_json::from_slice::<serde_json::Value>(&status.stdout)?["coverage"]["sessions"].as_u64().unwrap_or(0))
    }
}

/// Each file below a folder, and its size.
fn files_in(folder: &Path) -> anyhow::Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push((entry.path().to_owned(), entry.metadata()?.len()));
        }
    }
    Ok(files)
}
