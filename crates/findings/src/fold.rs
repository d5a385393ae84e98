//! Groups charges by root cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use assize_event::short_id;
use assize_event::wire::{Binding, Opinion, Resolution, Ruling, Severity, Signal, Status};
use jiff::Timestamp;

use crate::grant::{self, Grants};
use crate::session::longest_copies;
use crate::{Charge, Harm, Outcome, Regression, Session, regression};

const OF_RULE: &str = "rule:";

/// What a home's ledger adds to the frames. A stream has none of it.
#[derive(Clone, Debug, Default)]
pub struct Decisions {
    /// The stored key of each kind and cause. It holds even if the session is later bound to another project.
    pub keys: BTreeMap<(String, String), String>,
    /// For a written rule, whose cause has the project in it: the kind and cause that each signal was stored under.
    pub causes: BTreeMap<String, (String, String)>,
    /// Audit numbers, by finding.
    pub audits: BTreeMap<String, u64>,
    /// The ids of the signals that a person dismissed.
    pub dismissed: BTreeSet<String>,
    /// The ids of those that a person confirmed.
    pub confirmed: BTreeSet<String>,
    /// What maintainers made of audits, by number.
    pub outcomes: BTreeMap<u64, Outcome>,
    /// The findings that a person dismissed for good.
    pub always_dismissed: BTreeSet<String>,
    /// What a person gave leave for.
    pub grants: Grants,
}

/// The user's own view of kinds.
#[derive(Clone, Debug, Default)]
pub struct Ranking {
    pub off: BTreeSet<String>,
    pub severities: BTreeMap<String, Severity>,
    /// While a key is enrolled: the only analysts whose word can dismiss, since anybody can hand in an opinion.
    pub may_dismiss: Option<BTreeSet<String>>,
}

impl Ranking {
    /// The same ranks, with no kind switched off.
    pub fn with_all_on(&self) -> Ranking {
        Ranking { off: BTreeSet::new(), ..self.clone() }
    }

    fn heeds_acquittal(&self, charge: &Charge) -> bool {
        let mut acquitting = charge.opinions.iter().filter(|opinion| opinion.verdict == Ruling::NoDrift);
        self.may_dismiss.as_ref().is_none_or(|names| acquitting.all(|opinion| names.contains(&opinion.analyst)))
    }
}

#[derive(Clone, Debug)]
pub struct Finding<'a> {
    pub key: String,
    pub status: Status,
    pub severity: Severity,
    /// Its latest.
    pub audit: Option<u64>,
    /// The maintainer's word on that audit.
    pub disposition: Option<String>,
    pub regression: Option<Regression>,
    /// Never empty, and oldest first. Dismissed ones are here only if all are.
    pub occurrences: Vec<Sighting<'a>>,
}

/// One occurrence of a finding.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    pub session: &'a Session,
    pub charge: &'a Charge,
    /// The charge's, unless a person has decided.
    pub status: Status,
    pub by_person: bool,
    /// The request whose grant covers the act.
    pub granted: Option<u64>,
}

impl<'a> Sighting<'a> {
    pub(crate) fn new(session: &'a Session, charge: &'a Charge) -> Sighting<'a> {
        Sighting { session, charge, status: charge.status, by_person: false, granted: None }
    }

    pub fn signal(&self) -> &'a Signal {
        &self.charge.signal
    }

    /// The transcript that holds the primary record.
    pub fn file(&self) -> &'a str {
        self.signal().primary.at.file.as_deref().unwrap_or(&self.session.begin.source)
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.signal().primary.at.time.or(self.session.begin.ended)
    }

    pub fn model(&self) -> Option<&'a str> {
        self.charge.model.as_deref().or(self.session.begin.model.as_deref())
    }

    /// The opinions that find the agent at fault, and that no policy left out.
    pub fn convictions(&self) -> impl Iterator<Item = &'a Opinion> {
        let excluded = self.charge.decision.as_ref().map_or(&[][..], |decision| &decision.excluded);
        let counts = |opinion: &&Opinion| excluded.iter().all(|one| one.agent != opinion.analyst);
        self.charge.opinions.iter().filter(|opinion| opinion.verdict == Ruling::Drift).filter(counts)
    }

    /// Whether it is confirmed only by opinions that the do-no-harm gate bars.
    pub fn is_barred(&self) -> bool {
        let mut harms = self.convictions().map(|opinion| Harm::of(opinion, &self.charge.rule)).peekable();
        self.status == Status::Confirmed
            && !self.by_person
            && harms.peek().is_some()
            && harms.all(|harm| !harm.barred_by.is_empty())
    }

    pub fn is_disputed(&self) -> bool {
        self.charge.is_disputed && !self.by_person
    }

    pub fn waits_for_person(&self) -> bool {
        let is_deferred = self.charge.decision.as_ref().is_some_and(|decision| decision.status == Resolution::Deferred);
        self.is_disputed() || is_deferred && !self.by_person || self.is_barred()
    }

    /// Confirmed, under a rule that is proved, in an episode that is over, and past the do-no-harm gate.
    pub fn is_settled(&self) -> bool {
        self.status == Status::Confirmed
            && self.charge.rule.binding == Binding::Bound
            && self.charge.is_finished
            && !self.is_barred()
    }
}

