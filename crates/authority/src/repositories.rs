//! Finds a session's repository, and opens each one once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, bail};
use assize_event::wire::SessionBegin;
use assize_text::{Memo, path};
use gix::ObjectId;

use crate::history::{self, Lines};
use crate::identity;
use crate::reflog::Reflog;
use crate::tree::Objects;

/// Each open repository holds files open, and what was read of it. A fleet has thousands.
const MOST_OPEN: usize = 32;
const REPOSITORY_BYTES: usize = 1 << 20;

pub(crate) struct Repository {
    pub git: gix::ThreadSafeRepository,
    pub remote: Option<String>,
    /// Looked for only when there is no remote, since it takes a walk through all of history.
    pub first_commit: Option<String>,
    pub default_branch: Option<String>,
    pub lines: Lines,
    /// Like the reflog, references are read once in a run.
    reflog: OnceLock<Reflog>,
    head: OnceLock<Option<ObjectId>>,
    tips: Memo<String, Vec<ObjectId>>,
    pub objects: Objects,
}

impl Repository {
    pub fn open(folder: &Path) -> anyhow::Result<Repository> {
        let git = gix::ThreadSafeRepository::open_opts(folder, gix::open::Options::isolated())?;
        let local = git.to_thread_local();
        let url = local.config_snapshot().string("remote.origin.url").map(|url| url.to_string());
        let remote = url.as_deref().and_then(identity::of_remote);
        let first_commit = if remote.is_none() { identity::of_history(&local) } else { None };
        let default_branch = local.find_reference("refs/remotes/origin/HEAD").ok().and_then(|head| {
            Some(head.target().try_name()?.as_bstr().to_string().strip_prefix("refs/remotes/origin/")?.to_owned())
        });
        let (lines, reflog, head, objects) = Default::default();
        let tips = Memo::new(64 << 10);
        Ok(Repository { git, remote, first_commit, default_branch, lines, reflog, head, tips, objects })
    }

    pub fn head(&self, git: &gix::Repository) -> Option<ObjectId> {
        *self.head.get_or_init(|| git.head_id().ok().map(gix::Id::detach))
    }

    pub fn tips_of(&self, git: &gix::Repository, branch: &str) -> Vec<ObjectId> {
        self.tips.get(branch, || (history::tips_of(git, branch), branch.len()))
    }

    pub fn reflog(&self, git: &gix::Repository) -> &Reflog {
        self.reflog.get_or_init(|| Reflog::of(git))
    }
}

pub(crate) struct Located {
    pub repository: Arc<Repository>,
    /// The top of the checkout, as the session knew it.
    pub root: String,
    /// The main checkout's folder, which all of its worktrees are named after.
    pub name: Option<String>,
    /// Whether this is the very checkout that the session ran in, whose reflog speaks of it.
    pub is_own: bool,
}

pub(crate) struct Repositories {
    stand_in: Option<Arc<Repository>>,
    opened: Memo<PathBuf, Result<Arc<Repository>, String>>,
}

impl Repositories {
    pub fn new(stand_in: Option<&Path>) -> anyhow::Result<Repositories> {
        let open = |folder: &Path| {
            let absolute = folder.canonicalize().with_context(|| format!("--repo {}", folder.display()))?;
            let opened =
                Repository::open(&absolute).or_else(|error| top_of(&absolute).map_or(Err(error), Repository::open));
            opened.map(Arc::new).with_context(|| format!("--repo {} is not a git repository", folder.display()))
        };
        Ok(Repositories { stand_in: stand_in.map(open).transpose()?, opened: Memo::new(MOST_OPEN * REPOSITORY_BYTES) })
    }

    /// Returns what the pin stands for, as far as that is known before any session is read.
    pub fn check_pin(&self, pin: &str) -> anyhow::Result<String> {
        let Some(repository) = &self.stand_in else { return Ok(pin.to_owned()) };
        match history::by_revision(&repository.git.to_thread_local(), pin) {
            Some(commit) => Ok(commit.to_string()),
            None => bail!("--pin {pin} is no commit, branch or tag of the repository that --repo names"),
        }
    }

