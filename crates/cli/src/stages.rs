//! The stages, as filters.

use std::io::{self, BufRead, IsTerminal};

use assize_event::{Stage, run_stage};
use assize_home::Home;
use assize_ingest::{Ingest, Plan};

use crate::exit::{Done, Outcome};
pub use crate::proof::verify;
use crate::{args, judging, output, shards, sources};

pub fn ingest(args: &args::Ingest) -> Outcome {
    let home = args.home.as_ref().map(|flag| Home::at(flag.as_deref())).transpose()?;
    let sources = home.as_ref().map(sources::of).transpose()?.unwrap_or_default();
    let protocols = home.as_ref().map(Home::rule_sources).transpose()?.unwrap_or_default().protocols;
    let key = crate::privacy::keying(args.fingerprint_key.as_deref(), home.as_ref())?;
    let ingest = Ingest::new(args.repo.binder(&protocols)?).keyed(key);
    let is_piped = || Ok::<_, io::Error>(!io::stdin().is_terminal() && !io::stdin().lock().fill_buf()?.is_empty());
    let mut plan = match shards::paths(args)? {
        Some(paths) if paths.is_empty() => Plan::default(),
        Some(paths) => Plan::of(&paths, &sources)?,
        None if is_piped()? => Plan::of(&["-".into()], &sources)?,
        None => Plan::of(&[], &sources)?,
    };
    if let Some(count) = args.sharding.split {
        return shards::split(&plan, count);
    }
    let shard = shards::narrow(&mut plan, &args.sharding)?;
    output::mention_skipped(&ingest.write_shard(&plan, shard, io::stdout().lock())?);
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
    filter(&args.rules.detect(&Default::default())?, &args.input)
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
    let mut streams = shards::streams(&args.files)?;
    let Some(flag) = &args.home else {
        run_stage(&assize_audit::Audit, streams.joined(), io::stdout().lock())?;
        return Ok(Done::Well);
    };
    let home = Home::at(flag.as_deref())?;
    let ranking = assize_desk::ranking(&home)?;
    let checked = streams.check();
    // A plain stream that fails has always left an empty home, which a script may go on to report on.
    if !checked.as_ref().is_err_and(|error| error.is::<assize_audit::Incomplete>()) {
        home.create()?;
    }
    checked?;
    let minted = assize_audit::run_into(&home, &ranking, streams.joined(), io::stdout().lock())?;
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
