//! Internal to assize, with no stable API: what a session's repository held at the time of the session.
//!
//! Only git objects and references are read. Nothing in a repository is run or changed.
#![doc(hidden)]

mod history;
mod identity;
mod repositories;
mod task_files;

use std::path::Path;

use assize_event::wire::{Project, Seal, SessionBegin, stage};
use assize_event::{Frame, build};
use assize_text::path;

use crate::repositories::{Located, Repositories};

/// Raise this when binding would append something else to the same frame.
pub const VERSION: u32 = 1;

/// Binds sessions to repositories.
pub struct Binder {
    repositories: Repositories,
}

impl Binder {
    /// `stand_in` is the repository for sessions whose own directory is not on this machine.
    pub fn new(stand_in: Option<&Path>) -> anyhow::Result<Binder> {
        Ok(Binder { repositories: Repositories::new(stand_in)? })
    }

    /// Appends the bind stage's events and its seal. `touched` are the folders that the session worked in.
    pub fn bind(&self, frame: &mut Frame, touched: &[String]) -> anyhow::Result<()> {
        let begin = frame.begin()?;
        let located = self.repositories.locate(&begin, touched);
        frame.append(stage::BIND, &project(&begin, located.as_ref()))?;
        if let Ok(located) = &located {
            for file in task_files::at_the_time(located, &begin, touched) {
                frame.append(stage::BIND, &file)?;
            }
        }
        Ok(frame.append(stage::BIND, &build!(Seal { version: VERSION }))?)
    }
}

fn project(begin: &SessionBegin, located: Result<&Located, &String>) -> Project {
    let known = located.ok();
    let folder = known.map(|at| at.root.clone()).or_else(|| begin.cwd.as_ref().map(|cwd| path::join("", cwd)));
    let remote = begin.remote.as_deref().and_then(identity::of_remote);
    let remote = known.and_then(|at| at.repository.remote.clone()).or(remote);
    let name = known.and_then(|at| at.name.as_deref());
    let name = remote.as_deref().or(name).or(folder.as_deref()).map_or("", path::name);
    let name = if name.is_empty() { "unknown" } else { name }.to_owned();
    let id = remote.or_else(|| known.and_then(|at| at.repository.first_commit.clone())).or(folder);
    build!(Project {
        id: id.unwrap_or_else(|| "unknown".into()),
        name,
        root: known.map(|at| at.root.clone()),
        default_branch: known.and_then(|at| at.repository.default_branch.clone()),
        unbound: located.err().cloned(),
    })
}
