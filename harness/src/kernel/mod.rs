//! The simulator itself: time, randomness, the network, disks, processes, plans, shrinking, traces and commands.
//!
//! Implement [`Protocol`] and [`Node`] for your system, and [`Calls`] for what its clients ask. Then
//! `kernel::main::<Clients<YourCalls>>()` is a binary that runs campaigns, replays and shrinks a seed, and serves as a
//! `jsonl` worker for `mutate`.
//!
//! A run has three steps. A seed is expanded into a [`Plan`]: settings and a list of faults. The simulator plays the
//! plan in virtual time, with clients calling throughout, then heals everything and waits for the system to come to
//! rest. Oracles watch, and name each [`Property`] that the run breaks. A run is a pure function of its plan.

mod address;
mod checkup;
mod cli;
mod clients;
mod cluster;
mod counts;
mod determinism;
mod disk;
mod engine;
mod event;
mod fingerprint;
pub mod history;
mod journal;
mod membership;
mod moment;
mod observer;
mod oracle;
mod plan;
mod property;
mod protocol;
mod random;
mod shrink;
mod simulator;
mod time;
// It is shared with `harness-cluster`, and is no part of the API.
#[doc(hidden)]
pub mod trace;
mod traffic;
mod workload;
mod world;

pub use self::address::{Address, ClientId, NodeId, NodeSet};
pub use self::checkup::{Checkup, Shortfall, Stage};
pub use self::cli::main;
pub use self::clients::{Caller, Calls, Check, Clients, Meaning, Reaction, Silence, Turn};
pub use self::cluster::Cluster;
pub use self::counts::Counts;
pub use self::determinism::Divergence;
pub use self::engine::{Outcome, Run};
pub use self::event::Event;
pub use self::fingerprint::fingerprint;
pub use self::journal::Journal;
pub use self::membership::{Membership, Order};
pub use self::moment::{Moment, Moments, SYNC, Stake};
pub use self::observer::{Observer, Rivalry};
pub use self::oracle::Oracle;
pub use self::plan::{
    Breakage, Cue, Direction, Fault, Kind, Links, Plan, PlanError, Preset, Scenario, Settings, Span, Step, Stories,
    Target, Technique, Theme, Trouble, family,
};
pub use self::property::{Findings, LINEARIZABILITY, Mark, Property, RECOVERABILITY, Violation};
pub use self::protocol::{Io, Node, Protocol};
pub use self::random::Random;
pub use self::simulator::Simulator;
pub use self::time::{Micros, Millis, NEVER, TIMEOUT};
pub use self::traffic::{BOUNDED_TRAFFIC, Traffic};
pub use self::workload::{Driven, Workload};
