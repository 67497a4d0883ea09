//! What the Raft oracle sees of a node: fields, read through accessors, and none of kvraft's own conclusions.

use harness::raft::{Entry, Index, Position, Promise, RaftNode, Status};
use harness::{Membership, NodeId, NodeSet, fingerprint};
use kvraft::raft::{Body, Message, Poll};
use kvraft::storage::Ticket;

use crate::node::{Node, TICKETS};
use crate::{Packet, hashing};

impl RaftNode<Packet> for Node {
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

    #[inline]
    fn entry(&self, index: Index) -> Entry {
        let entry = &self.server.raft().log().after(index - 1)[0];
        Entry { term: entry.term, payload: hashing::of_payload(&entry.payload) }
    }

    #[inline]
    fn membership(&self) -> Membership {
        let &kvraft::raft::Membership { voters, outgoing, learners } = self.server.raft().log().membership();
        Membership { voters: nodes(voters), outgoing: nodes(outgoing), learners: nodes(learners) }
    }

    fn state(&self) -> u64 {
        fingerprint(&(self.server.store(), self.server.raft().log().membership_at(self.server.applied())))
    }

    #[inline]
    fn promise(packet: &Packet) -> Option<Promise> {
        let Packet::Raft(Message { term, body }) = packet else { return None };
        match body {
            Body::RequestVote(request) if request.poll != Poll::Pre => Some(Promise::Candidacy(*term)),
            Body::Vote(vote) if vote.granted && vote.poll != Poll::Pre => Some(Promise::Vote(*term)),
            Body::Appended(index, _) => Some(Promise::Entries(*term, *index)),
            _ => None,
        }
    }

    #[inline]
    fn syncs_log(ticket: u64) -> bool {
        matches!(TICKETS[ticket as usize], Ticket::Start | Ticket::Log)
    }
}

/// A node that reads garbage from its disk may believe in nodes that do not exist.
fn nodes(nodes: kvraft::NodeSet) -> NodeSet {
    (0..NodeId::LIMIT).filter(|&id| nodes.contains(kvraft::NodeId(id))).map(NodeId).collect()
}
