//! Internal to assize, with no stable API: signed checkpoints (C2SP) and Merkle proofs (RFC 6962). It opens no file.
#![doc(hidden)]

mod checkpoint;
mod key;
mod tree;

pub use crate::checkpoint::Checkpoint;
pub use crate::key::{PublicKey, SigningKey};
pub use crate::tree::{Head, Node, Tree};
