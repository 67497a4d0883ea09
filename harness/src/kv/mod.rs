//! The kit for replicated key-value services: a workload of reads, writes, appends and compare-and-swaps, an operator
//! who changes the members and the leader, and the checks of what clients are told.
//!
//! Implement [`System`] and [`Node`](crate::Node), and call [`main`](crate::main).

mod action;
pub mod history;
mod ledger;
pub mod plain;
mod settings;
mod system;
mod workload;

pub use self::action::{Action, Actions, LEADER, Office, Rush, SUPERSEDED};
pub use self::settings::largest_value;
pub use self::system::{Client, Reaction, System};
pub use self::workload::StoreWorkload;
