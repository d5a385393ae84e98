//! Internal to assize, with no stable API: raises signals, each with its defences.
//!
//! [`model`] says what happened in a session, once. Each of the [`detectors`] asks it questions.
#![doc(hidden)]

mod activity;
mod commits;
mod detectors;
mod docket;
mod footprint;
mod model;

use assize_event::wire::{Binding, Proof, Rule, RuleFile, RuleFileKind, Seal, stage};
use assize_event::{Error, Frame, Stage, build, short_id};
use assize_rules::PackError;

pub use crate::commits::{Commit, commits};
use crate::detectors::written::{self, Shelf};
pub use crate::detectors::{KINDS, Kind};
use crate::docket::Docket;
use crate::model::{Record, Session};

/// Raise this when the stage would append something else to the same frame. Homes then check their archives again.
pub const VERSION: u32 = 5;

#[derive(Default)]
pub struct Detect {
    shelf: Shelf,
    config: Option<String>,
}

impl Detect {
    /// Holds every session against this file of the operator's too.
    pub fn add(&mut self, file: RuleFile) -> Result<(), PackError> {
        self.config = Some(short_id(&[self.config.as_deref().unwrap_or_default(), &file.path, &file.text]));
        self.shelf.give(file)
    }

    /// Equal for stages that were given the same files.
    pub fn config(&self) -> Option<&str> {
        self.config.as_deref()
    }
}

impl Stage for Detect {
    fn name(&self) -> &str {
        stage::DETECT
    }

    fn follows(&self, _: &Frame) -> &str {
        stage::SEGMENT
    }

    fn extend(&self, frame: &mut Frame) -> Result<Seal, Error> {
        let record = Record::of(frame)?;
        let session = Session::of(&record);
        let mut docket = Docket::default();
        for detect in detectors::ALL {
            detect(&session, &mut docket);
        }
        written::detect(&session, &self.shelf, &mut docket);

        // Prose is kept for analysts. Of a pack, the rules that came up say all that is needed.
        let mut prose = self.shelf.given().filter(|file| file.kind == RuleFileKind::Instructions);
        prose.try_for_each(|file| frame.append(stage::DETECT, file))?;
        for kind in KINDS.iter().filter(|kind| kind.is_built_in()) {
            let rule = build!(Rule {
                id: kind.name.into(),
                text: kind.rule.into(),
                binding: Binding::Bound,
                proof: Proof::Operator
            });
            frame.append(stage::DETECT, &rule)?;
        }
        let (rules, signals, coverage) = docket.close(&record);
        rules.iter().try_for_each(|rule| frame.append(stage::DETECT, rule))?;
        signals.iter().try_for_each(|signal| frame.append(stage::DETECT, signal))?;
        coverage.iter().try_for_each(|rule| frame.append(stage::DETECT, rule))?;
        frame.append(stage::DETECT, &activity::of(&session))?;
        frame.append(stage::DETECT, &footprint::of(&session))?;
        Ok(build!(Seal { version: VERSION, config: self.config.clone() }))
    }
}
