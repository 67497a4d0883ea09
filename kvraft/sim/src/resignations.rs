//! A leader that steps down without cause costs only an election, until it does so each time that it is needed.

use harness::kernel::Event;
use harness::raft::RaftNode;
use harness::{Address, Findings, Micros, NodeId, NodeSet, Property};
use kvraft::Term;
use kvraft::raft::{Body, Message};

use crate::node::Node;
use crate::{KvRaft, Packet};

pub const PROPERTY: Property = Property {
    name: "resignation-cause",
    claim: "A leader's timer ends its term only with check-quorum, after an election timeout with no answer from a quorum.",
};

#[derive(Default)]
struct Leader {
    term: Option<Term>,
    /// When each peer last answered in that term, by this node's clock.
    answers: [Option<Micros>; NodeId::LIMIT as usize],
}

#[derive(Default)]
pub struct Resignations {
    leaders: [Leader; NodeId::LIMIT as usize],
    /// These three are of the step in hand.
    clock: Micros,
    is_woken: bool,
    answerer: Option<NodeId>,
}

impl Resignations {
    #[inline(always)]
    pub fn notice(&mut self, id: NodeId, event: &Event<KvRaft>) {
        match *event {
            Event::Woken => self.is_woken = true,
            Event::Stepped { clock, .. } => self.clock = clock,
            Event::Received { from: Address::Node(peer), message: Packet::Raft(Message { term, body }), .. } => {
                let is_answer = matches!(body, Body::Appended(..) | Body::Rejected(_) | Body::ChunkReceived(_));
                self.answerer = (is_answer && self.leaders[id.index()].term == Some(*term)).then_some(peer);
            }
            _ => {}
        }
    }

    pub fn check(&mut self, id: NodeId, node: &Node, findings: &mut Findings) {
        let (leader, settings) = (&mut self.leaders[id.index()], &node.system.settings);
        if let Some(peer) = self.answerer.take() {
            leader.answers[peer.index()] = Some(self.clock);
        }
        let (is_woken, term) = (std::mem::take(&mut self.is_woken), node.server.raft().leading());
        if term == leader.term {
            return;
        }
        let is_recent =
            |peer: &NodeId| leader.answers[peer.index()].is_some_and(|at| self.clock < at + settings.election_timeout);
        let backers: NodeSet = NodeSet::first(NodeId::LIMIT).iter().filter(is_recent).chain([id]).collect();
        if is_woken && leader.term.is_some() && (!settings.check_quorum || node.membership().is_quorum(backers)) {
            findings.violate(PROPERTY, format_args!("{id} steps down, though it has just heard {backers}"));
        }
        *leader = Leader { term, ..Leader::default() };
    }
}
