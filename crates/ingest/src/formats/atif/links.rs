//! A trajectory names the files of its subagents and of its continuation. Such a name is followed only to a file that
//! was found anyway, so no transcript can make us open another.

use std::collections::{BTreeMap, BTreeSet};

use assize_text::{path, pattern};
use serde::{Deserialize, Serialize};

use super::FORMAT;
use crate::formats::Member;
use crate::plan::{Part, Way};

/// How a trajectory is found again.
#[derive(Serialize, Deserialize, Default)]
pub(super) struct Key {
    /// Its place in its file.
    pub index: usize,
    /// At first the files that it may mean, and after [`join_linked`] those that are part of its session.
    pub linked: BTreeSet<String>,
}

impl Key {
    pub fn of(member: &Member) -> Key {
        serde_json::from_str(&member.key).unwrap_or_default()
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// The files that a reference may mean. One that was written in a container has lost its folder.
pub(super) fn candidates(reference: &str, from: &str) -> [String; 2] {
    let folder = path::join(from, "..");
    [reference, path::name(reference)].map(|inner| path::join(&folder, inner))
}

pub(super) fn named_in(trajectory: &str, from: &str) -> BTreeSet<String> {
    let link = pattern!(r#""(?:trajectory_path|continued_trajectory_ref)"\s*:\s*("(?:[^"\\]|\\.)*")"#);
    let references = link.captures_iter(trajectory).filter_map(|found| serde_json::from_str::<String>(&found[1]).ok());
    references.flat_map(|reference| candidates(&reference, from)).collect()
}

fn key_of(part: &Part) -> Option<Key> {
    match &part.way {
        Way::Member(_, member) if part.head.format.name == FORMAT.name => Some(Key::of(member)),
        _ => None,
    }
}

/// The files that [`join_linked`] made part of it.
pub(crate) fn linked_to(part: &Part) -> BTreeSet<String> {
    key_of(part).unwrap_or_default().linked
}

/// Makes the files that a trajectory leads to part of it, in place of sessions of their own.
pub(crate) fn join_linked(parts: &mut Vec<Part>) {
    let keys: BTreeMap<usize, Key> =
        parts.iter().enumerate().filter_map(|(at, part)| Some((at, key_of(part)?))).collect();
    let firsts = keys.iter().filter(|(at, key)| key.index == 0 && parts[**at].source.path().is_some());
    let by_name: BTreeMap<String, usize> =
        firsts.map(|(&at, _)| (path::join("", &parts[at].source.name), at)).collect();
    let children = |at: usize| keys[&at].linked.iter().filter_map(|name| by_name.get(name).copied());

    // Those that none leads to come first. What is left after them is a loop.
    let led_to: BTreeSet<usize> = keys.keys().flat_map(|&at| children(at)).collect();
    let mut joined = BTreeSet::new();
    for &top in keys.keys().filter(|at| !led_to.contains(at)).chain(&led_to) {
        if joined.contains(&top) {
            continue;
        }
        let (mut own, mut waiting) = (BTreeSet::new(), vec![top]);
        while let Some(at) = waiting.pop() {
            waiting.extend(children(at).filter(|&child| child != top && own.insert(child)));
        }
        let sources = || own.iter().chain([&top]).map(|&at| &parts[at].source);
        let stamp = sources().map(|source| source.stamp()).collect::<Option<Vec<_>>>().map(|stamps| stamps.join("\n"));
        let size: u64 = own.iter().map(|&at| parts[at].source.size).sum();
        let linked = own.iter().map(|&at| path::join("", &parts[at].source.name)).collect();
        if let Way::Member(_, member) = &mut parts[top].way {
            *member =
                Member { key: Key { index: keys[&top].index, linked }.to_text(), size: member.size + size, stamp };
        }
        joined.extend(own);
    }
    let mut at = 0..;
    parts.retain(|_| at.next().is_some_and(|at| !joined.contains(&at)));
}
