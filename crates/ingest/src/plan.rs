//! Groups the files that were found into sessions.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::bail;
use assize_event::short_id;
use assize_event::wire::Skipped;
use rayon::prelude::*;

use crate::converter::Converter;
use crate::discover::{self, Found, Sources};
use crate::formats::{DocumentFormat, FORMATS, Head, LineFormat, Member, StoreFormat};
use crate::sniff::{self, Sniffed};
use crate::source::{Source, plain_name};

/// A file with one conversation, or one conversation of a store.
pub(crate) struct Part {
    pub source: Arc<Source>,
    pub head: Head,
    pub way: Way,
}

pub(crate) enum Way {
    Lines(&'static LineFormat),
    Document(&'static DocumentFormat),
    Member(&'static StoreFormat, Member),
    /// Its head says nothing: the converter runs only when the file has changed.
    Converted(Arc<Converter>),
}

impl Part {
    pub fn new(source: Arc<Source>, mut head: Head, way: Way) -> Part {
        if head.parent.as_deref() == Some(Head::FOLDER) {
            let folder = source.path().and_then(|file| file.parent()?.file_name());
            head.parent = folder.map(|name| name.to_string_lossy().into_owned());
        }
        Part { source, head, way }
    }

    /// What another part may call it as its parent. A resumed transcript can open with the records of the session
    /// that it came from, so its file's name counts too.
    pub fn names(&self) -> [&str; 2] {
        let stem = Path::new(plain_name(&self.source.name)).file_stem().and_then(|stem| stem.to_str());
        [&self.head.id, stem.unwrap_or_default()]
    }

    fn size(&self) -> u64 {
        if let Way::Member(_, member) = &self.way { member.size } else { self.source.size }
    }

    /// A session with no id of its own is named after its file.
    pub fn id(&self) -> String {
        if self.head.id.is_empty() { short_id(&[plain_name(&self.source.name)]) } else { self.head.id.clone() }
    }

    /// The version of what reads it.
    pub fn reader(&self) -> u32 {
        let own = if let Way::Converted(converter) = &self.way { converter.version } else { 0 };
        self.head.format.version.wrapping_add(own)
    }

    fn stamp(&self) -> Option<String> {
        match &self.way {
            Way::Member(_, Member { key, stamp: Some(own), .. }) => Some(format!("{} {key} {own}", self.source.name)),
            Way::Member(_, Member { key, .. }) => Some(format!("{} {key}", self.source.stamp()?)),
            _ => self.source.stamp(),
        }
    }
}

/// The files of one session.
pub struct Transcript {
    pub(crate) main: Part,
    pub(crate) subagents: Vec<Part>,
}

impl Transcript {
    pub fn source(&self) -> &str {
        &self.main.source.name
    }

    /// The bytes to read.
    pub fn size(&self) -> u64 {
        self.parts().map(Part::size).sum()
    }

    /// Roughly the bytes that its frame will hold.
    pub fn weight(&self) -> usize {
        usize::try_from(self.size() / 4).unwrap_or(usize::MAX)
    }

    pub(crate) fn stamp(&self) -> Option<String> {
        let stamps: Option<Vec<String>> = self.parts().map(Part::stamp).collect();
        Some(format!("{}\n{}", self.main.reader(), stamps?.join("\n")))
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        std::iter::once(&self.main).chain(&self.subagents)
    }
}

/// What there is to read.
#[derive(Default)]
pub struct Plan {
    pub transcripts: Vec<Transcript>,
    pub skipped: Vec<Skipped>,
    pub searched: Vec<PathBuf>,
    /// How many of the first skipped files were only found lying about: the agents' own folders always hold others.
    strays: usize,
    /// How many files are left out because nothing would come of reading them again.
    known: usize,
}

impl Plan {
    /// All that is [found](Found::of).
    pub fn of(paths: &[PathBuf], sources: &Sources) -> anyhow::Result<Plan> {
        let mut found = Found::of(paths, sources)?;
        let files = std::mem::take(&mut found.sources).into_par_iter();
        Ok(Plan::new(found, files.map(|source| sniff::file(source, sources)).collect(), 0))
    }

    /// One file, folder or pattern.
    pub fn of_source(source: &Path, sources: &Sources) -> anyhow::Result<Plan> {
        let paths = discover::expand(source)?;
        if paths.is_empty() {
            bail!("nothing matches {}", source.display());
        }
        Plan::of(&paths, sources)
    }

    pub(crate) fn new(found: Found, sniffed: Vec<Sniffed>, known: usize) -> Plan {
        let Found { mut skipped, searched, lost, .. } = found;
        let (mut parts, mut originals) = (Vec::new(), HashMap::new());
        for file in sniffed {
            match file.parts {
                Ok(mut own) => {
                    file.content.inspect(|content| name_after_original(&mut own, originals.entry(*content)));
                    parts.extend(own);
                }
                Err(file) => skipped.push(file),
            }
        }
        crate::formats::join_linked(&mut parts);
        let strays = if lost.is_some() { skipped.len() } else { 0 };
        skipped.extend(lost.into_iter().flatten());
        Plan { transcripts: group(parts), skipped, searched, strays, known }
    }

    /// `skipped` is the plan's own list and whatever joined it.
    pub fn worth_mentioning<'a>(&self, skipped: &'a [Skipped]) -> &'a [Skipped] {
        &skipped[self.strays..]
    }

    /// Nothing read must never look like nothing found. `skipped` is the plan's own list and whatever joined it.
    pub fn require_sessions(&self, skipped: &[Skipped]) -> anyhow::Result<()> {
        if self.known + self.transcripts.len() + self.skipped.len() > skipped.len() {
            return Ok(());
        }
        let mut message = String::from("no transcript could be read. Searched:");
        for place in &self.searched {
            let absent = if place == Path::new("-") || place.exists() { "" } else { " (does not exist)" };
            message += &format!("\n  {}{absent}", place.display());
        }
        if !skipped.is_empty() {
            message += &format!("\nSkipped {}:", assize_text::count(skipped.len(), "file"));
            message.extend(skipped.iter().take(5).map(|file| format!("\n  {}: {}", file.path, file.reason)));
        }
        let names: Vec<&str> = FORMATS.iter().map(|format| format.name).collect();
        bail!("{message}\nName a file or folder of transcripts in one of these formats: {}.", names.join(", "))
    }
}

/// A copy of a file that came earlier has that one's ids.
fn name_after_original(parts: &mut [Part], original: Entry<blake3::Hash, Vec<String>>) {
    match original {
        Entry::Occupied(ids) => parts.iter_mut().zip(ids.get()).for_each(|(part, id)| part.head.id.clone_from(id)),
        Entry::Vacant(place) => drop(place.insert(parts.iter().map(Part::id).collect())),
    }
}

/// A subagent's file joins the session at the top of its line of parents. Without that, it stands alone.
fn group(parts: Vec<Part>) -> Vec<Transcript> {
    let mut by_id: BTreeMap<(&str, &str), Vec<usize>> = BTreeMap::new();
    for (index, part) in parts.iter().enumerate() {
        part.names().into_iter().for_each(|name| by_id.entry((part.head.format.name, name)).or_default().push(index));
    }
    let parent_of = |&index: &usize| {
        let part = &parts[index];
        let nearness = |&other: &usize| {
            part.source.name.bytes().zip(parts[other].source.name.bytes()).take_while(|(a, b)| a == b).count()
        };
        by_id.get(&(part.head.format.name, part.head.parent.as_deref()?))?.iter().copied().max_by_key(nearness)
    };
    let top_of = |index: usize| {
        let top = std::iter::successors(Some(index), parent_of).take(parts.len() + 1).last().unwrap_or(index);
        if parent_of(&top).is_some() { index } else { top }
    };
    let tops: Vec<usize> = (0..parts.len()).map(top_of).collect();

    let (mains, subagents): (Vec<_>, Vec<_>) =
        parts.into_iter().enumerate().partition(|(index, _)| tops[*index] == *index);
    let mut transcripts: BTreeMap<usize, Transcript> =
        mains.into_iter().map(|(index, main)| (index, Transcript { main, subagents: Vec::new() })).collect();
    for (index, part) in subagents {
        transcripts.entry(tops[index]).and_modify(|transcript| transcript.subagents.push(part));
    }
    transcripts.into_values().collect()
}
