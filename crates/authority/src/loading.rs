//! Loads a project's files of rules as a client does.

use std::collections::BTreeSet;
use std::sync::Arc;

use assize_event::build;
use assize_event::wire::{RuleFile, RuleFileKind};
use assize_text::path;

use crate::clients::{self, Client};
use crate::imports::{imports, setting};
use crate::tree::{Files, TOO_LARGE};

const MOST_FILES: usize = 200;
const TOO_MANY: &str = "this file and any after it were not read: there are more than 200";
const PACK: &str = ".assize/rules.toml";
const PACK_FOLDER: &str = ".assize/rules";

/// A file with its path, text and scope, and the moment from which the client had loaded it.
pub(crate) type Loaded = (RuleFile, usize);

pub(crate) struct Loader<'a> {
    client: &'a Client,
    files: &'a dyn Files,
    pub loaded: Vec<Loaded>,
}

/// The folders from the top down to this one.
pub(crate) fn down_to(folder: &str) -> impl Iterator<Item = &str> {
    let between = folder.match_indices('/').map(|(slash, _)| &folder[..slash]);
    std::iter::once("").chain(between).chain((!folder.is_empty()).then_some(folder))
}

/// The scope of a folder's own instruction file. Below the working directory, it is for the work in that folder.
pub(crate) fn scope_of(folder: &str, cwd: &str) -> RuleFile {
    let only = (!path::is_within(cwd, folder)).then(|| format!("{}/**", globset::escape(folder)));
    build!(RuleFile { kind: RuleFileKind::Instructions, folder: folder.to_owned(), only: only.into_iter().collect() })
}

impl<'a> Loader<'a> {
    pub fn new(client: &'a Client, files: &'a dyn Files) -> Loader<'a> {
        Loader { client, files, loaded: Vec::new() }
    }

    /// `opened` has the folders in which the agent opened files, each with the moment, in the order of the moments.
    pub fn project(mut self, cwd: &str, opened: &[(&str, usize)]) -> Vec<Loaded> {
        let (client, mut names) = (self.client, self.client.names);
        down_to(cwd).for_each(|folder| self.folder(names, &scope_of(folder, cwd), 0));
        if self.loaded.is_empty() && !client.fallback.is_empty() {
            down_to(cwd).for_each(|folder| self.folder(client.fallback, &scope_of(folder, cwd), 0));
            names = if self.loaded.is_empty() { names } else { client.fallback };
        }
        for name in client.at_top {
            self.file(name, &scope_of("", cwd), 0, 0);
        }
        self.rule_folder(client.rule_folder.as_ref().map_or("", |rules| rules.path));
        let mut seen: BTreeSet<&str> = down_to(cwd).collect();
        for &(folder, at) in opened.iter().filter(|_| client.follows_work) {
            for folder in down_to(folder) {
                if seen.insert(folder) {
                    self.folder(names, &scope_of(folder, cwd), at);
                }
            }
        }
        let mut room = client.most_bytes;
        for (file, _) in &mut self.loaded {
            file.text.truncate(file.text.floor_char_boundary(room));
            room -= file.text.len();
        }
        self.loaded
    }

    pub fn folder(&mut self, names: &[&str], scope: &RuleFile, from: usize) {
        for name in names {
            if self.file(&path::join(&scope.folder, name), scope, from, 0) && self.client.takes_one {
                break;
            }
        }
    }

    pub fn rule_folder(&mut self, folder: &str) {
        let Some(rules) = &self.client.rule_folder else { return };
        for file in self.files.below(folder).iter().filter(|file| file.ends_with(rules.ending)) {
            let Some((_, text)) = self.files.read(file) else {
                self.file(file, &build!(RuleFile { kind: RuleFileKind::Instructions }), 0, 0);
                continue;
            };
            let is_always = setting(&text, "alwaysApply") == ["true"];
            let mut only = setting(&text, rules.globs_key);
            // A rule that the agent or the user may pick was not shown to be loaded.
            if is_always || rules.loads_unscoped || !only.is_empty() {
                if is_always || only.iter().any(|glob| matches!(glob.as_str(), "**" | "**/*" | "*")) {
                    only.clear();
                }
                self.file(file, &build!(RuleFile { kind: RuleFileKind::Instructions, only }), 0, 0);
            }
        }
    }

    /// Loads a file and its imports, each once however many names lead to it. Says whether there is such a file.
    fn file(&mut self, file: &str, scope: &RuleFile, from: usize, hops: usize) -> bool {
        let is_blank = |text: &str| text.trim().is_empty();
        let Some((real, text)) = self.files.open(file).filter(|(_, text)| !text.as_deref().is_some_and(is_blank))
        else {
            return false;
        };
        if self.loaded.len() <= MOST_FILES && self.loaded.iter().all(|(known, _)| known.path != real) {
            let mut loaded = scope.clone();
            let text = within_limits(text, self.loaded.len(), &mut loaded);
            (loaded.path, loaded.text) = (real.clone(), text.to_string());
            self.loaded.push((loaded, from));
            let has_imports = !self.client.without_imports.iter().any(|ending| file.ends_with(ending));
            for import in if has_imports && hops < self.client.hops { imports(&text) } else { Vec::new() } {
                let imported = path::join(path::parent(&real), import);
                // Code and data that are imported as examples hold no directives.
                if path::is_within(&imported, "")
                    && matches!(path::extension(import), "md" | "mdc" | "markdown" | "txt")
                {
                    self.file(&imported, scope, from, hops + 1);
                }
            }
        }
        true
    }
}

