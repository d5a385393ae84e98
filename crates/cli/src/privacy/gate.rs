//! What a run keeps out of the home: excluded projects, expired sessions and forgotten steps.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::anyhow;
use assize_event::wire::Project;
use assize_event::{Frame, apply_stage, short_id};
use assize_home::{Home, Keeping, Memo, Sifted, Tombstones};

pub struct Gate {
    home: Home,
    pub keeping: Keeping,
    /// A run with nothing to read needs none.
    tombstones: OnceLock<Result<Tombstones, String>>,
    memo: Memo,
    /// The fingerprints of the files that gave the last run nothing to keep, and that are not read again.
    known: HashSet<String>,
    /// Those of this run.
    barred: Mutex<BTreeSet<String>>,
}

impl Gate {
    /// `paths` stands for the paths that the run was given.
    pub fn new(home: &Home, paths: &str) -> anyhow::Result<Gate> {
        let keeping = home.keeping()?;
        let (name, key) = (format!("barred {paths}"), short_id(&[&keeping.recipe]));
        let is_in_use = !keeping.keeps_all() || home.has_forgotten();
        let value = is_in_use.then(|| home.recall(&name, &key)).flatten().unwrap_or_default();
        let known = String::from_utf8_lossy(&value).lines().map(str::to_owned).collect();
        let (memo, tombstones) = (Memo { name, key, is_of_ledger: false, value }, OnceLock::new());
        Ok(Gate { home: home.clone(), keeping, tombstones, memo, known, barred: Mutex::default() })
    }

    /// Whether files with this fingerprint are known to give nothing.
    pub fn has_barred(&self, files: &str) -> bool {
        self.known.contains(files) && {
            self.bar(files);
            true
        }
    }

    pub fn bar(&self, files: &str) {
        self.barred.lock().unwrap_or_else(PoisonError::into_inner).insert(files.to_owned());
    }

    /// What the next run should know, if that has changed.
    pub fn news(&self) -> Option<Memo> {
        let barred = self.barred.lock().unwrap_or_else(PoisonError::into_inner);
        let value: Vec<u8> = barred.iter().flat_map(|files| files.bytes().chain([b'\n'])).collect();
        let Memo { name, key, .. } = &self.memo;
        (value != self.memo.value).then(|| Memo { name: name.clone(), key: key.clone(), is_of_ledger: false, value })
    }

    /// What may be kept of a frame that has just been read.
    pub fn pass(&self, mut frame: Frame) -> anyhow::Result<Option<Frame>> {
        if !self.keeping.keeps_all() {
            let (begin, project) = (frame.begin()?, frame.all::<Project>()?.pop().unwrap_or_default());
            if self.keeping.excludes(&begin, &project) || self.keeping.has_expired(begin.ended) {
                return Ok(None);
            }
        }
        let tombstones = self.tombstones.get_or_init(|| self.home.tombstones().map_err(|error| format!("{error:#}")));
        let tombstones = tombstones.as_ref().map_err(|cause| anyhow!("{cause}"))?;
        if tombstones.is_empty() {
            return Ok(Some(frame));
        }
        apply_stage(&assize_segment::Segment, &mut frame)?;
        Ok(match tombstones.sift(&frame)? {
            Sifted::Untouched => Some(frame),
            Sifted::Trimmed(rest) => Some(rest),
            Sifted::Gone => None,
        })
    }
}
