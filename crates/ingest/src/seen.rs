//! What the last run saw of each file, so that the next one opens only those that changed, and their relatives.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use rayon::prelude::*;

use crate::plan::{Part, Way};
use crate::sniff::{self, Sniffed};
use crate::source::{Source, skipped};
use crate::{Found, Ingest, Plan, Sources, Transcript};

/// A file's name and state, hashed.
type Key = u128;

/// The files that belong together have a hash in `names` of the one and in `wants` of the other. Zero is none.
#[derive(Clone, Copy, Default)]
struct Ties {
    names: [u64; 3],
    wants: [u64; 2],
}

#[derive(Clone, Copy)]
struct Note<'a> {
    key: Key,
    ties: Ties,
    is_skipped: bool,
    /// Why it was skipped, or the fingerprint of its transcript.
    text: &'a str,
}

enum File<'a> {
    Unopened(Source, Note<'a>),
    Opened(Option<Key>, Sniffed),
}

impl Ingest {
    /// A plan that leaves out transcripts which are as they were, if `is_held` says so of their fingerprints. It takes
    /// and returns notes on the files, which hold for one build of this program and one [recipe](Ingest::recipe).
    pub fn plan_changes(
        &self,
        mut found: Found,
        sources: &Sources,
        notes: &[u8],
        is_held: impl Fn(&str) -> bool + Sync,
    ) -> (Plan, Vec<u8>) {
        let notes: HashMap<Key, Note> = Note::all_in(notes).map(|note| (note.key, note)).collect();
        let open = |source: Source| File::Opened(key_of(&source), sniff::file(source, sources));
        let look_up = |source: Source| {
            let note = key_of(&source).and_then(|key| notes.get(&key));
            let is_converted = sources.converters.iter().any(|converter| converter.takes(&source));
            match note.filter(|note| !is_converted && (note.is_skipped || is_held(note.text))) {
                Some(note) => File::Unopened(source, *note),
                None => open(source),
            }
        };
        let mut files: Vec<File> = std::mem::take(&mut found.sources).into_par_iter().map(look_up).collect();

        let mut stirred = Stirred::default();
        if files.iter().filter_map(File::note).count() < notes.len() {
            let same: HashSet<Key> = files.iter().filter_map(File::note).map(|note| note.key).collect();
            notes.values().filter(|note| !same.contains(&note.key)).for_each(|note| stirred.add(note.ties));
        }
        loop {
            files.iter().flat_map(File::opened_ties).for_each(|ties| stirred.add(ties));
            if !files.iter().filter_map(File::note).any(|note| stirred.touches(&note.ties)) {
                return self.plan_of(found, files);
            }
            let reopen = |file| match file {
                File::Unopened(source, note) if stirred.touches(&note.ties) => open(source),
                file => file,
            };
            files = files.into_par_iter().map(reopen).collect();
        }
    }

    fn plan_of(&self, found: Found, files: Vec<File>) -> (Plan, Vec<u8>) {
        let (mut notes, mut reasons, mut sniffed, mut opened) = (Vec::new(), Vec::new(), Vec::new(), HashMap::new());
        for file in files {
            match file {
                File::Unopened(source, note) => {
                    let parts = note.is_skipped.then(|| Err(skipped(&source.name, note.text)));
                    sniffed.extend(parts.map(|parts| Sniffed { parts, is_skipped_for_good: true, content: None }));
                    notes.push(note);
                }
                File::Opened(key, file) => {
                    match (key, file.parts.as_deref()) {
                        (Some(key), Err(own)) if file.is_skipped_for_good => reasons.push((key, own.reason.clone())),
                        // What a store holds can change while its file does not.
                        (Some(key), Ok([part @ Part { way: Way::Lines(_) | Way::Document(_), .. }])) => {
                            opened.insert(key, Ties::of(part, file.content));
                        }
                        _ => {}
                    }
                    sniffed.push(file);
                }
            }
        }
        let plan = Plan::new(found, sniffed, notes.iter().filter(|note| !note.is_skipped).count());
        let keyed = |part: &Part| key_of(&part.source).and_then(|key| Some((key, *opened.get(&key)?)));
        let noted = |own: &Transcript| own.parts().map(keyed).collect::<Option<Vec<_>>>().zip(self.fingerprint(own));
        let fresh: Vec<_> = plan.transcripts.iter().filter_map(noted).collect();
        for (parts, text) in &fresh {
            notes.extend(parts.iter().map(|&(key, ties)| Note { key, ties, is_skipped: false, text }));
        }
        notes.extend(reasons.iter().map(|(key, text)| Note {
            key: *key,
            ties: Ties::default(),
            is_skipped: true,
            text,
        }));
        // The same files must give the same bytes, whichever of them were opened.
        notes.sort_unstable_by_key(|note| note.key);
        let mut bytes = Vec::new();
        notes.iter().for_each(|note| note.write(&mut bytes));
        (plan, bytes)
    }
}

