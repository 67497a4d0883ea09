use crate::kernel::{Findings, Micros, NodeId, Property};
use crate::raft::node::{Loyalty, Term, Timing};

/// A leader's lease rests on this promise of its followers.
pub const LEASE_PROMISE: Property = Property {
    name: "lease-promise",
    claim: "With leases, a node that has heard its leader elects no other for an election timeout, unless it is told to.",
};

/// The term of the leader that a node last heard, and until when by its own clock that binds it.
#[derive(Debug, Default)]
pub(super) struct Pledge(Option<(Term, Micros)>);

impl Pledge {
    /// The node has restarted, or has learned of a later term in another way than from a candidate.
    pub fn outlast(&mut self, timing: &Timing) {
        if timing.loyalty != Some(Loyalty::Lease) {
            self.0 = None;
        }
    }

    pub fn hear_leader(&mut self, term: Term, now: Micros, timing: &Timing) {
        if timing.loyalty.is_some() {
            self.0 = Some((term, now + timing.election_timeout));
        }
    }

    /// The node votes, for itself or another, in the term `poll`.
    pub fn check(&self, id: NodeId, poll: Term, now: Micros, findings: &mut Findings) {
        if let Some((term, until)) = self.0.filter(|&(term, until)| poll > term && now < until) {
            let early = until - now;
            let detail = format_args!("{id} votes {early} µs before its promise to the leader of term {term} ends");
            findings.violate(LEASE_PROMISE, detail);
        }
    }
}
