//! Syncs frames in batches while the next ones are made, so that no worker waits for the disk.

use std::collections::HashSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use anyhow::Context;

use crate::files::publish_unsynced;

const BATCH: usize = 24;
const SYNCING_THREADS: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Syncer(Arc<Mutex<Batches>>);

#[derive(Default)]
struct Batches {
    waiting: Vec<PathBuf>,
    /// Each gives the files that it synced.
    started: Vec<JoinHandle<anyhow::Result<Vec<PathBuf>>>>,
}

impl Syncer {
    pub fn add(&self, path: PathBuf) {
        let mut batches = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        batches.waiting.push(path);
        if batches.waiting.len() >= BATCH && batches.started.last().is_none_or(JoinHandle::is_finished) {
            let batch = std::mem::take(&mut batches.waiting);
            // If no thread can be had, they are synced at the end.
            batches.started.extend(thread::Builder::new().spawn(move || sync_all(&batch).map(|()| batch)));
        }
    }

    /// Returns once all of these are on disk, whether or not they were added.
    pub fn finish(&self, mut paths: Vec<PathBuf>) -> anyhow::Result<()> {
        let batches = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let mut synced = HashSet::new();
        for batch in batches.started {
            synced.extend(batch.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        // One may have been written again since.
        let waiting: HashSet<PathBuf> = batches.waiting.into_iter().collect();
        paths.retain(|path| !synced.contains(path) || waiting.contains(path));
        sync_all(&paths)
    }
}

/// Many at once, so that the file system can serve them with few writes of its journal. One that is gone is passed over.
fn sync_all(paths: &[PathBuf]) -> anyhow::Result<()> {
    let sync = |path: &PathBuf| match assize_platform::open_to_sync(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        file => {
            // After a failure the system counts the pages as written, and a later sync would pass without them.
            let renew = |_: &io::Error| drop(fs::read(path).and_then(|bytes| publish_unsynced(path, &bytes)));
            let synced = file.and_then(|file| file.sync_all().inspect_err(renew));
            synced.with_context(|| format!("cannot write {}", path.display()))
        }
    };
    if paths.len() < SYNCING_THREADS / 2 {
        return paths.iter().try_for_each(sync);
    }
    thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(SYNCING_THREADS));
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || <[_]>::iter(share).try_for_each(sync));
        let threads: Vec<_> = shares.map(start).collect::<io::Result<_>>()?;
        threads.into_iter().try_for_each(|own| own.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
