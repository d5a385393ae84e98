//! Where sessions ran into one another, with the evidence of both sides.

use std::collections::BTreeSet;

use assize_event::wire::Severity;
use assize_overlap::{Kind, Meeting, Overlap, Overlaps, Side};
use assize_text::markdown::{block, code, escape};
use assize_text::{count, list, visible};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::style::{BOLD, FAINT, GUTTER, of_severity, one_line, paint, short, when};
use crate::{Filter, Report};

const MOST_DRAWN: usize = 3;
const WIDTH: usize = 110;

impl<'a> Report<'a> {
    /// Keeps those of the chosen sessions. A filter for findings asks for nothing else.
    pub fn with_overlaps(self, mut overlaps: Overlaps, filter: &Filter) -> Report<'a> {
        let chosen: BTreeSet<&String> = self.sessions.iter().map(|session| &session.begin.id).collect();
        let is_chosen = |side: &Side| side.session.as_ref().is_some_and(|session| chosen.contains(session));
        let is_wanted = filter.kinds.is_empty() && filter.severity.is_none();
        overlaps.found.retain(|overlap| is_wanted && overlap.files.iter().flat_map(|file| &file.sides).any(is_chosen));
        Report { overlaps, ..self }
    }
}

pub(crate) fn name(kind: Kind) -> String {
    json!(kind).as_str().unwrap_or_default().to_owned()
}

fn who(side: &Side) -> String {
    match (&side.claim, &side.session) {
        (None, Some(session)) => format!("session {}", short(session)),
        _ => side.agent.clone(),
    }
}

pub(crate) fn summary(overlap: &Overlap) -> String {
    let Some(Meeting { sides: [first, second], .. }) = overlap.files.first() else { return String::new() };
    let files = list(&overlap.files.iter().map(|file| &file.path).collect::<Vec<_>>(), 2);
    let (first, second) = (who(first), who(second));
    match overlap.kind {
        Kind::Reverted => format!("{second} reverted the work of {first} in {files}"),
        Kind::Overwritten => format!("{second} overwrote the work of {first} in {files}"),
        Kind::BothWrote => format!("{first} and {second} were at work together, and both wrote {files}"),
        Kind::ClaimedByAnother => format!("{second} wrote {files}, which {first} had claimed"),
        Kind::OutsideClaim => format!("{second} wrote {files}, outside what it had claimed as {first}"),
        Kind::MergeToCome => format!("{first} and {second} changed {files} in two checkouts: a merge to come"),
    }
}

/// Who did what and when, and where that is on record.
pub(crate) fn account(side: &Side, kind: Kind) -> (String, String) {
    let target = if kind == Kind::MergeToCome { format!(" {}", side.target) } else { String::new() };
    let place = match (&side.file, side.line, &side.step) {
        (Some(file), Some(line), _) => format!("{file}:{line}"),
        (Some(file), _, step) => format!("{file}, step {}", step.as_deref().unwrap_or_default()),
        _ => format!("claim {}", side.claim.as_deref().unwrap_or_default()),
    };
    (format!("{} {}{target} at {}", who(side), side.did, when(Some(side.time))), place)
}

/// Nothing if there is none. With `in_full`, the older and the intended ones too.
pub fn overlaps_text(overlaps: &Overlaps, since: Option<Timestamp>, in_full: bool) -> String {
    let is_news = |overlap: &&Overlap| in_full || !overlap.intended && Some(overlap.time) >= since;
    let shown: Vec<&Overlap> = overlaps.found.iter().filter(is_news).collect();
    let drawn = &shown[..if in_full { shown.len() } else { shown.len().min(MOST_DRAWN) }];
    let mut lines = Vec::new();
    for overlap in drawn {
        let heading = paint(of_severity(Severity::Medium), format!("overlap[{}]", name(overlap.kind)));
        let intended = if overlap.intended { " (intended)" } else { "" };
        let title = paint(BOLD, one_line(&summary(overlap), 2 * WIDTH));
        lines.extend([String::new(), format!("{heading}: {title}{intended}")]);
        for file in overlap.files.iter().take(if in_full { usize::MAX } else { 1 }) {
            lines.extend((overlap.files.len() > 1).then(|| format!("  {}", visible(&file.path))));
            for side in &file.sides {
                let ((deed, place), bar) = (account(side, overlap.kind), paint(GUTTER, "|"));
                lines.push(format!("  {} {}", paint(GUTTER, "-->"), visible(&place)));
                lines.extend((!side.quote.is_empty()).then(|| format!("   {bar} {}", one_line(&side.quote, WIDTH))));
                lines.push(format!("   {bar} {}", paint(FAINT, format!("- {}", one_line(&deed, 2 * WIDTH)))));
            }
        }
    }
    if shown.len() > drawn.len() {
        lines.push(format!("  and {} (assize report --all)", count(shown.len() - drawn.len(), "more overlap")));
    }
    if in_full && overlaps.not_compared > 0 {
        let sessions = count(overlaps.not_compared, "session");
        lines.extend([String::new(), format!("Not compared for overlaps, for lack of times or folders: {sessions}")]);
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

pub(crate) fn markdown(report: &Report) -> Vec<String> {
    let mut parts = Vec::from_iter((!report.overlaps.found.is_empty()).then(|| "## Overlaps\n".to_owned()));
    for overlap in &report.overlaps.found {
        let intended = if overlap.intended { ", intended" } else { "" };
        parts.push(format!("### {} in {}{intended}\n", code(&name(overlap.kind)), code(&overlap.project_name)));
        parts.push(format!("{}.\n", escape(&summary(overlap))));
        for (file, side) in overlap.files.iter().flat_map(|file| file.sides.iter().map(move |side| (file, side))) {
            let (deed, place) = account(side, overlap.kind);
            parts.push(format!("{}: {} ({})\n", code(&file.path), escape(&deed), code(&place)));
            parts.extend((!side.quote.is_empty()).then(|| block(&side.quote)));
        }
    }
    parts
}

/// Every overlap, whatever its age.
pub(crate) fn json(report: &Report) -> Value {
    let one = |overlap: &Overlap| {
        let mut value = json!(overlap);
        value["summary"] = summary(overlap).into();
        value["recent"] = report.is_recent(Some(overlap.time)).into();
        value
    };
    report.overlaps.found.iter().map(one).collect()
}
