//! assize in CI, in git's history, on a schedule and in the clients' hooks.

mod blame;
mod ci;
mod hook;
mod setup;
mod usability;
