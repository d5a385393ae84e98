//! Asks the analysts about many frames: the most urgent cases first, several at once, until the budget ends.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{BufRead, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use assize_arbiter::Answer;
use assize_event::wire::{Task, stage};
use assize_event::{Error, Item, StreamWriter, apply_stage, read_stream};

use crate::memory::Recollection;
use crate::precedents::Precedents;
use crate::purse::Purse;
use crate::{Account, Docket, Judge, Reach, Spool, dockets, locked};

/// What a consultation cost or, in a dry run, would.
pub struct Bill {
    pub accounts: Vec<Account>,
    pub cases: u64,
    pub quiet_cases: u64,
    /// The cases on which somebody has yet to be asked.
    pub left: u64,
    /// The part of the budget that ran out, or [`BRAKE`](crate::BRAKE).
    pub limit: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Round {
    Signals,
    Quiet,
    /// Last, so that cases that always fail cannot use up every run's budget.
    QuietAgain,
}

impl Judge {
    /// Each answer is stored as it comes, so a run that is stopped loses only the calls that were under way.
    /// `progress` is called after each case.
    pub fn consult(&self, spool: &Spool, is_dry: bool, progress: impl Fn() + Sync) -> anyhow::Result<Bill> {
        if self.purse.get().is_none() {
            if !is_dry {
                self.readiness()?;
            }
            let precedents = Precedents::of(self.memory.home.as_ref())?;
            self.precedents.get_or_init(|| precedents);
        }
        let purse = self.purse.get_or_init(|| Purse::new(&self.settings.budget, is_dry, self.memory.home.as_ref()));
        let mut frames: Vec<_> = spool.entries().into_iter().enumerate().collect();
        let (mut seen, [cases, quiet_cases, left]) = (BTreeSet::new(), [const { AtomicU64::new(0) }; 3]);
        let rounds = [Round::Signals, Round::Quiet, Round::QuietAgain];
        let mut put_off = BTreeSet::new();
        for round in rounds.into_iter().filter(|round| *round == Round::Signals || self.reads_quiet_cases()) {
            frames.sort_by_key(|(_, entry)| {
                Reverse((entry.severity.filter(|_| round == Round::Signals), entry.ended, entry.head))
            });
            let is_due = |number: &usize, has_signal: bool| match round {
                Round::Signals => has_signal,
                Round::Quiet => true,
                Round::QuietAgain => put_off.contains(number),
            };
            let numbers: Vec<usize> = frames
                .iter()
                .filter(|(number, entry)| is_due(number, entry.severity.is_some()))
                .map(|(number, _)| *number)
                .collect();
            let load = |number: usize| {
                let frame = spool.frame(number)?;
                let stored = Arc::new(self.memory.of(&frame.begin()?.id)?);
                let mut due = dockets(&frame, if round == Round::Signals { Reach::Signals } else { Reach::All })?;
                due.retain(|docket| {
                    let has_failed = || stored.all(docket).any(|answer| matches!(answer, Answer::Failed(_)));
                    let must_wait = round == Round::Quiet && docket.is_quiet() && has_failed();
                    put_off.extend(must_wait.then_some(number));
                    // Two copies of a transcript have the same cases.
                    !must_wait && seen.insert(docket.case.id.clone())
                });
                anyhow::Ok(due.into_iter().map(|docket| Ok((docket, stored.clone()))).collect::<Vec<_>>())
            };
            let queue =
                numbers.into_iter().map(load).flat_map(|loaded| loaded.unwrap_or_else(|error| vec![Err(error)]));
            self.in_parallel(queue, |(docket, stored): (Docket, Arc<Recollection>)| {
                let heard = self.hear(&docket, &stored, Some(purse.tab(docket.is_quiet())))?;
                for (counter, counts) in [(&cases, true), (&quiet_cases, docket.is_quiet()), (&left, heard.is_pending)]
                {
                    counter.fetch_add(counts.into(), Ordering::Relaxed);
                }
                progress();
                Ok(())
            })?;
        }
        let [cases, quiet_cases, left] = [cases, quiet_cases, left].map(AtomicU64::into_inner);
        let accounts = self.outsiders().map(|analyst| analyst.account()).collect();
        Ok(Bill { accounts, cases, quiet_cases, left, limit: purse.limit() })
    }

