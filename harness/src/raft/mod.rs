//! The kit for any implementation of Raft. Implement [`RaftNode`], and name [`RaftOracle`] as the system's oracle.
//!
//! After each step the oracle compares the node with a shadow of it, and checks only what changed. Besides the five
//! properties of the Raft paper it checks promises, which break long before the harm that they guard against shows.
//!
//! The checks are given the shadows to read and a place to report to, so they cannot change a run. What the search aims
//! by, the moments and the state of rest, is worked out from the same shadows by modules that check nothing.

mod checks;
mod log;
mod moments;
mod node;
mod oracle;
mod rest;
mod shadow;
mod stories;
#[cfg(test)]
mod tests;

pub use self::node::{Entry, Index, Position, Promise, RaftNode, Status, TakesEffect, Term};
pub use self::oracle::RaftOracle;
pub(crate) use self::stories::stories;
