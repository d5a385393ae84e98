//! Internal to assize, with no stable API: what a command line does, read without running any of it.
#![doc(hidden)]

mod checks;
mod cmd;
mod command;
mod constructs;
mod effects;
mod git;
mod hooks;
mod inline;
mod interpret;
mod limits;
mod nested;
mod options;
mod patches;
mod powershell;
mod runners;
mod summary;
mod syntax;
mod task_files;
mod tasks;
mod words;
mod wrappers;

pub use checks::{Check, check_failure, could_be_of, shows_clean_check};
pub use command::{Command, Flow, Route, Runs, Script, is_known};
pub use effects::Effect;
pub use git::{Force, Git, GitAct, Stash};
pub use interpret::{Surroundings, parse};
pub use options::Options;
pub use patches::Patching;
pub use powershell::powershell_as_posix;
pub use runners::{Language, TestCommand};
pub use summary::Summary;
pub use task_files::is_task_file;
pub use wrappers::unwrap;

#[cfg(test)]
mod tests;
