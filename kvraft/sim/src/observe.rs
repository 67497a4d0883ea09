//! What the Raft oracle sees of a node: fields, read through accessors, and none of kvraft's own conclusions.

use std::hash::{BuildHasher, Hash};

use harness::raft::{Entry, Index, Loyalty, Position, Promise, RaftNode, Status, TakesEffect, Term, Timing};
use harness::{Membership, NodeId, NodeSet};
use kvraft::raft::{Body, Message, Payload, Poll};
use rustc_hash::FxBuildHasher;

use crate::Packet;
use crate::node::Node;

impl RaftNode<Packet> for Node {
    const CONFIGURATIONS: Option<TakesEffect> = Some(TakesEffect::OnAppend);

    #[inline]
    fn status(&self) -> Status {
        let raft = self.server.raft();
        let position = |kvraft::Position { term, index }| Position { term, index };
        Status {
            term: raft.term(),
            has_voted: raft.vote().is_some(),
            leads: raft.leading().is_some(),
            base: position(raft.log().base()),
            last: position(raft.log().last()),
            commit: raft.commit(),
            applied: self.server.applied(),
        }
    }

    fn vote(&self) -> Option<NodeId> {
        self.server.raft().vote().map(|node| NodeId(node.0))
    }

    fn entry(&self, index: Index) -> Entry {
        let entry = &self.server.raft().log().after(index - 1)[0];
        Entry { term: entry.term, payload: fingerprint(&entry.payload) }
    }

    fn configuration(&self, index: Index, _: Membership) -> Option<Membership> {
        let Payload::Membership(logged) = &self.server.raft().log().after(index - 1)[0].payload else { return None };
        Some(membership(logged))
    }

    fn membership(&self) -> Membership {
        membership(self.server.raft().log().membership())
    }

    fn state(&self) -> u64 {
        fingerprint(&(self.server.store(), self.server.raft().log().membership_at(self.server.applied())))
    }

    fn promise(packet: &Packet) -> Option<Promise> {
        let Packet::Raft(Message { term, body }) = packet else { return None };
        match body {
            Body::RequestVote(request) if request.poll != Poll::Pre => Some(Promise::Candidacy(*term)),
            Body::Vote(vote) if vote.granted && vote.poll != Poll::Pre => Some(Promise::Vote(*term)),
            Body::Appended(index, _) => Some(Promise::Entries(*term, *index)),
            _ => None,
        }
    }

    fn timing(&self) -> Option<Timing> {
        let settings = &self.system.settings;
        Some(Timing {
            election_timeout: settings.election_timeout,
            loyalty: settings.lease.map(|_| Loyalty::Lease).or(settings.check_quorum.then_some(Loyalty::Term)),
            check_quorum: settings.check_quorum.then_some(settings.heartbeat_interval),
        })
    }

    fn leader_term(packet: &Packet) -> Option<Term> {
        let Packet::Raft(Message { term, body: Body::Append(_) | Body::Chunk(_) }) = packet else { return None };
        Some(*term)
    }

    fn handover_term(packet: &Packet) -> Option<Term> {
        let Packet::Raft(Message { term, body: Body::TimeoutNow }) = packet else { return None };
        Some(*term)
    }
}

/// Entries and stores have many small fields, which this takes in with less work than [`harness::fingerprint`].
fn fingerprint(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn membership(&kvraft::raft::Membership { voters, outgoing, learners }: &kvraft::raft::Membership) -> Membership {
    Membership { voters: nodes(voters), outgoing: nodes(outgoing), learners: nodes(learners) }
}

/// A node that reads garbage from its disk may believe in nodes that do not exist.
fn nodes(nodes: kvraft::NodeSet) -> NodeSet {
    nodes.iter().map(|node| NodeId(node.0)).filter(|node| node.0 < NodeId::LIMIT).collect()
}
