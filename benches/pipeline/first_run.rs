//! Reading everything once, beside `jq -c .type`.

use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use anyhow::ensure;

use crate::measure::{heading, measure, race, ratio, row};
use crate::{Bench, files_in, multiply};

const STAGES: [&str; 4] = ["assize-segment", "assize-detect", "assize-judge", "assize-audit"];

pub fn as_given(bench: &Bench) -> anyhow::Result<()> {
    compare(bench, &bench.transcripts, 7)
}

pub fn tenfold(bench: &Bench) -> anyhow::Result<()> {
    let folder = bench.scratch.join("tenfold");
    multiply::copies(&bench.transcripts, 10, &folder)?;
    compare(bench, &folder, 3)?;
    measure(vec![bench.run(&bench.transcripts, "once")])?;
    ensure!(bench.sessions_in("home-0")? == 10 * bench.sessions_in("once")?, "the copies are not distinct sessions");
    Ok(())
}

fn compare(bench: &Bench, folder: &Path, rounds: usize) -> anyhow::Result<()> {
    let mut files = files_in(folder)?;
    files.retain(|(path, _)| path.extension().is_some_and(|extension| extension == "jsonl"));
    ensure!(!files.is_empty(), "{} holds no .jsonl file", folder.display());
    let bytes: u64 = files.iter().map(|(_, size)| size).sum();

    let mut jq = |_| {
        let mut command = Command::new("jq");
        command.args(["-c", ".type"]).args(files.iter().map(|(path, _)| path));
        Ok(vec![command])
    };
    let ingest = || bench.reading(bench.program("assize-ingest"), folder);
    let mut pipes = |_| Ok(std::iter::once(ingest()).chain(STAGES.map(|stage| bench.program(stage))).collect());
    let mut run = |round| Ok(vec![bench.run(folder, &format!("home-{round}"))]);
    let mut on_one_core = |round| Ok(vec![pinned(&bench.run(folder, &format!("pinned-{round}")))]);
    let mut again = |round| Ok(vec![bench.run(folder, &format!("home-{round}"))]);
    let [jq, pipes, run, on_one_core, again] =
        race(rounds, [&mut jq, &mut pipes, &mut run, &mut on_one_core, &mut again])?;

    // Frames are named by their digests.
    let frames = |home: &str| {
        let files = files_in(&bench.scratch.join(home).join("objects"))?;
        anyhow::Ok(files.into_iter().map(|(path, _)| path.file_name().map(ToOwned::to_owned)).collect::<Vec<_>>())
    };
    ensure!(frames("home-0")? == frames("pinned-0")?, "one core gave other bytes");
    heading(&format!("{} files, {} MB", files.len(), bytes / 1_000_000))?;
    row("jq -c .type", jq, "")?;
    ratio("five stages through pipes", pipes, (jq, "jq"))?;
    ratio("run, into an empty home", run, (jq, "jq"))?;
    ratio("the same on one core, with the same bytes", on_one_core, (run, "all cores"))?;
    row("run, nothing changed", again, "")?;
    let home: u64 = files_in(&bench.scratch.join("home-0"))?.iter().map(|(_, size)| size).sum();
    let share = 100.0 * home as f64 / bytes as f64;
    Ok(writeln!(io::stdout(), "  the home takes {:.1} MB, {share:.1}% of the transcripts", home as f64 / 1e6)?)
}

fn pinned(command: &Command) -> Command {
    let mut pinned = Command::new("taskset");
    pinned.args(["-c", "0"]).arg(command.get_program()).args(command.get_args());
    pinned.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    pinned
}
