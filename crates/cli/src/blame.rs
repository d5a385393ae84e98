//! `assize blame`: the session behind a commit.

use std::path::Path;

use anyhow::Context;
use assize_desk::blame::{self, Blame, Proof};
use assize_event::wire::Evidence;
use assize_findings::Finding;
use assize_report::{Filter, FindingData, Report, SessionData, place, tests_in_words, when};
use assize_text::{clip, visible};
use serde_json::json;

use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome};
use crate::{inspect, output};

pub fn blame(args: &args::Blame) -> Outcome {
    let (home, snapshot, ranking) = inspect::open(&args.home)?;
    let is_hash = args.commit.len() >= 7 && args.commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    let commit = match assize_authority::commit(args.repo.as_deref().unwrap_or(Path::new(".")), &args.commit) {
        // A transcript may show a commit that no repository here has.
        Err(_) if is_hash && args.repo.as_ref().is_none_or(|repo| repo.is_dir()) => None,
        commit => Some(commit?),
    };
    let hash = commit.as_ref().map_or_else(|| args.commit.to_lowercase(), |commit| commit.hash.clone());
    let found = blame::find(&home, &snapshot, &hash, commit.as_ref())?.with_context(|| {
        format!("no session in the home made {}: if an agent did, `assize run` reads its transcript", clip(&hash, 12))
    })?;
    let report = Report::new(&snapshot.sessions, snapshot.findings(&ranking), &ranking, &Filter::default());
    let is_own =
        |finding: &&Finding| finding.occurrences.iter().any(|one| one.session.begin.id == found.session.begin.id);
    let findings: Vec<&Finding> = report.findings.iter().filter(is_own).collect();
    let subject = commit.map(|commit| assize_secrets::mask(&commit.subject).into_owned());
    if args.format == ListFormat::Text {
        let title = format!("commit {} {}", clip(&hash, 12), subject.unwrap_or_default());
        return output::print(&text(title.trim_end(), &found, &findings)).map(|()| Done::Well);
    }
    let made = &found.made;
    let checks: Vec<_> =
        made.checks.iter().map(|(command, passed)| json!({"command": command, "passed": passed})).collect();
    output::print_json(&json!({
        "commit": hash,
        "subject": subject,
        "proof": found.proof,
        "by_agent": made.is_agents,
        "command": made.command,
        "session": SessionData::of(found.session),
        "verified": {"tests": made.tests, "last_run": made.last_run, "checks": checks},
        "findings": findings.iter().map(|finding| FindingData::of(finding, &report)).collect::<Vec<_>>(),
    }))?;
    Ok(Done::Well)
}

fn text(title: &str, Blame { session, proof, made }: &Blame, findings: &[&Finding]) -> String {
    let begin = &session.begin;
    let quoted = |evidence: &Evidence| clip(evidence.quote.lines().next().unwrap_or_default(), 100).to_owned();
    let agent =
        [Some(&begin.format), begin.model.as_ref()].into_iter().flatten().cloned().collect::<Vec<_>>().join(", ");
    let shown = match proof {
        Proof::Hash => "git printed its hash",
        Proof::TimeAndSubject => "the command has its subject, and ran at its time",
    };
    let mut rows = vec![
        ("session", format!("{} ({agent}), in {}", begin.id, session.project.name)),
        (
            "made",
            format!(
                "at {}, by {}: {shown}",
                when(made.command.at.time),
                if made.is_agents { "the agent" } else { "the person" }
            ),
        ),
        ("", place(&made.command.at, &begin.source)),
        ("verified", tests_in_words(made.tests).to_owned()),
    ];
    rows.extend(made.last_run.iter().map(|run| ("", format!("{}: {}", run.label, quoted(run)))));
    let ending = |passed: Option<bool>| passed.map_or("ran", |passed| if passed { "passed" } else { "failed" });
    rows.extend(made.checks.iter().map(|(command, passed)| ("", format!("{}: {}", ending(*passed), quoted(command)))));
    rows.extend(findings.is_empty().then(|| ("findings", "none is open in that session".to_owned())));
    for (finding, label) in findings.iter().zip(["findings"].into_iter().chain(std::iter::repeat(""))) {
        let own = || finding.occurrences.iter().copied().filter(|one| one.session.begin.id == begin.id);
        let (own, moment) = match own().find(|one| one.signal().primary.step == made.command.step) {
            Some(own) => (own, "at this commit"),
            None => (own().next().unwrap_or_else(|| finding.lead()), "elsewhere in the session"),
        };
        let (severity, kind, key) = (finding.severity, finding.kind(), clip(&finding.key, 8));
        rows.push((label, format!("{severity}[{kind}]: {} ({moment}; assize show {key})", own.signal().summary)));
    }
    let rows: String = rows.iter().map(|(label, words)| format!("  {label:<9} {}\n", visible(words))).collect();
    format!("{}\n{rows}", visible(title))
}