    /// Each analyst's own answer to each of these cases, with no arbiter, no precedents and nothing stored.
    pub fn examine(&self, dockets: &[&Docket], is_dry: bool) -> anyhow::Result<(Vec<Vec<Answer>>, Bill)> {
        if !is_dry {
            if let Some(home) = self.memory.home.as_ref().filter(|_| self.has_outsiders()) {
                home.hand()?.require_no_brake()?;
            }
            self.readiness()?;
        }
        let purse = Purse::new(&self.settings.budget, is_dry, self.memory.home.as_ref());
        let free = Purse::unlimited();
        let answers = Mutex::new(vec![vec![Answer::Pending; dockets.len()]; self.analysts.len()]);
        self.in_parallel(dockets.iter().enumerate().map(Ok), |(number, docket)| {
            let mut tab = purse.tab(false);
            for (seat, analyst) in self.analysts.iter().enumerate() {
                let tab = if analyst.is_clerk() { &mut free.tab(false) } else { &mut tab };
                let answer = self.ask(analyst, docket, (Task::Examine, Vec::new()), tab)?;
                locked(&answers)[seat][number] = answer;
            }
            Ok(())
        })?;
        let answers = std::mem::take(&mut *locked(&answers));
        let is_left = |&number: &usize| answers.iter().any(|own| matches!(own[number], Answer::Pending));
        let bill = Bill {
            accounts: self.analysts.iter().map(|analyst| analyst.account()).collect(),
            cases: dockets.len() as u64,
            quiet_cases: dockets.iter().filter(|docket| docket.is_quiet()).count() as u64,
            left: (0..dockets.len()).filter(is_left).count() as u64,
            limit: purse.limit(),
        };
        Ok((answers, bill))
    }

    /// The first error empties the queue.
    fn in_parallel<T>(
        &self,
        queue: impl Iterator<Item = anyhow::Result<T>> + Send,
        work: impl Fn(T) -> anyhow::Result<()> + Sync,
    ) -> anyhow::Result<()> {
        let (queue, failure) = (Mutex::new(queue.fuse()), Mutex::new(None));
        let job = || {
            while locked(&failure).is_none() {
                let Some(item) = locked(&queue).next() else { break };
                if let Err(error) = item.and_then(&work) {
                    locked(&failure).get_or_insert(error);
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.settings.judge.jobs {
                scope.spawn(job);
            }
            job();
        });
        locked(&failure).take().map_or(Ok(()), Err)
    }

    /// The stage as a filter. It reads the whole stream first, since the budget goes to the most urgent cases of all.
    /// A dry run writes nothing.
    pub fn filter(&self, input: impl BufRead, output: impl Write, is_dry: bool) -> anyhow::Result<Bill> {
        let (spool, mut items) = (Spool::default(), Vec::new());
        read_stream(input, Ok::<_, Error>, |item| {
            items.push(match item {
                Item::Frame(frame) => Item::Frame(spool.add(&frame)?),
                Item::End(end) => Item::End(end),
            });
            anyhow::Ok(())
        })?;
        let bill = self.consult(&spool, is_dry, || ())?;
        if is_dry {
            return Ok(bill);
        }
        let mut writer = StreamWriter::new(output);
        for item in items {
            match item {
                Item::Frame(number) => {
                    let mut frame = spool.frame(number)?;
                    apply_stage(self, &mut frame)?;
                    writer.frame(&frame)?;
                }
                Item::End(end) => writer.end_as(stage::JUDGE, &end)?,
            }
        }
        writer.finish()?;
        Ok(bill)
    }
}
