//! `forgotten/`: how to know forgotten steps when a transcript brings them again. It holds ids and digests alone.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use assize_event::wire::{Episode, SessionBegin, Step};
use assize_event::{Frame, Hash, short_id};
use assize_findings::Session;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Home, Ledger, files, slot_of};

/// The name of a request until it has been carried out in full. Then it is named by its digest.
const PENDING: &str = "pending";
const KEY_LENGTH: usize = 16;

/// The sessions that one `forget`, or one day's retention, erases.
#[derive(Deserialize, Serialize)]
pub struct Request {
    pub by_retention: bool,
    pub sessions: Vec<Tombstone>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Tombstone {
    pub(crate) session: String,
    /// Of the transcript's format, id and path.
    file: String,
    subagents: Vec<String>,
    started: Option<Timestamp>,
    ended: Option<Timestamp>,
    last_line: Option<u64>,
    /// Digests of the ids of each episode's first step, request and last step.
    keys: Vec<String>,
}

/// An episode's id is made in the same way from its first step's.
fn key(step: &str) -> String {
    short_id(&["episode", step])[..KEY_LENGTH].to_owned()
}

fn key_of_episode(id: &str) -> &str {
    id.get(..KEY_LENGTH).unwrap_or(id)
}

fn steps_of<'s>(episode: &Episode, steps: &'s [(u64, Step)]) -> &'s [(u64, Step)] {
    let Some((first, last)) = episode.slices.first().zip(episode.slices.last()) else { return &[] };
    let (start, end) =
        (steps.partition_point(|one| one.0 < first.first), steps.partition_point(|one| one.0 <= last.last));
    steps.get(start..end).unwrap_or_default()
}

impl Tombstone {
    /// A session whose frame is damaged can be forgotten too.
    pub fn of(session: &Session, frame: Option<&Frame>) -> anyhow::Result<Tombstone> {
        let begin = &session.begin;
        let steps = frame.map(Frame::steps).transpose()?.unwrap_or_default();
        let mut keys: Vec<String> = session.episodes.iter().map(|id| key_of_episode(id).to_owned()).collect();
        for episode in frame.map(|frame| frame.all::<Episode>()).transpose()?.unwrap_or_default() {
            // A note's id is made from its words, which a fork may come to say by itself.
            let last = steps_of(&episode, &steps).iter().rfind(|(_, step)| !matches!(step, Step::Note(_)));
            keys.extend(episode.request.as_deref().into_iter().chain(last.map(|(_, step)| step.id())).map(key));
        }
        keys.sort();
        keys.dedup();
        let own_lines = steps.iter().map(|(_, step)| step.at()).filter(|at| at.file.is_none());
        Ok(Tombstone {
            session: begin.id.clone(),
            file: slot_of(begin),
            subagents: begin.subagents.clone(),
            started: begin.started,
            ended: begin.ended,
            last_line: own_lines.filter_map(|at| at.line).max(),
            keys,
        })
    }

    /// For a later reading of the same transcript, whose steps a new reader or other masks may give other ids.
    fn covers(&self, step: &Step) -> bool {
        match step.at().time.zip(self.started.zip(self.ended)) {
            Some((time, (started, ended))) => started <= time && time < ended,
            None => step.at().file.is_none() && step.at().line.is_some() && step.at().line <= self.last_line,
        }
    }
}

#[derive(Default)]
pub struct Tombstones {
    keys: HashSet<String>,
    /// By the id of the session, and of each of its subagents.
    by_id: HashMap<String, Vec<usize>>,
    all: Vec<Tombstone>,
}

impl FromIterator<Tombstone> for Tombstones {
    fn from_iter<I: IntoIterator<Item = Tombstone>>(all: I) -> Tombstones {
        let mut gathered = Tombstones::default();
        for mut one in all {
            gathered.keys.extend(std::mem::take(&mut one.keys));
            for id in one.subagents.iter().chain([&one.session]) {
                gathered.by_id.entry(id.clone()).or_default().push(gathered.all.len());
            }
            gathered.all.push(one);
        }
        gathered
    }
}

impl Tombstones {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(crate) fn sessions(&self) -> impl Iterator<Item = &str> {
        self.by_id.keys().map(String::as_str)
    }

    /// Those of this very transcript, or of the session whose subagent it is.
    fn of(&self, begin: &SessionBegin) -> Vec<&Tombstone> {
        let is_own = |one: &&Tombstone| {
            one.file == slot_of(begin) || begin.parent.is_some() && one.subagents.contains(&begin.id)
        };
        self.by_id.get(&begin.id).into_iter().flatten().map(|&at| &self.all[at]).filter(is_own).collect()
    }

    /// Whether it is a transcript that was forgotten, and not just a copy.
    pub fn names(&self, begin: &SessionBegin) -> bool {
        !self.of(begin).is_empty()
    }

