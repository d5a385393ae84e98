//! `assize run`: the pipeline in one process, on what has changed, into a home.

use std::mem::ManuallyDrop;
use std::thread;

use assize_findings::Ranking;
use assize_home::{Home, Memo, Running};
use assize_ingest::{Found, Ingest, Plan};
use assize_judge::Spool;
use jiff::Timestamp;

use crate::args::ReportFormat;
use crate::exit::{Done, Outcome};
use crate::intake::{Intake, Run};
use crate::overview::{self, Overview};
use crate::pipeline::Pipeline;
use crate::privacy::forget;
use crate::privacy::gate::Gate;
use crate::{args, judging, output, report, sources, watch};

pub fn run(args: &args::Run) -> Outcome {
    let home = Home::at(args.home.dir.as_deref())?;
    let mut running = None;
    let outcome = run_in(home.clone(), args, &mut running);
    let failure = outcome.as_ref().err().map(|error| assize_secrets::mask(&format!("{error:#}")).into_owned());
    // For a watch, nothing to read yet is no failure.
    let is_waiting = std::env::var_os(watch::IN_WATCH).is_some()
        && failure.as_ref().is_some_and(|cause| cause.starts_with(watch::NOTHING_TO_READ));
    // A home whose ledger is damaged is left exactly as it was found.
    if running.is_some() || !args.analysts.dry_run && !is_waiting && home.ledger().is_ok() {
        running.unwrap_or_else(|| home.start_run()).end(failure.as_deref());
    }
    outcome
}

fn run_in(home: Home, args: &args::Run, running: &mut Option<Running>) -> Outcome {
    let ranking = assize_desk::ranking(&home)?;
    let (configured, sources) = (home.rule_sources()?, sources::of(&home)?);
    let (ingest, detect) = (Ingest::new(args.repo.binder(&configured.protocols)?), args.rules.detect(&configured)?);
    let ingest = ingest.keyed(crate::privacy::keying(None, Some(&home).filter(|_| !args.analysts.dry_run))?);
    let pipeline = Pipeline::new(&home, detect, &args.analysts)?;

    let (started, mut seen, recipe) = (Timestamp::now(), memo_of_files(args, &ingest), pipeline.recipe());
    let gate = Gate::new(&home, &seen.name)?;
    if !args.analysts.dry_run {
        forget::before_run(&home, &gate.keeping, &ranking)?;
    }
    let (found, (holdings, last_seen)) = thread::scope(|scope| {
        let held = scope.spawn(|| (home.holdings(recipe), home.recall(&seen.name, &seen.key).unwrap_or_default()));
        (Found::of(&args.paths, &sources), held.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let (found, holdings) = (found?, holdings?);
    let (plan, now_seen) =
        ingest.plan_changes(found, &sources, &last_seen, |files| holdings.has_input(files) || gate.has_barred(files));
    plan.require_sessions(&plan.skipped)?;
    let is_dry = args.analysts.dry_run;
    if !is_dry {
        home.create()?;
        *running = Some(home.start_run());
    }

    let spool = (is_dry || pipeline.judge.has_outsiders()).then(Spool::default);
    let run = Run { pipeline: &pipeline, holdings, ingest, gate: &gate, spool, told: args.repo.told(&home)? };
    let mut intake = Intake::new(&plan);
    run.read(&plan, &mut intake)?;
    plan.require_sessions(&intake.skipped)?;
    run.upgrade_archive(&mut intake)?;
    if let Some(spool) = &run.spool {
        let bill = judging::consult(&pipeline.judge, spool, is_dry)?;
        if is_dry {
            return judging::estimate(&bill, matches!(args.view.format, ReportFormat::Json)).map(|()| Done::Well);
        }
        judging::mention(&bill);
        run.judge_waiting(spool, &mut intake)?;
    }
    drop(run);

    let barred = gate.news();
    let has_news = barred.is_some() || !intake.staged.is_empty() || !intake.inputs.is_empty() || now_seen != last_seen;
    if !has_news && let Some(overview) = settled(&home, &ranking)? {
        output::mention_skipped(plan.worth_mentioning(&intake.skipped));
        return match report::is_usual(&args.view) {
            true => overview.print(intake.skipped.len(), args.view.fail_on),
            false => report::of_home(&home, &home.snapshot()?, &ranking, intake.skipped, &args.view),
        };
    }
    intake.staged.iter_mut().for_each(|staged| staged.read_after = Some(started));
    seen.value = now_seen;
    admit(&pipeline, &ranking, (&plan, intake), [Some(seen), barred], &args.view)
}

/// Where the index keeps what the last run on the same paths saw of their files.
fn memo_of_files(args: &args::Run, ingest: &Ingest) -> Memo {
    let paths: Vec<_> = args.paths.iter().map(std::path::absolute).collect();
    let key = assize_event::short_id(&[&overview::build(), ingest.recipe()]);
    Memo { name: assize_event::short_id(&[&format!("{paths:?}")]), key, is_of_ledger: false, value: Vec::new() }
}

/// The overview that a run left, if the home is still as that run left it.
fn settled(home: &Home, ranking: &Ranking) -> anyhow::Result<Option<Overview>> {
    let Some(overview) = Overview::recall(home, ranking) else { return Ok(None) };
    Ok((!home.has_leftovers() && home.audit_files()?.last() <= Some(&overview.audits)).then_some(overview))
}

fn admit(
    pipeline: &Pipeline,
    ranking: &Ranking,
    (plan, intake): (&Plan, Intake),
    memos: [Option<Memo>; 2],
    view: &args::View,
) -> Outcome {
    output::mention_unknown(intake.staged.iter().map(|staged| &staged.session.begin));
    let (home, is_usual) = (pipeline.home, report::is_usual(view));
    let mut writer = if is_usual { home.write_at_a_glance(intake.staged)? } else { home.write(intake.staged)? };
    pipeline.catch_up(&mut writer)?;
    let minted = assize_audit::settle(&mut writer, ranking)?;
    writer.flush()?;
    let overview = Overview::new(&writer.snapshot, ranking).with_overlaps(home, &writer.snapshot)?;
    let repairs = output::repairs(home, &writer)?;
    memos.into_iter().flatten().for_each(|memo| writer.remember(memo));
    writer.remember(overview.memo(ranking)?);
    // The process is about to end, which frees many summaries sooner than dropping each does.
    let snapshot = ManuallyDrop::new(writer.commit(&intake.inputs)?);

    output::mention_skipped(plan.worth_mentioning(&intake.skipped));
    repairs.iter().for_each(|repair| output::message(repair));
    output::mention_audits(home, &minted);
    match is_usual {
        true => overview.print(intake.skipped.len(), view.fail_on),
        false => report::of_home(home, &snapshot, ranking, intake.skipped, view),
    }
}
