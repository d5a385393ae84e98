//! Which findings are new, and how they are printed.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Context;
use assize_event::short_id;
use assize_event::wire::{Severity, Status};
use assize_home::{Home, Told};
use assize_text::{count, visible};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::hook::Hook;
use super::passes::Passes;
use crate::args::{self, ReportFormat};
use crate::output;

/// What sets a watcher apart: another command, or a wider filter, starts with a backlog of its own.
pub fn watcher(args: &args::Watch) -> String {
    let view = &args.run.view;
    let severity = view.severity.map(|least| least.to_string()).unwrap_or_default();
    let [kinds, projects, agents] = [&view.kind, &view.scope.project, &view.scope.agent].map(|names| {
        names.iter().map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join("\n")
    });
    short_id(&[args.exec.as_deref().unwrap_or_default(), &severity, &kinds, &projects, &agents])
}

#[derive(Deserialize)]
struct Report {
    findings: Vec<Box<RawValue>>,
}

#[derive(Deserialize)]
pub struct Finding {
    pub id: String,
    pub kind: String,
    pub severity: Severity,
    pub status: Status,
    summary: String,
    recent: bool,
    occurrences: Vec<Occurrence>,
    /// All that the report has of it, on one line.
    #[serde(skip)]
    pub json: String,
}

#[derive(Deserialize)]
struct Occurrence {
    file: String,
    line: Option<u64>,
    time: Option<Timestamp>,
}

impl Finding {
    fn of(raw: &RawValue) -> serde_json::Result<Finding> {
        let json = output::inert(&assize_text::json::compact(raw.get())) + "\n";
        Ok(Finding { json, ..serde_json::from_str(raw.get())? })
    }

    fn text(&self) -> String {
        let Finding { id, kind, severity, status, .. } = self;
        let place = self.occurrences.last().map(|latest| {
            format!("  {}{}\n", visible(&latest.file), latest.line.map(|line| format!(":{line}")).unwrap_or_default())
        });
        format!("{severity} {kind} ({status}, {id}): {}\n{}", visible(&self.summary), place.unwrap_or_default())
    }
}

pub struct News<'a> {
    args: &'a args::Watch,
    home: &'a Home,
    told: &'a Told,
    hook: Option<Hook>,
    started: Timestamp,
    /// Told, passed over, or waiting for the command. `None` until the backlog of a first start is known.
    known: Option<BTreeSet<String>>,
    /// How much of the ledger has been told of. `None` before the first pass.
    ledger_bytes: Option<u64>,
}

impl<'a> News<'a> {
    pub fn new(args: &'a args::Watch, home: &'a Home, told: &'a Told, hook: Option<Hook>) -> anyhow::Result<News<'a>> {
        let known = told.read(!args.backlog)?;
        Ok(News { args, home, told, hook, started: Timestamp::now(), known, ledger_bytes: None })
    }

    /// Returns whether a finding is open at or above `--fail-on`.
    pub fn tell(&mut self, passes: &Passes, has_sessions: bool) -> anyhow::Result<bool> {
        let (has_findings, end) = self.home.has_findings_after(self.ledger_bytes.unwrap_or(0))?;
        // Most passes only lengthen a session. The first report also shows a filter that matches nothing.
        let is_due = has_findings || has_sessions && self.ledger_bytes.is_none();
        let raw = if is_due { passes.report::<Report>()?.findings } else { Vec::new() };
        let open: Vec<Finding> = raw.into_iter().map(|raw| Finding::of(&raw)).collect::<Result<_, _>>()?;
        let view = &self.args.run.view;
        let fails = view.fail_on.is_some_and(|least| open.iter().any(|finding| finding.severity >= least));
        if self.known.is_none() {
            self.known = Some(self.pass_over_backlog(&open)?);
        }
        for finding in open.into_iter().filter(|finding| finding.recent || view.scope.since.is_none()) {
            if self.known.as_ref().is_some_and(|known| !known.contains(&finding.id)) {
                let id = finding.id.clone();
                self.tell_of(finding, passes)?;
                self.known.get_or_insert_default().insert(id);
            }
        }
        self.ledger_bytes = Some(end);
        Ok(fails)
    }

    /// A first pass can be long, and what an agent does meanwhile is news.
    fn pass_over_backlog(&self, open: &[Finding]) -> anyhow::Result<BTreeSet<String>> {
        let meanwhile = self.started..=Timestamp::now();
        let is_fresh = |one: &Occurrence| one.time.is_some_and(|time| meanwhile.contains(&time));
        let old = open.iter().filter(|finding| !self.args.backlog && !finding.occurrences.iter().all(is_fresh));
        let backlog: BTreeSet<String> = old.map(|finding| finding.id.clone()).collect();
        self.told.begin(backlog.iter().map(String::as_str))?;
        if !backlog.is_empty() {
            output::message(&format!("{} from before: see `assize report`", count(backlog.len(), "open finding")));
        }
        Ok(backlog)
    }

    fn tell_of(&self, finding: Finding, passes: &Passes) -> anyhow::Result<()> {
        let text = match self.args.run.view.format {
            ReportFormat::Json => finding.json.clone(),
            _ if self.args.run.view.all => passes.show(&finding.id)? + "\n",
            _ => finding.text(),
        };
        let is_ours = match &self.hook {
            Some(hook) => hook.queue(finding).map(|()| true)?,
            None => self.told.claim(&finding.id)?,
        };
        if is_ours {
            // Unlike a report, a watch must learn that its reader has left.
            io::stdout().write_all(text.as_bytes()).context("cannot write to standard output")?;
        }
        Ok(())
    }
}
