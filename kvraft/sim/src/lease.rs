//! A leader that serves a read on its own word claims that no other has been elected. This holds it to that.

use std::cell::Cell;
use std::rc::Rc;

use harness::{Io, Property};
use kvraft::kv::Output;
use kvraft::{Answer, Caller, Response, Server, Term};

use crate::KvRaft;

pub const PROPERTY: Property =
    Property { name: "lease-exclusion", claim: "A leader serves no read by itself once a later term has a leader." };

/// The latest term that any node has led. All lives of all nodes share it.
#[derive(Clone, Debug, Default)]
pub struct LatestLeader(Rc<Cell<Term>>);

impl LatestLeader {
    pub fn leads(&self, term: Term) {
        self.0.set(self.0.get().max(term));
    }

    /// `server` has just taken the request of `caller`, and has had no time to ask another node.
    pub fn check(&self, io: &mut Io<KvRaft>, server: &mut Server, caller: Caller) {
        let (id, latest) = (io.id(), self.0.get());
        let serves = |it: &Response| it.caller == caller && matches!(it.answer, Answer::Done(Output::Value(_)));
        if let Some(term) = server.raft().leading().filter(|&term| term < latest)
            && server.outbox().responses.iter().any(serves)
        {
            io.violate(PROPERTY, format_args!("{id} serves a read in term {term}, while term {latest} has a leader"));
        }
    }
}