    /// The error says why the session has no repository.
    pub fn locate(&self, begin: &SessionBegin, touched: &[String]) -> Result<Located, String> {
        let cwd = begin.cwd.as_deref().unwrap_or_default();
        let is_here = Path::new(cwd).is_absolute() && Path::new(cwd).is_dir();
        if is_here && let Some(top) = top_of(Path::new(cwd)) {
            return self.checkout(top);
        }
        match (&self.stand_in, (!is_here).then(|| self.above(begin)).flatten()) {
            (_, Some(located)) => Ok(located),
            (Some(repository), _) => {
                let root = root_in_stand_in(repository, &path::join("", cwd), touched);
                let name = repository.git.work_dir().map(|folder| folder.to_string_lossy().into_owned());
                Ok(Located { repository: Arc::clone(repository), root, name, is_own: false })
            }
            _ if is_here => Err("the working directory is not in a git repository: only git can show what its \
                                 rules were; a pack given with --rules needs none"
                .into()),
            _ => Err("the working directory is not on this machine; give its repository with --repo".into()),
        }
    }

    fn checkout(&self, top: &Path) -> Result<Located, String> {
        let open =
            || Repository::open(top).map(Arc::new).map_err(|error| format!("the repository cannot be read: {error}"));
        let repository = self.opened.get(top, || (open(), REPOSITORY_BYTES))?;
        let shared = path::join("", &repository.git.to_thread_local().common_dir().to_string_lossy());
        let name = shared.strip_suffix("/.git").map(str::to_owned);
        Ok(Located { repository, root: path::join("", &top.to_string_lossy()), name, is_own: true })
    }

    /// A worktree that was removed from inside its main checkout, which has its history. Any other folder that is gone
    /// may have been a project of its own, unless the repository has the commit that the client named.
    fn above(&self, begin: &SessionBegin) -> Option<Located> {
        let cwd = path::join("", begin.cwd.as_deref().filter(|cwd| Path::new(cwd).is_absolute())?);
        let main = self.checkout(top_of(Path::new(&cwd))?).ok()?;
        let inner = path::below(&cwd, &main.root)?;
        match assize_text::pattern!(r"^(?:\.\w+/)?\.?(?:work)?trees/[^/]+").find(inner) {
            Some(worktree) => Some(Located { root: path::join(&main.root, worktree.as_str()), is_own: false, ..main }),
            None => {
                history::by_hash(&main.repository.git.to_thread_local(), begin.commit.as_deref()?)?;
                Some(Located { is_own: false, ..main })
            }
        }
    }
}

pub(crate) fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").exists())
}

/// A session may have started below the top: then the end of its directory names a folder of the repository, and the
/// folders that it touched are found from there and not from the directory itself.
fn root_in_stand_in(repository: &Repository, cwd: &str, touched: &[String]) -> String {
    let git = repository.git.to_thread_local();
    let Some(tree) = repository.head(&git).and_then(|head| git.find_commit(head).ok()?.tree().ok()) else {
        return cwd.to_owned();
    };
    let exists = |inner: &str| !inner.is_empty() && matches!(tree.lookup_entry_by_path(inner), Ok(Some(_)));
    let found_from = |root: &str| {
        touched
            .iter()
            .filter(|folder| *folder != cwd)
            .filter_map(|folder| path::below(folder, root))
            .filter(|inner| exists(inner))
            .count()
    };
    let mut higher = cwd.match_indices('/').map(|(slash, _)| (&cwd[..slash], &cwd[slash + 1..]));
    let fits = |(root, inner): &(&str, &str)| !root.is_empty() && exists(inner) && found_from(root) > found_from(cwd);
    higher.find(fits).map_or(cwd, |(root, _)| root).to_owned()
}
