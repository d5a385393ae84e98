//! `assize watch`: sleeps until a transcript changes, has a child process take it in, and tells of what is new.

mod children;
mod follower;
mod hook;
mod inbox;
mod layout;
mod news;
mod notifier;
mod passes;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use assize_home::Home;
use assize_text::count;

use self::children::Children;
pub use self::follower::Follower;
use self::hook::Hook;
use self::inbox::{Inbox, Pace};
use self::news::News;
use self::notifier::Notifier;
use self::passes::Passes;
pub use self::passes::{IN_WATCH, NOTHING_TO_READ};
use crate::args::{self, ReportFormat};
use crate::exit::{self, Done, Outcome, Usage};
use crate::output;

/// A pass that failed is tried again after each of these, and then not until something changes.
const RETRIES: [Duration; 3] = [Duration::from_secs(2), Duration::from_secs(15), Duration::from_secs(120)];

pub fn watch(args: &args::Watch) -> Outcome {
    refuse_misfits(&args.run)?;
    let (inbox, children) = (Arc::new(Inbox::default()), Arc::new(Children::default()));
    children::stop_on_signals(children.clone(), inbox.clone()).context("cannot listen for signals")?;
    let home = Home::at(args.run.home.dir.as_deref())?;
    home.create()?;
    let paths: Vec<PathBuf> = args.run.paths.iter().map(std::path::absolute).collect::<Result<_, _>>()?;
    let told = home.told(&news::watcher(args));
    let outcome = std::thread::scope(|scope| {
        let mut watch = Watch {
            notifier: Notifier::start(&paths, &home, inbox.clone())?,
            passes: Passes::new(&paths, &children)?,
            news: Some(News::new(args, &home, &told, Hook::start(scope, args, &home, &told, &children))?),
            inbox: &inbox,
        };
        watch.run(&Pace { debounce: args.debounce.unsigned_abs(), max_delay: args.max_delay.unsigned_abs() })
    });
    // A pass that was ended from here has not failed.
    if inbox.is_closed() { Ok(Done::Well) } else { outcome }
}

fn refuse_misfits(run: &args::Run) -> Result<(), Usage> {
    refuse_pipes(&run.paths)?;
    if run.analysts.dry_run {
        Err(Usage("--dry-run is for `run`, `judge` and `calibrate`".into()))
    } else if !matches!(run.view.format, ReportFormat::Text | ReportFormat::Json) {
        Err(Usage("`watch` prints text or json; for Markdown and the rest, use `assize report`".into()))
    } else if run.view.baseline.is_some() {
        Err(Usage("`watch` tells only of what is new, so it takes no --baseline".into()))
    } else {
        Ok(())
    }
}

fn refuse_pipes(paths: &[PathBuf]) -> Result<(), Usage> {
    let is_pipe = |path: &&PathBuf| *path == Path::new("-") || path.exists() && !path.is_dir() && !path.is_file();
    let refusal = |pipe: &PathBuf| Usage(format!("{} cannot be watched: name files or folders", pipe.display()));
    paths.iter().find(is_pipe).map(refusal).map_or(Ok(()), Err)
}

struct Watch<'a> {
    notifier: Notifier<'a>,
    passes: Passes<'a>,
    /// Absent beside a server, whose panel tells of what is new.
    news: Option<News<'a>>,
    inbox: &'a Inbox,
}

impl Watch<'_> {
    fn run(&mut self, pace: &Pace) -> Outcome {
        // What fails at the start is most likely a mistake in the flags, and its author is still there.
        let mut fails = match self.pass() {
            // The panel is where a person looks into a damaged home.
            Err(error) if self.news.is_none() => {
                output::message(&format!("a pass failed, and the watch goes on: {error:#}"));
                false
            }
            first => first?,
        };
        output::message(&format!("watching {}", count(self.notifier.places(), "place")));
        let (mut failures, mut last_failure) = (0, String::new());
        while !fails {
            let retry = RETRIES.get(usize::wrapping_sub(failures, 1)).copied();
            let Some(changes) = self.inbox.wait(pace, retry) else { return Ok(Done::Well) };
            if changes.may_move_places() {
                self.notifier.renew();
            }
            if !changes.leave_something() && retry.is_none() {
                continue;
            }
            match self.pass() {
                Ok(now) => {
                    if failures > 0 {
                        output::message("reading again");
                    }
                    (fails, failures, last_failure) = (now, 0, String::new());
                }
                Err(error) if exit::is_closed_pipe(&error) || self.inbox.is_closed() => return Err(error),
                Err(error) => {
                    let failure = format!("a pass failed, and the watch goes on: {error:#}");
                    if failure != last_failure {
                        output::message(&failure);
                    }
                    (failures, last_failure) = (failures + 1, failure);
                }
            }
        }
        Ok(Done::WithFindings)
    }

    /// Returns whether a finding is open at or above `--fail-on`.
    fn pass(&mut self) -> anyhow::Result<bool> {
        let has_read = self.passes.run()?;
        self.news.as_mut().map_or(Ok(false), |news| news.tell(&self.passes, has_read))
    }
}
