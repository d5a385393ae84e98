//! The stages, as filters.

use std::io::{self, BufRead, IsTerminal};

use assize_event::{Stage, run_stage};
use assize_home::Home;
use assize_ingest::{Ingest, Plan};

use crate::exit::{Done, Outcome};
pub use crate::proof::verify;
use crate::{args, explain, judging, output, sources};

pub fn ingest(args: &args::Ingest) -> Outcome {
    let home = args.home.as_ref().map(|flag| Home::at(flag.as_deref())).transpose()?;
    let sources = home.as_ref().map(sources::of).transpose()?.unwrap_or_default();
    let protocols = home.as_ref().map(Home::rule_sources).transpose()?.unwrap_or_default().protocols;
    let ingest = Ingest::new(args.repo.binder(&protocols)?);
    let is_piped = || Ok::<_, io::Error>(!io::stdin().is_terminal() && !io::stdin().lock().fill_buf()?.is_empty());
    let plan = match args.paths.as_slice() {
        [] if is_piped()? => Plan::of(&["-".into()], &sources)?,
        paths => Plan::of(paths, &sources)?,
    };
    output::mention_skipped(&ingest.write_stream(&plan, io::stdout().lock())?);
    Ok(Done::Well)
}

fn filter(stage: &impl Stage, input: &args::Input) -> Outcome {
    run_stage(stage, output::open_stream(input.file.as_deref())?, io::stdout().lock())?;
    Ok(Done::Well)
}

pub fn segment(args: &args::Segment) -> Outcome {
    filter(&assize_segment::Segment, &args.input)
}

pub fn detect(args: &args::Detect) -> Outcome {
    filter(&args.rules.detect(&[])?, &args.input)
}

pub fn judge(args: &args::Judge) -> Outcome {
    let home = args.home.as_ref().map(|flag| Home::at(flag.as_deref())).transpose()?;
    let (judge, is_dry) = (judging::judge(&args.analysts, home.as_ref())?, args.analysts.dry_run);
    if !judge.has_outsiders() && !is_dry {
        return filter(&judge, &args.input);
    }
    match judge.filter(output::open_stream(args.input.file.as_deref())?, io::stdout().lock(), is_dry)? {
        bill if is_dry => judging::estimate(&bill, false)?,
        bill => judging::mention(&bill),
    }
    Ok(Done::Well)
}

pub fn audit(args: &args::Audit) -> Outcome {
    let Some(flag) = &args.home else { return filter(&assize_audit::Audit, &args.input) };
    let (home, input) = (Home::at(flag.as_deref())?, output::open_stream(args.input.file.as_deref())?);
    let minted = assize_audit::run_into(&home, &home.ranking(&explain::kind_names())?, input, io::stdout().lock())?;
    output::mention_audits(&home, &minted);
    Ok(Done::Well)
}

pub fn clerk(_: &args::Clerk) -> Outcome {
    assize_analyst::serve(io::stdin().lock(), io::stdout().lock(), assize_analyst::clerk::opinion)?;
    Ok(Done::Well)
}

pub fn model(_: &args::Model) -> Outcome {
    assize_analyst::model::serve(io::stdin().lock(), io::stdout().lock())?;
    Ok(Done::Well)
}
