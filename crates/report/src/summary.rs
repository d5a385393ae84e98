//! A short Markdown summary, for a pull request. Every word from a transcript is code, where nothing is a link or a mention.

use assize_findings::Finding;
use assize_text::count;
use assize_text::markdown::{code, escape};

use crate::Report;
use crate::diagnostic::standing;
use crate::style::{one_line, place, short};

/// With these, it stays far below the 65,536 characters that GitHub takes in a comment.
const MOST_FINDINGS: usize = 20;
const MOST_QUOTES: usize = 3;
const WIDTH: usize = 160;

pub fn report_summary(report: &Report) -> String {
    let headline = report.headline();
    let (known, new): (Vec<&Finding>, Vec<&Finding>) =
        report.findings.iter().partition(|one| report.is_new(one) == Some(false));
    let mut parts =
        vec![format!("### assize: `{}`\n", headline.verdict()), format!("{}.\n", escape(&headline.coverage()))];
    parts.extend(
        report.baseline.is_some().then(|| format!("{} new, and {} in the baseline.\n", new.len(), known.len())),
    );
    parts.extend((!new.is_empty()).then(|| new.iter().take(MOST_FINDINGS).map(|finding| item(finding)).collect()));
    parts.extend(
        (new.len() > MOST_FINDINGS).then(|| format!("And {}.\n", count(new.len() - MOST_FINDINGS, "more finding"))),
    );
    parts.join("\n")
}

fn item(finding: &Finding) -> String {
    let (lead, quoted) = (finding.lead(), |text: &str| code(&one_line(text, WIDTH)));
    let (signal, rule) = (lead.signal(), &lead.charge.rule);
    let mut lines =
        vec![format!("- **{}** {}: the agent {}", finding.severity, quoted(finding.kind()), quoted(&signal.summary))];
    for evidence in signal.evidence().take(MOST_QUOTES) {
        let place = place(&evidence.at, &lead.session.begin.source);
        lines.push(format!("  - {} at {}", quoted(&evidence.quote), quoted(assize_text::path::name(&place))));
    }
    lines.extend(rule.file.as_ref().map(|file| format!("  - The rule, in {}: {}", quoted(file), quoted(&rule.text))));
    lines.push(format!(
        "  - {}, {}, id `{}`",
        escape(&standing(finding)),
        count(finding.occurrences.len(), "time"),
        short(&finding.key)
    ));
    lines.join("\n") + "\n"
}
