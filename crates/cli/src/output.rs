//! Standard input and output. Data goes to stdout, and messages to stderr.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, IsTerminal, Read, Write};
use std::path::Path;

use anyhow::Context;
use assize_event::wire::{SessionBegin, Skipped};
use assize_home::records::{Admitted, SetAside, Superseded};
use assize_home::{Home, Writer};
use assize_text::{count, decode, json, visible};

use crate::exit::Usage;
use crate::privacy::sharing;

const READ_BUFFER: usize = 256 << 10;
const MOST_TEXT_BYTES: u64 = 4 << 20;

/// Prints text, in colour only on a terminal. A reader that has left must not change the exit code.
pub fn print(text: &str) -> anyhow::Result<()> {
    write(sharing::text(text)?.as_deref().unwrap_or(text))
}

fn write(text: &str) -> anyhow::Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &serde_json::Value) -> anyhow::Result<()> {
    write(&inert(&format!("{:#}\n", sharing::json(value)?.as_ref().unwrap_or(value))))
}

/// JSON leaves C1 and bidi controls as they are, and a terminal would obey them.
pub fn inert(json: &str) -> String {
    let mut text = String::new();
    for character in json.chars() {
        if character != '\n' && assize_text::is_control(character) {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    text
}

/// A message may name a file or quote a transcript, so it is masked and made visible.
pub fn message(text: &str) {
    let redacted = sharing::message(text);
    let text = redacted.as_deref().unwrap_or(text);
    let lines: Vec<_> = assize_secrets::mask(text).lines().map(|line| visible(line).into_owned()).collect();
    // In one write, since the stages of a pipeline share it. With no stderr, there is nobody to tell.
    let _ = io::stderr().write_all((lines.join("\n") + "\n").as_bytes());
}

pub fn mention_skipped(skipped: &[Skipped]) {
    if !skipped.is_empty() {
        let named: String = skipped.iter().take(3).map(|file| format!("\n  {}: {}", file.path, file.reason)).collect();
        message(&format!(
            "skipped {}{}{named}",
            count(skipped.len(), "file"),
            if skipped.len() > 3 { ", among them:" } else { ":" }
        ));
    }
}

pub fn mention_unknown<'a>(read: impl Iterator<Item = &'a SessionBegin>) {
    let sessions = read.filter(|begin| !begin.unknown.is_empty()).count();
    if sessions > 0 {
        message(&format!("passed over unknown types of record in {}: see `assize doctor`", count(sessions, "session")));
    }
}

pub fn mention_audits(home: &Home, numbers: &[u64]) {
    numbers.iter().for_each(|&number| message(&format!("wrote audit {number}: {}", home.audit_path(number).display())));
}

/// A small file of JSON, or standard input.
pub fn read_json(file: Option<&Path>) -> anyhow::Result<String> {
    let (name, input): (_, io::Result<Box<dyn Read>>) = match file {
        Some(path) if path != Path::new("-") => (path, File::open(path).map(|file| Box::new(file) as _)),
        None if io::stdin().is_terminal() => {
            return Err(Usage("name a file, or pipe one in (see --help)".into()).into());
        }
        _ => (Path::new("standard input"), Ok(Box::new(io::stdin()))),
    };
    let text = input.and_then(|input| decode::text(input, MOST_TEXT_BYTES));
    Ok(json::object(&text.with_context(|| format!("cannot read {}", name.display()))?))
}

/// A stream from a file, or from standard input.
pub fn open_stream(file: Option<&Path>) -> anyhow::Result<Box<dyn BufRead>> {
    match file {
        Some(path) if path != Path::new("-") => {
            let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            if file.metadata()?.is_dir() {
                return Err(Usage(format!(
                    "{} is a folder, not a stream; for transcripts use `assize run`, and for a home --home",
                    path.display()
                ))
                .into());
            }
            Ok(Box::new(BufReader::with_capacity(READ_BUFFER, file)))
        }
        None if io::stdin().is_terminal() => {
            Err(Usage("this reads a stream: name a file or pipe one in (see --help)".into()).into())
        }
        _ => Ok(Box::new(BufReader::with_capacity(READ_BUFFER, io::stdin().lock()))),
    }
}

/// What a run did about a transcript or a home that was not as it had been left.
pub fn repairs(home: &Home, writer: &Writer) -> anyhow::Result<Vec<String>> {
    let (admitted, replaced): (Vec<Admitted>, Vec<Superseded>) = (writer.added()?, writer.added()?);
    // A frame is outlived by being admitted again as it is superseded.
    let is_new = |outlived: &&Admitted| {
        replaced.iter().any(|old| old.object == outlived.object) && admitted.iter().any(|new| new.slot == outlived.slot)
    };
    let rewrites = writer.snapshot.ledger.rewrites().filter(is_new).map(|outlived| {
        format!(
            "session {} has lost or changed steps since it was read; the earlier version stays in force too",
            outlived.session
        )
    });
    let moves = writer.added::<SetAside>()?.into_iter().map(|moved| {
        let place = home.root().join("aside").join(&moved.digest);
        format!(
            "{} held what the ledger never recorded, perhaps from an interrupted run; it is now {}",
            moved.from,
            place.display()
        )
    });
    Ok(rewrites.chain(moves).collect())
}
