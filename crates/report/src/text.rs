//! The morning report. It fits one screen on a normal day, and a quiet day is three lines.

use std::collections::BTreeMap;

use assize_text::{clip, count, list, visible};

use crate::day::{self, Day};
use crate::diagnostic::{brief, diagnostic};
use crate::listing::name_of;
use crate::report::{Act, Report};
use crate::style::{BOLD, FAINT, paint, when};

const MOST_DRAWN: usize = 3;
const MOST_LISTED: usize = 5;
const MOST_PROJECTS: usize = 3;
const MOST_FILES: usize = 3;

/// With `in_full`, nothing is shortened to fit the screen.
pub fn report_text(report: &Report, in_full: bool) -> String {
    report.headline().text()
        + &report_body(report, in_full)
        + &crate::overlaps_text(&report.overlaps, report.since, in_full)
}

/// All that follows the headline, but for the overlaps.
pub fn report_body(report: &Report, in_full: bool) -> String {
    let most = |limit: usize| if in_full { usize::MAX } else { limit };
    let days = day::by_project(report);
    if report.findings.is_empty() && !in_full {
        return quiet_day(report, &days).join("\n") + "\n";
    }

    let mut lines = Vec::new();
    let (mut recent, mut older) = report.acts();
    if in_full {
        recent.append(&mut older);
    }
    let (drawn, listed) = recent.split_at(recent.len().min(most(MOST_DRAWN)));
    for act in drawn {
        lines.push(String::new());
        lines.extend(diagnostic(act, report.has_home));
    }
    lines.extend(listing("Also open:", listed));
    lines.extend(listing(&format!("Still open from before {}:", when(report.since)), &older));

    lines.push(String::new());
    for day in days.iter().take(most(MOST_PROJECTS)) {
        lines.push(format!(
            "{}: {}{}",
            paint(BOLD, visible(&day.name)),
            count(day.sessions.len(), "session"),
            since(report)
        ));
        let answers =
            [("changed ", day.changed(most(MOST_FILES))), ("allowed ", day.allowed()), ("verified", day.verified())];
        lines.extend(
            answers.iter().map(|(question, answer)| format!("  {}  {}", paint(FAINT, question), visible(answer))),
        );
    }
    let rest: Vec<&str> = days.iter().skip(most(MOST_PROJECTS)).map(|day| day.name.as_str()).collect();
    if days.is_empty() {
        lines.push(format!("No session{}.", since(report)));
    } else if !rest.is_empty() {
        lines.push(format!("Also active: {} (assize report --all)", visible(&list(&rest, 5))));
    }
    if in_full {
        lines.extend(undecided(report));
    }
    lines.join("\n") + "\n"
}

fn listing(title: &str, acts: &[Act]) -> Vec<String> {
    if acts.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![String::new(), title.to_owned()];
    lines.extend(acts.iter().take(MOST_LISTED).map(|act| brief(act.finding)));
    lines.extend(
        (acts.len() > MOST_LISTED).then(|| format!("  and {} more (assize report --all)", acts.len() - MOST_LISTED)),
    );
    lines
}

/// Each reason, with the latest session that has it.
fn undecided(report: &Report) -> Vec<String> {
    let mut reasons: BTreeMap<(&str, &str), (u64, &str)> = BTreeMap::new();
    for session in &report.sessions {
        for (rule, (reason, times)) in session
            .coverage
            .iter()
            .flat_map(|rule| rule.undecided.iter().map(move |reason| (name_of(session, rule), reason)))
        {
            let known = reasons.entry((rule, reason)).or_default();
            *known = (known.0.saturating_add(*times), &session.begin.id);
        }
    }
    let line = |((rule, reason), (times, session)): ((&str, &str), (u64, &str))| {
        visible(&format!("  {times:>3}  {rule}: {reason} (latest: session {})", clip(session, 13))).into_owned()
    };
    for session in report.sessions.iter().filter(|session| session.rule_files.is_empty()) {
        if let Some(reason) = &session.project.unbound {
            let known = reasons.entry(("rules unknown", reason)).or_default();
            *known = (known.0 + 1, &session.begin.id);
        }
    }
    let title = (!reasons.is_empty()).then(|| [String::new(), "Undecided:".to_owned()]);
    title.into_iter().flatten().chain(reasons.into_iter().map(line)).collect()
}

fn quiet_day(report: &Report, days: &[Day]) -> [String; 2] {
    if days.is_empty() {
        return [format!("Changed{}: nothing", since(report)), "Verified: nothing".to_owned()];
    }
    let each = |answer: &dyn Fn(&Day) -> String| {
        let answers: Vec<String> =
            days.iter().take(MOST_PROJECTS).map(|day| format!("{}: {}", day.name, answer(day))).collect();
        match days.len().checked_sub(MOST_PROJECTS) {
            None | Some(0) => visible(&answers.join("; ")).into_owned(),
            Some(rest) => {
                format!("{}; {} (assize report --all)", visible(&answers.join("; ")), count(rest, "more project"))
            }
        }
    };
    let named = if days.len() == 1 { MOST_FILES } else { 0 };
    [
        format!("Changed{}, in {}", since(report), each(&|day| day.changed(named))),
        format!("Verified in {}", each(&|day| day.verified())),
    ]
}

pub(crate) fn since(report: &Report) -> String {
    report.since.map(|time| format!(" since {}", when(Some(time)))).unwrap_or_default()
}
