//! Gathers changes until it is time to read them. With none, nothing here runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use walkdir::WalkDir;

/// Beyond so many, it is simpler to assume that anything has changed.
const MOST_CHANGES: usize = 4096;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// Something that is read.
    Content(PathBuf),
    /// A name in a folder that is searched for places.
    Entry(PathBuf),
    /// A place, or a step on the way to one, came or went.
    Route(PathBuf),
    /// The system dropped notifications.
    Unknown,
}

#[derive(Default)]
pub struct Changes(BTreeSet<Change>);

impl Changes {
    pub fn may_move_places(&self) -> bool {
        let has_links = |top: &Path| WalkDir::new(top).into_iter().flatten().any(|it| it.path_is_symlink());
        self.0.iter().any(|change| match change {
            Change::Content(path) => path.is_symlink() || path.is_dir() && has_links(path),
            Change::Entry(path) => path.symlink_metadata().is_ok(),
            Change::Route(_) | Change::Unknown => true,
        })
    }

    /// What is gone has nothing to read. So a pass's own temporary files start no other, wherever they lie.
    pub fn leave_something(&self) -> bool {
        self.0.iter().any(|change| match change {
            Change::Content(path) | Change::Entry(path) | Change::Route(path) => path.exists(),
            Change::Unknown => true,
        })
    }
}

pub struct Pace {
    pub debounce: Duration,
    pub max_delay: Duration,
}

#[derive(Default)]
pub struct Inbox {
    state: Mutex<State>,
    bell: Condvar,
}

#[derive(Default)]
struct State {
    changes: Changes,
    latest: Option<Instant>,
    is_closed: bool,
}

impl Inbox {
    pub fn add(&self, change: Change) {
        let mut state = self.state();
        let is_full = state.changes.0.len() >= MOST_CHANGES;
        state.changes.0.insert(if is_full { Change::Unknown } else { change });
        if state.latest.replace(Instant::now()).is_none() {
            self.bell.notify_one();
        }
    }

    pub fn close(&self) {
        self.state().is_closed = true;
        self.bell.notify_one();
    }

    pub fn is_closed(&self) -> bool {
        self.state().is_closed
    }

    /// The next changes, once they have settled; none, if `patience` runs out first. `None` once it is closed.
    pub fn wait(&self, pace: &Pace, patience: Option<Duration>) -> Option<Changes> {
        let is_idle = |state: &mut State| state.latest.is_none() && !state.is_closed;
        let mut state = match patience {
            Some(time) => {
                self.bell.wait_timeout_while(self.state(), time, is_idle).unwrap_or_else(PoisonError::into_inner).0
            }
            None => self.bell.wait_while(self.state(), is_idle).unwrap_or_else(PoisonError::into_inner),
        };
        // From now, and not from the first change, so that slow passes do not follow one another without a pause.
        let since = Instant::now();
        while let Some(latest) = state.latest.filter(|_| !state.is_closed) {
            let left =
                pace.debounce.saturating_sub(latest.elapsed()).min(pace.max_delay.saturating_sub(since.elapsed()));
            if left.is_zero() {
                break;
            }
            state = self.bell.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.latest = None;
        (!state.is_closed).then(|| std::mem::take(&mut state.changes))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
