//! `assize report`, and the report that ends `assize run`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, bail};
use assize_desk::{kinds, overlaps};
use assize_event::wire::Skipped;
use assize_event::{Item, read_stream};
use assize_findings::{Decisions, Finding, Ranking, Session, distinct, fold};
use assize_home::{Home, Snapshot};
use assize_report::{Baseline, Filter, Report};

use crate::args::{self, ReportFormat};
use crate::exit::{Done, Outcome};
use crate::output;
use crate::overview::Overview;

const MOST_BASELINE_BYTES: u64 = 1 << 30;

pub fn report(args: &args::Report) -> Outcome {
    let open_home = || {
        let home = Home::open(args.home.dir.as_deref())?;
        anyhow::Ok((assize_desk::ranking(&home)?, home))
    };
    let Some(file) = &args.file else {
        let (ranking, home) = open_home()?;
        return match is_usual(&args.view) {
            true => Overview::of(&home, &ranking)?.print(0, args.view.fail_on),
            false => of_home(&home, &home.snapshot()?, &ranking, Vec::new(), &args.view),
        };
    };
    // A stream stands alone, unless a home is named whose config, decisions and claims should apply to it.
    let (ranking, home) = match args.home.dir {
        Some(_) => open_home().and_then(|(ranking, home)| Ok((ranking, Some((home.clone(), home.ledger()?)))))?,
        None => (Ranking::default(), None),
    };
    let decisions = home.as_ref().map_or_else(Decisions::default, |(_, ledger)| ledger.decisions());
    let (sessions, skipped) = sessions_in(file)?;
    let filter = view_filter(&args.view, &sessions)?;
    let overlaps = overlaps::among(&distinct(&sessions), home.as_ref().map(|(home, ledger)| (home, ledger)))?;
    let report = Report::new(&sessions, fold(&sessions, &decisions, &ranking), &ranking, &filter)
        .with_overlaps(overlaps, &filter);
    print(Report { skipped, has_home: false, ..report }, &args.view)
}

/// Whether it asks for the report that an [`Overview`] has.
pub fn is_usual(view: &args::View) -> bool {
    let args::View { format, all, scope: args::Scope { since, project, agent }, kind, severity, baseline, fail_on: _ } =
        view;
    let is_filtered = since.is_some() || severity.is_some() || [project, agent, kind].iter().any(|own| !own.is_empty());
    matches!(format, ReportFormat::Text) && !all && !is_filtered && baseline.is_none()
}

/// A stream's sessions, and the files that gave none.
pub fn sessions_in(file: &Path) -> anyhow::Result<(Vec<Session>, Vec<Skipped>)> {
    let (mut sessions, mut skipped) = (Vec::new(), Vec::new());
    read_stream(
        output::open_stream(Some(file))?,
        |frame| Session::of(&frame),
        |item| {
            match item {
                Item::Frame(session) => sessions.push(session),
                Item::End(end) => skipped.extend(end.data()?.skipped),
            }
            anyhow::Ok(())
        },
    )?;
    crate::privacy::sharing::learn(&sessions);
    Ok((sessions, skipped))
}

pub fn of_home(
    home: &Home,
    snapshot: &Snapshot,
    ranking: &Ranking,
    skipped: Vec<Skipped>,
    view: &args::View,
) -> Outcome {
    let filter = view_filter(view, &snapshot.sessions)?;
    let overlaps = overlaps::among(&distinct(&snapshot.sessions), Some((home, &snapshot.ledger)))?;
    let report =
        Report::new(&snapshot.sessions, snapshot.findings(ranking), ranking, &filter).with_overlaps(overlaps, &filter);
    print(Report { skipped, rewrites: snapshot.ledger.rewrites().count(), ..report }, view)
}

fn view_filter(view: &args::View, sessions: &[Session]) -> anyhow::Result<Filter> {
    Ok(Filter { kinds: view.kind.clone(), severity: view.severity, ..filter(&view.scope, sessions)? })
}

fn baseline(path: &Path) -> anyhow::Result<Baseline> {
    let read = || {
        let text = assize_text::decode::text(std::fs::File::open(path)?, MOST_BASELINE_BYTES)?;
        Baseline::of(&serde_json::from_str(&text)?).context("it is no report of assize's")
    };
    read().with_context(|| {
        format!("cannot use the baseline {} (make one with `assize report --format json`)", path.display())
    })
}

fn print(report: Report, view: &args::View) -> Outcome {
    let baseline = view.baseline.as_deref().map(baseline).transpose()?;
    let report = &Report { baseline: baseline.as_ref(), ..report };
    let explain = |name: &str| {
        kinds::all().find(|kind| kind.name == name).map(|kind| [kind.what, kind.why].join(" ")).unwrap_or_default()
    };
    match view.format {
        ReportFormat::Text => output::print(&assize_report::report_text(report, view.all))?,
        ReportFormat::Markdown => output::print(&assize_report::report_markdown(report))?,
        ReportFormat::Html => output::print(&assize_report::html::report_html(report))?,
        ReportFormat::Summary => output::print(&assize_report::report_summary(report))?,
        ReportFormat::Sarif => output::print_json(&assize_report::report_sarif(report, &explain))?,
        ReportFormat::Json => output::print_json(&assize_report::report_json(report))?,
    }
    let new: Vec<&Finding> = report.findings.iter().filter(|finding| report.is_new(finding) != Some(false)).collect();
    if baseline.is_some() {
        let ids: Vec<&str> = new.iter().map(|finding| assize_text::clip(&finding.key, 8)).collect();
        let named = if ids.is_empty() { String::new() } else { format!(" ({})", assize_text::list(&ids, 10)) };
        output::message(&format!(
            "{} new{named}, and {} in the baseline",
            new.len(),
            report.findings.len() - new.len()
        ));
    }
    let fails = view.fail_on.is_some_and(|least| new.iter().any(|finding| finding.severity >= least));
    Ok(if fails { Done::WithFindings } else { Done::Well })
}

/// A name that no session has is an error: a mistyped filter must not read as a quiet day.
pub fn filter(scope: &args::Scope, sessions: &[Session]) -> anyhow::Result<Filter> {
    let check = |flag: &str, name: &String, alone: Filter, name_of: fn(&Session) -> &str| {
        if !sessions.iter().any(|session| alone.allows_session(session)) {
            let known: Vec<&str> = sessions.iter().map(name_of).collect::<BTreeSet<_>>().into_iter().collect();
            bail!("no session matches --{flag} {name}; there are: {}", assize_text::list(&known, 20));
        }
        Ok(())
    };
    for name in &scope.project {
        check("project", name, Filter { projects: vec![name.clone()], ..Filter::default() }, |session| {
            &session.project.name
        })?;
    }
    for name in &scope.agent {
        check("agent", name, Filter { agents: vec![name.clone()], ..Filter::default() }, |session| {
            &session.begin.format
        })?;
    }
    Ok(Filter {
        projects: scope.project.clone(),
        agents: scope.agent.clone(),
        since: scope.since.unwrap_or_default(),
        ..Filter::default()
    })
}
