//! What oracles and observers are told between the steps that they see.

use super::address::Address;
use super::membership::Order;
use super::protocol::Protocol;
use super::time::Micros;

/// Something that the simulator saw a node do, or did to it.
#[non_exhaustive]
pub enum Event<'a, P: Protocol> {
    /// It is about to start from its disk.
    Booting,
    /// It has gone down.
    Crashed {
        /// If not, it may read back data that is not durable.
        lost_power: bool,
    },
    /// It gets a message, in the step that is observed next.
    Received {
        /// The sender.
        from: Address,
        /// The true time at which it left there.
        sent_at: Micros,
        /// The message.
        message: &'a P::Message,
    },
    /// It accepts an order, in the step that is observed next.
    Accepted(Order),
    /// Its timer is due, in the step that is observed next.
    Woken,
    /// It sends a message, in the step that is observed next.
    Sent {
        /// The recipient.
        to: Address,
        /// The message.
        message: &'a P::Message,
    },
    /// It writes to this file, in the step that is observed next.
    Wrote(P::File),
    /// It begins a sync, in the step that is observed next.
    Syncing {
        /// `None` is the folder.
        file: Option<P::File>,
        /// The node's own name for the sync.
        ticket: u64,
    },
    /// A sync has finished, and the node is about to hear of it.
    Synced {
        /// `None` is the folder.
        file: Option<P::File>,
        /// The node's own name for the sync.
        ticket: u64,
    },
    /// It has taken the step that is observed next. Only the oracle is told.
    Stepped {
        /// What its own clock shows.
        clock: Micros,
        /// The true time.
        now: Micros,
    },
}
