//! Commands that read a home. None of them makes one, or changes a byte of it.

use std::io;

use assize_event::{StreamWriter, map_ordered};
use assize_findings::{Ranking, Session};
use assize_home::{Home, Snapshot};
use assize_report::{Filter, Report, Since, when};
use assize_text::{count, visible};
use serde_json::json;

use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome};
use crate::output;
use crate::overview::Overview;

/// The weight of a frame that is on its way from the archive to the output.
const TYPICAL_FRAME_BYTES: usize = 2 << 20;

pub fn open(flag: &args::HomeFlag) -> anyhow::Result<(Home, Snapshot, Ranking)> {
    let home = Home::open(flag.dir.as_deref())?;
    let (snapshot, ranking) = (home.snapshot()?, assize_desk::ranking(&home)?);
    Ok((home, snapshot, ranking))
}

pub fn status(args: &args::Status) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let Overview { headline, latest, audits, events, head, .. } = Overview::of(&home, &assize_desk::ranking(&home)?)?;
    if args.format == ListFormat::Json {
        output::print_json(&json!({
            "home": home.root().to_string_lossy(),
            "verdict": headline.verdict(),
            "coverage": headline.coverage_json(),
            "open_findings": headline.findings,
            "audits": audits,
            "latest_step": latest,
            "ledger": {"events": events, "head": head},
        }))?;
    } else {
        let lines = [
            format!("{}: {}", headline.verdict(), headline.coverage()),
            format!("home         {}", visible(&home.root().to_string_lossy())),
            format!("audits       {audits}"),
            format!("latest step  {}", when(latest)),
            format!("ledger       {}, head {head}", count(events, "event")),
        ];
        output::print(&(lines.join("\n") + "\n"))?;
    }
    Ok(Done::Well)
}

pub fn sessions(args: &args::Sessions) -> Outcome {
    let (_, snapshot, ranking) = open(&args.home)?;
    let filter = Filter {
        since: args.scope.since.unwrap_or(Since::Ever),
        ..crate::report::filter(&args.scope, &snapshot.sessions)?
    };
    let report = Report::new(&snapshot.sessions, snapshot.findings(&ranking), &ranking, &filter);
    let mut listed: Vec<&Session> =
        report.sessions.iter().copied().filter(|session| report.is_recent(session.begin.ended)).collect();
    listed.sort_by_key(|session| session.begin.ended);
    match args.format {
        ListFormat::Text => output::print(&assize_report::sessions_text(&report, &listed))?,
        ListFormat::Json => output::print_json(&assize_report::sessions_json(&listed))?,
    }
    Ok(Done::Well)
}

/// What people have decided about a finding. No line is made visible yet.
pub fn history(snapshot: &Snapshot, key: &str) -> Vec<String> {
    let own = snapshot.ledger.history().into_iter().filter(|ruled| ruled.finding == key);
    own.map(|ruled| format!("{} at {}: {}", ruled.how, when(Some(ruled.time)), ruled.said)).collect()
}

pub fn export(args: &args::Export) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    if crate::privacy::sharing::is_on() {
        return crate::privacy::sharing::export(&home).map(|()| Done::Well);
    }
    let (ledger, mut writer) = (home.ledger()?, StreamWriter::new(io::stdout().lock()));
    let objects = ledger.sessions.values().map(|admitted| (&admitted.object, TYPICAL_FRAME_BYTES));
    map_ordered(objects, |object| home.frame(object), |frame| anyhow::Ok(writer.frame(&frame?)?))?;
    writer.end(assize_event::wire::stage::AUDIT, &[])?;
    writer.finish()?;
    Ok(Done::Well)
}
