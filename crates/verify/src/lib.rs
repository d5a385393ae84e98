//! Internal to assize, with no stable API: checks a stream, a whole home or a bundle, and makes what those checks need.
#![doc(hidden)]

pub mod bundle;
mod home;
pub mod signer;
mod stream;
mod trust;

pub use crate::home::{home, home_against};
pub use crate::stream::stream;
pub use crate::trust::{Kept, Known};
