//! Private copies of the working tree, in which mutants are written, built and run.
//!
//! A [`Snapshot`] lists the user's files, a [`Worktree`] keeps a copy equal to it but for an [`Overlay`] of mutated
//! text, and a [`Checkpoint`] undoes whatever trials do to that copy. All of them live in the project's [`Cache`].

mod cache;
mod checkpoint;
mod copy;
mod hashes;
mod inventory;
mod read_log;
mod reads;
mod snapshot;
mod watch;

pub(crate) use cache::Cache;
pub(crate) use checkpoint::Checkpoint;
pub(crate) use copy::{Overlay, Worktree};
pub(crate) use read_log::ReadLog;
pub(crate) use reads::{Openings, Reads};
pub(crate) use snapshot::Snapshot;
