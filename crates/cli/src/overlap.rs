//! `assize overlap`.

use assize_desk::claims::{self as answers, Answer};
use assize_home::Home;
use assize_home::records::claims::{ClaimAct, Declaration, Light};
use assize_overlap::{Desk, Target, Words};

use crate::args::{self, ListFormat, NewClaim, OverlapCommand as Command, OwnClaim};
use crate::exit::{Done, Outcome};
use crate::output;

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
    let declared = Declaration {
        // Who speaks for another does so from a session of their own.
        session: new.session.or_else(|| crate::caller::session().filter(|_| new.recorded_by.is_none())),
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
