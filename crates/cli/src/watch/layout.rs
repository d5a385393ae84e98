//! What to ask the system about, given the places that matter, and what its answers mean. All paths here are real ones.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use assize_ingest::Places;
use walkdir::WalkDir;

use super::inbox::Change;

/// As many as the system follows, so that a loop of links ends.
const MOST_LINKS: usize = 40;

#[derive(Default, PartialEq)]
pub struct Layout {
    /// Files, and folders with all that is below them.
    pub contents: BTreeSet<PathBuf>,
    /// Folders in which only the coming and going of names matters.
    pub folders: BTreeMap<PathBuf, Names>,
    /// How many of the places that are read exist.
    pub places: usize,
    home: PathBuf,
}

#[derive(Default, PartialEq)]
pub struct Names {
    awaited: BTreeSet<OsString>,
    is_listed: bool,
}

impl Layout {
    pub fn of(places: &Places, home: &Path, config: &Path) -> Layout {
        let real: BTreeSet<PathBuf> = places.read.iter().filter_map(|place| place.canonicalize().ok()).collect();
        let mut layout =
            Layout { places: real.len(), home: home.canonicalize().unwrap_or_default(), ..Layout::default() };
        let links = real.iter().flat_map(|place| links_below(place));
        for place in places.read.iter().cloned().chain(links).chain([config.to_owned()]) {
            layout.add_content(&place);
        }
        for path in places.tried.iter().chain(&places.listed) {
            layout.add_route(path);
        }
        for folder in places.listed.iter().filter_map(|folder| real_folder(folder)) {
            layout.folders.entry(folder).or_default().is_listed = true;
        }
        layout
    }

    fn add_content(&mut self, place: &Path) {
        self.add_route(place);
        let Ok(real) = place.canonicalize() else { return };
        if real.is_file() {
            // A database grows in its log, which comes and goes with its client.
            let mut log = real.clone().into_os_string();
            log.push("-wal");
            self.add_route(Path::new(&log));
            self.contents.extend(Path::new(&log).canonicalize());
        }
        self.contents.insert(real);
    }

    fn add_route(&mut self, path: &Path) {
        let routes = std::iter::successors(std::path::absolute(path).ok(), |path| past_first_link(path));
        routes.take(MOST_LINKS).for_each(|route| self.add_steps(&route));
    }

    /// Awaits each step on the way that is likely to change. The others are in busy folders such as `/tmp`.
    fn add_steps(&mut self, path: &Path) {
        let user = std::env::home_dir();
        for step in path.ancestors() {
            let Some((above, name)) = step.parent().zip(step.file_name()) else { continue };
            let is_users = user.as_ref().is_some_and(|user| above.starts_with(user));
            let is_movable_link = step.is_symlink() && above.parent().is_some();
            if (step == path || is_users || is_movable_link || !step.exists())
                && let Some(folder) = real_folder(above)
            {
                self.folders.entry(folder).or_default().awaited.insert(name.to_owned());
            }
        }
    }

    /// The contents that no other holds.
    pub fn tops(&self) -> impl Iterator<Item = &PathBuf> {
        self.contents.iter().filter(|path| !path.ancestors().skip(1).any(|above| self.contents.contains(above)))
    }

    /// Of a notification about [`Layout::contents`].
    pub fn content_change(&self, path: PathBuf, is_removal: bool) -> Option<Change> {
        let place = path.ancestors().find(|above| self.contents.contains(*above))?;
        if is_removal {
            return (place == path).then_some(Change::Route(path));
        }
        let is_our_own = path.starts_with(&self.home) && !place.starts_with(&self.home);
        let is_gits = path.strip_prefix(place).is_ok_and(|inner| inner.iter().any(|name| name == ".git"));
        let is_log_index = path.as_os_str().as_encoded_bytes().ends_with(b"-shm");
        (!is_our_own && !is_gits && !is_log_index).then_some(Change::Content(path))
    }

    /// Of a notification about [`Layout::folders`].
    pub fn name_change(&self, path: PathBuf) -> Option<Change> {
        let names = path.parent().and_then(|folder| self.folders.get(folder));
        let is_awaited = names.zip(path.file_name()).is_some_and(|(names, name)| names.awaited.contains(name));
        if is_awaited || self.folders.contains_key(&path) {
            Some(Change::Route(path))
        } else {
            names.filter(|names| names.is_listed).map(|_| Change::Entry(path))
        }
    }
}

fn past_first_link(path: &Path) -> Option<PathBuf> {
    let (link, target) = path.ancestors().filter_map(|step| Some((step, step.read_link().ok()?))).last()?;
    Some(link.parent()?.join(target).components().chain(path.strip_prefix(link).ok()?.components()).collect())
}

fn real_folder(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.is_dir())
}

/// A run follows links, and the system tells of a change only where it is made. Those that lead nowhere yet count too.
fn links_below(top: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(top).follow_links(true).into_iter();
    walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git").filter_map(|entry| match entry {
        Ok(entry) => entry.path_is_symlink().then(|| entry.into_path()),
        Err(error) => error.path().filter(|path| path.is_symlink() && !path.exists()).map(Path::to_owned),
    })
}