    /// False where the frame need not be opened.
    pub fn may_touch(&self, session: &Session) -> bool {
        let started = session.begin.started;
        self.by_id.contains_key(&session.begin.id)
            || session.episodes.iter().any(|id| self.keys.contains(key_of_episode(id)))
            || started.is_some() && self.all.iter().any(|one| (one.started..=one.ended).contains(&started))
    }

    /// The `seq`s of a segmented frame's forgotten steps, or `None` if the frame is to go whole. An episode goes with
    /// all that is added to it later, which could not be judged without its request.
    pub(crate) fn find(&self, frame: &Frame) -> anyhow::Result<Option<HashSet<u64>>> {
        let (own, steps) = (self.of(&frame.begin()?), frame.steps()?);
        let is_known = |(_, step): &(u64, Step)| self.keys.contains(&key(step.id()));
        let mut found = HashSet::new();
        for episode in frame.all::<Episode>()? {
            let steps = steps_of(&episode, &steps);
            let is_covered = steps.first().is_some_and(|(_, first)| own.iter().any(|one| one.covers(first)));
            if is_covered || steps.iter().any(is_known) {
                found.extend(steps.iter().map(|(seq, _)| *seq));
            }
        }
        Ok((found.len() < steps.len() || steps.is_empty() && own.is_empty()).then_some(found))
    }
}

impl Home {
    fn request_path(&self, name: &str) -> PathBuf {
        self.root.join("forgotten").join(format!("{}.json", name.replace(['/', '\\'], "")))
    }

    fn request_names(&self) -> anyhow::Result<Vec<String>> {
        let folder = self.root.join("forgotten");
        let names = match folder.read_dir() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            entries => entries.and_then(|all| all.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>, _>>()),
        };
        let names = names.with_context(|| format!("cannot read {}", folder.display()))?;
        Ok(names.iter().filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.to_owned())).collect())
    }

    /// With its digest.
    fn request(&self, name: &str) -> anyhow::Result<(Request, String)> {
        let path = self.request_path(name);
        let bytes = files::read_recorded(&path)?;
        let digest = Hash::of(&bytes).to_string();
        ensure!(name == PENDING || name == digest, "{}: edited: it does not match its digest", path.display());
        Ok((serde_json::from_slice(&bytes).with_context(|| path.display().to_string())?, digest))
    }

    /// Of all that was ever forgotten. This takes no lock.
    pub fn tombstones(&self) -> anyhow::Result<Tombstones> {
        loop {
            let names = self.request_names()?;
            match names.iter().map(|name| self.request(name)).collect::<anyhow::Result<Vec<_>>>() {
                Ok(requests) => return Ok(requests.into_iter().flat_map(|(request, _)| request.sessions).collect()),
                // A pending request has just been finished.
                Err(_) if self.request_names()? != names => {}
                Err(error) => return Err(error),
            }
        }
    }

    pub fn has_forgotten(&self) -> bool {
        self.root.join("forgotten").exists()
    }

    pub fn is_forgetting(&self) -> bool {
        self.request_path(PENDING).exists()
    }

    pub(crate) fn pending_request(&self) -> anyhow::Result<Option<(Request, String)>> {
        self.is_forgetting().then(|| self.request(PENDING)).transpose()
    }

    pub(crate) fn unsigned_request(&self) -> anyhow::Error {
        let path = self.request_path(PENDING);
        anyhow::anyhow!("{} asks to forget sessions, and nobody signed that: delete it", path.display())
    }

    pub(crate) fn store_request(&self, request: &Request) -> anyhow::Result<()> {
        let (folder, path) = (self.root.join("forgotten"), self.request_path(PENDING));
        self.announce(&path)?;
        let store = || {
            files::make_folder(&folder)?;
            files::sync_folder(&self.root)?;
            files::publish(&path, &serde_json::to_vec(request)?, false)?;
            files::sync_folder(&folder)
        };
        store().with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn close_request(&self, digest: &str) -> anyhow::Result<()> {
        let path = self.request_path(digest);
        let closed = std::fs::rename(self.request_path(PENDING), &path);
        closed
            .and_then(|()| files::sync_folder(&self.root.join("forgotten")))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Where the home is not as the ledger's erasures left it.
    pub fn faults_of_forgetting(&self, ledger: &Ledger) -> anyhow::Result<Vec<String>> {
        if self.is_forgetting() {
            return Ok(vec!["forgotten/pending.json: a `forget` has not finished; the next run finishes it".into()]);
        }
        let recorded = ledger.requests.iter().filter_map(|digest| self.request(digest).err());
        let mut faults: Vec<String> = recorded.map(|error| format!("{error:#}")).collect();
        for name in self.request_names()?.iter().filter(|name| !ledger.requests.contains(*name)) {
            faults.push(format!("{}: not in the ledger, and it keeps steps out", self.request_path(name).display()));
        }
        for object in ledger.erased.iter().filter(|object| self.has_object(object)) {
            faults.push(format!(
                "{}: it was forgotten, and is there again: delete it",
                self.object_path(object).display()
            ));
        }
        Ok(faults)
    }
}
