//! Where a change could give a plan something new to read, for those who would rather be told than look.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::discover;
use crate::formats::{FORMATS, records_beside};
use crate::source::plain_name;

#[derive(Default)]
pub struct Places {
    /// Files and folders whose content is read. They need not exist.
    pub read: Vec<PathBuf>,
    /// Paths of which it matters only whether they exist.
    pub tried: Vec<PathBuf>,
    /// Folders of which it matters only what names are in them.
    pub listed: Vec<PathBuf>,
    /// The environment's variables that say where an agent's folder is.
    pub variables: BTreeMap<String, PathBuf>,
}

thread_local! {
    /// The formats find their folders by looking about. Noting where they look keeps one account of it, not two.
    static NOTED: RefCell<Option<Places>> = const { RefCell::new(None) };
}

/// Whether a client's folder exists. A format that asks in another way hides it from `watch` until it does.
pub(crate) fn is_there(folder: &Path) -> bool {
    note(|places| places.tried.push(folder.to_owned()));
    folder.is_dir()
}

pub(crate) fn note_listed(folder: &Path) {
    note(|places| places.listed.push(folder.to_owned()));
}

pub(crate) fn note_variable(name: &str, folder: &Path) {
    note(|places| drop(places.variables.insert(name.to_owned(), folder.to_owned())));
}

fn note(add: impl FnOnce(&mut Places)) {
    NOTED.with_borrow_mut(|noted| noted.as_mut().map(add));
}

impl Places {
    /// For the [plan](crate::Plan::of) of these paths, or with none, of the agents' own folders and `configured`.
    pub fn of(paths: &[PathBuf], configured: &[PathBuf]) -> Places {
        NOTED.set(Some(Places::default()));
        let mut read = paths.to_vec();
        if paths.is_empty() {
            read.extend(discover::agent_folders());
            read.extend(configured.iter().flat_map(|source| matches_of(source)));
        }
        let beside: Vec<PathBuf> = read.iter().flat_map(|place| read_with(place)).collect();
        read.extend(beside);
        Places { read, ..NOTED.take().unwrap_or_default() }
    }
}

fn read_with(place: &Path) -> Vec<PathBuf> {
    let mut others = records_beside(place);
    if place.is_file() {
        let file = place.to_str().map_or(place, |name| Path::new(plain_name(name)));
        others.extend(FORMATS.iter().filter_map(|format| (format.companions)(file)));
    }
    others
}

/// What a pattern matches now. Each of its parts is a step at which more could come to match.
fn matches_of(source: &Path) -> Vec<PathBuf> {
    // A run says what is wrong with a pattern.
    let expand = |pattern: &Path| discover::expand(pattern).unwrap_or_default();
    let is_wild = |text: &Path| text.to_string_lossy().contains(['*', '?', '[']);
    for step in source.ancestors().filter(|step| is_wild(step)) {
        let Some((above, name)) = step.parent().zip(step.file_name()) else { continue };
        for folder in expand(above) {
            note(|places| {
                if is_wild(Path::new(name)) { places.listed.push(folder) } else { places.tried.push(folder.join(name)) }
            });
        }
    }
    expand(source)
}
