//! Whether a worker's process still runs. An id alone proves nothing, since ids are used again.

use std::fs;
use std::sync::OnceLock;

use assize_home::records::claims::Process;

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
    HOST.get_or_init(|| match fs::read_to_string("/proc/sys/kernel/hostname") {
        Ok(name) => format!("{} {}", name.trim(), fs::read_link("/proc/self/ns/pid").unwrap_or_default().display()),
        Err(_) => output_of("/usr/bin/uname", &["-n"]).unwrap_or_default(),
    })
}

/// `None` if the system cannot be asked, and `Some(None)` if there is no such process.
fn start_of(pid: u32) -> Option<Option<String>> {
    let Ok(boot) = fs::read_to_string("/proc/sys/kernel/random/boot_id") else {
        let listed = output_of("/bin/ps", &["-o", "state=", "-o", "lstart=", "-p", &pid.to_string()])?;
        let running = listed.split_once(' ').filter(|(state, _)| !state.starts_with('Z'));
        return Some(running.map(|(_, started)| started.trim().to_owned()));
    };
    let stat = fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
    // The program's name, in brackets, may hold anything. After it come the state and, 19 fields on, the start.
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let is_running = fields.next().is_some_and(|state| !matches!(state, "Z" | "X"));
    Some(fields.nth(18).filter(|_| is_running).map(|ticks| format!("{} {ticks}", boot.trim())))
}

fn output_of(program: &str, args: &[&str]) -> Option<String> {
    let output = std::process::Command::new(program).args(args).env("LC_ALL", "C").env("TZ", "UTC").output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
