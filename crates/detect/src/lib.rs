//! Internal to assize, with no stable API: raises signals, each with its defences.
//!
//! [`model`] says what happened in a session, once. Each of the [`detectors`] asks it questions.
#![doc(hidden)]

mod activity;
mod detectors;
mod docket;
mod model;

use assize_event::wire::{Binding, Proof, Rule, Seal, stage};
use assize_event::{Error, Frame, Stage, build};

pub use crate::detectors::{KINDS, Kind};
use crate::docket::Docket;
use crate::model::{Record, Session};

/// Raise this when the stage would append something else to the same frame. Homes then check their archives again.
pub const VERSION: u32 = 1;

pub struct Detect;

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

        for kind in KINDS {
            let rule = build!(Rule {
                id: kind.name.into(),
                text: kind.rule.into(),
                binding: Binding::Bound,
                proof: Proof::Operator
            });
            frame.append(stage::DETECT, &rule)?;
        }
        let (signals, coverage) = docket.close(&record);
        signals.iter().try_for_each(|signal| frame.append(stage::DETECT, signal))?;
        coverage.iter().try_for_each(|rule| frame.append(stage::DETECT, rule))?;
        frame.append(stage::DETECT, &activity::of(&session))?;
        Ok(build!(Seal { version: VERSION }))
    }
}
