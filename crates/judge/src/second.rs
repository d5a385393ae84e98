//! A second opinion on one episode, from an analyst that need not sit on every run.

use anyhow::{Context, ensure};
use assize_arbiter::Answer;
use assize_event::Frame;
use assize_event::wire::{Opinion, Task};

use crate::memory::key;
use crate::queue::PREFIX;
use crate::{Docket, Judge, Reach, dockets};

/// Like a submitted opinion, it stays with its case whoever sits later.
fn seat_of(analyst: &str) -> String {
    format!("{PREFIX}{analyst} (second opinion)")
}

impl Judge {
    /// Asks this judge's one analyst about each case of the episode that it has no opinion on. Nothing is stored.
    pub fn ask_again(&self, frame: &Frame, episode: &str) -> anyhow::Result<Vec<Answer>> {
        let name = &self.analysts.first().context("no analyst was named")?.name;
        let (all, given, seat) = (dockets(frame, Reach::All)?, frame.all::<Opinion>()?, seat_of(name));
        let mut due: Vec<&Docket> = all.iter().filter(|docket| docket.case.episode == episode).collect();
        ensure!(!due.is_empty(), "this episode has nothing of the agent's to judge");
        let is_own = |opinion: &&Opinion| opinion.analyst == *name || opinion.analyst == seat;
        due.retain(|docket| given.iter().filter(is_own).all(|opinion| opinion.case != docket.case.id));
        ensure!(!due.is_empty(), "`{name}` has already given its opinion on this episode");
        Ok(self.examine(&due, false)?.0.swap_remove(0))
    }

    /// Stores them, and judges the frame again. Returns how many still fit a case of it. The caller holds the home's lock.
    pub fn add_second(&self, frame: &mut Frame, analyst: &str, opinions: Vec<Opinion>) -> anyhow::Result<usize> {
        let (all, mut kept) = (dockets(frame, Reach::All)?, 0);
        for mut opinion in opinions {
            let Some(docket) = all.iter().find(|docket| docket.case.id == opinion.case) else { continue };
            opinion.analyst = seat_of(analyst);
            let key = key(docket, &opinion.analyst, Task::Examine, &[]);
            self.memory.keep(docket, key, &Answer::Given(Box::new(opinion)))?;
            kept += 1;
        }
        self.rehear(frame, &all).map(|()| kept)
    }
}
