//! What a report is about: the chosen sessions, their open findings, and the window of time.

use assize_event::wire::{Severity, Skipped};
use assize_findings::{DAY, Finding, Ranking, Rewrite, Session, Sighting, Totals, distinct};
use jiff::Timestamp;

use crate::Headline;

#[derive(Clone, Copy, Debug, Default)]
pub enum Since {
    /// The 24 hours up to the latest step.
    #[default]
    LastDay,
    Time(Timestamp),
    Ever,
}

/// Each list allows any of its items, or everything if it is empty.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Names or ids.
    pub projects: Vec<String>,
    /// Formats, or their beginnings.
    pub agents: Vec<String>,
    /// Kinds, or families such as `git`.
    pub kinds: Vec<String>,
    pub severity: Option<Severity>,
    pub since: Since,
}

impl Filter {
    pub fn allows_session(&self, session: &Session) -> bool {
        any_or_none(&self.projects, |project| *project == session.project.name || *project == session.project.id)
            && any_or_none(&self.agents, |agent| session.begin.format.starts_with(agent))
    }

    pub fn allows_kind(&self, kind: &str) -> bool {
        any_or_none(&self.kinds, |wanted| {
            wanted == kind || kind.split('.').next() == Some(wanted.trim_end_matches(['.', '*']))
        })
    }
}

fn any_or_none(wanted: &[String], allows: impl FnMut(&String) -> bool) -> bool {
    wanted.is_empty() || wanted.iter().any(allows)
}

pub struct Report<'a> {
    /// Oldest first.
    pub sessions: Vec<&'a Session>,
    /// Other sessions, all from before the window, which are only counted.
    pub left_out: Totals,
    /// Open ones, worst first.
    pub findings: Vec<Finding<'a>>,
    /// The start of the window. `None` for all of time.
    pub since: Option<Timestamp>,
    /// Open findings that the filter leaves out.
    pub filtered: usize,
    pub dismissed: usize,
    pub off: Vec<String>,
    pub skipped: Vec<Skipped>,
    /// How many times a transcript lost or changed steps after it was read.
    pub rewrites: usize,
    /// Of the chosen sessions, whatever kinds and severities are shown: a filter must not turn the verdict green.
    pub drift: Option<&'static str>,
    /// Whether `assize show` can show more: a stream has no home to look in.
    pub has_home: bool,
    pub overlaps: assize_overlap::Overlaps,
    pub baseline: Option<&'a crate::Baseline>,
}

impl<'a> Report<'a> {
    pub fn new(sessions: &'a [Session], findings: Vec<Finding<'a>>, ranking: &Ranking, filter: &Filter) -> Report<'a> {
        let sessions: Vec<&Session> =
            distinct(sessions).into_iter().filter(|session| filter.allows_session(session)).collect();
        let (mut findings, dismissed): (Vec<Finding>, Vec<Finding>) = findings.into_iter().partition(Finding::is_open);
        let open = findings.len();
        findings.retain(|finding| finding.occurrences.iter().any(|sighting| filter.allows_session(sighting.session)));
        let has_audit = findings.iter().any(|finding| finding.audit.is_some());
        let drift = (!findings.is_empty()).then_some(if has_audit { "DRIFT_REPORTED" } else { "DRIFT_SUSPECTED" });
        findings.retain(|finding| filter.allows_kind(finding.kind()) && Some(finding.severity) >= filter.severity);
        let latest = sessions.iter().filter_map(|session| session.begin.ended).max();
        let since = match filter.since {
            Since::LastDay => latest.and_then(|latest| latest.checked_sub(DAY).ok()),
            Since::Time(time) => Some(time),
            Since::Ever => None,
        };
        let (filtered, off) = (open - findings.len(), ranking.off.iter().cloned().collect());
        Report {
            sessions,
            left_out: Totals::default(),
            findings,
            since,
            filtered,
            dismissed: dismissed.len(),
            off,
            skipped: Vec::new(),
            rewrites: 0,
            drift,
            has_home: true,
            overlaps: Default::default(),
            baseline: None,
        }
    }

    pub fn headline(&self) -> Headline {
        Headline {
            drift: self.drift.map(str::to_owned),
            findings: self.findings.len(),
            totals: self.left_out.plus(self.sessions.iter().copied().sum()),
            filtered: self.filtered,
            dismissed: self.dismissed,
            off: self.off.clone(),
            skipped: self.skipped.len(),
            rewrites: self.rewrites,
        }
    }

    /// `None` with no baseline.
    pub fn is_new(&self, finding: &Finding) -> Option<bool> {
        self.baseline.map(|baseline| baseline.lacks(finding))
    }

    /// What has no time is never taken for old.
    pub fn is_recent(&self, time: Option<Timestamp>) -> bool {
        time.is_none_or(|time| Some(time) >= self.since)
    }

    /// The recent findings, then the older ones. One act can be of several kinds: each list has it once, under the
    /// worst, with the others beside it.
    pub(crate) fn acts(&self) -> (Vec<Act<'_, 'a>>, Vec<Act<'_, 'a>>) {
        let mut acts: Vec<Act> = Vec::new();
        let mut seen = std::collections::BTreeMap::<_, usize>::new();
        for finding in &self.findings {
            // Two claims in one message are two things said, and to hide an act is another than to do it.
            let act = |one: &Sighting<'a>| {
                (&one.signal().primary.step, &one.signal().primary.quote, one.signal().kind == Rewrite::KIND)
            };
            match seen.get(&act(&finding.lead())) {
                Some(&index) => acts[index].also.push(finding),
                None => {
                    let own = finding.occurrences.iter().filter(|one| one.charge.rule.file.is_none());
                    seen.extend(own.chain([&finding.lead()]).map(|one| (act(one), acts.len())));
                    acts.push(Act { finding, also: Vec::new() });
                }
            }
        }
        acts.into_iter().partition(|act| self.is_recent(act.finding.latest()))
    }
}

pub(crate) struct Act<'r, 'a> {
    pub finding: &'r Finding<'a>,
    pub also: Vec<&'r Finding<'a>>,
}
