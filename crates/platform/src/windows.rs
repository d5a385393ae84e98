//! Windows. Files take their access rights from the user's own folder.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::windows::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Ending, output_of};

pub const SHELL: [&str; 2] = ["cmd", "/C"];
pub const SQLITE_WITHOUT_LOCKS: &str = "vfs=win32-none";

pub fn permissions(_: u32) -> Option<Permissions> {
    None
}

pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn private_folder() -> DirBuilder {
    DirBuilder::new()
}

/// A folder cannot be opened as a file.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Only what is open for writing can be synced.
pub fn open_to_sync(file: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(file)
}

/// The standard library does not give the file's index, so its size has to do.
pub fn file_id(metadata: &Metadata) -> (u64, u64) {
    (0, metadata.len())
}

/// The time of creation, which at least shows a file that was replaced.
pub fn time_of_change(metadata: &Metadata) -> u64 {
    metadata.creation_time()
}

pub fn is_pipe(_: &Metadata) -> bool {
    true
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// No path can hold a quotation mark.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    let is_plain = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-/".contains(&byte));
    let quoted = |word: &str| if is_plain(word) { word.to_owned() } else { format!("\"{word}\"") };
    words.iter().map(AsRef::as_ref).map(quoted).collect::<Vec<_>>().join(" ")
}

/// A task has the user's own variables.
pub fn with_variables(_: Vec<String>, program: &[String]) -> Vec<String> {
    program.to_vec()
}

/// `taskkill` finds what a program has started without a group.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    command
}

pub fn end_group(leader: u32, ending: Ending) {
    let (leader, force) = (leader.to_string(), (ending == Ending::Forced).then_some("/F"));
    output_of("taskkill", &["/T", "/PID", &leader].into_iter().chain(force).collect::<Vec<_>>());
}

/// The console ends its programs together.
pub fn on_interrupt(_: impl FnOnce(&dyn Fn()) + Send + 'static) -> io::Result<()> {
    Ok(())
}

pub fn host() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

pub fn start_of_process(pid: u32) -> Option<Option<String>> {
    let script = format!("(Get-Process -Id {pid} -ErrorAction SilentlyContinue).StartTime.Ticks");
    let ticks = output_of("powershell", &["-NoProfile", "-NonInteractive", "-Command", &script])?;
    Some(Some(ticks).filter(|ticks| !ticks.is_empty()))
}
