//! Takes transcripts through the stages and into the archive, ready to be admitted.

use std::collections::BTreeSet;
use std::time::Duration;

use assize_event::wire::{Skipped, stage};
use assize_event::{Frame, map_largest_first, map_ordered};
use assize_home::records::Admitted;
use assize_home::{Holdings, Staged};
use assize_ingest::{Ingest, Plan, Transcript};
use assize_judge::Spool;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::pipeline::Pipeline;
use crate::privacy::gate::Gate;

/// A run that is over sooner shows no progress.
const QUICK: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Intake {
    pub staged: Vec<Staged>,
    /// Each frame, and the fingerprint of the files that gave it.
    pub inputs: Vec<(String, String)>,
    pub skipped: Vec<Skipped>,
    /// Each with the fingerprint of its files.
    waiting: Vec<(Waiting, Option<String>)>,
}

impl Intake {
    pub fn new(plan: &Plan) -> Intake {
        Intake { skipped: plan.skipped.clone(), ..Intake::default() }
    }

    fn add(&mut self, taken: Taken, fingerprint: Option<String>) {
        let object = match taken {
            Taken::Unreadable(file) => return self.skipped.push(file),
            Taken::Waiting(waiting) => return self.waiting.push((*waiting, fingerprint)),
            Taken::Barred => return,
            Taken::Known(object) => object,
            Taken::New(staged) => self.staged.push_mut(*staged).admitted.object.clone(),
        };
        self.inputs.extend(fingerprint.map(|fingerprint| (object, fingerprint)));
    }
}

/// A frame in the spool.
struct Waiting {
    number: usize,
    session: String,
    /// Its place, if it comes from the archive.
    stored: Option<Admitted>,
}

enum Taken {
    New(Box<Staged>),
    Waiting(Box<Waiting>),
    /// The home has this very frame, by its object.
    Known(String),
    Unreadable(Skipped),
    /// Excluded, expired or forgotten.
    Barred,
}

pub struct Run<'a> {
    pub pipeline: &'a Pipeline<'a>,
    pub holdings: Holdings<'a>,
    pub ingest: Ingest,
    pub gate: &'a Gate,
    /// Where frames wait if there are analysts to consult, so that the budget goes to the most urgent cases of all.
    pub spool: Option<Spool>,
    pub told: assize_authority::Told,
}

impl Run<'_> {
    pub fn read(&self, plan: &Plan, intake: &mut Intake) -> anyhow::Result<()> {
        let is_unchanged =
            |fingerprint: &String| self.holdings.has_input(fingerprint) || self.gate.has_barred(fingerprint);
        let fingerprinted = plan.transcripts.iter().map(|transcript| (transcript, self.ingest.fingerprint(transcript)));
        let changed: Vec<_> =
            fingerprinted.filter(|(_, fingerprint)| !fingerprint.as_ref().is_some_and(is_unchanged)).collect();

        let progress = progress_bar(changed.iter().map(|(transcript, _)| transcript.size()).sum());
        map_largest_first(
            changed.iter().map(|item| (item, item.0.size())),
            |(transcript, fingerprint)| {
                let taken = self.take(transcript);
                if progress.elapsed() > QUICK && progress.is_hidden() {
                    progress.set_draw_target(ProgressDrawTarget::stderr());
                }
                progress.inc(transcript.size());
                (taken, fingerprint)
            },
            |(taken, fingerprint)| taken.map(|taken| intake.add(taken, fingerprint.clone())),
        )
    }

    fn take(&self, transcript: &Transcript) -> anyhow::Result<Taken> {
        let passed = match self.ingest.frame(transcript) {
            Ok(frame) => self.gate.pass(frame)?,
            Err(file) => return Ok(Taken::Unreadable(file)),
        };
        let Some(mut frame) = passed else {
            self.ingest.fingerprint(transcript).inspect(|files| self.gate.bar(files));
            return Ok(Taken::Barred);
        };
        let begin = frame.begin()?;
        let (slot, stored) = (assize_home::slot_of(&begin), self.holdings.frames_of(&begin.id)?);
        // One that is damaged is about to be replaced.
        if let Some(own) = stored.iter().find(|own| own.slot == slot)
            && let Some(earlier) = self.pipeline.home.frame_if_intact(&own.object)?
        {
            assize_authority::keep_stronger(&mut frame, &earlier, self.told)?;
        }
        self.pipeline.detect(&mut frame)?;
        // A file that was only touched gives the same signals, and nobody need be asked again.
        let detected = frame.require_seal(stage::DETECT)?.hash();
        match stored.into_iter().find(|own| own.detected == detected.as_str() && self.pipeline.is_current(own)) {
            Some(same) => Ok(Taken::Known(same.object)),
            None => self.judge(frame, None),
        }
    }

    fn judge(&self, frame: Frame, stored: Option<&Admitted>) -> anyhow::Result<Taken> {
        Ok(match &self.spool {
            Some(spool) => Taken::Waiting(Box::new(Waiting {
                number: spool.add(&frame)?,
                session: frame.begin()?.id,
                stored: stored.cloned(),
            })),
            None => Taken::New(Box::new(self.pipeline.judge_and_store(frame, stored)?)),
        })
    }

    pub fn judge_waiting(&self, spool: &Spool, intake: &mut Intake) -> anyhow::Result<()> {
        let waiting = std::mem::take(&mut intake.waiting).into_iter().map(|item| (item, 0));
        let judge = |(Waiting { number, stored, .. }, fingerprint)| {
            anyhow::Ok((self.pipeline.judge_and_store(spool.frame(number)?, stored.as_ref())?, fingerprint))
        };
        map_ordered(waiting, judge, |judged| {
            judged.map(|(staged, fingerprint)| intake.add(Taken::New(Box::new(staged)), fingerprint))
        })
    }

    /// Sessions that an older release or other rules checked are checked again from the archive: their transcripts
    /// may be gone.
    pub fn upgrade_archive(&self, intake: &mut Intake) -> anyhow::Result<()> {
        let fresh: BTreeSet<String> = intake
            .staged
            .iter()
            .map(|staged| &staged.admitted.session)
            .chain(intake.waiting.iter().map(|(waiting, _)| &waiting.session))
            .cloned()
            .collect();
        let is_due = |stored: &&Admitted| {
            self.pipeline.is_outdated(stored) && (stored.outlived || !fresh.contains(&stored.session))
        };
        let outdated = self.holdings.others.iter().filter(is_due).map(|stored| (stored, 0));
        let redo = |stored: &Admitted| {
            let mut frame = self.pipeline.home.frame(&stored.object)?;
            self.pipeline.detect(&mut frame)?;
            self.judge(frame, Some(stored))
        };
        map_ordered(outdated, redo, |taken| taken.map(|taken| intake.add(taken, None)))
    }
}

/// Hidden at first. Even when shown, it draws only on a terminal.
fn progress_bar(bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("reading transcripts {wide_bar} {bytes}/{total_bytes}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::with_draw_target(Some(bytes), ProgressDrawTarget::hidden())
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}
