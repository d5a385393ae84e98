//! What the stage appends to a frame.

use assize_event::wire::{Seal, stage};
use assize_event::{Error, Frame, Stage, build};

use crate::hear::Heard;
use crate::{Docket, Judge, Reach, VERSION, breach, dockets};

impl Stage for Judge {
    fn name(&self) -> &str {
        stage::JUDGE
    }

    fn follows(&self, _: &Frame) -> &str {
        stage::DETECT
    }

    /// The seal has no `config` while a case waits to be asked, so that the next run comes back to it.
    fn extend(&self, frame: &mut Frame) -> Result<Seal, Error> {
        let mut is_pending = false;
        if !self.analysts.is_empty() {
            let stored = self.memory.of(&frame.begin()?.id)?;
            let reach = match () {
                () if self.reads_quiet_cases() || !stored.is_empty() => Reach::All,
                () if self.has_outsiders() => Reach::Signals,
                () => Reach::Clerk,
            };
            for docket in dockets(frame, reach)? {
                let heard = self.hear(&docket, &stored, None).map_err(|error| Error::Stage(error.into()))?;
                is_pending |= heard.is_pending;
                self.record(frame, &docket, &heard)?;
            }
        }
        Ok(build!(Seal { version: VERSION, config: (!is_pending).then(|| self.config.clone()) }))
    }
}

impl Judge {
    pub(crate) fn reads_quiet_cases(&self) -> bool {
        self.analysts.iter().any(|analyst| !analyst.is_clerk())
    }

    pub(crate) fn record(&self, frame: &mut Frame, docket: &Docket, heard: &Heard) -> Result<(), Error> {
        let decisions = &heard.verdict.decisions;
        let mut raised = breach::signals(docket, heard.opinions.iter().chain(&heard.former), &self.severities);
        raised.retain(|(_, signal)| decisions.iter().any(|decision| decision.signal.as_ref() == Some(&signal.id)));
        if docket.is_quiet() && heard.opinions.is_empty() && heard.refusals.is_empty() && raised.is_empty() {
            return Ok(());
        }
        heard.opinions.iter().try_for_each(|opinion| frame.append(stage::JUDGE, opinion))?;
        heard.refusals.iter().try_for_each(|refusal| frame.append(stage::JUDGE, refusal))?;
        for (rule, signal) in raised {
            if rule.file.is_some() && rule.check.is_none() {
                frame.append(stage::JUDGE, &rule)?;
            }
            frame.append(stage::JUDGE, &signal)?;
        }
        frame.append(stage::JUDGE, &heard.verdict)
    }
}
