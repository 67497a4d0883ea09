//! A leader that stays without a quorum can keep its followers from electing one that has.

use harness::{Io, Membership, NodeId, NodeSet, Property};
use kvraft::{Settings, Term};

use crate::KvRaft;

pub const PROPERTY: Property = Property {
    name: "check-quorum",
    claim: "With check-quorum, a leader that hears no quorum for two election timeouts steps down.",
};

/// What a leader has heard since it last heard a quorum. Time is counted in heartbeats, so a pause is none.
#[derive(Debug, Default)]
pub struct Silence {
    /// A new term or membership gets the whole time.
    office: Option<(Term, Membership)>,
    heard: NodeSet,
    heartbeats: u64,
}

impl Silence {
    pub fn hear(&mut self, peer: NodeId) {
        self.heard = self.heard.union(NodeSet::of(peer));
    }

    /// The node's timer was due, and it still leads.
    pub fn heartbeat(&mut self, io: &mut Io<KvRaft>, term: Term, membership: Membership, settings: &Settings) {
        let (id, office) = (io.id(), Some((term, membership)));
        self.hear(id);
        if self.office != office || membership.is_quorum(self.heard) {
            *self = Self { office, ..Self::default() };
        }
        self.heartbeats += 1;
        if self.heartbeats > 2 * (settings.election_timeout.div_ceil(settings.heartbeat_interval) + 1) {
            io.violate(PROPERTY, format_args!("{id} goes on leading, and has long heard only {}", self.heard));
        }
    }
}
