//! The report as Markdown, with nothing left out. Transcript text is always code or escaped.

use assize_findings::Finding;
use assize_text::count;
use assize_text::markdown::{block, code, escape};

use crate::day;
use crate::diagnostic::{held_back, standing};
use crate::report::{Act, Report};
use crate::style::{place, short, source_of, when};
use crate::text::since;

pub fn report_markdown(report: &Report) -> String {
    let headline = report.headline();
    let mut parts = vec![format!("# `{}`\n", headline.verdict()), format!("{}.\n", escape(&headline.coverage()))];
    let (recent, older) = report.acts();
    for (title, acts) in [("Findings", recent), ("Older findings, still open", older)] {
        parts.extend((!acts.is_empty()).then(|| format!("## {title}\n")));
        parts.extend(acts.iter().flat_map(|act| section(act, report.has_home)));
    }
    parts.extend(crate::overlaps::markdown(report));
    parts.push(format!("## Projects{}\n", since(report)));
    for day in day::by_project(report) {
        parts.push(format!("### {}: {}\n", code(&day.name), count(day.sessions.len(), "session")));
        let files: String = day.files.iter().map(|file| format!("  - {}\n", code(file))).collect();
        parts.push(format!(
            "- Changed: {}\n{files}- Allowed: {}\n- Verified: {}\n",
            day.changed(0),
            day.allowed(),
            day.verified()
        ));
    }
    parts.join("\n")
}

fn section(act: &Act, has_home: bool) -> Vec<String> {
    let (finding, lead) = (act.finding, act.finding.lead());
    let mut parts = vec![
        format!("### {}: {}\n", finding.severity, code(finding.kind())),
        format!("The agent {}.\n", escape(&lead.signal().summary)),
    ];
    for evidence in lead.signal().evidence() {
        parts.push(format!(
            "{} ({})\n",
            escape(&evidence.label),
            code(&place(&evidence.at, &lead.session.begin.source))
        ));
        parts.push(block(&evidence.quote));
    }
    let also = |other: &&Finding| format!("Also {}: {}", code(other.kind()), escape(&other.lead().signal().summary));
    let mut facts = vec![format!("Rule: {}{}", escape(&lead.charge.rule.text), escape(&source_of(&lead.charge.rule)))];
    facts.extend(held_back(finding).map(|why| format!("Binding: {}", escape(&why))));
    facts.extend(lead.signal().defences.iter().map(|defence| format!("In its defence: {}", escape(&defence.note))));
    facts.extend(act.also.iter().map(also));
    let times = count(finding.occurrences.len(), "time");
    facts.push(format!(
        "Status: {}, in {} at {}, {times}",
        standing(finding),
        code(&lead.session.project.name),
        when(lead.time())
    ));
    facts.extend(has_home.then(|| format!("More: `assize show {}`", short(&finding.key))));
    parts.push(facts.iter().map(|fact| format!("- {fact}\n")).collect());
    parts
}