/// Packs are the same for every client.
pub(crate) fn packs(files: &dyn Files) -> Vec<RuleFile> {
    let paths = files.below(PACK_FOLDER).into_iter().filter(|file| file.ends_with(".toml"));
    let found = std::iter::once(PACK.to_owned()).chain(paths).filter_map(|path| Some((files.open(&path)?.1, path)));
    let pack = |(index, (text, path))| {
        let mut pack = build!(RuleFile { kind: RuleFileKind::Pack, path });
        pack.text = within_limits(text, index, &mut pack).to_string();
        pack
    };
    found.take(MOST_FILES + 1).enumerate().map(pack).collect()
}

/// Past a limit there is no text, and the file says why.
fn within_limits(text: Option<Arc<str>>, earlier_files: usize, file: &mut RuleFile) -> Arc<str> {
    let text = if earlier_files < MOST_FILES { text.ok_or(TOO_LARGE) } else { Err(TOO_MANY) };
    file.unread = text.as_ref().err().map(|&limit| limit.to_owned());
    text.unwrap_or_default()
}

/// All that some client would load, at the start or on its way through the folders below `cwd`.
pub(crate) fn for_any_client(files: &dyn Files, cwd: &str) -> Vec<RuleFile> {
    let is_own = |name: &str| !name.starts_with('.') && !matches!(name, "node_modules" | "target" | "vendor" | "venv");
    let mut folders = vec![cwd.to_owned()];
    let mut holders = Vec::new();
    while let Some(folder) = folders.pop() {
        let entries = files.entries(&folder);
        let is_rules = |name: &str| clients::ALL.iter().any(|client| client.names.contains(&name));
        holders.extend(entries.iter().any(|(name, _)| is_rules(name)).then(|| folder.clone()));
        let inner = entries.iter().rev().filter(|(name, is_folder)| *is_folder && is_own(name));
        folders.extend(inner.map(|(name, _)| path::join(&folder, name)));
    }
    let opened: Vec<(&str, usize)> = holders.iter().map(|folder| (folder.as_str(), 0)).collect();
    let mut found: Vec<RuleFile> = Vec::new();
    for (file, _) in clients::ALL.iter().flat_map(|client| Loader::new(client, files).project(cwd, &opened)) {
        if found.iter().all(|known| known.path != file.path) {
            found.push(file);
        }
    }
    found.extend(packs(files));
    found
}
