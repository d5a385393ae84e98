//! `assize forget`, and the forgetting that comes before a run.

use std::collections::BTreeSet;

use anyhow::bail;
use assize_desk::forgetting::{self, Stored, stored, tombstones};
use assize_findings::Ranking;
use assize_hand::or_queue;
use assize_home::records::Admitted;
use assize_home::{Erasure, Home, Keeping, Memo, Request, Snapshot, Tombstones, Writer};
use assize_text::{count, list, visible};
use jiff::Timestamp;
use serde_json::json;

use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome};
use crate::pipeline::Pipeline;
use crate::{output, report};

/// The memo that says under which settings and cutoff the home was last gone through.
const CHECKED: &str = "retention";

pub fn forget(args: &args::Forget) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let ranking = assize_desk::ranking(&home)?;
    let (erasure, snapshot) = if args.dry_run {
        let snapshot = home.snapshot()?;
        let tombstones = Tombstones::from_iter(tombstones(&home, chosen(args, &snapshot)?)?);
        (Erasure::of(&home, &snapshot, &tombstones)?, snapshot)
    } else {
        let (writer, resumed) = caught_up(&home, &ranking)?;
        let (request, decision) = match chosen(args, &writer.snapshot) {
            // The command that was interrupted has been typed again.
            Err(_) if resumed => return Ok(Done::Well),
            chosen => forgetting::request(&home, &writer.snapshot, chosen?)?,
        };
        let writer = or_queue(writer, &decision)?;
        writer.request(&request)?;
        erase(&home, writer, &ranking)?
    };
    match args.format {
        ListFormat::Text => output::print(&account(&home, &erasure, &snapshot, args.dry_run))?,
        ListFormat::Json => output::print_json(&json!({
            "dry_run": args.dry_run,
            "sessions": ids(&erasure.gone),
            "trimmed": ids(&erasure.trimmed),
            "audits": erasure.audits(&snapshot),
        }))?,
    }
    Ok(Done::Well)
}

/// Carries out a request that the panel has stored.
pub fn finish(home: &Home) -> anyhow::Result<()> {
    erase(home, home.write(Vec::new())?, &assize_desk::ranking(home)?).map(drop)
}

/// Finishes an interrupted `forget`, and forgets what has expired. Most runs find nothing to do, and take no lock.
pub fn before_run(home: &Home, keeping: &Keeping, ranking: &Ranking) -> anyhow::Result<()> {
    let key = assize_event::short_id(&[&format!("{} {:?}", keeping.recipe, keeping.cutoff)]);
    if !home.is_forgetting() && (keeping.keeps_all() || home.recall(CHECKED, &key).is_some()) || !home.exists()? {
        return Ok(());
    }
    let (mut writer, _) = caught_up(home, ranking)?;
    let expired = stored(&writer.snapshot).filter(|&one| keeping.has_expired(Some(latest(one)))).collect();
    let sessions = tombstones(home, expired)?;
    writer.request(&Request { by_retention: true, sessions })?;
    writer.remember(Memo { name: CHECKED.into(), key, is_of_ledger: false, value: Vec::new() });
    let (erasure, snapshot) = erase(home, writer, ranking)?;
    if !erasure.gone.is_empty() {
        output::message(&format!("retention: {}", account(home, &erasure, &snapshot, false)));
    }
    let excluded = snapshot.sessions.iter().filter(|session| keeping.excludes(&session.begin, &session.project));
    for name in excluded.map(|session| &session.project.name).collect::<BTreeSet<_>>() {
        output::message(&format!("{name} is excluded, but the home has sessions of it: see `assize forget --project`"));
    }
    Ok(())
}

/// A writer with no request pending, and whether one had to be finished for that.
fn caught_up<'h>(home: &'h Home, ranking: &Ranking) -> anyhow::Result<(Writer<'h>, bool)> {
    let mut resumed = false;
    loop {
        let writer = home.write(Vec::new())?;
        if !home.is_forgetting() {
            return Ok((writer, resumed));
        }
        erase(home, writer, ranking)?;
        output::message("finished a `forget` that had been interrupted");
        resumed = true;
    }
}

fn erase(home: &Home, writer: Writer, ranking: &Ranking) -> anyhow::Result<(Erasure, Snapshot)> {
    // Forgetting sends nothing to an analyst. The next run puts what is left to them.
    let redo = |stored: &Admitted, rest| Pipeline::with_clerk(home)?.redo(stored, rest);
    writer
        .erase(redo, |writer| assize_audit::settle(writer, ranking).map(|minted| output::mention_audits(home, &minted)))
}

/// A session that records no times is as old as its last reading.
fn latest((admitted, session): Stored) -> Timestamp {
    session.begin.ended.unwrap_or(admitted.time)
}

/// Those that meet every condition that was given.
fn chosen<'s>(args: &args::Forget, snapshot: &'s Snapshot) -> anyhow::Result<Vec<Stored<'s>>> {
    let known: BTreeSet<&str> = snapshot.sessions.iter().map(|session| session.begin.id.as_str()).collect();
    let whole = |start: &String| {
        let found: Vec<&str> = known.iter().copied().filter(|id| !start.is_empty() && id.starts_with(start)).collect();
        match found[..] {
            [first, ..] if first == start || found.len() == 1 => Ok(first),
            [] => bail!("no session has the id `{start}`: see `assize sessions`"),
            _ => bail!("`{start}` starts several ids, so type more of one: {}", list(&found, 5)),
        }
    };
    let ids: BTreeSet<&str> = args.ids.iter().chain(&args.session).map(whole).collect::<Result<_, _>>()?;
    let scope = args::Scope { since: None, project: args.project.clone(), agent: Vec::new() };
    let filter = report::filter(&scope, &snapshot.sessions)?;
    let is_chosen = |&(admitted, session): &Stored| {
        (ids.is_empty() || ids.contains(session.begin.id.as_str()))
            && filter.allows_session(session)
            && args.before.is_none_or(|before| latest((admitted, session)) < before)
    };
    Ok(stored(snapshot).filter(is_chosen).collect())
}

fn ids(frames: &[Admitted]) -> BTreeSet<&str> {
    frames.iter().map(|one| one.session.as_str()).collect()
}

fn account(home: &Home, erasure: &Erasure, snapshot: &Snapshot, is_dry: bool) -> String {
    let named = |frames| {
        let ids = Vec::from_iter(ids(frames));
        format!("{}: {}", count(ids.len(), "session"), visible(&list(&ids, 5)))
    };
    let (forgot, took) = if is_dry { ("would forget", "would take") } else { ("forgot", "took") };
    let mut lines = vec![match &erasure.gone[..] {
        [] => "no session is that old, so there is nothing to forget".to_owned(),
        gone => format!("{forgot} {}", named(gone)),
    }];
    if !erasure.trimmed.is_empty() {
        lines.push(format!("{took} the copied steps out of {}", named(&erasure.trimmed)));
    }
    for number in erasure.audits(snapshot) {
        let deliveries = snapshot.ledger.deliveries.iter().filter(|one| one.done && one.audit == number);
        let copies: String = deliveries.map(|one| format!("; so does its copy in the sink {}", one.sink)).collect();
        let line = format!("audit {number} keeps its quotations: {}{copies}", home.audit_path(number).display());
        lines.push(visible(&line).into_owned());
    }
    lines.join("\n") + "\n"
}
