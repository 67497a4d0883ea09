//! Holds what a node lets wait, and what it has in flight, to its limits.

use harness::kernel::Event;
use harness::{Address, Findings, NodeId, Property};
use kvraft::kv::Output;
use kvraft::raft::{Body, Entry, Message, Payload};
use kvraft::{Answer, Caller, Index, Limits, Query, Request, Response};

use crate::node::Node;
use crate::{KvRaft, Packet, traffic};

pub const PROPERTY: Property = Property {
    name: "bounded-queues",
    claim: "A node takes on no more writes and reads than its limits allow, and sends a silent peer no more entries.",
};

/// No key of the workload is shorter.
const KEY_BYTES: usize = 2;

/// What has gone to a peer since it was last heard.
#[derive(Clone, Copy, Default)]
struct Flight {
    entries: usize,
    bytes: usize,
}

#[derive(Default)]
struct Queues {
    base: Index,
    last: Index,
    /// Each copy of a read that it has got and not answered.
    reads: Vec<Caller>,
    flights: [Flight; NodeId::LIMIT as usize],
    /// The most that was in flight before any append of the step in hand.
    fullest: Flight,
}

#[derive(Default)]
pub struct Nodes([Queues; NodeId::LIMIT as usize]);

impl Nodes {
    #[inline(always)]
    pub fn notice(&mut self, id: NodeId, event: &Event<KvRaft>) {
        let queues = &mut self.0[id.index()];
        match *event {
            Event::Booting => *queues = Queues::default(),
            // A peer that joins again is probed anew.
            Event::Accepted(_) => queues.flights = Default::default(),
            Event::Received { from: Address::Node(peer), .. } => queues.flights[peer.index()] = Flight::default(),
            Event::Received { message: Packet::Request(Request { caller, query: Query::Get(_) }), .. } => {
                queues.reads.push(*caller);
            }
            Event::Sent { message: Packet::Response(Response { caller, answer }), .. } => {
                queues.release(caller, answer)
            }
            Event::Sent {
                to: Address::Node(to),
                message: Packet::Raft(Message { body: Body::Append(append), .. }),
            } if !append.entries.is_empty() => {
                let (flight, fullest) = (&mut queues.flights[to.index()], &mut queues.fullest);
                *fullest =
                    Flight { entries: fullest.entries.max(flight.entries), bytes: fullest.bytes.max(flight.bytes) };
                flight.entries += append.entries.len();
                flight.bytes += append.entries.iter().map(traffic::bytes).sum::<usize>();
            }
            _ => {}
        }
    }

    pub fn check(&mut self, id: NodeId, node: &Node, findings: &mut Findings) {
        let (queues, raft, KvRaft { settings, limits, .. }) =
            (&mut self.0[id.index()], node.server.raft(), &node.system);
        let (fullest, last) = (std::mem::take(&mut queues.fullest), raft.log().last().index);
        let has_grown = std::mem::replace(&mut queues.last, last) < last;
        // Reads wait in two queues. Those that are passed on wait in none of this node's.
        let room = 2 * limits.waiting_reads.min(limits.waiting_read_bytes.div_ceil(KEY_BYTES));
        if settings.follower_reads {
            queues.reads.clear();
        } else if queues.reads.len() > room {
            findings.violate(PROPERTY, format_args!("{id} lets {} reads wait", queues.reads.len()));
        }
        // Entries that are compacted away count for nothing.
        let has_compacted = std::mem::replace(&mut queues.base, raft.log().base().index) < raft.log().base().index;
        if raft.leading().is_none() || has_compacted {
            queues.flights = Default::default();
        } else if fullest.entries as u64 >= settings.max_in_flight || fullest.bytes >= limits.in_flight_bytes {
            let Flight { entries, bytes } = fullest;
            findings
                .violate(PROPERTY, format_args!("{id} sends on, with {entries} entries of {bytes} bytes unanswered"));
        } else if has_grown
            && let Some((Entry { payload: Payload::Command(_), .. }, earlier)) = uncommitted(node).split_last()
            && is_full(earlier, limits)
        {
            findings.violate(PROPERTY, format_args!("{id} logs a command, though {} entries wait", earlier.len()));
        }
    }
}

impl Queues {
    fn release(&mut self, caller: &Caller, answer: &Answer) {
        if matches!(answer, Answer::Retry(_) | Answer::Done(Output::Value(_)))
            && let Some(at) = self.reads.iter().position(|waiting| waiting == caller)
        {
            self.reads.remove(at);
        }
    }
}

pub fn uncommitted(node: &Node) -> &[Entry] {
    let raft = node.server.raft();
    raft.log().after(raft.commit().max(raft.log().base().index))
}

/// Whether a leader with these entries waiting takes no more.
pub fn is_full(waiting: &[Entry], limits: &Limits) -> bool {
    waiting.len() >= limits.uncommitted_entries
        || waiting.iter().map(traffic::bytes).sum::<usize>() >= limits.uncommitted_bytes
}
