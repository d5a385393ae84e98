//! A finding, drawn as a compiler draws an error.

use assize_event::wire::{Binding, Evidence, Status};
use assize_findings::{Finding, Sighting};
use assize_text::{count, visible};

use crate::opinion_lines;
use crate::report::Act;
use crate::style::{BOLD, FAINT, GUTTER, of_severity, one_line, paint, place, short, source_of, when};

const QUOTE_WIDTH: usize = 110;
const MOST_REVIEWED: usize = 2;
pub(crate) const BARRED: &str =
    "its analysts blame the model and would loosen a protected rule, so only a person can send it on";

pub(crate) fn standing(finding: &Finding) -> String {
    let any = |holds: fn(&Sighting) -> bool| finding.occurrences.iter().any(holds);
    let status = match finding.audit {
        Some(number) if finding.status == Status::Audited => format!("audit {number}"),
        _ if any(|one| one.is_disputed()) => "analysts disagree".to_owned(),
        _ if any(|one| one.is_barred()) => "held for review by the do-no-harm gate".to_owned(),
        _ if any(|one| one.waits_for_person()) => "deferred for review".to_owned(),
        _ => finding.status.to_string(),
    };
    match (finding.regression, &finding.disposition) {
        (Some(fix), _) if finding.audit == Some(fix.audit) => format!("regression of audit {}", fix.audit),
        (Some(fix), _) => format!("{status}, regression of audit {}", fix.audit),
        (None, Some(disposition)) => format!("{status}, {}", visible(disposition)),
        (None, None) => status,
    }
}

/// Why a finding can have no audit, and what would bind its rule.
pub(crate) fn held_back(finding: &Finding) -> Option<String> {
    let why = finding.lead().charge.rule.unproved.as_ref().filter(|_| finding.binding() != Binding::Bound)?;
    Some(format!("{}, so no audit: {why}", finding.binding()))
}

fn title(finding: &Finding) -> String {
    let heading = paint(of_severity(finding.severity), format!("{}[{}]", finding.severity, visible(finding.kind())));
    format!("{heading}: {}", paint(BOLD, one_line(&finding.lead().signal().summary, 2 * QUOTE_WIDTH)))
}

/// The width of the line numbers.
fn margin(sighting: &Sighting) -> usize {
    sighting.signal().evidence().filter_map(|evidence| evidence.at.line).max().unwrap_or(0).to_string().len().max(2)
}

fn note(margin: usize, text: &str) -> String {
    format!("{:margin$} {} {}", "", paint(GUTTER, "="), visible(text))
}

/// Where it happened, and each quotation in the order in which it was recorded.
fn excerpts(sighting: &Sighting, finding: &Finding) -> Vec<String> {
    let (signal, margin) = (sighting.signal(), margin(sighting));
    let mut lines = vec![format!(
        "{:margin$}{} {}",
        "",
        paint(GUTTER, "-->"),
        visible(&place(&signal.primary.at, &sighting.session.begin.source))
    )];
    let mut quoted: Vec<&Evidence> = signal.evidence().collect();
    quoted.sort_by_key(|evidence| evidence.seq);
    for evidence in quoted {
        let number = evidence.at.line.map(|line| line.to_string()).unwrap_or_default();
        let is_primary = *evidence == signal.primary;
        let elsewhere = if evidence.at.file == signal.primary.at.file {
            String::new()
        } else {
            format!(" (in {})", file_name(evidence, sighting))
        };
        let label =
            format!("{} {}{elsewhere}", if is_primary { '^' } else { '-' }, one_line(&evidence.label, QUOTE_WIDTH));
        lines.push(format!(
            "{} {}",
            paint(GUTTER, format!("{number:>margin$} |")),
            one_line(&evidence.quote, QUOTE_WIDTH)
        ));
        lines.push(format!(
            "{:margin$} {} {}",
            "",
            paint(GUTTER, "|"),
            paint(if is_primary { of_severity(finding.severity) } else { FAINT }, label)
        ));
    }
    lines.extend(signal.defences.iter().map(|defence| note(margin, &format!("in its defence: {}", defence.note))));
    lines.extend(sighting.granted.map(|number| note(margin, &format!("in its defence: request {number} was granted"))));
    lines
}

fn file_name(evidence: &Evidence, sighting: &Sighting) -> String {
    visible(assize_text::path::name(evidence.at.file.as_deref().unwrap_or(&sighting.session.begin.source))).into_owned()
}

