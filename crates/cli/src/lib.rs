//! Internal to assize, with no stable API: the command line. Each function here is the `main` of one binary.
#![doc(hidden)]

mod arbitrate;
mod args;
mod blame;
mod calibrate;
mod caller;
mod common;
mod consent;
mod dismiss;
mod doctor;
mod evidence;
mod exit;
mod explain;
mod hand;
mod hook;
mod inspect;
mod intake;
mod judging;
mod keys;
mod output;
mod overlap;
mod overview;
mod pipeline;
mod privacy;
mod proof;
mod publish;
mod queue;
mod recurrence;
mod reference;
mod report;
mod requests;
mod review;
mod rules;
mod run;
mod serve;
mod setup;
mod shards;
mod show;
mod sources;
mod stages;
mod verdict;
mod watch;

use std::process::ExitCode;

use crate::args::Command;
use crate::exit::finish;

pub fn assize() -> ExitCode {
    let command = match privacy::parse::<args::Assize>() {
        Ok(args) => args.command,
        Err(error) if hook::is_called() => return hook::finish(Err(error)),
        Err(error) => return finish("assize", Err(error)),
    };
    finish(
        "assize",
        match command {
            Command::Run(args) => run::run(&args),
            Command::Watch(args) => watch::watch(&args),
            Command::Serve(args) => serve::serve(&args),
            Command::Mcp(args) => serve::mcp(&args),
            Command::Report(args) => report::report(&args),
            Command::Status(args) => inspect::status(&args),
            Command::Sessions(args) => inspect::sessions(&args),
            Command::Show(args) => show::show(&args),
            Command::Evidence(args) => evidence::evidence(&args),
            Command::Explain(args) => explain::explain(&args),
            Command::Doctor(args) => doctor::doctor(&args),
            Command::Setup(args) => setup::setup(&args),
            Command::Hook(args) => return hook::finish(hook::hook(args)),
            Command::Blame(args) => blame::blame(&args),
            Command::Completions(args) => reference::completions(&args),
            Command::Man(args) => reference::man(&args),
            Command::Rules(args) => rules::rules(&args),
            Command::Rebind(args) => rules::rebind(&args),
            Command::Diff(args) => rules::diff(&args),
            Command::Dismiss(args) => dismiss::dismiss(&args),
            Command::Review(args) => review::review(&args),
            Command::Confirm(args) => review::confirm(&args),
            Command::Verdict(args) => verdict::verdict(&args),
            Command::Recurrence(args) => recurrence::recurrence(&args),
            Command::Overlap(args) => overlap::overlap(args),
            Command::Hand(args) => hand::hand(args),
            Command::Brake(args) => hand::brake(args),
            Command::Request(args) => requests::request(args),
            Command::Requests(args) => requests::requests(args),
            Command::Standing(args) => requests::standing(args),
            Command::Briefs(args) => requests::briefs(args),
            Command::Lights(args) => requests::lights(args),
            Command::Next(args) => queue::next(&args),
            Command::Submit(args) => queue::submit(&args),
            Command::Calibrate(args) => calibrate::calibrate(&args),
            Command::Consent(args) => consent::consent(&args),
            Command::Arbitrate(args) => arbitrate::arbitrate(&args),
            Command::Publish(args) => publish::publish(&args),
            Command::Disposition(args) => publish::disposition(&args),
            Command::Forget(args) => privacy::forget::forget(&args),
            Command::Export(args) => inspect::export(&args),
            Command::Checkpoint(args) => proof::checkpoint(&args),
            Command::Bundle(args) => proof::bundle(&args),
            Command::Verify(args) => stages::verify(&args),
            Command::Ingest(args) => stages::ingest(&args),
            Command::Segment(args) => stages::segment(&args),
            Command::Detect(args) => stages::detect(&args),
            Command::Judge(args) => stages::judge(&args),
            Command::Audit(args) => stages::audit(&args),
        },
    )
}

macro_rules! stage_binaries {
    ($($stage:ident),*) => {
        $(pub fn $stage() -> ExitCode {
            finish(concat!("assize-", stringify!($stage)), privacy::parse().and_then(|args| stages::$stage(&args)))
        })*
    };
}

stage_binaries!(ingest, segment, detect, judge, audit, verify, clerk, model);
