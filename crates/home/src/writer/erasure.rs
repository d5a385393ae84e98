//! Carries out a request to forget. The request is stored first, and each later step can be done again, so whoever
//! finds it pending can finish it.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use assize_event::Frame;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Writer;
use crate::records::{Admitted, Forgotten};
use crate::{Home, NeedsTouch, Request, Sifted, Snapshot, Staged, Tombstones, files, memos};

/// What a request comes to in a home.
#[derive(Default)]
pub struct Erasure {
    /// The frames in force that go whole.
    pub gone: Vec<Admitted>,
    /// Those that lose steps, as a resume does that had copied them.
    pub trimmed: Vec<Admitted>,
    /// The frames of both, and earlier ones that audits had kept.
    objects: BTreeSet<String>,
}

impl Erasure {
    pub fn of(home: &Home, snapshot: &Snapshot, tombstones: &Tombstones) -> anyhow::Result<Erasure> {
        let current = snapshot.ledger.sessions.values().zip(&snapshot.sessions);
        let touched: Vec<_> = current.filter(|(_, session)| tombstones.may_touch(session)).collect();
        let is_gone = touched.par_iter().map(|(admitted, session)| match home.frame_if_intact(&admitted.object)? {
            None => Ok(tombstones.names(&session.begin).then_some(true)),
            Some(frame) => {
                anyhow::Ok(tombstones.find(&frame)?.map_or(Some(true), |steps| (!steps.is_empty()).then_some(false)))
            }
        });
        let mut erasure = Erasure::default();
        for ((admitted, _), is_gone) in touched.iter().zip(is_gone.collect::<anyhow::Result<Vec<_>>>()?) {
            let Some(is_gone) = is_gone else { continue };
            erasure.objects.insert(admitted.object.clone());
            if is_gone { &mut erasure.gone } else { &mut erasure.trimmed }.push((*admitted).clone());
        }
        let in_force: BTreeSet<&str> = snapshot.ledger.sessions.values().map(|one| one.object.as_str()).collect();
        for &pinned in snapshot.ledger.objects().difference(&in_force) {
            if home.frame_if_intact(pinned)?.is_some_and(|frame| is_touched(&frame, tombstones)) {
                erasure.objects.insert(pinned.to_owned());
            }
        }
        Ok(erasure)
    }

    /// The audits that quote what is erased.
    pub fn audits(&self, snapshot: &Snapshot) -> Vec<u64> {
        let quoting =
            snapshot.ledger.audits.iter().filter(|audit| audit.objects.iter().any(|it| self.objects.contains(it)));
        quoting.map(|audit| audit.number).collect()
    }
}

fn is_touched(frame: &Frame, tombstones: &Tombstones) -> bool {
    !matches!(tombstones.find(frame), Ok(Some(steps)) if steps.is_empty())
}

