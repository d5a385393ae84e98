//! Runs the user's command on findings, apart from the passes, so that it cannot hold them up.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread::Scope;
use std::time::Duration;

use anyhow::{Context, bail};
use assize_home::{Home, Told};
use assize_platform::SHELL;

use super::children::Children;
use super::news::Finding;
use crate::{args, output};

/// Commands run one at a time and in order, but the next waits no longer than this for one that is slow.
const TURN: Duration = Duration::from_secs(2);

pub struct Hook(Sender<Finding>);

#[derive(Clone, Copy)]
struct Runner<'a> {
    command: &'a str,
    timeout: Duration,
    home: &'a Home,
    told: &'a Told,
    children: &'a Children,
}

impl Hook {
    /// `None` if there is no command. The scope ends once this is dropped and the queue is done.
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        args: &'scope args::Watch,
        home: &'scope Home,
        told: &'scope Told,
        children: &'scope Children,
    ) -> Option<Hook> {
        let runner =
            Runner { command: args.exec.as_deref()?, timeout: args.exec_timeout.unsigned_abs(), home, told, children };
        let (queue, waiting) = mpsc::channel::<Finding>();
        scope.spawn(move || {
            // Those that are left were never claimed, so the next start tells of them.
            for finding in waiting.iter().take_while(|_| !children.is_stopping()) {
                let (running, ended) = mpsc::channel::<()>();
                scope.spawn(move || {
                    if let Err(error) = runner.run(&finding) {
                        output::message(&format!("the command for finding {}: {error:#}", finding.id));
                    }
                    drop(running);
                });
                // Either way, the turn is over.
                let _ = ended.recv_timeout(TURN);
            }
        });
        Some(Hook(queue))
    }

    pub fn queue(&self, finding: Finding) -> anyhow::Result<()> {
        self.0.send(finding).ok().context("commands are no longer being run")
    }
}

impl Runner<'_> {
    /// The finding is claimed first: a crash may lose one call, and never doubles one.
    fn run(&self, finding: &Finding) -> anyhow::Result<()> {
        let home: PathBuf = std::path::absolute(self.home.root())?;
        if !self.told.claim(&finding.id)? {
            return Ok(());
        }
        let mut command = Command::new(SHELL[0]);
        // No value here is a transcript's text, so a command that forgets its quotes comes to no harm.
        command
            .args([SHELL[1], self.command])
            .env("ASSIZE_HOME", home)
            .env("ASSIZE_FINDING", &finding.id)
            .env("ASSIZE_KIND", &finding.kind)
            .env("ASSIZE_SEVERITY", finding.severity.to_string())
            .env("ASSIZE_STATUS", finding.status.to_string())
            .stdin(Stdio::piped())
            .stdout(io::stderr());
        let mut child = self.children.spawn(&mut command).context("cannot start it")?;
        // It need not read its input, and then nobody waits for this.
        let (input, json) = (child.stdin.take(), finding.json.clone());
        std::thread::spawn(move || input.map(|mut input| input.write_all(json.as_bytes())));
        match self.children.wait(&mut child, Some(self.timeout))? {
            Some(status) if status.success() => Ok(()),
            Some(status) => bail!("it failed ({status})"),
            None => bail!("it took over {:?}, and was ended: see --exec-timeout", self.timeout),
        }
    }
}
