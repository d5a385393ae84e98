//! The programs that a watch starts. Each leads a process group, so that what it starts can be ended with it.

use std::collections::BTreeSet;
use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use assize_platform::{Ending, end_group, in_own_group, on_interrupt};
use process_control::{ChildExt, Control, ExitStatus};

use super::inbox::Inbox;

#[derive(Default)]
pub struct Children(Mutex<State>);

#[derive(Default)]
struct State {
    leaders: BTreeSet<u32>,
    is_stopping: bool,
}

impl Children {
    pub fn is_stopping(&self) -> bool {
        self.state().is_stopping
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut state = self.state();
        in_own_group(command).spawn().inspect(|child| state.leaders.extend([child.id()]))
    }

    /// `None` if it had to be ended.
    pub fn wait(&self, child: &mut Child, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
        let status = match limit {
            Some(limit) => child.controlled().time_limit(limit).wait(),
            None => child.wait().map(|status| Some(status.into())),
        };
        self.state().leaders.remove(&child.id());
        if matches!(status, Ok(None)) {
            end_group(child.id(), Ending::Forced);
            child.kill().and_then(|()| child.wait())?;
        }
        status
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What is under way may finish, is then asked to end, and is then ended. The watch returns as soon as it is alone.
pub fn stop_on_signals(children: Arc<Children>, inbox: Arc<Inbox>) -> io::Result<()> {
    const GRACE: Duration = Duration::from_millis(1500);
    on_interrupt(move |_| {
        children.state().is_stopping = true;
        inbox.close();
        for ending in [Ending::Asked, Ending::Forced] {
            std::thread::sleep(GRACE);
            children.state().leaders.iter().for_each(|&leader| end_group(leader, ending));
        }
        // Only a reader of our output that never reads can still be holding us.
        std::thread::sleep(GRACE);
        std::process::exit(0);
    })
}
