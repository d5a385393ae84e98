//! The findings that one stream has and another lacks.

use std::collections::BTreeSet;

use assize_findings::{Decisions, Finding, Ranking, Session, Sighting, fold};
use assize_text::{count, visible};
use serde_json::{Value, json};

use crate::diagnostic::brief;
use crate::style::{BOLD, paint, place};
use crate::{Filter, Report};

const MOST_PLACES: usize = 3;

pub struct Difference<'a> {
    reports: [Report<'a>; 2],
    /// For each side, its findings with the occurrences that the other side lacks, and whether it lacks them all.
    only: [Vec<(Finding<'a>, bool)>; 2],
}

impl<'a> Difference<'a> {
    /// Occurrences are compared by their signals, since binding can change a finding's project and so its key.
    pub fn between(before: &'a [Session], after: &'a [Session]) -> Difference<'a> {
        let ranking = Ranking::default();
        let reports = [before, after]
            .map(|all| Report::new(all, fold(all, &Decisions::default(), &ranking), &ranking, &Filter::default()));
        let only = [(0, 1), (1, 0)].map(|(own, other): (usize, usize)| {
            let known = reports[other].findings.iter().flat_map(|finding| &finding.occurrences);
            let known: BTreeSet<&str> = known.map(|sighting| sighting.signal().id.as_str()).collect();
            let lacking = |finding: &Finding<'a>| {
                let mut part = finding.clone();
                part.occurrences.retain(|sighting| !known.contains(sighting.signal().id.as_str()));
                let is_whole = part.occurrences.len() == finding.occurrences.len();
                (!part.occurrences.is_empty()).then_some((part, is_whole))
            };
            reports[own].findings.iter().filter_map(lacking).collect()
        });
        Difference { reports, only }
    }

    /// Each with its name in JSON, its title, its side, and whether it is of whole findings.
    const PARTS: [(&'static str, &'static str, usize, bool); 4] = [
        ("appeared", "Appear", 1, true),
        ("vanished", "Vanish", 0, true),
        ("grew", "Gain occurrences", 1, false),
        ("shrank", "Lose occurrences", 0, false),
    ];

    fn part(&self, side: usize, is_whole: bool) -> Vec<&Finding<'a>> {
        self.only[side].iter().filter(|(_, own)| *own == is_whole).map(|(finding, _)| finding).collect()
    }

    /// Sessions that only one side has explain a difference that no rule made.
    fn sessions_only_in(&self, side: usize) -> usize {
        let other: BTreeSet<&str> =
            self.reports[1 - side].sessions.iter().map(|session| session.begin.id.as_str()).collect();
        self.reports[side].sessions.iter().filter(|session| !other.contains(session.begin.id.as_str())).count()
    }

    pub fn text(&self) -> String {
        let [before, after] = [0, 1].map(|side| self.reports[side].findings.len());
        let (appeared, vanished) = (self.part(1, true).len(), self.part(0, true).len());
        let mut lines =
            vec![format!("{} before, {after} after: {appeared} new, {vanished} gone", count(before, "finding"))];
        for (side, name) in [(0, "first"), (1, "second")] {
            let number = self.sessions_only_in(side);
            lines.extend((number > 0).then(|| format!("Only the {name} stream has {}.", count(number, "session"))));
        }
        for (_, title, side, is_whole) in Self::PARTS {
            let findings = self.part(side, is_whole);
            lines.extend(findings.first().map(|_| format!("\n{}", paint(BOLD, title))));
            for finding in findings {
                let at = |one: &Sighting| {
                    format!("      {}", visible(&place(&one.signal().primary.at, &one.session.begin.source)))
                };
                lines.push(brief(finding));
                lines.extend(finding.occurrences.iter().rev().take(MOST_PLACES).map(at));
                let rest = finding.occurrences.len().saturating_sub(MOST_PLACES);
                lines.extend((rest > 0).then(|| format!("      and {rest} more (--format json lists all)")));
            }
        }
        lines.join("\n") + "\n"
    }

    pub fn json(&self) -> Value {
        let mut all =
            json!({"sessions_only_before": self.sessions_only_in(0), "sessions_only_after": self.sessions_only_in(1)});
        for (name, _, side, is_whole) in Self::PARTS {
            all[name] = self
                .part(side, is_whole)
                .into_iter()
                .map(|one| json!(crate::FindingData::of(one, &self.reports[side])))
                .collect();
        }
        all
    }
}
