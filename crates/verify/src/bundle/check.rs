//! Checks a bundle from its signature down: the checkpoint, the ledger's line, the audit, the frames.

use std::io::{self, BufRead, Cursor, Read, Write};

use anyhow::{Context, anyhow, bail, ensure};
use assize_event::wire::{Rule, stage};
use assize_event::{Chain, Error, Event, Frame, Hash, Item, StreamWriter, read_stream};
use assize_home::records::Minted;
use assize_proof::{Checkpoint, Head, Node, PublicKey};
use assize_text::{count, visible};

use super::{Bundle, audit_in};
use crate::{Kept, Known};

/// Enough for an envelope up to its type.
const OPENING_BYTES: u64 = 64;
const MOST_LINE_BYTES: u64 = 256 << 20;

/// Whether this is a bundle, and the input with nothing taken from it.
pub fn sniff(mut input: impl BufRead) -> io::Result<(bool, impl BufRead)> {
    let mut opening = Vec::new();
    input.by_ref().take(OPENING_BYTES).read_to_end(&mut opening)?;
    Ok((String::from_utf8_lossy(&opening).contains(r#""type":"bundle""#), Cursor::new(opening).chain(input)))
}

/// Copies the frames to `output` as a stream, which has no end after a fault. Says what was proved.
pub fn check(
    mut input: impl BufRead,
    output: impl Write,
    kept: Option<&Kept>,
    known: Option<&Known>,
) -> anyhow::Result<String> {
    let mut line = Vec::new();
    input.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut line)?;
    let bundle = Chain::parse(line)?.all::<Bundle>()?.pop().context("line 1: this is no bundle")?;
    let head = Head { size: bundle.size, root: bundle.root.parse::<Node>().context("edited: the bundle's root")? };
    let signer = signer(&bundle, head, known)?;
    let standing = standing(head, signer.as_ref(), kept, known)?;

    let (index, minted) = audit_in(&bundle.record).context("edited: the bundle's record is not that of an audit")?;
    let proof = bundle.proof.iter().map(|node| node.parse()).collect::<anyhow::Result<Vec<Node>>>();
    let is_included = proof.is_ok_and(|proof| head.includes(index, &bundle.record, &proof));
    ensure!(is_included, "edited: the proof does not lead from the audit's record to the ledger's root");
    let is_recorded = Hash::of(bundle.audit.as_bytes()).as_str() == minted.digest;
    ensure!(is_recorded, "edited: the audit does not match its digest in the ledger");
    let rules = frames(input, output, &minted).map_err(below_first_line)?;
    Ok(format!(
        "intact: audit {} of finding {}, {}, {}; line {} of a ledger of {}\n{}",
        minted.number,
        visible(&minted.finding),
        count(minted.objects.len(), "frame"),
        count(rules, "applied rule"),
        index + 1,
        count(head.size as usize, "event"),
        standing
    ))
}

/// The key that signed the bundle's root, if one did.
fn signer(bundle: &Bundle, head: Head, known: Option<&Known>) -> anyhow::Result<Option<PublicKey>> {
    let (note, key) = match (&bundle.checkpoint, &bundle.key) {
        (Some(note), Some(key)) => (note, key),
        (None, None) => return Ok(None),
        _ => bail!("edited: the bundle has only one of a checkpoint and its key"),
    };
    let check = || {
        let (key, all) = (key.parse::<PublicKey>()?, Checkpoint::parse_all(note)?);
        for checkpoint in &all {
            checkpoint.require_signer(&key)?;
            known.map(|known| known.require_signature(checkpoint)).transpose()?;
            ensure!(checkpoint.head == head, "edited: it is not of the ledger that the proof is over");
        }
        Ok(Some(key))
    };
    check().context("the bundle's checkpoint")
}

/// How far the root can be trusted, in words.
fn standing(
    head: Head,
    signer: Option<&PublicKey>,
    kept: Option<&Kept>,
    known: Option<&Known>,
) -> anyhow::Result<String> {
    if let Some(kept) = kept {
        let own = signer.map(|key| Known { key: key.clone(), source: "the bundle's key".into() });
        kept.require_signatures(known.or(own.as_ref()))?;
        let name = &kept.name;
        let mut alike = kept.checkpoints.iter().filter(|one| one.head.size == head.size).peekable();
        ensure!(
            alike.peek().is_some(),
            "{name} has no checkpoint of the ledger at {}, where the bundle's proof leads: make the bundle with the \
             same --checkpoint, or check it with --key alone",
            count(head.size as usize, "event")
        );
        ensure!(alike.all(|one| one.head == head), "rewritten: the bundle's ledger is not the one signed in {name}");
        return Ok(format!("That ledger is the one signed in {}.", visible(name)));
    }
    Ok(match (signer, known) {
        (Some(_), Some(known)) => format!("That ledger was signed by {}.", known.source),
        (Some(key), None) => {
            format!(
                "That ledger was signed by {key}\nAnybody can make a key: give --key to check that it is the owner's."
            )
        }
        (None, Some(_)) => {
            bail!("the bundle is not signed, so no key can vouch for it: ask its owner for a signed one")
        }
        (None, None) => "NOT SIGNED: its parts agree with one another, but anybody could have made it.".to_owned(),
    })
}

/// Checks that the stream is the audit's frames and no more. Returns how many rules they were held to.
fn frames(input: impl BufRead, output: impl Write, minted: &Minted) -> anyhow::Result<usize> {
    let (mut writer, mut expected) = (StreamWriter::new(output), minted.objects.iter());
    let (mut rules, mut has_ended) = (0, false);
    let digested = |frame: Frame| Ok((Hash::of(frame.as_bytes()), frame));
    read_stream(input, digested, |item| {
        ensure!(!has_ended, "inserted: a stream follows the bundle's end");
        match (item, expected.next()) {
            (Item::Frame((digest, frame)), Some(object)) => {
                ensure!(digest.as_str() == object, "edited: frame {object} does not match its digest in the ledger");
                rules += frame.events().filter(Event::is::<Rule>).count();
                writer.frame(&frame)?;
            }
            (Item::Frame(_), None) => bail!("inserted: the bundle has a frame that the audit does not quote"),
            (Item::End(_), Some(object)) => bail!("frame missing: the audit quotes {object}"),
            (Item::End(end), None) => {
                ensure!(end.data()?.skipped.is_empty(), "edited: the bundle's end says more than was proved");
                has_ended = true;
                writer.end(stage::AUDIT, &[])?;
            }
        }
        Ok(())
    })?;
    writer.finish()?;
    Ok(rules)
}

/// The stream starts on the bundle's second line.
fn below_first_line(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Error::Fault(fault)) => anyhow!("line {}: {}: {}", fault.line + 1, fault.cause, fault.detail),
        _ => error,
    }
}
