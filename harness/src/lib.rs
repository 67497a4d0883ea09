//! Deterministic simulation of distributed systems.
//!
//! Implement [`System`] for your protocol and call [`main`]. The binary can then run campaigns, replay and shrink a
//! seed, and serve as a `jsonl` worker for `mutate`.
//!
//! A run has three steps. A seed is expanded into a [`Plan`]: settings and a list of faults. The simulator plays the
//! plan in virtual time, with clients calling throughout, then heals everything and waits for the system to come to
//! rest. Oracles watch, and name each [`Property`] that the run breaks. A run is a pure function of its plan.

mod address;
mod cli;
mod counts;
mod fingerprint;
pub mod history;
mod oracles;
pub mod plain;
mod plan;
mod random;
mod shrink;
mod sim;
mod simulator;
mod system;
mod trace;

pub use address::{Address, ClientId, Membership, NodeId, NodeSet};
pub use cli::main;
pub use counts::Counts;
pub use fingerprint::fingerprint;
pub use oracles::{Moment, Oracle, Property, Stake, Violation, Witness, raft};
pub use plan::{Breakage, Plan, PlanError, Preset, Settings};
pub use random::Random;
pub use sim::{Io, Outcome, Run};
pub use simulator::Simulator;
pub use smol_str::SmolStr;
pub use system::{Client, Node, Order, Reaction, System};

/// Virtual time, or a length of it, in microseconds.
pub type Micros = u64;
