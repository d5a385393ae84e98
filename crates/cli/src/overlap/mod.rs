//! `assize overlap`, and the overlaps of the report.

mod answers;

use assize_findings::{DAY, Session, distinct};
use assize_home::records::claims::{ClaimAct, Declaration, Light};
use assize_home::{Home, Ledger, Snapshot};
use assize_overlap::{Desk, Links, Overlaps, Target, Words};
use jiff::Timestamp;

use self::answers::Answer;
use crate::args::{self, ListFormat, NewClaim, OverlapCommand as Command, OwnClaim};
use crate::exit::{Done, Outcome};
use crate::output;

/// Where clients tell the commands that they run which session they belong to.
const SESSION_VARIABLES: [&str; 2] = ["CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"];

/// The overlaps of distinct sessions with one another, and with the claims of a home.
pub fn among(sessions: &[&Session], home: Option<(&Home, &Ledger)>) -> anyhow::Result<Overlaps> {
    let first = sessions.iter().filter_map(|session| session.footprint.turns.first()).map(|turn| turn[0]).min();
    let claims = home.zip(first).map(|((home, ledger), since)| assize_overlap::held(home, ledger, since));
    let mut links = Links::default();
    Ok(assize_overlap::overlaps(sessions, &claims.transpose()?.unwrap_or_default(), &mut |file| links.resolve(file)))
}

/// The section of the default report, whose window ends at `latest`. It uses the sessions that any glance has.
pub fn of_last_day(home: &Home, snapshot: &Snapshot, latest: Option<Timestamp>) -> anyhow::Result<String> {
    let since = latest.and_then(|latest| latest.checked_sub(DAY).ok());
    let mut sessions = distinct(&snapshot.sessions);
    sessions.retain(|session| session.begin.ended >= since);
    Ok(assize_report::overlaps_text(&among(&sessions, Some((home, &snapshot.ledger)))?, since, false))
}

pub fn overlap(args: args::Overlap) -> Outcome {
    let target = match &args.command {
        Command::Claim(new) => Some(Target::new(&new.target, new.root.as_deref())?),
        _ => None,
    };
    let may_start_home = match &args.command {
        Command::Claim(new) => new.intent.relates_to.is_none(),
        command => matches!(command, Command::Intervention { .. }),
    };
    let home = if may_start_home { Home::at(args.home.as_deref()) } else { Home::open(args.home.as_deref()) }?;
    if !home.exists()? {
        home.create()?;
    }
    let mut desk = Desk::open(&home)?;
    desk.worker = args.worker_pid;
    let answer = answer(&mut desk, args.command, target)?;
    desk.close()?;

    match args.json || args.format == ListFormat::Json {
        true => output::print_json(&answer.json)?,
        false => output::print(&answer.text)?,
    }
    Ok(match answer.signal.filter(|_| args.enforce_exit) {
        Some(Light::Conflict) => Done::WithFindings,
        Some(Light::Unknown) => Done::Unknown,
        _ => Done::Well,
    })
}

fn answer(desk: &mut Desk, command: Command, target: Option<Target>) -> anyhow::Result<Answer> {
    let mut update = |act, own: OwnClaim, words| {
        desk.update(&own.claim, act, Words { token: own.instance, ..words }).map(|update| answers::updated(&update))
    };
    Ok(match command {
        Command::Ready { own, note } => update(ClaimAct::Ready, own, Words { note, ..Words::default() })?,
        Command::Note { own, text, intent: args::Intent { relates_to, relation } } => {
            update(ClaimAct::Note, own, Words { note: text, relates_to, relation, ..Words::default() })?
        }
        Command::Release { own, operator, note } => {
            update(ClaimAct::Release, own, Words { operator, note, ..Words::default() })?
        }
        Command::Claim(new) => {
            let target = target.map_or_else(|| Target::new(&new.target, new.root.as_deref()), Ok)?;
            claim(desk, new, &target)?
        }
        Command::Evaluate { claim } => {
            let claim = desk.find(&claim)?;
            answers::evaluated(&claim, Some(&desk.evaluate(&claim)?), None)
        }
        Command::Status => answers::status(&desk.status()?, desk.now),
        Command::History { claim } => answers::history(&desk.history(claim.as_deref())?),
        Command::Why { eval } => {
            let stored = desk.evaluation(eval)?;
            let claim = desk.find(&stored.claim)?;
            answers::why(&claim, &(eval, stored), &desk.look(&claim)?)
        }
        Command::Metrics => answers::metrics(&desk.metrics()?),
        Command::Verdict { eval, truth, operator, note } => {
            answers::recorded("verdict", desk.remark(operator.name, Some((eval, truth)), note)?)
        }
        Command::Intervention { operator, text } => {
            answers::recorded("intervention", desk.remark(operator.name, None, Some(text))?)
        }
    })
}

fn claim(desk: &mut Desk, new: NewClaim, target: &Target) -> anyhow::Result<Answer> {
    let from_client = || SESSION_VARIABLES.iter().find_map(|name| std::env::var(name).ok().filter(|id| !id.is_empty()));
    let declared = Declaration {
        // Who speaks for another does so from a session of their own.
        session: new.session.or_else(|| from_client().filter(|_| new.recorded_by.is_none())),
        project: new.project,
        actor: new.actor,
        operation: new.op,
        target: new.target,
        recorded_by: new.recorded_by,
        relation: new.intent.relation,
        relates_to: new.intent.relates_to,
        note: new.note,
    };
    let token = new.instance.filter(|token| !token.is_empty()).map_or_else(assize_overlap::new_token, Ok)?;
    let claim = desk.claim(declared, target, &token)?;
    let evaluation = (!new.no_eval).then(|| desk.evaluate(&claim)).transpose()?;
    Ok(answers::evaluated(&claim, evaluation.as_ref(), Some(&token)))
}
