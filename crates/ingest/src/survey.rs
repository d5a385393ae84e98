//! What reading a plan's transcripts meets, for `assize doctor`. It stores nothing, and opens no repository.

use std::collections::BTreeMap;

use assize_event::map_ordered;
use assize_event::wire::{Call, CallResult, Gap, Outcome, SessionBegin, Skipped};
use jiff::Timestamp;

use crate::formats::{FORMATS, Format, Shows};
use crate::plan::{Plan, Transcript};
use crate::{assemble, source};

pub struct Survey {
    pub formats: Vec<Met>,
    pub skipped: Vec<Skipped>,
}

/// One format, and the sessions in it.
pub struct Met {
    pub name: &'static str,
    pub shows: Shows,
    pub sessions: usize,
    /// Those that have calls and no result at all, as in some layouts of a format that has them elsewhere.
    pub without_results: usize,
    pub latest: Option<Timestamp>,
    /// By the type of record.
    pub unknown: BTreeMap<String, Cases>,
    /// By the reason.
    pub gaps: BTreeMap<String, Cases>,
}

#[derive(Default)]
pub struct Cases {
    pub count: usize,
    /// Where one of them is.
    pub example: String,
    /// The version of the client that wrote it.
    pub client: Option<String>,
}

impl Survey {
    pub fn of(plan: &Plan) -> anyhow::Result<Survey> {
        let unmet = |format: &&Format| Met {
            name: format.name,
            shows: format.shows,
            sessions: 0,
            without_results: 0,
            latest: None,
            unknown: BTreeMap::new(),
            gaps: BTreeMap::new(),
        };
        let mut survey = Survey { formats: FORMATS.iter().map(unmet).collect(), skipped: plan.skipped.clone() };
        survey.formats.sort_by_key(|met| met.name);
        let read = |transcript: &Transcript| {
            let facts = assemble::frame(transcript, None).and_then(|(frame, _)| {
                let is_blank = |result: &CallResult| result.outcome == Outcome::Unknown && result.output.is_empty();
                let lacks_results =
                    frame.events().any(|event| event.is::<Call>()) && frame.all::<CallResult>()?.iter().all(is_blank);
                Ok((frame.begin()?, frame.all::<Gap>()?, lacks_results))
            });
            facts.map_err(|error| source::skipped(transcript.source(), format!("{error:#}")))
        };
        map_ordered(plan.transcripts.iter().map(|transcript| (transcript, transcript.weight())), read, |facts| {
            match facts {
                Ok((begin, gaps, lacks_results)) => survey.add(&begin, gaps, lacks_results),
                Err(file) => survey.skipped.push(file),
            }
            anyhow::Ok(())
        })?;
        Ok(survey)
    }

    fn add(&mut self, begin: &SessionBegin, gaps: Vec<Gap>, lacks_results: bool) {
        let Some(met) = self.formats.iter_mut().find(|met| met.name == begin.format) else { return };
        (met.sessions, met.latest) = (met.sessions + 1, met.latest.max(begin.ended));
        met.without_results += usize::from(lacks_results);
        let count = |cases: &mut Cases, example: String| {
            *cases = Cases { count: cases.count + 1, example, client: begin.client.clone() }
        };
        for kind in &begin.unknown {
            count(met.unknown.entry(kind.clone()).or_default(), begin.source.clone());
        }
        for gap in gaps {
            let (file, line) = (gap.file.as_ref().unwrap_or(&begin.source), gap.line.map(|line| format!(":{line}")));
            let reason = gap.reason.split(" at column ").next().unwrap_or_default().to_owned();
            count(met.gaps.entry(reason).or_default(), format!("{file}{}", line.unwrap_or_default()));
        }
    }
}
