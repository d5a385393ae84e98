//! Internal to assize, with no stable API: puts cases to analysts, and records the opinions that hold up.
#![doc(hidden)]

mod cases;
mod check;
mod process;

use std::sync::{Mutex, PoisonError};

use assize_event::wire::{Refusal, Seal, stage};
use assize_event::{Error, Frame, Stage, build, short_id};

use crate::process::{Analyst, CLERK};

/// Raise this when the stage would append something else to the same frame.
const VERSION: u32 = 1;

pub struct Judge {
    analysts: Vec<Mutex<Analyst>>,
    config: String,
}

impl Judge {
    /// Each name is `clerk`, `none` or a command. With no name, the clerk judges.
    pub fn new(names: &[String]) -> anyhow::Result<Judge> {
        let mut chosen: Vec<&str> = if names.is_empty() { vec![CLERK] } else { Vec::new() };
        for name in names.iter().filter(|name| *name != "none") {
            if !chosen.contains(&name.as_str()) {
                chosen.push(name);
            }
        }
        let analysts = chosen.iter().map(|name| Analyst::new(name).map(Mutex::new)).collect::<anyhow::Result<_>>()?;
        Ok(Judge { analysts, config: short_id(&[&VERSION.to_string(), &chosen.join("\n")]) })
    }

    /// Equal for judges that would ask the same analysts.
    pub fn config(&self) -> &str {
        &self.config
    }
}

impl Stage for Judge {
    fn name(&self) -> &str {
        stage::JUDGE
    }

    fn follows(&self, _: &Frame) -> &str {
        stage::DETECT
    }

    fn extend(&self, frame: &mut Frame) -> Result<Seal, Error> {
        let cases = if self.analysts.is_empty() { Vec::new() } else { cases::of(frame)? };
        for case in cases {
            let mut opinions = Vec::new();
            for analyst in &self.analysts {
                let mut analyst = analyst.lock().unwrap_or_else(PoisonError::into_inner);
                let answer = analyst.ask(&case).map_err(|error| Error::Stage(error.into()))?;
                match answer.and_then(|line| check::opinion(&line, &case, &analyst.name)) {
                    Ok(opinion) => {
                        frame.append(stage::JUDGE, &opinion)?;
                        opinions.push(opinion);
                    }
                    Err(reason) => {
                        let reason = assize_secrets::mask(&reason).into_owned();
                        frame.append(
                            stage::JUDGE,
                            &build!(Refusal { case: case.id.clone(), analyst: analyst.name.clone(), reason }),
                        )?;
                    }
                }
            }
            frame.append(stage::JUDGE, &assize_arbiter::merge(&case, &opinions))?;
        }
        Ok(build!(Seal { version: VERSION, config: Some(self.config.clone()) }))
    }
}
