//! Internal to assize, with no stable API: records occurrences in frames, and findings and audits in a home.
#![doc(hidden)]

mod document;
mod judgement;
mod roll;
mod settle;
mod streams;

use std::io::{BufRead, Write};

use assize_event::wire::{Occurrence, Seal, Signal, stage};
use assize_event::{Error, Frame, Item, Stage, StreamWriter, apply_stage, build, read_stream};
use assize_findings::{Ranking, Session, key_of};
use assize_home::Home;

pub use crate::settle::{dismiss, settle};
pub use crate::streams::{Incomplete, Streams};

/// Raise this when the stage would append something else to the same frame.
const VERSION: u32 = 1;

pub struct Audit;

impl Stage for Audit {
    fn name(&self) -> &str {
        stage::AUDIT
    }

    fn follows(&self, _: &Frame) -> &str {
        stage::JUDGE
    }

    fn extend(&self, frame: &mut Frame) -> Result<Seal, Error> {
        if !frame.events().any(|event| event.is::<Signal>()) {
            return Ok(build!(Seal { version: VERSION }));
        }
        let session = Session::of(frame)?;
        for charge in session.charges {
            let finding = key_of(&charge.signal, &session.project.id);
            frame.append(
                stage::AUDIT,
                &build!(Occurrence { finding, signal: charge.signal.id, status: charge.status }),
            )?;
        }
        Ok(build!(Seal { version: VERSION }))
    }
}

/// Runs the stage and takes the stream into a home. The ledger changes only once the whole stream has proved sound.
/// Returns the numbers of the new audits.
pub fn run_into(home: &Home, ranking: &Ranking, input: impl BufRead, output: impl Write) -> anyhow::Result<Vec<u64>> {
    let (mut stream, mut staged) = (StreamWriter::new(output), Vec::new());
    let work = |mut frame: Frame| {
        apply_stage(&Audit, &mut frame)?;
        let stored = home.create().and_then(|()| home.stage(&frame)).map_err(|error| Error::Stage(error.into()))?;
        Ok((frame, stored))
    };
    read_stream(input, work, |item| match item {
        Item::Frame((frame, stored)) => {
            staged.push(stored);
            stream.frame(&frame)
        }
        Item::End(end) => stream.end_as(stage::AUDIT, &end),
    })?;
    // Neither the order of the streams nor a repeated one may show in the home.
    staged.sort_by(|a, b| {
        (&a.session.begin.source, &a.admitted.object).cmp(&(&b.session.begin.source, &b.admitted.object))
    });
    staged.dedup_by(|a, b| a.admitted.object == b.admitted.object);
    home.create()?;
    let mut writer = home.write(staged)?;
    let minted = settle(&mut writer, ranking)?;
    writer.commit(&[])?;
    stream.finish()?;
    Ok(minted)
}
