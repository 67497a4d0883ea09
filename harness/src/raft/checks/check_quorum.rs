use crate::kernel::{Findings, Membership, NodeId, NodeSet, Property};
use crate::raft::node::{Term, Timing};

/// A leader that stays without a quorum can keep its followers from electing one that has.
pub const CHECK_QUORUM: Property = Property {
    name: "check-quorum",
    claim: "With check-quorum, a leader that hears no quorum for two election timeouts steps down.",
};

/// What a leader has heard since it last heard a quorum. Time is counted in its timer's ticks, so a pause is none.
#[derive(Debug, Default)]
pub(super) struct Silence {
    /// A new term or membership gets the whole time.
    office: Option<(Term, Membership)>,
    heard: NodeSet,
    ticks: u64,
}

impl Silence {
    pub fn hear(&mut self, peer: NodeId) {
        self.heard = self.heard.union(NodeSet::of(peer));
    }

    /// The node's timer was due, and it still leads.
    pub fn tick(&mut self, id: NodeId, term: Term, membership: Membership, timing: &Timing, findings: &mut Findings) {
        let Some(tick) = timing.check_quorum else { return };
        let office = Some((term, membership));
        self.hear(id);
        if self.office != office || membership.is_quorum(self.heard) {
            *self = Self { office, ..Self::default() };
        }
        self.ticks += 1;
        if self.ticks > 2 * (timing.election_timeout.div_ceil(tick.max(1)) + 1) {
            findings
                .violate(CHECK_QUORUM, format_args!("{id} goes on leading, and has long heard only {}", self.heard));
        }
    }
}
