//! A ready client protocol, key-value table and journal, for systems that only order commands.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::history::{Call, Outcome, Register};
use super::system::{self, Reaction};
pub use crate::kernel::Journal;
use crate::kernel::history::Model;
use crate::kernel::{ClientId, NodeId};

/// A system's message type: its own messages `M` between nodes, and the client protocol.
#[derive(Clone, Debug, Hash)]
pub enum Packet<M> {
    /// Between nodes.
    Peer(M),
    /// From a client. It may arrive many times.
    Request(Request),
    /// The outcome of the request with this sequence number.
    Reply(u64, Outcome),
    /// The request with this sequence number should go to another node: this one, if named.
    Redirect(u64, Option<NodeId>),
}

impl<M> Packet<M> {
    /// For [`System::request_id`](super::System::request_id).
    pub fn request_id(&self) -> Option<u64> {
        match *self {
            Self::Request(Request { sequence, .. }) | Self::Reply(sequence, _) | Self::Redirect(sequence, _) => {
                Some(sequence)
            }
            Self::Peer(_) => None,
        }
    }

    /// For [`System::outcome`](super::System::outcome).
    pub fn outcome(&self) -> Option<Outcome> {
        if let Self::Reply(_, outcome) = self { Some(outcome.clone()) } else { None }
    }
}

/// One call of one client.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    /// Who waits for the reply.
    pub client: ClientId,
    /// Rises with each call of that client.
    pub sequence: u64,
    /// The key.
    pub key: SmolStr,
    /// What to do with it.
    pub call: Call,
}

/// A client that speaks in [`Packet`]s.
#[derive(Debug)]
pub struct Client(Request);

impl Client {
    /// The client with this id.
    pub fn new(client: ClientId) -> Self {
        Self(Request { client, sequence: 0, key: SmolStr::default(), call: Call::Read })
    }
}

impl<M> system::Client<Packet<M>> for Client {
    fn begin(&mut self, key: &SmolStr, call: &Call) {
        self.0 = Request { client: self.0.client, sequence: self.0.sequence + 1, key: key.clone(), call: call.clone() };
    }

    fn request(&self) -> Packet<M> {
        Packet::Request(self.0.clone())
    }

    fn receive(&mut self, packet: Packet<M>) -> Reaction {
        match packet {
            Packet::Reply(sequence, outcome) if sequence == self.0.sequence => Reaction::Finish(outcome),
            Packet::Redirect(sequence, node) if sequence == self.0.sequence => Reaction::Retry(node),
            _ => Reaction::Ignore,
        }
    }
}

/// A state machine that carries out each request once, however often it is applied.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Table {
    values: BTreeMap<SmolStr, Register>,
    latest: BTreeMap<ClientId, (u64, Outcome)>,
}

impl Table {
    /// The outcome of a read of `key` on this replica, for a system that serves reads without ordering them.
    pub fn read(&self, key: &str) -> Outcome {
        self.values.get(key).cloned().unwrap_or_default().apply(&Call::Read)
    }

    /// Applies `request`, and returns the reply unless its client has moved on.
    pub fn apply<M>(&mut self, request: &Request) -> Option<Packet<M>> {
        let (sequence, outcome) = self.latest.entry(request.client).or_insert((0, Outcome::Unknown));
        if request.sequence > *sequence {
            *sequence = request.sequence;
            *outcome = self.values.entry(request.key.clone()).or_default().apply(&request.call);
        }
        (request.sequence == *sequence).then(|| Packet::Reply(*sequence, outcome.clone()))
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{} {} {}", self.sequence, self.key, self.call)
    }
}

impl<M: fmt::Display> fmt::Display for Packet<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Peer(message) => message.fmt(f),
            Self::Request(request) => request.fmt(f),
            Self::Reply(sequence, outcome) => write!(f, "#{sequence} {outcome}"),
            Self::Redirect(sequence, Some(node)) => write!(f, "#{sequence} retry at {node}"),
            Self::Redirect(sequence, None) => write!(f, "#{sequence} retry"),
        }
    }
}
