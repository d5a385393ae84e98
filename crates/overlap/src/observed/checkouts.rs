//! Which file a path names: on its disk, and in its repository.

use std::collections::HashMap;
use std::rc::Rc;

use assize_findings::Session;
use assize_text::path;

use super::worker::{is_contained, root_of};

/// Where clients and people keep the worktrees of a checkout, inside it.
const NESTS: [&str; 4] = ["/.worktrees/", "/.trees/", "/.claude/worktrees/", "/.gemini/worktrees/"];

#[derive(Default)]
pub(crate) struct Checkout {
    /// Empty for what lies in no known folder.
    pub root: String,
    pub project: String,
    pub name: String,
    /// Whether git stops here. A mere working directory may be a folder of a checkout further up.
    pub is_top: bool,
}

pub(crate) struct Place {
    /// In whole, with links followed.
    pub path: String,
    pub checkout: Rc<Checkout>,
}

impl Place {
    pub fn inner(&self) -> &str {
        path::shown_from(&self.path, &self.checkout.root)
    }
}

pub(crate) struct Checkouts<'r> {
    by_root: HashMap<String, Rc<Checkout>>,
    places: HashMap<String, Rc<Place>>,
    resolve: &'r mut dyn FnMut(&str) -> String,
}

/// The main checkout, and the worktree inside it that holds a path.
fn nest_of(file: &str) -> Option<(&str, &str)> {
    let (start, nest) = NESTS.iter().filter_map(|nest| Some((file.rfind(nest)?, nest))).max()?;
    let name = start + nest.len();
    Some((&file[..start], &file[..file[name..].find('/').map_or(file.len(), |length| name + length)]))
}

impl<'r> Checkouts<'r> {
    pub fn of(sessions: &[&Session], resolve: &'r mut dyn FnMut(&str) -> String) -> Checkouts<'r> {
        let mut roots: HashMap<String, &Session> = HashMap::new();
        for session in sessions.iter().filter(|session| !is_contained(session)) {
            let known = roots.entry(root_of(session)).or_insert(session);
            if session.project.root.is_some() || known.project.id == root_of(known) {
                *known = session;
            }
        }
        // A main checkout comes before the worktrees inside it.
        let mut roots: Vec<_> = roots.into_iter().filter(|(root, _)| path::is_absolute(root)).collect();
        roots.sort_by(|(one, _), (other, _)| one.cmp(other));
        let mut checkouts = Checkouts { by_root: HashMap::new(), places: HashMap::new(), resolve };
        for (given, session) in roots {
            let (root, project) = ((checkouts.resolve)(&given), &session.project);
            let checkout = match nest_of(&root).filter(|_| project.id == given) {
                Some((main, _)) => checkouts.worktree(main, &root),
                None => {
                    let is_top = project.root.is_some();
                    Checkout { root: root.clone(), project: project.id.clone(), name: project.name.clone(), is_top }
                }
            };
            checkouts.by_root.insert(root, Rc::new(checkout));
        }
        checkouts
    }

    fn worktree(&self, main: &str, root: &str) -> Checkout {
        let (project, name) = match self.by_root.get(main) {
            Some(main) => (main.project.clone(), main.name.clone()),
            None => (main.to_owned(), path::name(main).to_owned()),
        };
        Checkout { root: root.to_owned(), project, name, is_top: true }
    }

    /// `None` for a path that means another file to each person or in each folder.
    pub fn locate(&mut self, root: &str, file: &str) -> Option<Rc<Place>> {
        let given = Some(path::join(root, file)).filter(|whole| path::is_absolute(whole) && !whole.starts_with('~'))?;
        if let Some(known) = self.places.get(&given) {
            return Some(Rc::clone(known));
        }
        let path = (self.resolve)(&given);
        let mut folders = std::iter::once(path.len()).chain(path.rmatch_indices('/').map(|(slash, _)| slash));
        let known = folders.find_map(|end| self.by_root.get(&path[..end])).cloned().unwrap_or_default();
        let checkout = match nest_of(&path).filter(|(_, worktree)| worktree.len() > known.root.len()) {
            Some((main, worktree)) => Rc::new(self.worktree(main, worktree)),
            None => known,
        };
        let place = Rc::new(Place { path, checkout });
        self.places.insert(given, Rc::clone(&place));
        Some(place)
    }
}