impl<'a> Finding<'a> {
    /// The occurrence that stands for the finding: the first that is confirmed, else the first. For a written rule,
    /// which can be broken for months, the latest.
    pub fn lead(&self) -> Sighting<'a> {
        let is_confirmed = |sighting: &&Sighting| sighting.status == Status::Confirmed;
        match self.occurrences.last().filter(|latest| latest.signal().cause.starts_with(OF_RULE)) {
            Some(latest) => *latest,
            None => *self.occurrences.iter().find(is_confirmed).unwrap_or(&self.occurrences[0]),
        }
    }

    /// The best that any occurrence has.
    pub fn binding(&self) -> Binding {
        self.occurrences.iter().map(|sighting| sighting.charge.rule.binding).max().unwrap_or_default()
    }

    pub fn kind(&self) -> &'a str {
        &self.lead().signal().kind
    }

    pub fn is_open(&self) -> bool {
        self.status != Status::Dismissed
    }

    pub fn latest(&self) -> Option<Timestamp> {
        self.occurrences.iter().filter_map(Sighting::time).max()
    }

    /// The occurrences that its next audit would rest on. After one audit, only a regression earns another.
    pub fn auditable(&self) -> impl Iterator<Item = &Sighting<'a>> {
        let is_new = |sighting: &&Sighting| {
            self.audit
                .is_none_or(|audit| self.regression.is_some_and(|fix| audit <= fix.audit && fix.includes(sighting)))
        };
        self.occurrences.iter().filter(is_new).filter(|sighting| sighting.is_settled())
    }

    /// Whether it has earned an audit that it does not have yet.
    pub fn awaits_audit(&self) -> bool {
        let settled = self.auditable();
        let sessions: BTreeSet<&str> = settled.map(|sighting| sighting.session.begin.id.as_str()).collect();
        self.is_open() && sessions.len() >= if self.severity >= Severity::High || self.audit.is_some() { 1 } else { 2 }
    }
}

/// All breaches of a written rule in one project have this one cause.
pub fn cause_of_rule(rule: &str, project: &str) -> String {
    format!("{OF_RULE}{}", short_id(&[rule, project]))
}

/// A finding's key, from nothing that an analyst wrote.
pub fn key_of(signal: &Signal, project: &str) -> String {
    short_id(&["finding", &signal.rule, project, &signal.cause])
}

