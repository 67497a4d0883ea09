use crate::kernel::{Findings, NodeId, NodeSet, Property};
use crate::raft::node::Term;
use crate::raft::shadow::{Change, Shadow};

pub(super) const PROPERTY: Property =
    Property { name: "election-quorum", claim: "A leader was sent the votes of a quorum, in the term that it leads." };

/// Who has sent each node a vote, in the newest term for which anybody has.
#[derive(Debug, Default)]
pub(in crate::raft) struct Tallies([(Term, NodeSet); NodeId::LIMIT as usize]);

impl Tallies {
    pub fn count(&mut self, voter: NodeId, term: Term, candidate: NodeId) {
        let Some((newest, voters)) = self.0.get_mut(candidate.index()) else { return };
        if term > *newest {
            (*newest, *voters) = (term, NodeSet::default());
        }
        if term == *newest {
            *voters = voters.union(NodeSet::of(voter));
        }
    }

    pub(super) fn check(&self, leader: &Shadow, change: &Change, findings: &mut Findings) {
        let (id, term) = (leader.id, leader.status.term);
        let (newest, others) = self.0[id.index()];
        let voters = NodeSet::of(id).union(if newest == term { others } else { NodeSet::default() });
        if !change.left.iter().chain([&leader.membership]).any(|membership| membership.is_quorum(voters)) {
            findings.violate(PROPERTY, format_args!("{id} leads term {term} with the votes of only {voters}"));
        }
    }
}
