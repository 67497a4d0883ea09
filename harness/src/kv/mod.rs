//! The kit for replicated key-value services: a workload of reads, writes, appends and compare-and-swaps, an operator
//! who changes the members and the leader, and the checks of what clients are told.
//!
//! Implement [`System`] and [`Node`], and call [`main`](crate::main).

mod action;
pub mod history;
mod ledger;
mod membership;
mod observer;
pub mod plain;
mod settings;
mod system;
mod unanswered;
mod witness;
mod workload;

pub use self::action::{Action, LEADER, Rush};
pub use self::membership::Membership;
pub(crate) use self::settings::{FLOODS, RUSHES};
pub use self::system::{Client, Disk, Node, Oracle, Order, Reaction, System};
pub(crate) use self::witness::SUPERSEDED;
pub use self::witness::{Moment, Stake, Witness};
pub use self::workload::Workload;
