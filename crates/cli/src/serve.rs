//! `assize serve`, with the server on threads of its own and a watch on this one; and `assize mcp`.

use assize_home::Home;
use assize_serve::{Server, Settings, Tokens};

use crate::exit::{Done, Outcome, Usage};
use crate::watch::Follower;
use crate::{args, output, privacy};

pub fn serve(args: &args::Serve) -> Outcome {
    let home = Home::at(args.home.dir.as_deref())?;
    let tokens = Tokens::from_environment()?;
    if tokens.fresh().is_some() && !args.listen.ip().is_loopback() {
        return Err(Usage(format!("{} is not loopback: set ASSIZE_TOKEN to a long random word", args.listen)).into());
    }
    for name in assize_serve::ignored_variables() {
        output::message(&format!("{name} is not used: decisions go into the ledger of the home, which --home chooses"));
    }
    let (is_watching, follower) = (is_watching(args, &home)?, Follower::new(&args.paths)?);
    let finish_forgetting = privacy::forget::finish;
    let server =
        Server::start(Settings { home: home.clone(), listen: args.listen, tokens, is_watching, finish_forgetting })?;
    output::print(&format!("{}\n", server.link()))?;
    // A panel that shows a damaged home is worth most of all, so a watch that fails does not end it.
    if is_watching && let Err(error) = follower.follow(&home) {
        output::message(&format!("no more transcripts are read: {error:#}"));
    }
    follower.rest();
    server.stop();
    Ok(Done::Well)
}

/// To open a panel must not spend money.
fn is_watching(args: &args::Serve, home: &Home) -> anyhow::Result<bool> {
    if let Err(error) = assize_desk::ranking(home) {
        // A signed config that is damaged can only be put right in the panel.
        anyhow::ensure!(home.hand()?.has_keys(), error);
        output::message(&format!("no transcript is read: {error:#}"));
        return Ok(false);
    }
    let would_pay = assize_desk::judge(assize_judge::Settings::of(Some(home))?, Some(home))?.has_outsiders();
    if would_pay && !args.watch && !args.no_watch {
        output::message("the config names analysts, so no transcript is read: run `assize run`, or give --watch");
    }
    Ok(args.watch || !args.no_watch && !would_pay)
}

pub fn mcp(args: &args::Mcp) -> Outcome {
    assize_serve::serve_mcp(Home::at(args.home.dir.as_deref())?).map(|()| Done::Well)
}
