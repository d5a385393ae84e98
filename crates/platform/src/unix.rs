//! Linux and macOS. Where there is no `/proc`, `ps` and `uname` are asked.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::{Ending, output_of};

/// What runs a user's command line.
pub const SHELL: [&str; 2] = ["/bin/sh", "-c"];
/// The parameter that has SQLite take no locks.
pub const SQLITE_WITHOUT_LOCKS: &str = "vfs=unix-none";

/// `None` where files have no modes.
pub fn permissions(mode: u32) -> Option<Permissions> {
    Some(Permissions::from_mode(mode))
}

/// What it makes is for its owner alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// Makes the names in it last.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

pub fn open_to_sync(file: &Path) -> io::Result<File> {
    File::open(file)
}

/// The device and the inode.
pub fn file_id(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// In nanoseconds. Unlike the time of modification, no program can set it.
pub fn time_of_change(metadata: &Metadata) -> u64 {
    metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec()) as u64
}

/// Of what is neither a file nor a folder.
pub fn is_pipe(metadata: &Metadata) -> bool {
    metadata.file_type().is_fifo()
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The words as the [`SHELL`] has to be given them.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}

/// The words that start a program from a schedule, with each `NAME=value` set.
pub fn with_variables(settings: Vec<String>, program: &[String]) -> Vec<String> {
    let env = (!settings.is_empty()).then(|| "/usr/bin/env".to_owned());
    env.into_iter().chain(settings).chain(program.iter().cloned()).collect()
}

/// So that what it starts can be ended with it. The terminal's Ctrl-C then no longer reaches it.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// `leader` must not have been waited for, or its number could be another's.
pub fn end_group(leader: u32, ending: Ending) {
    if let Some(leader) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        // All of it may have ended already.
        let _ = kill_process_group(leader, if ending == Ending::Asked { Signal::TERM } else { Signal::KILL });
    }
}

/// Runs `react` on a thread of its own at the first SIGINT or SIGTERM. It gets a function that ends the process as the
/// signal would have.
pub fn on_interrupt(react: impl FnOnce(&dyn Fn()) + Send + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            react(&|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        }
    });
    Ok(())
}

/// Equal for processes that can see one another's ids.
pub fn host() -> String {
    match fs::read_to_string("/proc/sys/kernel/hostname") {
        Ok(name) => format!("{} {}", name.trim(), fs::read_link("/proc/self/ns/pid").unwrap_or_default().display()),
        Err(_) => output_of("/usr/bin/uname", &["-n"]).unwrap_or_default(),
    }
}

/// `None` if the system cannot be asked, and `Some(None)` if there is no such process.
pub fn start_of_process(pid: u32) -> Option<Option<String>> {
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
