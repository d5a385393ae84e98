//! `objects/`: sealed frames, compressed, and named by the digest of their plain bytes.

use std::path::PathBuf;

use anyhow::{Context, bail};
use assize_event::wire::{Seal, SessionBegin, stage};
use assize_event::{Frame, Hash, short_id};
use assize_findings::Session;
use jiff::Timestamp;

use crate::records::Admitted;
use crate::{Home, files, unpack};

const COMPRESSION_LEVEL: i32 = 1;

/// A frame that is in the archive, and not yet in the ledger.
pub struct Staged {
    pub admitted: Admitted,
    pub session: Session,
    /// A time before which its transcript was not read. A stream can be of any age.
    pub read_after: Option<Timestamp>,
}

/// A session's place in the ledger, unless its transcript has moved.
pub fn slot_of(begin: &SessionBegin) -> String {
    short_id(&[&begin.format, &begin.id, &begin.source])
}

impl Home {
    pub(crate) fn object_path(&self, object: &str) -> PathBuf {
        // The name comes from the ledger, and must not lead out of the folder.
        self.root.join("objects").join(format!("{}.zst", object.replace(['/', '\\'], "")))
    }

    pub fn has_object(&self, object: &str) -> bool {
        self.object_path(object).exists()
    }

    /// Stores a frame. This takes no lock, and changes nothing that a reader sees.
    pub fn stage(&self, frame: &Frame) -> anyhow::Result<Staged> {
        let session = Session::of(frame)?;
        let object = Hash::of(frame.as_bytes()).to_string();
        let path = self.object_path(&object);
        self.announce(&path)?;
        if !path.exists() || self.frame(&object).is_err() {
            let packed = zstd::bulk::compress(frame.as_bytes(), COMPRESSION_LEVEL)?;
            files::publish_unsynced(&path, &packed).with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.syncer.add(path);
        let seal = |stage| frame.seal_of(stage).map_or(Ok(Seal::default()), |seal| seal.data::<Seal>());
        let admitted = Admitted {
            session: session.begin.id.clone(),
            slot: slot_of(&session.begin),
            outlived: false,
            object,
            detected: frame.seal_of(stage::DETECT).map(|seal| seal.hash().to_string()).unwrap_or_default(),
            versions: [seal(stage::SEGMENT)?.version, seal(stage::DETECT)?.version],
            rules: seal(stage::DETECT)?.config,
            judged: seal(stage::JUDGE)?.config.filter(|_| session.refusals.is_empty()),
            time: Timestamp::now(),
        };
        Ok(Staged { admitted, session, read_after: None })
    }

    /// The ledger may name them after this, and a sync of their folder.
    pub(crate) fn make_durable(&self, staged: &[Staged]) -> anyhow::Result<()> {
        self.syncer.finish(staged.iter().map(|one| self.object_path(&one.admitted.object)).collect())
    }

    /// For a caller that goes on without a frame that was removed or edited.
    pub fn frame_if_intact(&self, object: &str) -> anyhow::Result<Option<Frame>> {
        let path = self.object_path(object);
        let bytes = files::if_usable(unpack::matching(&path, object), &path)?.flatten();
        Ok(bytes.and_then(|bytes| Frame::parse(bytes).ok()))
    }

    /// A stored frame, checked against its digest and along its chain.
    pub fn frame(&self, object: &str) -> anyhow::Result<Frame> {
        let path = self.object_path(object);
        let Some(bytes) = unpack::matching(&path, object).map_err(|error| files::unreadable(&path, &error))? else {
            bail!(
                "{}: edited: it does not match its digest in the ledger; if the transcript is unchanged, delete this file and `assize run` restores it",
                path.display()
            );
        };
        Frame::parse(bytes).with_context(|| path.display().to_string())
    }
}
