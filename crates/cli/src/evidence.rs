//! `assize evidence`: the steps around a quotation, from a frame that matches the ledger.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use assize_desk::lookup::{self, Found};
use assize_event::wire::Step;
use assize_event::{Frame, map_ordered};
use assize_findings::{Secret, Session};
use assize_home::{Home, Snapshot};
use assize_text::count;
use serde_json::json;

use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome};
use crate::inspect::open;
use crate::output;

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
            snapshot.ledger.require_frames_of(audit)?;
            for object in &audit.objects {
                let mut charges = Session::of(&home.frame(object)?)?.charges;
                let in_force = snapshot.sessions.iter().filter(|session| session.rewrite.is_some());
                charges.extend(
                    in_force.filter(|own| snapshot.object_of(own) == object).flat_map(|own| own.rewrite.clone()),
                );
                let own = charges
                    .iter()
                    .map(|charge| &charge.signal)
                    .filter(|signal| signal.kind == standing.kind && signal.cause == standing.cause);
                quoted.insert(object, own.flat_map(|signal| signal.evidence()).map(|evidence| evidence.seq).collect());
                if standing.kind == Secret::KIND {
                    let secrets = Session::of(&home.frame(object)?)?.secrets;
                    quoted.insert(object, secrets.iter().map(|secret| secret.evidence().seq).collect());
                }
            }
        }
        Some(Found::Withdrawn(_)) => {
            bail!("finding `{}` was withdrawn; if it had an audit, give that audit's number", args.id)
        }
        _ => quoted.extend([step_named(&args.id, &home, &snapshot)?]),
    }
    if args.format == ListFormat::Json {
        let in_frame = |(object, seqs): (&str, Vec<u64>)| {
            let frame = home.frame(object)?;
            let (begin, steps) = (frame.begin()?, assize_report::window_json(&frame, &seqs, args.context)?);
            Ok(json!({"frame": object, "session": begin.id, "source": begin.source, "steps": steps}))
        };
        let frames = quoted.into_iter().map(in_frame).collect::<anyhow::Result<_>>()?;
        return output::print_json(&frames).map(|()| Done::Well);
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
    found.with_context(|| {
        format!("`{name}` is no audit, finding or step, and no FILE:LINE that holds a step: see `assize report --all`")
    })
}
