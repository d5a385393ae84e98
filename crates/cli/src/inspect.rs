//! Commands that read a home. None of them makes one, or changes a byte of it.

use std::collections::BTreeMap;
use std::io;

use anyhow::{Context, bail};
use assize_event::wire::{Episode, Step};
use assize_event::{Frame, StreamWriter, map_ordered};
use assize_findings::{Ranking, Session};
use assize_home::{Home, Snapshot};
use assize_report::{Filter, Report, Since, when};
use assize_text::{count, visible};
use serde_json::json;

use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome};
use crate::lookup::{self, Found};
use crate::{explain, output};

/// The weight of a frame that is on its way from the archive to the output.
const TYPICAL_FRAME_BYTES: usize = 2 << 20;

fn open(flag: &args::HomeFlag) -> anyhow::Result<(Home, Snapshot, Ranking)> {
    let home = Home::open(flag.dir.as_deref())?;
    let (snapshot, ranking) = (home.snapshot()?, home.ranking(&explain::kind_names())?);
    Ok((home, snapshot, ranking))
}

pub fn status(args: &args::Status) -> Outcome {
    let (home, snapshot, ranking) = open(&args.home)?;
    let (ledger, report) =
        (&snapshot.ledger, Report::new(&snapshot.sessions, snapshot.findings(&ranking), &ranking, &Filter::default()));
    let latest = report.sessions.iter().filter_map(|session| session.begin.ended).max();
    if args.format == ListFormat::Json {
        output::print_json(&json!({
            "home": home.root().to_string_lossy(),
            "verdict": report.verdict(),
            "coverage": assize_report::coverage_json(&report),
            "open_findings": report.findings.len(),
            "audits": ledger.audits.len(),
            "latest_step": latest,
            "ledger": {"events": ledger.events(), "head": ledger.head().as_str()},
        }))?;
    } else {
        let lines = [
            format!("{}: {}", report.verdict(), assize_report::coverage_line(&report)),
            format!("home         {}", visible(&home.root().to_string_lossy())),
            format!("audits       {}", ledger.audits.len()),
            format!("latest step  {}", when(latest)),
            format!("ledger       {}, head {}", count(ledger.events(), "event"), ledger.head()),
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

pub fn show(args: &args::Show) -> Outcome {
    let (home, snapshot, ranking) = open(&args.home)?;
    let findings = snapshot.findings(&ranking.with_all_on());
    let found = lookup::find(&args.id, &snapshot, &findings)?;
    let text = match found.with_context(|| {
        format!(
            "no audit, finding, session or episode has the id `{}`: see `assize report` and `assize sessions`",
            args.id
        )
    })? {
        Found::Audit(audit) => home.audit(audit)?,
        Found::Finding(finding) => {
            let decided = snapshot.ledger.dismissals.iter().filter(|dismissal| dismissal.finding == finding.key);
            let reasons = decided.map(|dismissal| {
                format!("Dismissed at {}: {}\n", when(Some(dismissal.time)), visible(&dismissal.reason))
            });
            assize_report::finding_in_full(finding) + &reasons.collect::<String>()
        }
        Found::Withdrawn(standing) => {
            let (key, kind) = (visible(&standing.finding), visible(&standing.kind));
            format!(
                "finding {key} ({kind}) was withdrawn at {}: it no longer follows from the record\n",
                when(Some(standing.time))
            )
        }
        Found::Session(session) => {
            assize_report::session_in_full(session, &home.frame(snapshot.object_of(session))?, &findings)?
        }
        Found::Episode(session, id) => {
            let frame = home.frame(snapshot.object_of(session))?;
            let episode = frame.all::<Episode>()?.into_iter().find(|episode| episode.id == id);
            assize_report::episode_in_full(
                &frame,
                &episode.context("the index names an episode that its frame lacks: run `assize verify --home`")?,
            )?
        }
    };
    output::print(&text)?;
    Ok(Done::Well)
}

pub fn evidence(args: &args::Evidence) -> Outcome {
    let (home, snapshot, ranking) = open(&args.home)?;
    let findings = snapshot.findings(&ranking.with_all_on());
    // An audit is shown from the frames that it pinned, whatever has become of its finding since.
    let mut quoted: BTreeMap<&str, Vec<u64>> = BTreeMap::new();
    match lookup::find(&args.id, &snapshot, &findings)? {
        Some(Found::Finding(finding)) => {
            for sighting in &finding.occurrences {
                quoted
                    .entry(snapshot.object_of(sighting.session))
                    .or_default()
                    .extend(sighting.signal().evidence().map(|evidence| evidence.seq));
            }
        }
        Some(Found::Audit(audit)) => {
            let standing = snapshot.ledger.findings.get(&audit.finding).context("the ledger has no such finding")?;
            for object in &audit.objects {
                let charges = Session::of(&home.frame(object)?)?.charges;
                let own = charges
                    .iter()
                    .map(|charge| &charge.signal)
                    .filter(|signal| signal.kind == standing.kind && signal.cause == standing.cause);
                quoted.insert(object, own.flat_map(|signal| signal.evidence()).map(|evidence| evidence.seq).collect());
            }
        }
        Some(Found::Withdrawn(_)) => {
            bail!("finding `{}` was withdrawn; if it had an audit, give that audit's number", args.id)
        }
        _ => quoted.extend([step_named(&args.id, &home, &snapshot)?]),
    }
    for (object, seqs) in quoted {
        let frame = home.frame(object)?;
        let proof = format!(
            "Checked: frame {object} matches the ledger, and its {} chain.\n",
            count(frame.events().len(), "event")
        );
        output::print(&(assize_report::window(&frame, &seqs, args.context)? + &proof))?;
    }
    Ok(Done::Well)
}

/// The frame and the `seq`s of a step's id, or of the steps on a transcript's line.
fn step_named<'a>(name: &str, home: &Home, snapshot: &'a Snapshot) -> anyhow::Result<(&'a str, Vec<u64>)> {
    let place =
        name.rsplit_once(':').and_then(|(file, line)| Some((file.trim_start_matches("./"), line.parse::<u64>().ok()?)));
    let matching = |frame: Frame| {
        let source = frame.begin()?.source;
        let is_named = |step: &Step| match place {
            Some((file, line)) => {
                step.at().line == Some(line) && step.at().file.as_ref().unwrap_or(&source).ends_with(file)
            }
            None => name.len() >= 4 && step.id().starts_with(name),
        };
        anyhow::Ok(
            frame.steps()?.into_iter().filter(|(_, step)| is_named(step)).map(|(seq, _)| seq).collect::<Vec<u64>>(),
        )
    };
    let mut found = None;
    let objects = snapshot.ledger.sessions.values().map(|admitted| (admitted.object.as_str(), 0));
    map_ordered(
        objects,
        |object| anyhow::Ok((object, matching(home.frame(object)?)?)),
        |result| {
            let (object, seqs) = result?;
            if found.is_none() && !seqs.is_empty() {
                found = Some((object, seqs));
            }
            anyhow::Ok(())
        },
    )?;
    found.with_context(|| format!("`{name}` is no audit, finding or step, and no FILE:LINE that holds a step"))
}

pub fn export(args: &args::Export) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let (ledger, mut writer) = (home.ledger()?, StreamWriter::new(io::stdout().lock()));
    let objects = ledger.sessions.values().map(|admitted| (&admitted.object, TYPICAL_FRAME_BYTES));
    map_ordered(objects, |object| home.frame(object), |frame| anyhow::Ok(writer.frame(&frame?)?))?;
    writer.end(assize_event::wire::stage::AUDIT, &[])?;
    writer.finish()?;
    Ok(Done::Well)
}
