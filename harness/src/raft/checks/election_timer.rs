use crate::kernel::{Findings, Micros, NodeId, Property};
use crate::raft::node::{Term, Timing};

/// A node that campaigns too soon deposes a leader that works. That costs only time, so no other check would notice.
pub const ELECTION_TIMER: Property = Property {
    name: "election-timer",
    claim: "A node that has led, or heard its leader, begins no new term for an election timeout, unless it is told to.",
};

/// The term of the leader that one life of a node last knew of, and when that was by its own clock.
#[derive(Debug, Default)]
pub(super) struct Timer(pub Option<(Term, Micros)>);

impl Timer {
    /// The node stands in the term `poll`.
    pub fn check(&self, id: NodeId, poll: Term, now: Micros, timing: &Timing, findings: &mut Findings) {
        if let Some((term, then)) = self.0.filter(|&(term, then)| poll > term && now < then + timing.election_timeout) {
            let after = now - then;
            let detail = format_args!("{id} campaigns {after} µs after it knew of a leader of term {term}");
            findings.violate(ELECTION_TIMER, detail);
        }
    }
}
