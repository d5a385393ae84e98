//! A watch that only keeps the home up to date, for a command that shows it otherwise.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use assize_home::Home;

use super::inbox::{Inbox, Pace};
use super::{Children, Notifier, Passes, Watch, children, refuse_pipes};

const PACE: Pace = Pace { debounce: Duration::from_millis(500), max_delay: Duration::from_secs(5) };

pub struct Follower {
    paths: Vec<PathBuf>,
    inbox: Arc<Inbox>,
    children: Arc<Children>,
}

impl Follower {
    /// From here on, SIGINT and SIGTERM make `follow` and `rest` return.
    pub fn new(paths: &[PathBuf]) -> anyhow::Result<Follower> {
        refuse_pipes(paths)?;
        let (inbox, children) = (Arc::new(Inbox::default()), Arc::new(Children::default()));
        children::stop_on_signals(children.clone(), inbox.clone()).context("cannot listen for signals")?;
        Ok(Follower { paths: paths.iter().map(std::path::absolute).collect::<Result<_, _>>()?, inbox, children })
    }

    pub fn follow(&self, home: &Home) -> anyhow::Result<()> {
        let notifier = Notifier::start(&self.paths, home, self.inbox.clone())?;
        let passes = Passes::new(&self.paths, &self.children)?;
        let outcome = Watch { notifier, passes, news: None, inbox: &self.inbox }.run(&PACE);
        if self.inbox.is_closed() { Ok(()) } else { outcome.map(drop) }
    }

    pub fn rest(&self) {
        while self.inbox.wait(&PACE, None).is_some() {}
    }
}
