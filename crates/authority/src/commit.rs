//! A commit that the operator names.

use std::path::Path;

use anyhow::Context;

use crate::history;

pub struct Commit {
    pub hash: String,
    pub subject: String,
    /// When it was authored and when it was committed, in seconds since 1970. A rebase changes only the second.
    pub times: [i64; 2],
}

/// From the repository in which `folder` lies.
pub fn commit(folder: &Path, revision: &str) -> anyhow::Result<Commit> {
    let whole = folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?;
    let git = whole.ancestors().find_map(|top| gix::open_opts(top, gix::open::Options::isolated()).ok());
    let git = git.with_context(|| format!("{} is in no git repository: name one with --repo", whole.display()))?;
    let id = history::by_revision(&git, revision)
        .with_context(|| format!("the repository has no commit `{revision}`: see `git log`"))?;
    let found = git.find_commit(id)?;
    let times = [found.author()?.seconds(), found.committer()?.seconds()];
    Ok(Commit { hash: id.to_string(), subject: found.message()?.summary().to_string(), times })
}
