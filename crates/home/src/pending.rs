//! `pending`: the files that the ledger may have no use for, because it has yet to name them or has just let them go.
//!
//! A process lists a file before it makes or releases it. All who read or store frames hold a shared lock on the list,
//! and a writer that finds itself alone deletes what is listed and not needed. So a crash leaves nothing for ever, no
//! frame vanishes under a reader, and a file that was never listed is safe even from a ledger that was cut short.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, ensure};
use assize_text::decode;

use crate::records::SetAside;
use crate::{Home, Ledger, drafts, files};

/// At a millisecond each. After them, a reader goes on without the lock.
const READERS_TRIES: u32 = 20;

/// This process's hold on the list.
#[derive(Clone, Default)]
pub(crate) struct Pending(Arc<Mutex<Hold>>);

#[derive(Default)]
struct Hold {
    reading: Option<File>,
    writing: Option<File>,
    /// What it has added to the list.
    bytes: usize,
}

impl Pending {
    fn hold(&self) -> MutexGuard<'_, Hold> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Home {
    fn pending_path(&self) -> PathBuf {
        self.root.join("pending")
    }

    /// Until this process ends or commits, writers leave the frames that they release. This writes nothing.
    pub(crate) fn keep_frames(&self) {
        let Ok(list) = File::open(self.pending_path()) else { return };
        for _ in 0..READERS_TRIES {
            match list.try_lock_shared() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
                _ => break,
            }
        }
        self.pending.hold().reading = Some(list);
    }

    /// Lists a file of the home, and keeps frames as [`keep_frames`](Home::keep_frames) does.
    pub(crate) fn announce(&self, file: &Path) -> anyhow::Result<()> {
        self.list(&file.strip_prefix(&self.root).unwrap_or(file).to_string_lossy())
    }

    /// What is moved to `aside/` is gone from its place before the ledger says so.
    pub(crate) fn announce_move(&self, moved: &SetAside) -> anyhow::Result<()> {
        self.list(&format!("aside/{} {}", moved.digest, moved.from))
    }

    /// The moves that a writer made, and died before it recorded.
    pub(crate) fn unrecorded_moves(&self, ledger: &Ledger) -> anyhow::Result<Vec<SetAside>> {
        let (folder, path) = (self.root.join("aside"), self.pending_path());
        if !folder.exists() || !self.has_leftovers() {
            return Ok(Vec::new());
        }
        let list = decode::lossy(fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?);
        let mut moves: BTreeMap<&str, &str> =
            list.lines().filter_map(|entry| entry.strip_prefix("aside/")?.split_once(' ')).collect();
        moves.retain(|digest, _| {
            folder.join(digest).is_file() && ledger.set_aside.iter().all(|one| one.digest != *digest)
        });
        Ok(moves.into_iter().map(|(digest, from)| SetAside { from: from.into(), digest: digest.into() }).collect())
    }

    fn list(&self, entry: &str) -> anyhow::Result<()> {
        let (mut hold, path) = (self.pending.hold(), self.pending_path());
        // The newline comes first, in case the last entry was cut short.
        let entry = format!("\n{entry}");
        let mut add = || {
            let open = || files::private().append(true).open(&path).and_then(|list| list.lock_shared().map(|()| list));
            let list = hold.writing.take().map_or_else(open, Ok)?;
            hold.writing.insert(list).write_all(entry.as_bytes())?;
            hold.bytes += entry.len();
            io::Result::Ok(())
        };
        add().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Whether a writer would find something to tidy up.
    pub fn has_leftovers(&self) -> bool {
        self.pending_path().metadata().is_ok_and(|list| list.len() > 0)
    }

    /// For the holder of the home's lock, once its `ledger`, which may be a glance, is on disk and has let go of the
    /// `released` frames. If this fails, the list stays for the next writer.
    pub(crate) fn tidy(&self, ledger: &Ledger, released: &[String]) -> anyhow::Result<()> {
        let own_bytes = std::mem::take(&mut *self.pending.hold()).bytes;
        drafts::sweep(&self.root);
        if !self.has_leftovers() {
            return Ok(());
        }
        let (mut list, mut bytes) = (File::options().read(true).write(true).open(self.pending_path())?, Vec::new());
        list.try_lock()?;
        list.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let entries: Vec<(&str, Entry)> = text.lines().filter_map(|line| Some((line, Entry::of(line)?))).collect();
        let spare = |ledger: &Ledger| {
            let needed = ledger.objects();
            let is_spare = |(_, entry): &&(&str, Entry)| match *entry {
                Entry::Frame(object) => !needed.contains(object),
                Entry::Question(digest) => !ledger.questions.contains_key(digest),
                Entry::Kept => false,
            };
            entries.iter().filter(is_spare).collect::<Vec<_>>()
        };
        let (mut files, released) = (spare(ledger), released.iter().map(String::as_str).collect::<BTreeSet<_>>());
        if !files.iter().all(|(_, entry)| matches!(entry, Entry::Frame(object) if released.contains(object))) {
            files = spare(&self.ledger()?);
        }
        files.iter().try_for_each(|(file, _)| remove(&self.root.join(file)))?;
        if bytes.len() != own_bytes {
            let folder = |line| str::split(line, ' ').next().and_then(|file| Path::new(file).parent());
            let folders: BTreeSet<&Path> = entries.iter().filter_map(|(line, _)| folder(line)).collect();
            ensure!(folders.iter().all(|folder| drafts::sweep(&self.root.join(folder))), "a draft stays");
        }
        Ok(list.set_len(0)?)
    }
}

enum Entry<'a> {
    Frame(&'a str),
    Question(&'a str),
    /// Only its draft can be spare.
    Kept,
}

impl<'a> Entry<'a> {
    /// No line can lead out of the home's own folders.
    fn of(line: &'a str) -> Option<Entry<'a>> {
        let plain = |name: Option<&'a str>| name.filter(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        match line.split(' ').next()?.split(['/', '\\']).collect::<Vec<_>>()[..] {
            ["aside", _] => Some(Entry::Kept),
            _ if line.contains(' ') => None,
            ["objects", name] => plain(name.strip_suffix(".zst")).map(Entry::Frame),
            ["questions", name] => plain(name.strip_suffix(".json")).map(Entry::Question),
            ["opinions", session, _] => plain(Some(session)).map(|_| Entry::Kept),
            ["audits" | "forgotten", _] => Some(Entry::Kept),
            _ => None,
        }
    }
}

fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
