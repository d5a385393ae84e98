//! All that the pages show of the home at one moment. What takes a walk through every session is done here, once.

use std::sync::Arc;

use assize_findings::{Finding, Sighting};
use assize_home::{Home, Ledger, Line, Soundness};
use assize_overlap::Overlaps;
use assize_report::html::{self, Light};
use jiff::Timestamp;
use maud::Markup;

use super::archive::Archive;
use super::pages::{dashboard, hand, privacy, rules};
use super::parts::day_of;
use super::query::{Query, Traits};
use crate::Core;
use crate::view::View;

const MOST_PROJECTS: usize = 6;

pub struct Sight {
    pub time: Timestamp,
    pub lines: Vec<Line>,
    /// The types of the ledger's events.
    pub kinds: Vec<String>,
    /// What is wrong with the ledger, if anything is.
    pub damage: Option<String>,
    /// That the ledger lost lines while this server ran. No chain shows that afterwards.
    cut: Option<String>,
    /// The error if the home cannot be read.
    pub standing: Result<Standing, String>,
}

pub struct Standing {
    pub view: Arc<View>,
    pub archive: Archive,
    pub open_findings: usize,
    pub coverage: String,
    pub verdict: Markup,
    pub projects: Markup,
    pub test_lights: Vec<Light>,
    pub overlaps: Overlaps,
    pub hand: hand::Affairs,
    pub dashboards: Vec<dashboard::Window>,
    pub rules: Vec<rules::Record>,
    pub masks: privacy::Masked,
}

impl Sight {
    pub fn of(core: &Core, earlier: Option<&Sight>) -> Sight {
        let (time, lines) = (Timestamp::now(), core.home.ledger_lines());
        let unreadable = lines.as_ref().err().map(|error| format!("{error:#}"));
        let lines = lines.unwrap_or_default();
        let broken = lines.iter().position(|line| line.soundness == Soundness::Broken);
        let broken = broken.map(|at| format!("Line {} does not follow from the one before it.", at + 1));
        let cut = earlier
            .and_then(|earlier| earlier.cut.clone().or_else(|| earlier.lost_in(&lines).filter(|_| broken.is_none())));

        let known = earlier.and_then(|earlier| earlier.standing.as_ref().ok()).map(|standing| &standing.archive);
        let ledger = core.home.ledger();
        let forged =
            ledger.as_ref().ok().and_then(|ledger| assize_hand::review(&core.home, ledger).faults.into_iter().next());
        let standing =
            ledger.and_then(|ledger| Standing::of(core, &ledger, known)).map_err(|error| format!("{error:#}"));
        let kinds = std::collections::BTreeSet::from_iter(lines.iter().map(|line| &line.kind));
        let kinds = kinds.into_iter().filter(|kind| !kind.is_empty()).cloned().collect();
        Sight { time, damage: unreadable.or(broken).or(cut.clone()).or(forged), kinds, lines, cut, standing }
    }

    fn lost_in(&self, now: &[Line]) -> Option<String> {
        let last = self.lines.iter().rposition(|line| line.soundness == Soundness::Chained)?;
        let is_kept = now.get(last).is_some_and(|line| line.text == self.lines[last].text);
        (!is_kept).then(|| {
            format!("It was cut short or rewritten while this server ran: line {} is not as it was.", last + 1)
        })
    }
}

impl Standing {
    fn of(core: &Core, ledger: &Ledger, known: Option<&Archive>) -> anyhow::Result<Standing> {
        let (home, view): (&Home, _) = (&core.home, core.view()?);
        let (archive, report) = (Archive::of(home, ledger, known)?, view.report());
        let headline = report.headline();
        let link = |session: &_| Query::of(&slot_of(&view, session)).link("session");
        Ok(Standing {
            open_findings: headline.findings,
            coverage: headline.coverage(),
            verdict: html::verdict(&headline),
            projects: html::projects(&report, MOST_PROJECTS),
            test_lights: html::test_lights(&report, MOST_PROJECTS, &link),
            overlaps: assize_desk::overlaps::of_last_day(home, view.glance())?,
            hand: hand::Affairs::of(home, ledger)?,
            dashboards: dashboard::windows(&archive, view.findings()),
            rules: rules::records(&archive),
            masks: privacy::Masked::of(&archive),
            archive,
            view: view.clone(),
        })
    }
}

/// The id by which pages know one of the view's sessions.
pub fn slot_of(view: &View, session: &assize_findings::Session) -> String {
    view.glance().admission_of(session).map(|admitted| admitted.slot.clone()).unwrap_or_default()
}

/// Charts and filters count a finding once, where it last occurred.
pub fn latest<'a>(finding: &Finding<'a>) -> (Sighting<'a>, Traits<'a>) {
    let last = finding.occurrences.last().copied().unwrap_or_else(|| finding.lead());
    (last, Traits::of(last.session, day_of(last.time())))
}
