//! The kit for replicas that converge, by gossip or as a CRDT. Implement [`Replicated`] for your
//! [`Protocol`](crate::kernel::Protocol), and call `kernel::main::<Writers<YourProtocol>>()`.
//!
//! The replicas hold a map, and each takes updates from an application on its own machine. No order is required of
//! concurrent updates. Once the faults end, all replicas must agree, nothing acknowledged may be lost, and nothing
//! deleted may be back.

mod checks;
mod knowledge;
mod ledger;
mod record;
mod system;
mod writers;

pub use self::system::{Contents, Key, Replicated, Update, Value};
pub use self::writers::Writers;
