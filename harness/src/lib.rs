//! Deterministic simulation of distributed systems.
//!
//! | you have | implement | from |
//! |---|---|---|
//! | Any protocol | `Protocol`, `Node` and `Calls` | [`kernel`] |
//! | A replicated key-value service | [`System`] and [`Node`], then call [`main`] | [`kv`] |
//! | One that is built on Raft | Also [`raft::RaftNode`] | [`raft`] |
//! | Replicas that converge, by gossip or as a CRDT | `Protocol`, `Node` and `Replicated` | [`converge`] |
//!
//! The binary can then run campaigns, replay and shrink a seed, and serve as a `jsonl` worker for `mutate`. The
//! kits use only what the kernel makes public. The names at the top of this crate are those that the `kv` kit needs.
//! Among them, [`Witness`] is another name for [`Findings`].

use std::process::ExitCode;

pub mod converge;
pub mod kernel;
pub mod kv;
pub mod raft;

pub use kernel::{
    Address, Breakage, ClientId, Counts, Findings, Findings as Witness, Io, Links, Membership, Micros, Moment, Node,
    NodeId, NodeSet, Oracle, Order, Outcome, Plan, PlanError, Preset, Property, Random, Run, Settings, Simulator,
    Stake, Violation, fingerprint,
};
pub use kv::{Client, Reaction, System, history, plain};
pub use smol_str::SmolStr;

impl Simulator {
    /// The simulator of the key-value service `S`. It has Raft's stories of faults, which suit any system with a leader.
    pub fn of<S: System>() -> Self {
        Self::new::<kv::StoreWorkload<S>>().with_stories(raft::stories::<S>())
    }
}

/// The whole `main` of a simulator binary for `S`: the [kernel's commands](kernel::main), and `check-history`.
pub fn main<S: System>() -> ExitCode {
    Simulator::of::<S>().main_with(kv::history::Command::execute)
}
