//! Lets Raft's oracle read a service through its node.

use harness::kernel::{Membership, NodeId, Protocol};
use harness::raft::{Entry, Index, Promise, RaftNode, Status, TakesEffect, Term, Timing};

use crate::node::{AsyncNode, Service};

fn started<P: Protocol, S: Service<P>>(node: &AsyncNode<P, S>) -> &S {
    node.service().expect(
        "Raft's oracle reads a node from its first step, so the function that starts it must return without waiting: \
         spawn the part that waits",
    )
}

impl<M, P: Protocol, S: Service<P> + RaftNode<M>> RaftNode<M> for AsyncNode<P, S> {
    const CONFIGURATIONS: Option<TakesEffect> = S::CONFIGURATIONS;

    fn status(&self) -> Status {
        started(self).status()
    }

    fn vote(&self) -> Option<NodeId> {
        started(self).vote()
    }

    fn entry(&self, index: Index) -> Entry {
        started(self).entry(index)
    }

    fn configuration(&self, index: Index, before: Membership) -> Option<Membership> {
        started(self).configuration(index, before)
    }

    fn membership(&self) -> Membership {
        started(self).membership()
    }

    fn state(&self) -> u64 {
        started(self).state()
    }

    fn promise(message: &M) -> Option<Promise> {
        S::promise(message)
    }

    fn timing(&self) -> Option<Timing> {
        started(self).timing()
    }

    fn leader_term(message: &M) -> Option<Term> {
        S::leader_term(message)
    }

    fn handover_term(message: &M) -> Option<Term> {
        S::handover_term(message)
    }
}
