//! `assize request`, whose exit code is a gate.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use assize_requests::{Ask, State};
use assize_text::visible;

use super::folder;
use crate::args::{self, ListFormat};
use crate::common::as_usage;
use crate::exit::{self, Done, Outcome};
use crate::{output, privacy};

pub fn request(args: args::requests::Request) -> Outcome {
    if args.help {
        let mut all = privacy::command::<args::Assize>();
        all.build();
        let help = all.find_subcommand_mut("request").context("there is no such command")?.render_help();
        return output::print(&help.ansi().to_string()).map(|()| Done::Well);
    }
    // Elsewhere a closed pipe means success.
    ask(args).map_err(|error| if exit::is_closed_pipe(&error) { anyhow!("{error:#}") } else { as_usage(error) })
}

fn ask(args: args::requests::Request) -> Outcome {
    let operation = match args.operation.as_slice() {
        [whole] => whole.clone(),
        words => assize_findings::grant::quoted(words),
    };
    let place = folder(Path::new("."))?;
    let ask = Ask { operation, place, reason: args.reason, agent: args.agent, minutes: args.minutes };
    let patience = args.wait.map_or(Duration::ZERO, |span| span.map_or(Duration::MAX, |span| span.unsigned_abs()));
    let answer = assize_requests::ask_and_wait(&args.common.open_or_make()?, ask, patience, |request| {
        output::message(&format!(
            "request {} waits for a person, under \"Your hand\" in `assize serve`",
            request.number
        ));
    })?;

    // What follows the gate keeps standard output for itself.
    if args.common.format == ListFormat::Json {
        output::print_json(&serde_json::to_value(&answer)?)?;
    }
    let (done, next) = match answer.request.state {
        _ if answer.go => (Done::Well, ""),
        _ if answer.braked => (Done::Braked, "; see `assize brake`"),
        State::Pending => (Done::Waiting, ", under \"Your hand\" in `assize serve`; ask again later, or add --wait"),
        _ => bail!("{}", visible(&answer.why)),
    };
    output::message(&format!("{}{next}", visible(&answer.why)));
    Ok(done)
}
