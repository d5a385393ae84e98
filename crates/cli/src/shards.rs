//! The two ends of a sharded job: what `ingest` reads, and what `audit` takes in.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use assize_audit::Streams;
use assize_event::wire::Shard;
use assize_ingest::Plan;
use assize_platform::path_of;
use assize_text::decode;

use crate::exit::{Done, Outcome, Usage};
use crate::{args, output};

/// What the operator named. `None` leaves it to the defaults, which an empty list must not.
pub fn paths(args: &args::Ingest) -> anyhow::Result<Option<Vec<PathBuf>>> {
    match &args.list {
        Some(list) => {
            let listed = read_list(list).with_context(|| format!("cannot read the list {}", list.display()))?;
            Ok(Some([args.paths.clone(), listed].concat()))
        }
        None if !args.paths.is_empty() => Ok(Some(args.paths.clone())),
        // The defaults differ from one machine to the next, and the shares would not add up.
        None if args.sharding.shard.is_some() => Err(Usage("--shard needs paths or --list".into()).into()),
        None => Ok(None),
    }
}

fn read_list(list: &Path) -> io::Result<Vec<PathBuf>> {
    let input: Box<dyn Read> = if list == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(list)?) };
    let mut bytes = Vec::new();
    decode::reader(BufReader::new(input))?.read_to_end(&mut bytes)?;
    let ends: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    // Spaces around a name are the typist's, unless there is such a file.
    let meant = |name: &[u8]| path_of(if path_of(name).exists() { name } else { name.trim_ascii() });
    Ok(bytes.split(|byte| ends.contains(byte)).filter(|name| !name.trim_ascii().is_empty()).map(meant).collect())
}

/// Leaves in the plan what this shard reads, and returns what its `stream.end` is to say.
pub fn narrow(plan: &mut Plan, flags: &args::Sharding) -> anyhow::Result<Option<Shard>> {
    let Some(mut shard) = flags.shard.clone().or_else(|| flags.as_shard.clone()) else { return Ok(None) };
    shard.job.clone_from(&flags.job);
    if flags.shard.is_some() {
        plan.require_sessions(&plan.skipped)?;
        shard.paths = Some(plan.digest_of_paths());
        plan.keep_share(&shard);
    }
    Ok(Some(shard))
}

pub fn split(plan: &Plan, count: u32) -> Outcome {
    plan.require_sessions(&plan.skipped)?;
    let mut stdout = BufWriter::new(io::stdout().lock());
    for (index, file) in plan.split(count)? {
        write!(stdout, "{index}\t")?;
        stdout.write_all(file.as_os_str().as_encoded_bytes())?;
        stdout.write_all(b"\0")?;
    }
    stdout.flush()?;
    output::mention_skipped(&plan.skipped);
    Ok(Done::Well)
}

/// The streams that `audit` was given. Files are opened as their turn comes, since there may be thousands.
pub fn streams(files: &[PathBuf]) -> anyhow::Result<Streams> {
    let mut streams = Streams::default();
    if files.is_empty() {
        streams.add_pipe(None, output::open_stream(None)?);
    }
    for (place, file) in files.iter().enumerate() {
        let is_stdin = file == Path::new("-");
        if is_stdin && files[..place].contains(file) {
            return Err(Usage("standard input can be read only once".into()).into());
        } else if !is_stdin && file.is_file() {
            streams.add_file(file);
        } else {
            streams.add_pipe(Some(file), output::open_stream(Some(file))?);
        }
    }
    Ok(streams)
}
