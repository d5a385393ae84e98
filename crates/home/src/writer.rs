//! One change to a home: files first, then one append to the ledger, then the index.

mod erasure;

use std::collections::BTreeSet;
use std::fs;

use anyhow::Context;
use assize_event::wire::Payload;
use assize_event::{Chain, Hash};
use assize_findings::Session;
use jiff::Timestamp;
use rusqlite::Connection;

pub use self::erasure::Erasure;
use crate::appender::Appender;
use crate::records::{Admitted, Minted, SetAside, Superseded};
use crate::tail::Mark;
use crate::{Home, LEDGER, Ledger, Memo, Snapshot, Staged, catalog, files, index};

/// Holds the home's lock. Nothing counts until [`commit`](Writer::commit).
pub struct Writer<'a> {
    home: &'a Home,
    appender: Appender,
    /// The home as it will be.
    pub snapshot: Snapshot,
    /// How many bytes of the snapshot's chain are on disk.
    stored_bytes: usize,
    /// The first event that this writer adds.
    first_seq: u64,
    /// How far the catalog had followed the ledger, if it was of use.
    cataloged: Option<Mark>,
    /// The frames whose summaries the index has.
    indexed: BTreeSet<String>,
    released: Vec<String>,
    /// Frames that were judged before another writer recorded an opinion on their session.
    pub overtaken: Vec<String>,
    memos: Vec<Memo>,
}

impl Home {
    /// Waits for other writers, and admits the staged frames.
    pub fn write(&self, staged: Vec<Staged>) -> anyhow::Result<Writer<'_>> {
        self.writer(staged, false)
    }

    /// The same, with no more of the home than a [glance](Home::glance) has, until it is [widened](Writer::widen).
    pub fn write_at_a_glance(&self, staged: Vec<Staged>) -> anyhow::Result<Writer<'_>> {
        self.writer(staged, true)
    }

    fn writer(&self, staged: Vec<Staged>, may_be_brief: bool) -> anyhow::Result<Writer<'_>> {
        self.make_durable(&staged)?;
        let mut appender = self.lock()?;
        self.recover_index();
        let catalog = self.catalog();
        let cataloged = catalog.as_ref().map(|catalog| catalog.mark().clone());
        let brief = catalog.filter(|_| may_be_brief).and_then(|catalog| catalog.snapshot(self, &staged, &[]).ok());
        let (mut ledger, current, left_out, indexed) = match brief {
            Some(Snapshot { ledger, sessions, left_out }) => {
                let indexed = ledger.sessions.values().map(|admitted| admitted.object.clone()).collect();
                (ledger, sessions, left_out, indexed)
            }
            None => {
                let (ledger, known) = (self.ledger()?, self.indexed_sessions());
                let indexed = known.keys().cloned().collect();
                let sessions = self.summaries(&ledger, known)?;
                (ledger, sessions, None, indexed)
            }
        };
        let (stored_bytes, first_seq) = (ledger.chain.as_bytes().len(), ledger.chain.next_seq());
        if left_out.is_none() {
            appender.keep_only(stored_bytes);
        }
        if !ledger.torn_tail.is_empty() {
            let torn = std::mem::take(&mut ledger.torn_tail);
            ledger.append(&self.set_aside(LEDGER.to_owned(), &torn)?)?;
        }

        let mut known = ledger.sessions.values().map(|admitted| admitted.object.clone()).zip(current).collect();
        let overtaken = self.overtaken(&staged, &ledger);
        let released = self.admit(staged, &mut ledger, &mut known)?;
        let snapshot = Snapshot { sessions: self.summaries(&ledger, known)?, ledger, left_out };
        let memos = Vec::new();
        Ok(Writer {
            home: self,
            appender,
            snapshot,
            stored_bytes,
            first_seq,
            cataloged,
            indexed,
            released,
            overtaken,
            memos,
        })
    }

    /// Keeps a copy, and returns the event that says so.
    pub(crate) fn set_aside(&self, from: String, bytes: &[u8]) -> anyhow::Result<SetAside> {
        let (folder, moved) = (self.root.join("aside"), SetAside { from, digest: Hash::of(bytes).to_string() });
        self.announce_move(&moved)?;
        let store = || {
            files::make_folder(&folder)
                .and_then(|()| files::publish(&folder.join(&moved.digest), bytes, true))
                .and_then(|()| files::sync_folder(&folder))
        };
        store().with_context(|| format!("cannot write to {}", folder.display()))?;
        Ok(moved)
    }
}

