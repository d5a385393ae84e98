//! The Merkle tree of RFC 6962. A leaf is a line of the ledger, without its newline.

use std::fmt;
use std::str::FromStr;

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest;

/// A SHA-256 hash, which is written in base64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(pub(crate) [u8; 32]);

impl Node {
    pub(crate) fn hash(parts: &[&[u8]]) -> Node {
        let (mut hasher, mut bytes) = (digest::Context::new(&digest::SHA256), [0; 32]);
        parts.iter().for_each(|part| hasher.update(part));
        bytes.copy_from_slice(hasher.finish().as_ref());
        Node(bytes)
    }

    fn leaf(line: &str) -> Node {
        Node::hash(&[&[0], line.as_bytes()])
    }

    fn parent(left: Node, right: Node) -> Node {
        Node::hash(&[&[1], &left.0, &right.0])
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64_STANDARD.encode(self.0))
    }
}

impl FromStr for Node {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Node> {
        let bytes = BASE64_STANDARD.decode(text).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Node).context("this is not a SHA-256 hash in base64")
    }
}

/// All that it takes to name a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    pub size: u64,
    pub root: Node,
}

impl Head {
    /// Whether `proof` leads from this line, at this place, to the root.
    pub fn includes(&self, index: u64, line: &str, proof: &[Node]) -> bool {
        index < self.size && climb(Node::leaf(line), index, self.size, proof) == Some(self.root)
    }
}

pub struct Tree(Vec<Node>);

impl Tree {
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a str>) -> Tree {
        Tree(lines.into_iter().map(Node::leaf).collect())
    }

    pub fn head(&self) -> Head {
        Head { size: self.0.len() as u64, root: root(&self.0) }
    }

    /// Fails, and says how, unless this tree is `earlier` with or without more leaves.
    pub fn extends(&self, earlier: &Head) -> anyhow::Result<()> {
        let (now, then) = (self.0.len(), earlier.size);
        let leaves = self.first(then).with_context(|| {
            format!("cut short or rolled back: the ledger has {now} of the {then} events that were signed")
        })?;
        anyhow::ensure!(
            root(leaves) == earlier.root,
            "rewritten: the ledger's first {then} events are not those that were signed"
        );
        Ok(())
    }

    /// The path from a leaf to the root of the first `size` leaves, lowest first.
    pub fn prove(&self, index: u64, size: u64) -> Option<Vec<Node>> {
        self.first(size).filter(|_| index < size).map(|leaves| path(leaves, index as usize))
    }

    fn first(&self, size: u64) -> Option<&[Node]> {
        self.0.get(..usize::try_from(size).ok()?)
    }
}

/// The largest power of two below a size of two or more.
fn left_size(size: u64) -> u64 {
    1 << (size - 1).ilog2()
}

fn halves(leaves: &[Node]) -> (&[Node], &[Node]) {
    leaves.split_at(left_size(leaves.len() as u64) as usize)
}

fn root(leaves: &[Node]) -> Node {
    match leaves {
        [] => Node::hash(&[]),
        [leaf] => *leaf,
        _ => {
            let (left, right) = halves(leaves);
            Node::parent(root(left), root(right))
        }
    }
}

fn path(leaves: &[Node], index: usize) -> Vec<Node> {
    if leaves.len() < 2 {
        return Vec::new();
    }
    let (left, right) = halves(leaves);
    let (mut below, other) =
        if index < left.len() { (path(left, index), right) } else { (path(right, index - left.len()), left) };
    below.push(root(other));
    below
}

/// The root that a path gives, if it has the right length.
fn climb(leaf: Node, index: u64, size: u64, proof: &[Node]) -> Option<Node> {
    if size == 1 {
        return proof.is_empty().then_some(leaf);
    }
    let ((&other, below), left) = (proof.split_last()?, left_size(size));
    Some(if index < left {
        Node::parent(climb(leaf, index, left, below)?, other)
    } else {
        Node::parent(other, climb(leaf, index - left, size - left, below)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_empty_tree_is_the_hash_of_nothing() {
        assert_eq!(Tree::of([]).head().root.to_string(), "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=");
    }

    #[test]
    fn a_proof_holds_for_its_own_leaf_and_place_alone() {
        let lines: Vec<String> = (0..18).map(|number| number.to_string()).collect();
        let first = |size: u64| Tree::of(lines[..size as usize].iter().map(String::as_str));
        let whole = first(18);
        for (size, index) in (1..=18).flat_map(|size| (0..size).map(move |index| (size, index))) {
            let (head, proof, line) = (first(size).head(), whole.prove(index, size).unwrap(), &lines[index as usize]);
            assert!(whole.extends(&head).is_ok() && first(size - 1).extends(&head).is_err());
            assert_eq!((0..20).filter(|&place| head.includes(place, line, &proof)).collect::<Vec<_>>(), [index]);
            assert!(!head.includes(index, "other", &proof));
            assert!(!head.includes(index, line, &[&proof[..], &[head.root]].concat()));
            assert!(proof.is_empty() || !head.includes(index, line, &proof[1..]));
        }
    }
}
