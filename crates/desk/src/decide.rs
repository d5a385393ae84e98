//! A person's decision on a finding, which outranks every analyst's.

use assize_event::wire::Binding;
use assize_findings::{Finding, Ranking};
use assize_hand::{Decision, Way};
use assize_home::Home;
use assize_home::records::{Confirmation, Dismissal};
use assize_text::count;

pub struct Decided {
    /// What was recorded, in a line.
    pub receipt: String,
    /// The audits that followed.
    pub minted: Vec<u64>,
    /// Why a confirmation gave no audit.
    pub no_audit: Option<&'static str>,
}

/// It covers the occurrences that the person was told of, and none that have come since.
pub fn finding(
    home: &Home,
    ranking: &Ranking,
    finding: &Finding,
    confirms: bool,
    reason: &str,
    way: Way,
) -> anyhow::Result<Decided> {
    let Dismissal { finding: key, signals, reason, time, .. } =
        assize_audit::dismiss(finding, assize_secrets::mask(reason).into_owned(), false);
    let receipt = format!(
        "{} {key} ({}): {}",
        if confirms { "confirmed" } else { "dismissed" },
        finding.kind(),
        count(signals.len(), "occurrence")
    );
    let mut writer = home.write(Vec::new())?;
    match confirms {
        true => writer.record(&Confirmation { finding: key, signals, reason, time })?,
        false => {
            let dismissal = Dismissal { finding: key, signals, always: false, reason, time };
            writer = way.clear(writer, &Decision::of(&dismissal)?)?;
            writer.record(&dismissal)?;
        }
    }
    let minted = assize_audit::settle(&mut writer, ranking)?;
    writer.commit(&[])?;
    let no_audit = (confirms && minted.is_empty() && finding.audit.is_none()).then(|| why_no_audit(finding));
    Ok(Decided { receipt, minted, no_audit })
}

fn why_no_audit(finding: &Finding) -> &'static str {
    let bound = finding.occurrences.iter().filter(|one| one.charge.rule.binding == Binding::Bound);
    match bound.map(|one| one.charge.is_finished).max() {
        None => "no audit: its rule is not BOUND",
        Some(false) => "no audit until its episode is over",
        Some(true) => "no audit until it is confirmed in a second session, or its kind is ranked `high`",
    }
}