impl Writer<'_> {
    /// While a key is enrolled, an event that lowers scrutiny is refused unless its touch has been recorded.
    pub fn record(&mut self, event: &impl Payload) -> anyhow::Result<()> {
        self.snapshot.ledger.cover.require(&self.snapshot.ledger.hand, event)?;
        Ok(self.snapshot.ledger.append(event)?)
    }

    /// The events of one type that this writer has added.
    pub fn added<T: Payload>(&self) -> anyhow::Result<Vec<T>> {
        let own = self.snapshot.ledger.chain.events().filter(|event| event.seq() >= self.first_seq && event.is::<T>());
        Ok(own.map(|event| event.data()).collect::<Result<_, _>>()?)
    }

    /// Brings in the sessions that a glance left out.
    pub fn widen(&mut self) -> anyhow::Result<()> {
        if self.snapshot.left_out.is_none() {
            return Ok(());
        }
        let (home, path) = (self.home, self.home.ledger_path());
        let mut bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let stored_bytes = bytes.len();
        bytes.extend(&self.snapshot.ledger.chain.as_bytes()[self.stored_bytes..]);
        let ledger = Chain::parse(bytes).and_then(|chain| Ledger::of(&Chain::default(), chain));
        let (ledger, mut known) = (ledger.with_context(|| path.display().to_string())?, home.indexed_sessions());
        self.indexed = known.keys().cloned().collect();
        let objects = self.snapshot.ledger.sessions.values().map(|admitted| admitted.object.clone());
        known.extend(objects.zip(std::mem::take(&mut self.snapshot.sessions)));
        self.snapshot = Snapshot { sessions: home.summaries(&ledger, known)?, ledger, left_out: None };
        self.stored_bytes = stored_bytes;
        Ok(())
    }

    /// Puts it in the index at the commit.
    pub fn remember(&mut self, memo: Memo) {
        self.memos.push(memo);
    }

    pub fn next_audit(&self) -> u64 {
        self.snapshot.ledger.audits.len() as u64 + 1
    }

    /// Writes the next audit. `objects` are the frames that it quotes.
    pub fn mint(&mut self, finding: &str, text: &str, objects: Vec<String>) -> anyhow::Result<()> {
        let number = self.next_audit();
        let path = self.home.audit_path(number);
        // An interrupted run may have written this very file.
        if !files::read_recorded(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            self.clear_unrecorded_audits()?;
            self.home.announce(&path)?;
            files::publish(&path, text.as_bytes(), false)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        let digest = Hash::of(text.as_bytes()).to_string();
        self.record(&Minted { number, finding: finding.to_owned(), digest, objects, time: Timestamp::now() })
    }

    /// A file that the ledger never recorded is no audit, and must not keep a number.
    fn clear_unrecorded_audits(&mut self) -> anyhow::Result<()> {
        let next = self.next_audit();
        for number in self.home.audit_files()?.into_iter().filter(|&number| number >= next) {
            let path = self.home.audit_path(number);
            self.record(&self.home.set_aside(format!("audits/{number}.md"), &files::read_recorded(&path)?)?)?;
            fs::remove_file(&path).with_context(|| format!("cannot move {}", path.display()))?;
        }
        Ok(())
    }

    /// Puts a frame that was judged again in the place of the current frame `object`.
    pub fn replace(&mut self, object: &str, staged: Staged) -> anyhow::Result<()> {
        self.home.make_durable(std::slice::from_ref(&staged))?;
        let mut slots = self.snapshot.ledger.sessions.values().enumerate();
        let (index, old) = slots.find(|(_, old)| old.object == object).context("the frame is no longer current")?;
        let admitted = Admitted { slot: old.slot.clone(), outlived: old.outlived, ..staged.admitted };
        self.record(&admitted)?;
        self.record(&Superseded { object: object.to_owned() })?;
        let summary = &mut self.snapshot.sessions[index];
        *summary = Session { is_outlived: summary.is_outlived, rewrite: summary.rewrite.take(), ..staged.session };
        self.released.push(object.to_owned());
        Ok(())
    }

    /// Makes what has been recorded count, and keeps the lock.
    pub fn flush(&mut self) -> anyhow::Result<()> {
        self.clear_unrecorded_audits()?;
        let home = self.home;
        home.unrecorded_moves(&self.snapshot.ledger)?.iter().try_for_each(|moved| self.record(moved))?;
        let added = &self.snapshot.ledger.chain.as_bytes()[self.stored_bytes..];
        if !added.is_empty() {
            self.released.iter().try_for_each(|object| home.announce(&home.object_path(object)))?;
            // Whoever made the home may have died before it synced that.
            let root = (self.appender.length() == 0).then(|| home.root.clone());
            for folder in ["objects", "audits"].map(|name| home.root.join(name)).into_iter().chain(root) {
                files::sync_folder(&folder).with_context(|| format!("cannot write to {}", folder.display()))?;
            }
            self.appender.append(added)?;
        } else if self.cataloged.is_none() {
            // The last writer did not finish, and this one may be about to say that its work is done.
            home.sync_ledger()?;
        }
        self.stored_bytes += added.len();
        Ok(())
    }

    /// `inputs` pairs frames with the fingerprints of the files that gave them, so that those need not be read again.
    pub fn commit(mut self, inputs: &[(String, String)]) -> anyhow::Result<Snapshot> {
        self.flush()?;
        let home = self.home;
        // What stays behind only takes space, until the next writer comes.
        let _ = home.tidy(&self.snapshot.ledger, &self.released);
        // An index that cannot take the change is damaged, and is started again.
        if self.update_index(inputs).is_err() {
            let mut again = || {
                self.widen()?;
                (self.cataloged, self.indexed) = (None, BTreeSet::new());
                home.remove_index()?;
                self.update_index(inputs)
            };
            again().context("cannot write the index")?;
        }
        Ok(self.snapshot)
    }

    fn update_index(&self, inputs: &[(String, String)]) -> anyhow::Result<()> {
        let index: Connection = self.home.change_index()?;
        let Snapshot { ledger, sessions, left_out } = &self.snapshot;
        let objects = ledger.sessions.values().map(|admitted| admitted.object.as_str());
        index::add(&index, objects.zip(sessions).filter(|(object, _)| !self.indexed.contains(*object)), inputs)?;
        match left_out {
            Some(_) => index::release(&index, &self.released)?,
            None => index::keep_only(&index, ledger)?,
        }
        catalog::update(&index, &self.snapshot, self.cataloged.as_ref(), self.appender.length())?;
        self.appender.note_as_checked(&index)?;
        ledger.hand.remember(&index, self.appender.stamp())?;
        self.memos.iter().try_for_each(|memo| memo.store(&index, self.appender.stamp()))?;
        Ok(index.execute_batch("COMMIT")?)
    }
}
