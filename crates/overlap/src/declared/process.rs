//! Whether a worker's process still runs. An id alone proves nothing, since ids are used again.

use std::sync::OnceLock;

use assize_home::records::claims::Process;
use assize_platform::start_of_process as start_of;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Probe {
    Alive,
    Gone,
    /// It is on another machine or in another container, or this system cannot be asked.
    Unavailable,
}

pub(super) fn named(pid: u32) -> Process {
    Process { host: host().to_owned(), pid, started: start_of(pid).flatten() }
}

pub(super) fn probe(process: &Process) -> Probe {
    match (process.host == host()).then(|| start_of(process.pid)).flatten() {
        None => Probe::Unavailable,
        Some(started) if started.is_some() && started == process.started => Probe::Alive,
        Some(_) => Probe::Gone,
    }
}

fn host() -> &'static str {
    static HOST: OnceLock<String> = OnceLock::new();
    HOST.get_or_init(assize_platform::host)
}
