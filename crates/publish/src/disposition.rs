//! The maintainer's answers, checked as a whole before any is recorded.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use assize_findings::Ranking;
use assize_home::Snapshot;
use assize_home::records::Disposition;
use jiff::Timestamp;
use serde::Deserialize;

use crate::Sink;

/// After one of these, the same fault is a regression.
const FIXES: [&str; 7] =
    ["fixed", "engine-fix", "adapter-fix", "harness-fix", "test-only", "documentation-only", "model-guidance"];
/// These say that the finding is no fault.
const REJECTIONS: [&str; 3] = ["rejected", "rejected-finding", "not-applicable"];
const OTHERS: [&str; 5] = ["accepted", "confirmed-protocol-defect", "no-change", "duplicate", "superseded"];

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub audit_number: u64,
    pub disposition: String,
    pub fixed_at: Option<Timestamp>,
    pub fix_version: Option<String>,
    pub work_id: Option<String>,
    pub receipt_id: Option<String>,
}

pub fn rows(text: &str) -> anyhow::Result<Vec<Row>> {
    #[derive(Deserialize)]
    struct File {
        dispositions: Vec<Row>,
    }
    Ok(serde_json::from_str::<File>(text).context("this is not {\"dispositions\": [...]}")?.dispositions)
}

/// Those that are news. With a `sink`, the rows have that sink's numbers.
pub fn dispositions(rows: &[Row], sink: Option<&Sink>, snapshot: &Snapshot) -> anyhow::Result<Vec<Disposition>> {
    let (ledger, findings, now) = (&snapshot.ledger, snapshot.findings(&Ranking::default()), Timestamp::now());
    let mut by_audit: BTreeMap<u64, Disposition> = BTreeMap::new();
    for row in rows {
        let (typed, word) = (row.audit_number, row.disposition.to_lowercase().replace('_', "-"));
        let number = match sink {
            Some(sink) => {
                let delivery =
                    ledger.deliveries.iter().find(|one| one.done && one.number == typed && one.place == sink.place());
                delivery.with_context(|| format!("nothing was delivered to {} as number {typed}", sink.name))?.audit
            }
            None => typed,
        };
        let audit = ledger
            .audits
            .iter()
            .find(|audit| audit.number == number)
            .with_context(|| format!("there is no audit {typed}: `assize status` says how many there are"))?;
        let known = [&FIXES[..], &REJECTIONS, &OTHERS].concat();
        ensure!(
            known.contains(&word.as_str()),
            "`{}` is no disposition; there are: {}",
            row.disposition,
            known.join(", ")
        );
        let is_fix = FIXES.contains(&word.as_str());
        ensure!(is_fix || row.fixed_at.is_none(), "`{word}` is no fix, so it takes no time");

        let last = ledger.dispositions.iter().rfind(|one| one.audit == number);
        let masked = |text: &Option<String>| text.as_deref().map(|text| assize_secrets::mask(text).into_owned());
        let mut own = Disposition {
            audit: number,
            fixed: row.fixed_at,
            dismisses: Vec::new(),
            fix_version: masked(&row.fix_version),
            work_id: masked(&row.work_id),
            receipt_id: masked(&row.receipt_id),
            disposition: word,
            time: now,
        };
        // The same file again must not move a fix past the regressions that have been seen since.
        let same = last.filter(|last| (&last.disposition, &last.fix_version) == (&own.disposition, &own.fix_version));
        own.fixed = own.fixed.or(same.and_then(|last| last.fixed)).or(is_fix.then_some(now));
        if REJECTIONS.contains(&own.disposition.as_str()) {
            let sightings =
                findings.iter().filter(|finding| finding.key == audit.finding).flat_map(|finding| &finding.occurrences);
            let all = || sightings.map(|sighting| sighting.signal().id.clone()).collect();
            own.dismisses = same.map_or_else(all, |last| last.dismisses.clone());
        }
        if by_audit.insert(number, own.clone()).is_some_and(|other| other != own) {
            bail!("two rows say different things of audit {typed}");
        }
    }
    let is_news = |own: &Disposition| {
        let last = ledger.dispositions.iter().rfind(|one| one.audit == own.audit);
        last.is_none_or(|last| Disposition { time: now, ..last.clone() } != *own)
    };
    Ok(by_audit.into_values().filter(is_news).collect())
}
