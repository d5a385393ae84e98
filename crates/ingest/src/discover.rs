//! Finds the files to read.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use assize_event::wire::Skipped;
use assize_platform::is_pipe;
use assize_text::file::NOT_REGULAR;
use rayon::iter::Either;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::converter::Converter;
use crate::formats::FORMATS;
use crate::source::{Source, plain_name, skipped};

/// What the operator's config adds.
#[derive(Default)]
pub struct Sources {
    /// Files, folders and patterns.
    pub paths: Vec<PathBuf>,
    pub converters: Vec<Arc<Converter>>,
}

/// Where the clients keep their transcripts. The folders need not exist.
pub(crate) fn agent_folders() -> Vec<PathBuf> {
    let home = std::env::home_dir().unwrap_or_default();
    let mut seen = HashSet::new();
    FORMATS.iter().flat_map(|format| (format.folders)(&home)).filter(|folder| seen.insert(folder.clone())).collect()
}

/// What a source of the config stands for now.
pub(crate) fn expand(source: &Path) -> anyhow::Result<Vec<PathBuf>> {
    match source.to_str().filter(|text| text.contains(['*', '?', '[']) && !source.exists()) {
        Some(pattern) => {
            Ok(glob::glob(pattern).with_context(|| format!("{pattern} is no pattern"))?.flatten().collect())
        }
        None => Ok(vec![source.to_owned()]),
    }
}

/// The files, before any is opened.
#[derive(Default)]
pub struct Found {
    pub(crate) sources: Vec<Source>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) searched: Vec<PathBuf>,
    /// For a search that nobody directed: the sources that could not be searched.
    pub(crate) lost: Option<Vec<Skipped>>,
    /// Real paths, so that a file reached by two routes is read once.
    seen: HashSet<OsString>,
}

impl Found {
    /// Files, folders and `-`, of which one that does not exist is an error. With none, the config's sources, and those
    /// of the agents' own folders that this machine has.
    pub fn of(paths: &[PathBuf], sources: &Sources) -> anyhow::Result<Found> {
        let mut found = Found::default();
        if !paths.is_empty() {
            paths.iter().try_for_each(|path| found.add(path))?;
            return Ok(Found { searched: paths.to_vec(), ..found });
        }
        let (mut searched, mut lost) = (agent_folders(), Vec::new());
        let own_folders = searched.len();
        for source in &sources.paths {
            searched.extend(expand(source)?);
        }
        // A disk that is not mounted must not stop the audit of the rest.
        for (_, place) in searched.iter().enumerate().filter(|(index, place)| *index >= own_folders || place.exists()) {
            let problem = found.add_unless_pipe(place).err();
            lost.extend(problem.map(|error| skipped(&place.to_string_lossy(), error.root_cause().to_string())));
        }
        Ok(Found { searched, lost: Some(lost), ..found })
    }

    fn add(&mut self, given: &Path) -> anyhow::Result<()> {
        if given == Path::new("-") {
            return self.add_pipe("-", io::stdin().lock()).context("cannot read standard input");
        }
        let cannot_read = || format!("cannot read {}", given.display());
        let path = std::path::absolute(given).with_context(cannot_read)?;
        let metadata = path.metadata().with_context(cannot_read)?;
        if !metadata.is_dir() && !metadata.is_file() {
            if !is_pipe(&metadata) {
                self.skipped.push(skipped(&path.to_string_lossy(), NOT_REGULAR));
                return Ok(());
            }
            let pipe = std::fs::File::open(&path).with_context(cannot_read)?;
            return self.add_pipe(&path.to_string_lossy(), pipe).with_context(cannot_read);
        }
        self.add_tree(&path);
        if metadata.is_file() {
            let path = path.to_str().map_or(&*path, |name| Path::new(plain_name(name)));
            let companions = FORMATS.iter().filter_map(|format| (format.companions)(path));
            companions.filter(|folder| folder.is_dir()).for_each(|folder| self.add_tree(&folder));
        }
        Ok(())
    }

    /// For a place that the command line did not name: nobody may be about to write to a pipe there.
    fn add_unless_pipe(&mut self, place: &Path) -> anyhow::Result<()> {
        anyhow::ensure!(!assize_text::file::is_special(place), NOT_REGULAR);
        self.add(place)
    }

    fn add_tree(&mut self, top: &Path) {
        // Within one folder, whole paths are in the order of their names.
        let walk = WalkDir::new(top).follow_links(true).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        let (mut real_folders, mut files) = (Vec::new(), Vec::new());
        for entry in walk.into_iter().filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git") {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    real_folders.truncate(entry.depth());
                    real_folders.push(real_path(&entry, &real_folders));
                }
                Ok(entry) if entry.file_type().is_file() => {
                    let is_new = self.seen.insert(real_path(&entry, &real_folders).into_os_string());
                    files.extend(is_new.then(|| entry.into_path()));
                }
                Ok(entry) => self.skipped.push(skipped(&entry.path().to_string_lossy(), NOT_REGULAR)),
                Err(error) => {
                    let reason = error.io_error().map_or_else(|| "a loop of links".to_owned(), io::Error::to_string);
                    self.skipped.push(skipped(&error.path().unwrap_or(top).to_string_lossy(), reason));
                }
            }
        }
        let source = |path: PathBuf| match path.metadata() {
            Ok(metadata) => Either::Left(Source::file(path, &metadata)),
            Err(error) => Either::Right(skipped(&path.to_string_lossy(), error.to_string())),
        };
        let (sources, unreadable): (Vec<_>, Vec<_>) = files.into_par_iter().with_min_len(256).partition_map(source);
        self.sources.extend(sources);
        self.skipped.extend(unreadable);
    }

    fn add_pipe(&mut self, name: &str, pipe: impl Read) -> io::Result<()> {
        match crate::pipe::sources(name, pipe) {
            Ok(sources) => self.sources.extend(sources),
            Err(error) if matches!(error.kind(), ErrorKind::FileTooLarge | ErrorKind::OutOfMemory) => {
                self.skipped.push(skipped(name, format!("{error}: a pipe is held in memory, so name the files")));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// `folders` has the real path of each folder above it. Asking the system costs a call for each of those.
fn real_path(entry: &DirEntry, folders: &[PathBuf]) -> PathBuf {
    match entry.depth().checked_sub(1).and_then(|above| folders.get(above)).filter(|_| !entry.path_is_symlink()) {
        Some(folder) => folder.join(entry.file_name()),
        None => entry.path().canonicalize().unwrap_or_else(|_| entry.path().to_owned()),
    }
}
