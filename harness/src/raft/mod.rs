//! The kit for any implementation of Raft. Implement [`RaftNode`], and name [`RaftOracle`] as the system's oracle.
//!
//! After each step the oracle compares the node with a shadow of it, and checks only what changed. Besides the five
//! properties of the Raft paper it checks promises, which break long before the harm that they guard against shows.
//!
//! What the search aims by, the moments and the state of rest, comes from [`RaftObserver`], which has its own shadows.

mod activity;
mod checks;
mod log;
mod mirror;
mod moments;
mod node;
mod observer;
mod oracle;
mod rest;
mod shadow;
mod stories;
#[cfg(test)]
mod tests;

pub use self::checks::{CHECK_QUORUM, ELECTION_TIMER, LEASE_EXCLUSION, LEASE_PROMISE, OBEDIENCE, READ_QUORUM};
pub use self::node::{Entry, Index, Loyalty, Position, Promise, RaftNode, Status, TakesEffect, Term, Timing};
pub use self::observer::RaftObserver;
pub use self::oracle::RaftOracle;
pub use self::stories::stories;
