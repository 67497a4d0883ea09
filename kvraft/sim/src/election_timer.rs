//! A node that campaigns too soon deposes a leader that works. That costs only time, so no other check would notice.

use harness::{Io, Micros, Property};
use kvraft::Term;
use kvraft::raft::{Body, Message, Poll, VoteRequest};

use crate::KvRaft;

pub const PROPERTY: Property = Property {
    name: "election-timer",
    claim: "A node that has led, or heard its leader, begins no new term for an election timeout, unless it is told to.",
};

/// When one life of a node last knew of a leader, by its own clock, and the term of that leader.
#[derive(Debug, Default)]
pub struct ElectionTimer(Option<(Micros, Term)>);

impl ElectionTimer {
    pub fn knows_leader(&mut self, now: Micros, term: Term) {
        self.0 = Some((now, term));
    }

    pub fn send(&self, io: &mut Io<KvRaft>, message: &Message, timeout: Micros) {
        if let Some((then, term)) = self.0
            && matches!(message.body, Body::RequestVote(VoteRequest { poll: Poll::Real, .. }))
            && message.term > term
            && io.now() < then + timeout
        {
            let (id, after) = (io.id(), io.now() - then);
            io.violate(PROPERTY, format_args!("{id} campaigns {after} µs after it knew of a leader of term {term}"));
        }
    }
}
