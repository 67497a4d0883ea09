//! kvraft's client, driven by the simulator's calls.

use harness::history::{Call, Outcome, Value};
use harness::{ClientId, NodeId, Reaction, SmolStr};
use kvraft::kv::{Change, Output};
use kvraft::{Answer, Caller, Operation, Query, Step};

use crate::Packet;

/// Marks the id under which a client numbers its changes from 0.
const RENUMBERED: u64 = 1 << 63;

pub struct Client {
    /// Its low byte is the simulator's address, and the rest counts restarts.
    id: kvraft::ClientId,
    inner: kvraft::Client,
    /// The number that `inner` gave its first change. The protocol lets clients begin with any number, and kvraft's own
    /// never uses 0, so every second client counts from here.
    first_change: Option<u64>,
}

impl Client {
    pub fn new(id: ClientId) -> Self {
        let id = kvraft::ClientId(id.0.into());
        Self { id, inner: kvraft::Client::new(id), first_change: None }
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
        (self.inner, self.first_change) = (kvraft::Client::new(self.id), None);
    }

    fn request(&self) -> Packet {
        let mut request = self.inner.request().expect("the simulator asks only during a call");
        if let (Query::Change(..), Some(first)) = (&request.query, self.first_change) {
            let client = kvraft::ClientId(self.id.0 | RENUMBERED);
            request.caller = Caller { client, sequence: request.caller.sequence - first };
        }
        Packet::Request(request)
    }

    fn receive(&mut self, packet: Packet) -> Reaction {
        let Packet::Response(mut response) = packet else { return Reaction::Ignore };
        if let Some(first) = self.first_change.filter(|_| response.caller.client.0 == self.id.0 | RENUMBERED) {
            response.caller = Caller { client: self.id, sequence: response.caller.sequence + first };
        }
        match self.inner.receive(response) {
            Step::Done(output) => Reaction::Finish(done(output)),
            Step::Failed => Reaction::Finish(Outcome::Failed),
            Step::Unknown => Reaction::Finish(Outcome::Unknown),
            Step::Continue => {
                let next = self.inner.request().map(|request| request.caller.sequence);
                self.first_change = self.first_change.or(next).filter(|_| self.id.0 % 2 == 1);
                Reaction::Continue
            }
            Step::Retry(leader) => Reaction::Retry(leader.map(|leader| NodeId(leader.0))),
            Step::Ignore => Reaction::Ignore,
        }
    }
}

/// What an answer says of its call, unless it turns the request away.
pub fn outcome(answer: &Answer) -> Option<Outcome> {
    match answer {
        Answer::Done(output) => Some(done(output.clone())),
        Answer::TooLarge => Some(Outcome::Failed),
        Answer::Opened(_) | Answer::Expired => Some(Outcome::Unknown),
        Answer::Retry(_) => None,
    }
}

fn done(output: Output) -> Outcome {
    match output {
        Output::Value(value) => Outcome::Read(value.map_or(Value::Null, Value::Text)),
        Output::Changed => Outcome::Done,
        Output::Swapped(swapped) => Outcome::Swapped(swapped),
    }
}

/// The simulator writes only text and null.
fn text(value: &Value) -> Option<SmolStr> {
    match value {
        Value::Text(text) => Some(text.clone()),
        _ => None,
    }
}
