//! The stages after ingest, in one process, for frames on their way into a home.

use std::sync::{Mutex, PoisonError};

use assize_detect::Detect;
use assize_event::{Frame, apply_stage};
use assize_home::records::Admitted;
use assize_home::{Home, Recipe, Staged, Writer};
use assize_judge::{Bill, Judge, Spool};

use crate::exit::Usage;
use crate::{args, judging};

const VERSIONS: [u32; 2] = [assize_segment::VERSION, assize_detect::VERSION];

pub struct Pipeline<'a> {
    pub home: &'a Home,
    pub detect: Detect,
    pub judge: Judge,
    /// What the analysts have cost in `redo`, which also takes turns on this.
    bill: Mutex<Option<Bill>>,
}

impl<'a> Pipeline<'a> {
    pub fn new(home: &'a Home, detect: Detect, analysts: &args::Analysts) -> anyhow::Result<Pipeline<'a>> {
        Ok(Pipeline { home, detect, judge: judging::judge(analysts, Some(home))?, bill: Mutex::default() })
    }

    /// With the config's rules, and no analyst in another process.
    pub fn with_clerk(home: &'a Home) -> anyhow::Result<Pipeline<'a>> {
        let detect = crate::rules::args::RuleFiles::default().detect(&home.rule_sources()?)?;
        let judge = assize_desk::judge(assize_judge::Settings::of(None)?, Some(home))?;
        Ok(Pipeline { home, detect, judge, bill: Mutex::default() })
    }

    /// For a command that has each frame [redone](Pipeline::redo) as it comes.
    pub fn one_by_one(home: &'a Home, detect: Detect, analysts: &args::Analysts) -> anyhow::Result<Pipeline<'a>> {
        if analysts.dry_run {
            return Err(Usage("--dry-run is for `run`, `judge` and `calibrate`".into()).into());
        }
        Pipeline::new(home, detect, analysts)
    }

    pub fn recipe(&self) -> Recipe<'_> {
        Recipe { versions: VERSIONS, rules: self.detect.config(), judged: Some(self.judge.config()) }
    }

    /// Whether these stages would make the same of its steps again.
    pub fn is_current(&self, stored: &Admitted) -> bool {
        Recipe::of(stored) == self.recipe() && self.home.has_object(&stored.object)
    }

    /// Whether its signals would change. Those of a later release are left as they are.
    pub fn is_outdated(&self, stored: &Admitted) -> bool {
        stored.versions < VERSIONS || stored.versions == VERSIONS && stored.rules.as_deref() != self.detect.config()
    }

    pub fn detect(&self, frame: &mut Frame) -> anyhow::Result<()> {
        apply_stage(&assize_segment::Segment, frame)?;
        Ok(apply_stage(&self.detect, frame)?)
    }

    /// Analysts other than the clerk must have been consulted. A frame of the archive keeps its `place`.
    pub fn judge_and_store(&self, mut frame: Frame, place: Option<&Admitted>) -> anyhow::Result<Staged> {
        apply_stage(&self.judge, &mut frame)?;
        apply_stage(&assize_audit::Audit, &mut frame)?;
        let mut staged = self.home.stage(&frame)?;
        if let Some(stored) = place {
            (staged.admitted.slot, staged.admitted.outlived) = (stored.slot.clone(), stored.outlived);
        }
        Ok(staged)
    }

    /// Takes in the opinions that were submitted while the writer's frames were on their way. Nobody is asked.
    pub fn catch_up(&self, writer: &mut Writer) -> anyhow::Result<()> {
        for object in std::mem::take(&mut writer.overtaken) {
            if writer.snapshot.ledger.sessions.values().any(|current| current.object == object) {
                let staged = self.judge_and_store(self.home.frame(&object)?, None)?;
                if staged.admitted.object != object {
                    writer.replace(&object, staged)?;
                }
            }
        }
        Ok(())
    }

    /// Runs the stages again on a frame of the archive, which keeps its place.
    pub fn redo(&self, stored: &Admitted, mut frame: Frame) -> anyhow::Result<Staged> {
        self.detect(&mut frame)?;
        if self.judge.has_outsiders() {
            let (spool, mut bill) = (Spool::default(), self.bill.lock().unwrap_or_else(PoisonError::into_inner));
            spool.add(&frame)?;
            let latest = self.judge.consult(&spool, false, || ())?;
            *bill = Some(Bill { left: latest.left + bill.as_ref().map_or(0, |bill| bill.left), ..latest });
        }
        self.judge_and_store(frame, Some(stored))
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        self.bill.get_mut().into_iter().flatten().for_each(|bill| judging::mention(bill));
    }
}