fn key_of(source: &Source) -> Option<Key> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(source.state()?.map(u64::to_le_bytes).as_flattened()).update(source.name.as_bytes());
    hasher.finalize().as_bytes().first_chunk().copied().map(Key::from_le_bytes)
}

impl File<'_> {
    fn note(&self) -> Option<&Note<'_>> {
        if let File::Unopened(_, note) = self { Some(note) } else { None }
    }

    fn opened_ties(&self) -> impl Iterator<Item = Ties> {
        let opened = if let File::Opened(_, file) = self { Some(file) } else { None };
        opened.into_iter().flat_map(|file| file.parts.iter().flatten().map(|part| Ties::of(part, file.content)))
    }
}

impl Ties {
    fn of(part: &Part, content: Option<blake3::Hash>) -> Ties {
        // Two names with one hash only cost a look at a file.
        fn hash(value: impl Hash) -> u64 {
            let mut hasher = DefaultHasher::new();
            value.hash(&mut hasher);
            hasher.finish() | 1
        }
        let name = |name: &str| hash((part.head.format.name, name));
        let ([id, stem], content) = (part.names().map(name), content.map_or(0, hash));
        Ties { names: [id, stem, content], wants: [part.head.parent.as_deref().map_or(0, name), content] }
    }
}

/// The ties of the files that are new, changed or gone.
#[derive(Default)]
struct Stirred {
    names: HashSet<u64>,
    wants: HashSet<u64>,
}

impl Stirred {
    fn add(&mut self, ties: Ties) {
        self.names.extend(ties.names);
        self.wants.extend(ties.wants.into_iter().filter(|&hash| hash != 0));
    }

    fn touches(&self, ties: &Ties) -> bool {
        ties.wants.iter().any(|hash| *hash != 0 && self.names.contains(hash))
            || ties.names.iter().any(|hash| self.wants.contains(hash))
    }
}

impl<'a> Note<'a> {
    fn write(&self, out: &mut Vec<u8>) {
        let ([a, b, c], [d, e]) = (self.ties.names, self.ties.wants);
        let last = (self.text.len() as u64) << 1 | u64::from(self.is_skipped);
        out.extend(self.key.to_le_bytes());
        out.extend([a, b, c, d, e, last].map(u64::to_le_bytes).as_flattened());
        out.extend(self.text.as_bytes());
    }

    /// Up to the first that is damaged.
    fn all_in(mut bytes: &'a [u8]) -> impl Iterator<Item = Note<'a>> {
        std::iter::from_fn(move || {
            let (key, rest) = bytes.split_first_chunk()?;
            let (numbers, rest) = rest.split_first_chunk::<48>()?;
            let [a, b, c, d, e, last] = std::array::from_fn(|at| u64::from_le_bytes(numbers.as_chunks().0[at]));
            let (text, rest) = rest.split_at_checked(usize::try_from(last >> 1).ok()?)?;
            bytes = rest;
            let (key, ties) = (Key::from_le_bytes(*key), Ties { names: [a, b, c], wants: [d, e] });
            Some(Note { key, ties, is_skipped: last & 1 == 1, text: str::from_utf8(text).ok()? })
        })
    }
}
