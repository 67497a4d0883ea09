//! kvraft's client, driven by the simulator's calls.

use harness::history::{Call, Outcome, Value};
use harness::{ClientId, NodeId, Reaction, SmolStr};
use kvraft::kv::{Change, Output};
use kvraft::{Operation, Step};

use crate::Packet;

pub struct Client {
    /// Its low byte is the simulator's address, and the rest counts restarts.
    id: kvraft::ClientId,
    inner: kvraft::Client,
}

impl Client {
    pub fn new(id: ClientId) -> Self {
        let id = kvraft::ClientId(id.0.into());
        Self { id, inner: kvraft::Client::new(id) }
    }
}

impl harness::Client<Packet> for Client {
    fn begin(&mut self, key: &SmolStr, call: &Call) {
        let key = key.clone();
        self.inner.begin(match call {
            Call::Read => Operation::Get(key),
            Call::Write(value) => Operation::Change(match text(value) {
                Some(value) => Change::Put(key, value),
                None => Change::Delete(key),
            }),
            Call::Append(suffix) => Operation::Change(Change::Append(key, suffix.clone())),
            Call::Cas { expected, new } => {
                Operation::Change(Change::Cas { key, expected: text(expected), new: text(new).unwrap_or_default() })
            }
        });
    }

    fn restart(&mut self) {
        self.id.0 += 1 << u8::BITS;
        self.inner = kvraft::Client::new(self.id);
    }

    fn request(&self) -> Packet {
        Packet::Request(self.inner.request().expect("the simulator asks only during a call"))
    }

    fn receive(&mut self, packet: Packet) -> Reaction {
        let Packet::Response(response) = packet else { return Reaction::Ignore };
        Reaction::Finish(match self.inner.receive(response) {
            Step::Done(Output::Value(value)) => Outcome::Read(value.map_or(Value::Null, Value::Text)),
            Step::Done(Output::Changed) => Outcome::Done,
            Step::Done(Output::Swapped(swapped)) => Outcome::Swapped(swapped),
            Step::Failed => Outcome::Failed,
            Step::Unknown => Outcome::Unknown,
            Step::Continue => return Reaction::Continue,
            Step::Retry(leader) => return Reaction::Retry(leader.map(|leader| NodeId(leader.0))),
            Step::Ignore => return Reaction::Ignore,
        })
    }
}

/// The simulator writes only text and null.
fn text(value: &Value) -> Option<SmolStr> {
    match value {
        Value::Text(text) => Some(text.clone()),
        _ => None,
    }
}