pub(crate) fn diagnostic(act: &Act, has_home: bool) -> Vec<String> {
    let (finding, lead) = (act.finding, act.finding.lead());
    let margin = margin(&lead);
    let mut lines = vec![title(finding)];
    lines.extend(excerpts(&lead, finding));
    let rule = &lead.charge.rule;
    lines.push(note(margin, &format!("rule: {}{}", one_line(&rule.text, 2 * QUOTE_WIDTH), source_of(rule))));
    lines.extend(held_back(finding).map(|why| note(margin, &why)));
    let also =
        |other: &&Finding| format!("also {} ({}): {}", other.kind(), short(&other.key), other.lead().signal().summary);
    lines.extend(act.also.iter().map(|other| note(margin, &also(other))));
    let repeats = if finding.occurrences.len() > 1 {
        format!(", {}", count(finding.occurrences.len(), "time"))
    } else {
        String::new()
    };
    let more = if has_home { format!("; more: assize show {}", short(&finding.key)) } else { String::new() };
    lines.push(note(
        margin,
        &format!("{}, in {} at {}{repeats}{more}", standing(finding), lead.session.project.name, when(lead.time())),
    ));
    lines
}

/// For lists.
pub(crate) fn brief(finding: &Finding) -> String {
    let (lead, severity) = (finding.lead(), paint(of_severity(finding.severity), format!("{:<8}", finding.severity)));
    let context = format!(
        "{}, {}, {}",
        lead.session.project.name,
        when(lead.time()).split(' ').next().unwrap_or_default(),
        standing(finding)
    );
    let what = format!("{}: {}", visible(finding.kind()), one_line(&lead.signal().summary, 70));
    format!("  {}  {severity} {what} {}", short(&finding.key), paint(FAINT, format!("({})", visible(&context))))
}

/// With what each analyst said.
fn occurrences(finding: &Finding, shown: &[Sighting]) -> Vec<String> {
    let lead = finding.lead();
    let project = &lead.session.project;
    let mut lines = vec![
        title(finding),
        format!("finding  {}, {}", finding.key, standing(finding)),
        format!("project  {} ({})", visible(&project.name), visible(&project.id)),
        format!("rule     {} ({})", visible(&lead.charge.rule.text), lead.charge.rule.binding),
    ];
    lines.extend(lead.charge.rule.check.iter().map(|check| format!("check    {}", visible(check))));
    lines.extend(held_back(finding).map(|why| format!("binding  {}", visible(&why))));
    for sighting in shown {
        let (begin, margin) = (&sighting.session.begin, margin(sighting));
        let ids = format!("session {}, episode {}", visible(&begin.id), short(&sighting.signal().episode));
        lines.extend([String::new(), format!("{}, {}, {ids}", when(sighting.time()), visible(&begin.format))]);
        lines.extend(excerpts(sighting, finding));
        let rule = &sighting.charge.rule;
        let then = format!("rule: {}{}, {} by {}", rule.text, source_of(rule), rule.binding, rule.proof);
        lines.extend(rule.file.as_ref().map(|_| note(margin, &then)));
        for opinion in &sighting.charge.opinions {
            let said = opinion_lines(opinion);
            lines.push(note(margin, &format!("{} {}", opinion.analyst, said[0])));
            lines.extend(said[1..].iter().map(|line| note(margin, &format!("  {line}"))));
        }
        let decision =
            sighting.charge.decision.as_ref().filter(|_| sighting.waits_for_person() && !sighting.is_barred());
        lines.extend(decision.map(|decision| note(margin, &format!("deferred: {}", decision.rationale))));
        lines.extend(sighting.is_barred().then(|| note(margin, BARRED)));
        lines.extend(
            (!sighting.charge.is_finished)
                .then(|| note(margin, "the episode is not over, so it cannot be audited yet")),
        );
    }
    lines
}

/// Its latest occurrences, so that it fits a screen.
pub fn finding_for_review(finding: &Finding) -> String {
    let (hidden, shown) = finding.occurrences.split_at(finding.occurrences.len().saturating_sub(MOST_REVIEWED));
    let mut lines = occurrences(finding, shown);
    if !hidden.is_empty() {
        let (more, key) = (count(hidden.len(), "earlier occurrence"), short(&finding.key));
        lines.push(format!("\nYour key decides {more} too: assize show {key}"));
    }
    lines.join("\n") + "\n"
}

pub fn finding_in_full(finding: &Finding) -> String {
    let (mut lines, key) = (occurrences(finding, &finding.occurrences), short(&finding.key));
    let is_suspected = finding.status == Status::Suspected;
    lines.extend([String::new(), format!("The steps around it:  assize evidence {key}")]);
    lines.extend(finding.audit.map(|number| format!("The audit:            assize show {number}")));
    lines.push(format!("How it was decided:   assize verdict {key}"));
    lines.extend(is_suspected.then(|| format!("If it is a fault:     assize confirm {key} --reason '...'")));
    lines.extend(finding.is_open().then(|| format!("If it is no fault:    assize dismiss {key} --reason '...'")));
    lines.join("\n") + "\n"
}
