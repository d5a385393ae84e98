//! Internal to assize, with no stable API: all that differs between Linux, macOS and Windows. Both modules have the
//! same items, and `unix` describes them.
#![doc(hidden)]

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Whether a program is asked to end, or is ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Asked,
    Forced,
}

fn output_of(program: &str, args: &[&str]) -> Option<String> {
    let output = std::process::Command::new(program).args(args).env("LC_ALL", "C").env("TZ", "UTC").output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
