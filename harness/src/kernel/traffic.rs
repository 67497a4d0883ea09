//! A bound on how often a node sends the same data.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::address::NodeId;
use super::fingerprint::fingerprint;
use super::property::Property;
use super::protocol::{Io, Protocol};
use super::time::{Micros, TIMEOUT};

/// List it among the system's properties if its nodes use [`Traffic`].
pub const BOUNDED_TRAFFIC: Property = Property {
    name: "bounded-traffic",
    claim: "A node sends no more than its settings allow, and does not send a peer the same data over and over.",
};

/// How often within a timeout the same data may go to one peer. Losses and restarts call for far fewer copies.
const MOST_COPIES: u32 = 16;

/// Counts the bulk data that one node sends, such as entries of a log or parts of a snapshot. The node's host keeps one.
#[derive(Debug, Default)]
pub struct Traffic {
    since: Micros,
    copies: FxHashMap<u64, u32>,
}

impl Traffic {
    /// Notes that the node sends `to` a message with the data that `name` stands for, the same in each copy.
    pub fn send<P: Protocol>(&mut self, io: &mut Io<P>, to: NodeId, name: impl Hash) {
        if io.now() >= self.since + TIMEOUT {
            self.since = io.now();
            self.copies.clear();
        }
        let copies = self.copies.entry(fingerprint(&(to, name))).or_default();
        *copies += 1;
        if *copies > MOST_COPIES {
            let id = io.id();
            io.violate(BOUNDED_TRAFFIC, format_args!("{id} sends {to} the same data {copies} times within a timeout"));
        }
    }
}
