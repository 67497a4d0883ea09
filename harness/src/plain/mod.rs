//! A ready client protocol, key-value table and journal, for systems that only order commands.

mod journal;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

pub use self::journal::Journal;
use crate::history::{Call, Outcome, Value};
use crate::{ClientId, NodeId, Reaction};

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

impl<M> crate::Client<Packet<M>> for Client {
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
#[derive(Clone, Debug, Default, Hash)]
pub struct Table {
    values: BTreeMap<SmolStr, Value>,
    latest: BTreeMap<ClientId, (u64, Outcome)>,
}

impl Table {
    /// Applies `request`, and returns the reply unless its client has moved on.
    pub fn apply<M>(&mut self, request: &Request) -> Option<Packet<M>> {
        let (sequence, outcome) = self.latest.entry(request.client).or_insert((0, Outcome::Unknown));
        if request.sequence > *sequence {
            *sequence = request.sequence;
            *outcome = execute(self.values.entry(request.key.clone()).or_insert(Value::Null), &request.call);
        }
        (request.sequence == *sequence).then(|| Packet::Reply(*sequence, outcome.clone()))
    }
}

fn execute(value: &mut Value, call: &Call) -> Outcome {
    match (call, &*value) {
        (Call::Read, _) => return Outcome::Read(value.clone()),
        (Call::Cas { expected, new }, _) => {
            let swapped = value == expected;
            if swapped {
                value.clone_from(new);
            }
            return Outcome::Swapped(swapped);
        }
        (Call::Write(new), _) => value.clone_from(new),
        (Call::Append(suffix), Value::Text(text)) => *value = Value::Text(format_smolstr!("{text}{suffix}")),
        (Call::Append(suffix), _) => *value = Value::Text(suffix.clone()),
    }
    Outcome::Done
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