impl Writer<'_> {
    /// From here on it will be carried out, by [`erase`](Writer::erase).
    pub fn request(&self, request: &Request) -> anyhow::Result<()> {
        if request.sessions.is_empty() { Ok(()) } else { self.home.store_request(request) }
    }

    /// Carries out the pending request, if there is one. `redo` takes what is left of a frame through the later stages,
    /// and `settle` brings the findings in line.
    pub fn erase(
        mut self,
        redo: impl Fn(&Admitted, Frame) -> anyhow::Result<Staged>,
        settle: impl FnOnce(&mut Writer) -> anyhow::Result<()>,
    ) -> anyhow::Result<(Erasure, Snapshot)> {
        let home = self.home;
        let Some((request, digest)) = home.pending_request()? else {
            return Ok((Erasure::default(), self.commit(&[])?));
        };
        self.widen()?;
        let (by_retention, tombstones) = (request.by_retention, Tombstones::from_iter(request.sessions));
        let erasure = Erasure::of(home, &self.snapshot, &tombstones)?;
        let ledger = &self.snapshot.ledger;
        if !ledger.requests.contains(&digest) || !erasure.objects.is_subset(&ledger.erased) {
            let slots: BTreeSet<&String> = erasure.gone.iter().map(|one| &one.slot).collect();
            let mut stays = ledger.sessions.keys().map(|slot| !slots.contains(slot));
            self.snapshot.sessions.retain(|_| stays.next() == Some(true));
            drop(stays);
            let (slots, objects) = (slots.into_iter().cloned().collect(), erasure.objects.iter().cloned().collect());
            self.record(&Forgotten { request: digest.clone(), slots, objects, by_retention, time: Timestamp::now() })
                .map_err(|error| if error.is::<NeedsTouch>() { home.unsigned_request() } else { error })?;
        }
        // An opinion may quote any step of its session.
        let sessions =
            tombstones.sessions().chain(erasure.gone.iter().chain(&erasure.trimmed).map(|one| &*one.session));
        sessions.collect::<BTreeSet<_>>().into_iter().try_for_each(|session| home.drop_opinions(session))?;
        for stored in &erasure.trimmed {
            if let Sifted::Trimmed(rest) = tombstones.sift(&home.frame(&stored.object)?)? {
                self.replace(&stored.object, redo(stored, rest)?)?;
            }
        }
        settle(&mut self)?;
        self.flush()?;
        self.sweep(&tombstones)?;
        let _ = home.tidy(&self.snapshot.ledger, &self.released);
        self.renew_index().context("cannot write the index")?;
        home.close_request(&digest)?;
        Ok((erasure, self.snapshot))
    }

    /// Deletes the erased frames, and whatever interrupted runs have left that could quote them.
    fn sweep(&self, tombstones: &Tombstones) -> anyhow::Result<()> {
        let (home, ledger) = (self.home, &self.snapshot.ledger);
        let needed = ledger.objects();
        remove_from(&home.root.join("objects"), |name| {
            // One that the ledger lacks may be waiting for the lock.
            let object = name.trim_end_matches(".zst");
            let is_harmless = || home.frame(object).is_ok_and(|frame| !is_touched(&frame, tombstones));
            !needed.contains(object) && (ledger.erased.contains(object) || !is_harmless())
        })?;
        home.drop_caches()?;
        remove_from(&home.root.join("audits"), |name| name.starts_with('.'))?;
        // The end of a ledger holds no transcript's text. An audit that was never recorded does.
        let tails = ledger.set_aside.iter().filter(|moved| moved.from == crate::LEDGER);
        let tails: BTreeSet<&str> = tails.map(|moved| moved.digest.as_str()).collect();
        remove_from(&home.root.join("aside"), |name| !tails.contains(name))
    }

    /// A new file, since deleted rows linger in an old one's pages. What holds no text is carried over.
    fn renew_index(&mut self) -> anyhow::Result<()> {
        let carried = self.home.read_index().and_then(|index| {
            let mut query = index.prepare("SELECT object, fingerprint FROM inputs")?;
            let inputs: Vec<(String, String)> = query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
            Ok((inputs, memos::lasting(&index)?))
        });
        let (inputs, memos) = carried.unwrap_or_default();
        self.memos.splice(0..0, memos);
        (self.cataloged, self.indexed) = (None, BTreeSet::new());
        self.home.remove_index()?;
        self.update_index(&inputs)?;
        Ok(files::sync_folder(&self.home.root)?)
    }
}

fn remove_from(folder: &Path, is_doomed: impl Fn(&str) -> bool) -> anyhow::Result<()> {
    let remove = || {
        for entry in folder.read_dir()? {
            let entry = entry?;
            if !entry.file_type()?.is_dir() && is_doomed(&entry.file_name().to_string_lossy()) {
                match std::fs::remove_file(entry.path()) {
                    Err(error) if error.kind() == ErrorKind::NotFound => {}
                    removed => removed?,
                }
            }
        }
        files::sync_folder(folder)
    };
    match remove() {
        Err(_) if !folder.exists() => Ok(()),
        removed => removed.with_context(|| format!("cannot erase what is in {}", folder.display())),
    }
}
