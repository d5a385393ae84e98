//! Brings the ledger in line with the findings that follow from its sessions.

use std::collections::BTreeSet;

use assize_event::wire::Status;
use assize_findings::{Finding, Ranking, Recurrence, distinct};
use assize_home::Writer;
use assize_home::records::{Dismissal, Standing};
use jiff::Timestamp;

use crate::document;
use crate::judgement::Context;

/// Records new, changed and withdrawn findings, and mints the audits that are due. Returns their numbers.
pub fn settle(writer: &mut Writer, ranking: &Ranking) -> anyhow::Result<Vec<u64>> {
    // A kind that is switched off is still followed, so that nothing reads as withdrawn for that reason.
    let snapshot = &writer.snapshot;
    let mut findings = snapshot.findings(&ranking.with_all_on());
    let is_due = |finding: &Finding| finding.awaits_audit() && !ranking.off.contains(finding.kind());
    // An audit says how its rule has fared in all sessions.
    if snapshot.left_out.is_some() && findings.iter().any(is_due) {
        writer.widen()?;
        return settle(writer, ranking);
    }
    findings.sort_by_cached_key(|finding| (finding.occurrences[0].time(), finding.key.clone()));

    let (mut changes, mut audits) = (Vec::new(), Vec::new());
    let mut recurrences = None;
    for finding in &findings {
        let is_due = is_due(finding);
        if is_due {
            let number = writer.next_audit() + audits.len() as u64;
            let quoted: Vec<_> = finding.auditable().map(|one| (*one, snapshot.object_of(one.session))).collect();
            let recurrence =
                recurrences.get_or_insert_with(|| Recurrence::all(&distinct(&snapshot.sessions), &findings));
            let context = Context {
                recurrence: recurrence.iter().find(|own| own.rule.id == finding.lead().charge.rule.id),
                confirmations: &snapshot.ledger.confirmations,
            };
            let objects: BTreeSet<String> = quoted.iter().map(|(_, object)| (*object).to_owned()).collect();
            audits.push((finding.key.clone(), document::write(number, finding, &quoted, &context), objects));
        }
        let status = if is_due { Status::Audited } else { finding.status };
        let recorded = snapshot.ledger.findings.get(&finding.key);
        if recorded.is_none_or(|recorded| recorded.status != status) {
            let new = standing(finding, status);
            // The cause is what the key was made from, so it stays too.
            changes.push(Standing { cause: recorded.map_or(&new.cause, |recorded| &recorded.cause).clone(), ..new });
        }
    }
    let current: BTreeSet<&str> = findings.iter().map(|finding| finding.key.as_str()).collect();
    let gone = snapshot
        .ledger
        .findings
        .values()
        .filter(|recorded| recorded.status != Status::Withdrawn && !current.contains(&*recorded.finding));
    changes.extend(gone.map(|recorded| Standing {
        status: Status::Withdrawn,
        cases: Vec::new(),
        time: Timestamp::now(),
        ..recorded.clone()
    }));

    // Keys go in before the audits that name them: any prefix of the append must be a legal ledger.
    changes.iter().try_for_each(|change| writer.record(change))?;
    let first = writer.next_audit();
    for (finding, text, objects) in audits {
        writer.mint(&finding, &text, objects.into_iter().collect())?;
    }
    Ok((first..writer.next_audit()).collect())
}

fn standing(finding: &Finding, status: Status) -> Standing {
    let opinions = finding.occurrences.iter().flat_map(|sighting| &sighting.charge.opinions);
    let cases: BTreeSet<String> = opinions.map(|opinion| opinion.case.clone()).collect();
    let (kind, cause) = (finding.kind().to_owned(), finding.lead().signal().cause.clone());
    Standing {
        finding: finding.key.clone(),
        kind,
        cause,
        status,
        cases: cases.into_iter().collect(),
        signal: finding
            .occurrences
            .first()
            .filter(|first| first.charge.rule.file.is_some())
            .map(|first| first.signal().id.clone()),
        time: Timestamp::now(),
    }
}

/// A person's decision on a finding's occurrences so far, or on all to come.
pub fn dismiss(finding: &Finding, reason: String, always: bool) -> Dismissal {
    let signals = finding.occurrences.iter().map(|sighting| sighting.signal().id.clone()).collect();
    Dismissal { finding: finding.key.clone(), signals, always, reason, time: Timestamp::now() }
}
