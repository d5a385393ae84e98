//! The programs that a watch starts. Each leads a process group, so that what it starts can be ended with it.

use std::collections::BTreeSet;
use std::io;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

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
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut state = self.state();
        command.spawn().inspect(|child| state.leaders.extend([child.id()]))
    }

    /// `None` if it had to be ended.
    pub fn wait(&self, child: &mut Child, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
        let status = match limit {
            Some(limit) => child.controlled().time_limit(limit).wait(),
            None => child.wait().map(|status| Some(status.into())),
        };
        self.state().leaders.remove(&child.id());
        if matches!(status, Ok(None)) {
            #[cfg(unix)]
            signal_group(child.id(), rustix::process::Signal::KILL);
            child.kill().and_then(|()| child.wait())?;
        }
        status
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(unix)]
fn signal_group(leader: u32, signal: rustix::process::Signal) {
    if let Some(leader) = i32::try_from(leader).ok().and_then(rustix::process::Pid::from_raw) {
        // All of it may have ended already.
        let _ = rustix::process::kill_process_group(leader, signal);
    }
}

/// What is under way may finish, is then asked to end, and is then ended. The watch returns as soon as it is alone.
#[cfg(unix)]
pub fn stop_on_signals(children: Arc<Children>, inbox: Arc<Inbox>) -> io::Result<()> {
    use rustix::process::Signal;
    use signal_hook::consts::{SIGINT, SIGTERM};
    const GRACE: Duration = Duration::from_millis(1500);

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        signals.forever().next();
        children.state().is_stopping = true;
        inbox.close();
        for signal in [Signal::TERM, Signal::KILL] {
            std::thread::sleep(GRACE);
            children.state().leaders.iter().for_each(|&leader| signal_group(leader, signal));
        }
        // Only a reader of our output that never reads can still be holding us.
        std::thread::sleep(GRACE);
        std::process::exit(0);
    });
    Ok(())
}

/// The console ends its programs together.
#[cfg(not(unix))]
pub fn stop_on_signals(_: Arc<Children>, _: Arc<Inbox>) -> io::Result<()> {
    Ok(())
}