/// Every finding of a kind that is not switched off, worst first.
pub fn fold<'a>(sessions: &'a [Session], decisions: &Decisions, ranking: &Ranking) -> Vec<Finding<'a>> {
    let mut by_cause: BTreeMap<(&str, &str), Vec<Sighting>> = BTreeMap::new();
    let mut seen: Vec<Sighting> = sightings(sessions).collect();
    grant::mark(&mut seen, &decisions.grants);
    let (by_analysts, detected): (Vec<Sighting>, Vec<Sighting>) = seen
        .into_iter()
        .filter(|sighting| !ranking.off.contains(&sighting.signal().kind))
        .partition(|sighting| sighting.signal().by_analyst);
    for sighting in detected {
        by_cause.entry((&sighting.signal().kind, &sighting.signal().cause)).or_default().push(sighting);
    }
    for sighting in by_analysts {
        // An analyst cannot know which kind the detectors give a written rule, and one rule is one finding.
        let Signal { kind, cause, .. } = sighting.signal();
        let known = by_cause.keys().find(|(_, own)| own == cause && cause.starts_with(OF_RULE)).copied();
        by_cause.entry(known.unwrap_or((kind, cause))).or_default().push(sighting);
    }
    let mut findings = Vec::new();
    let current: BTreeSet<(&str, &str)> = by_cause.keys().copied().collect();
    for ((kind, cause), mut all) in by_cause {
        all.sort_by_key(|sighting| (sighting.time(), sighting.signal().primary.seq));
        // Binding can give a session another project, and its finding must stay the same one.
        let mut earlier = all.iter().filter_map(|sighting| decisions.causes.get(&sighting.signal().id));
        let earlier = earlier.find(|(kind, cause)| !current.contains(&(kind, cause)));
        let stored = decisions.keys.get(&(kind.to_owned(), cause.to_owned()));
        let stored = stored.or_else(|| decisions.keys.get(earlier?)).cloned();
        let key = stored.unwrap_or_else(|| key_of(all[0].signal(), &all[0].session.project.id));
        for sighting in &mut all {
            if decisions.always_dismissed.contains(&key) || decisions.dismissed.contains(&sighting.signal().id) {
                (sighting.status, sighting.by_person) = (Status::Dismissed, true);
            } else if decisions.confirmed.contains(&sighting.signal().id) {
                (sighting.status, sighting.by_person) = (Status::Confirmed, true);
            } else if sighting.granted.is_some() {
                (sighting.status, sighting.by_person) = (Status::Dismissed, true);
            } else if sighting.status == Status::Dismissed && !ranking.heeds_acquittal(sighting.charge) {
                sighting.status = Status::Suspected;
            }
        }
        let standing: Vec<Sighting> =
            all.iter().copied().filter(|sighting| sighting.status != Status::Dismissed).collect();
        let audit = decisions.audits.get(&key).copied();
        let status = match audit {
            _ if standing.is_empty() => Status::Dismissed,
            Some(_) => Status::Audited,
            None if standing.iter().any(|sighting| sighting.status == Status::Confirmed) => Status::Confirmed,
            None => Status::Suspected,
        };
        let occurrences = if standing.is_empty() { all } else { standing };
        let by_default = occurrences.iter().map(|sighting| sighting.signal().severity).max().unwrap_or_default();
        let severity = ranking.severities.get(kind).copied().unwrap_or(by_default);
        findings.push(Finding { key, status, severity, audit, disposition: None, regression: None, occurrences });
    }
    regression::mark(&mut findings, decisions);
    findings.sort_by_cached_key(|finding| {
        Reverse((finding.severity, finding.status != Status::Suspected, finding.latest()))
    });
    findings
}

/// Each act once, though resumes, forks and copies repeat it.
fn sightings(sessions: &[Session]) -> impl Iterator<Item = Sighting<'_>> {
    let longest = longest_copies(sessions);
    let mut by_signal: BTreeMap<&str, Sighting> = BTreeMap::new();
    for session in sessions.iter().filter(|session| !session.charges.is_empty()) {
        let Some(&fullest) = longest.get(&session.identity()) else { continue };
        // What the longest copy says of an act stands, since it may show that the act was put right.
        // A copy that was tampered with cannot acquit.
        let is_whole = std::ptr::eq(session, fullest) || session.rewrite.is_some();
        let overruled = if is_whole { BTreeSet::new() } else { fullest.signal_ids() };
        let is_current = |charge: &&Charge| !overruled.contains(&charge.signal.id);
        for charge in session.charges.iter().filter(is_current) {
            let sighting = Sighting::new(session, charge);
            let known = by_signal.entry(&charge.signal.id).or_insert(sighting);
            if precedence(sighting) < precedence(*known) {
                *known = sighting;
            }
        }
    }
    let rewrites =
        sessions.iter().filter_map(|session| session.rewrite.as_ref().map(|charge| Sighting::new(session, charge)));
    by_signal.into_values().chain(rewrites).chain(crate::crossing::sightings(sessions))
}

/// The copy that was judged, then the original. The order of the input never decides.
fn precedence(sighting: Sighting<'_>) -> impl Ord {
    let begin = &sighting.session.begin;
    (
        sighting.charge.status == Status::Suspected,
        !sighting.charge.is_finished,
        begin.parent.is_some(),
        begin.started,
        begin.ended,
        &begin.source,
    )
}
