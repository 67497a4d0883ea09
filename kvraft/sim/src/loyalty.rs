//! A leader's lease rests on a promise of its followers. This holds them to it, through restarts too.

use std::cell::Cell;
use std::rc::Rc;

use harness::{Io, Micros, NodeId, Property};
use kvraft::Term;
use kvraft::raft::{Body, Message, Poll, Vote, VoteRequest};

use crate::KvRaft;

pub const PROPERTY: Property = Property {
    name: "lease-promise",
    claim: "With leases, a node that has heard its leader elects no other for an election timeout, unless it is told to.",
};

#[derive(Clone, Copy, Debug, Default)]
struct Promise {
    term: Term,
    /// By the node's own clock.
    until: Micros,
}

/// The latest promise of each node. All lives of all nodes share it.
#[derive(Clone, Debug, Default)]
pub struct Promises(Rc<[Cell<Promise>; NodeId::LIMIT as usize]>);

impl Promises {
    pub fn hear_leader(&self, io: &Io<KvRaft>, term: Term, timeout: Micros) {
        self.0[io.id().index()].set(Promise { term, until: io.now() + timeout });
    }

    pub fn send(&self, io: &mut Io<KvRaft>, message: &Message) {
        let (id, Promise { term, until }) = (io.id(), self.0[io.id().index()].get());
        let elects = matches!(
            message.body,
            Body::Vote(Vote { poll: Poll::Real, granted: true })
                | Body::RequestVote(VoteRequest { poll: Poll::Real, .. })
        );
        if elects && message.term > term && io.now() < until {
            let early = until - io.now();
            io.violate(
                PROPERTY,
                format_args!("{id} votes {early} µs before its promise to the leader of term {term} ends"),
            );
        }
    }
}
