//! Divides a plan among shards. A session stays whole, with its subagents, and beside its copies.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use assize_event::short_id;
use assize_event::wire::Shard;

use crate::formats::linked_to;
use crate::{Plan, Transcript};

impl Plan {
    /// Equal for plans of the same paths, in any order.
    pub fn digest_of_paths(&self) -> String {
        let whole = |path: &PathBuf| std::path::absolute(path).unwrap_or_default().components().collect::<PathBuf>();
        let mut names: Vec<String> = self.searched.iter().map(|path| whole(path).display().to_string()).collect();
        names.sort();
        short_id(&[&names.join("\0")])
    }

    /// A session's share follows from its id alone, so shards agree even if files come and grow between their starts.
    pub fn keep_share(&mut self, shard: &Shard) {
        let is_ours = |name: &str| {
            let digest = blake3::hash(name.as_bytes());
            let number = digest.as_bytes()[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
            number % u64::from(shard.count) + 1 == u64::from(shard.index)
        };
        self.transcripts.retain(|transcript| is_ours(&transcript.main.id()));
        self.skipped.retain(|file| is_ours(&file.path));
    }

    /// Each file with the number of its shard, so that the shards have about as many bytes each. A shard's files,
    /// planned again by themselves, give the sessions that they gave here.
    pub fn split(&self, count: u32) -> anyhow::Result<Vec<(u32, PathBuf)>> {
        let files: Vec<Vec<PathBuf>> = self.transcripts.iter().map(files_of).collect::<Result<_, _>>()?;
        let groups = self.groups(&files);
        let mut sizes: BTreeMap<usize, u64> = BTreeMap::new();
        for (group, transcript) in groups.iter().zip(&self.transcripts) {
            *sizes.entry(*group).or_default() += transcript.size();
        }
        let shard_of = balance(sizes, count);
        let of_sessions = groups.iter().zip(files).flat_map(|(group, files)| {
            let index = shard_of[group];
            files.into_iter().map(move |file| (index, file))
        });
        // These go along so that a `stream.end` names them.
        let skipped = self.skipped.iter().map(|file| PathBuf::from(&file.path)).filter(|file| file.is_file());
        let mut seen = HashSet::new();
        let all = of_sessions.chain((1..=count).cycle().zip(skipped));
        Ok(all.filter(|(_, file)| seen.insert(file.clone())).collect())
    }

    /// For each session, the first of those that are tied to it by a file or an id.
    fn groups(&self, files: &[Vec<PathBuf>]) -> Vec<usize> {
        let mut leaders: Vec<usize> = (0..files.len()).collect();
        let (mut by_file, mut by_id) = (HashMap::<&Path, usize>::new(), HashMap::new());
        for (own, (transcript, files)) in self.transcripts.iter().zip(files).enumerate() {
            let original = *by_id.entry(transcript.main.id()).or_insert(own);
            for other in files.iter().map(|file| *by_file.entry(file).or_insert(own)).chain([original]) {
                let (one, another) = (first_of(&leaders, own), first_of(&leaders, other));
                leaders[one.max(another)] = one.min(another);
            }
        }
        (0..files.len()).map(|own| first_of(&leaders, own)).collect()
    }
}

fn first_of(leaders: &[usize], mut member: usize) -> usize {
    while leaders[member] != member {
        member = leaders[member];
    }
    member
}

fn files_of(transcript: &Transcript) -> anyhow::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for part in transcript.parts() {
        files.push(part.source.found_at().context("what came through a pipe cannot be split: name files")?.to_owned());
        files.extend(linked_to(part).into_iter().map(PathBuf::from));
    }
    Ok(files)
}

/// The largest group first, each to the shard that has least.
fn balance(sizes: BTreeMap<usize, u64>, count: u32) -> HashMap<usize, u32> {
    let mut groups: Vec<(usize, u64)> = sizes.into_iter().collect();
    groups.sort_by_key(|&(_, size)| Reverse(size));
    let mut shards: BinaryHeap<_> = (1..=count).map(|index| Reverse((0, index))).collect();
    let place = |(group, size)| {
        let Reverse((load, index)) = shards.pop()?;
        shards.push(Reverse((u64::saturating_add(load, size), index)));
        Some((group, index))
    };
    groups.into_iter().filter_map(place).collect()
}
