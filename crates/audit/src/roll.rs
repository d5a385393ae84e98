//! Which shards have come, of each job.

use std::collections::{BTreeMap, BTreeSet};

use assize_event::wire::Shard;

/// So many missing shards are named, and the rest are counted.
const MOST_NAMED: usize = 20;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Job {
    name: Option<String>,
    paths: Option<String>,
    count: u32,
}

#[derive(Default)]
pub(crate) struct Roll(BTreeMap<Job, BTreeSet<u32>>);

impl Roll {
    pub fn add(&mut self, shard: Option<Shard>) {
        if let Some(Shard { index, count, job, paths, .. }) = shard {
            self.0.entry(Job { name: job, paths, count }).or_default().insert(index);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Names the shards that have not come, if there are any. `how` says what became of them.
    pub fn absences(&self, how: &str) -> Option<String> {
        let mut clauses: Vec<String> = self.0.iter().filter_map(|(job, here)| job.absences(here, how)).collect();
        let differ = |of: fn(&Job, &Job) -> bool| self.0.keys().zip(self.0.keys().skip(1)).any(|(a, b)| of(a, b));
        if clauses.len() > 1 && differ(|a, b| a.name == b.name && a.paths != b.paths) {
            clauses.truncate(MOST_NAMED);
            clauses.push("they were given different paths: with --shard all need the same, else use --as-shard".into());
        }
        (!clauses.is_empty()).then(|| clauses.join("; "))
    }
}

impl Job {
    fn absences(&self, here: &BTreeSet<u32>, how: &str) -> Option<String> {
        let absent = self.count as usize - here.iter().filter(|index| (1..=self.count).contains(index)).count();
        let named = (1..=self.count).filter(|index| !here.contains(index)).take(MOST_NAMED);
        let named = named.map(|index| index.to_string()).collect::<Vec<_>>().join(", ");
        let (count, job) = (self.count, in_job(self.name.as_deref()));
        match absent {
            0 => None,
            1 => Some(format!("shard {named} of {count}{job} is {how}")),
            2..=MOST_NAMED => Some(format!("shards {named} of {count}{job} are {how}")),
            _ => Some(format!("shards {named} and {} more of {count}{job} are {how}", absent - MOST_NAMED)),
        }
    }
}

pub(crate) fn name_of(shard: &Shard) -> String {
    format!("shard {} of {}{}", shard.index, shard.count, in_job(shard.job.as_deref()))
}

fn in_job(name: Option<&str>) -> String {
    name.map(|name| format!(" in job {name}")).unwrap_or_default()
}
