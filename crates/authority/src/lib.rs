//! Internal to assize, with no stable API: which rules and tasks governed a session, and what proves it.
//!
//! Of a repository, only git objects, references and the reflog are read. Nothing in it is run or changed.
#![doc(hidden)]

mod captured;
mod clients;
mod commit;
mod eras;
mod history;
mod identity;
mod imports;
mod loading;
mod outline;
mod reflog;
mod repositories;
mod rule_files;
mod saipen;
mod strength;
mod task_files;
mod tree;
mod user_files;

use std::path::{Path, PathBuf};

use assize_event::wire::{Project, RuleFile, Seal, SessionBegin, stage};
use assize_event::{Error, Frame, Stage, build};
use assize_secrets::{mask, mask_in_place};
use assize_text::path;

pub use crate::commit::{Commit, commit};
use crate::eras::Eras;
pub use crate::identity::checkout_of;
pub use crate::outline::Outline;
use crate::repositories::{Located, Repositories};
use crate::saipen::Protocols;
pub use crate::strength::{Told, keep_stronger};
use crate::tree::Files;

/// Raise this when binding would append something else to the same frame.
const VERSION: u32 = 4;

/// What the operator says of where rules come from.
#[derive(Debug, Default)]
pub struct Sources {
    /// The repository for sessions whose own directory is not on this machine.
    pub stand_in: Option<PathBuf>,
    /// The revision whose rules governed.
    pub pin: Option<String>,
    /// Clones of protocols' own repositories.
    pub protocols: Vec<PathBuf>,
}

/// Binds sessions to repositories.
pub struct Binder {
    repositories: Repositories,
    protocols: Protocols,
    pin: Option<String>,
    recipe: String,
}

impl Binder {
    pub fn new(sources: &Sources) -> anyhow::Result<Binder> {
        let repositories = Repositories::new(sources.stand_in.as_deref())?;
        let pinned = sources.pin.as_deref().map(|pin| repositories.check_pin(pin)).transpose()?;
        let folders: Vec<_> =
            sources.stand_in.iter().chain(&sources.protocols).map(|at| at.canonicalize().ok()).collect();
        let protocols = Protocols::new(&sources.protocols)?;
        Ok(Binder {
            repositories,
            protocols,
            pin: sources.pin.clone(),
            recipe: format!("{VERSION} {folders:?} {pinned:?}"),
        })
    }

    /// Equal for binders that were told the same.
    pub fn recipe(&self) -> &str {
        &self.recipe
    }

    /// Appends the bind stage's events and its seal.
    pub fn bind(&self, frame: &mut Frame, outline: &Outline) -> Result<(), Error> {
        let seal = self.append(frame, outline)?;
        frame.append(stage::BIND, &seal)
    }

    fn append(&self, frame: &mut Frame, outline: &Outline) -> Result<Seal, Error> {
        let begin = &outline.begin;
        let located = self.repositories.locate(begin, &outline.folders);
        let git = located.as_ref().ok().map(|located| located.repository.git.to_thread_local());
        let eras = located.as_ref().map_err(String::clone).and_then(|located| {
            let git = git.as_ref().ok_or_else(String::new)?;
            Eras::of(git, located, outline, self.pin.as_deref())
        });
        let unbound = eras.as_ref().err().map(|why| mask(why).into_owned());
        frame.append(stage::BIND, &project(begin, located.as_ref().ok(), unbound))?;
        if let Ok(eras) = &eras {
            for mut file in task_files::at_the_start(eras, outline) {
                mask_in_place(&mut file.path);
                frame.append(stage::BIND, &file)?;
            }
        }
        let mut files: Vec<RuleFile> = rule_files::of(outline, located.as_ref().ok(), eras.as_ref());
        if outline.names_saipen {
            let project = eras.as_ref().ok().and_then(|eras| eras.snapshot(eras.at(0).commit));
            files.extend(self.protocols.rule_files(frame, outline, project.as_ref().map(|tree| tree as &dyn Files))?);
        }
        for mut file in files {
            let names = file.only.iter_mut().chain(&mut file.unproved).chain([&mut file.path, &mut file.folder]);
            names.for_each(mask_in_place);
            frame.append(stage::BIND, &file)?;
        }
        Ok(build!(Seal { version: VERSION }))
    }
}

/// Binds a frame again, without its transcript.
impl Stage for Binder {
    fn name(&self) -> &str {
        stage::BIND
    }

    fn follows(&self, _: &Frame) -> &str {
        stage::INGEST
    }

    fn extend(&self, frame: &mut Frame) -> Result<Seal, Error> {
        let outline = Outline::of(&frame.begin()?, frame.steps()?.iter().map(|(_, step)| step));
        self.append(frame, &outline)
    }
}

fn project(begin: &SessionBegin, known: Option<&Located>, unbound: Option<String>) -> Project {
    let folder = known.map(|at| at.root.clone()).or_else(|| begin.cwd.as_ref().map(|cwd| path::join("", cwd)));
    let remote = begin.remote.as_deref().and_then(identity::of_remote);
    let remote = known.and_then(|at| at.repository.remote.clone()).or(remote);
    let name = known.and_then(|at| at.name.as_deref());
    let name = remote.as_deref().or(name).or(folder.as_deref()).map_or("", path::name);
    let name = if name.is_empty() { "unknown" } else { name }.to_owned();
    let id = remote.or_else(|| known.and_then(|at| at.repository.first_commit.clone())).or(folder);
    let mut project = build!(Project {
        id: id.unwrap_or_else(|| "unknown".into()),
        name,
        root: known.map(|at| at.root.clone()),
        default_branch: known.and_then(|at| at.repository.default_branch.clone()),
        unbound,
    });
    let names = project.root.iter_mut().chain(&mut project.default_branch);
    names.chain([&mut project.id, &mut project.name]).for_each(mask_in_place);
    project
}

/// The project that a folder on this machine belongs to, and the files of rules that any client would find there today.
pub fn rule_files_in(folder: &Path) -> anyhow::Result<(Project, Vec<RuleFile>)> {
    let cwd = path::join("", &folder.canonicalize()?.to_string_lossy());
    let begin = build!(SessionBegin { cwd: Some(cwd.clone()) });
    let located = Repositories::new(None)?.locate(&begin, &[]).ok();
    let root = located.as_ref().map_or(&cwd, |located| &located.root);
    let files = loading::for_any_client(&tree::Folder(root.into()), path::below(&cwd, root).unwrap_or_default());
    Ok((project(&begin, located.as_ref(), None), files))
}
