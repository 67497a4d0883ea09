use super::Term;
use super::shadow::Shadow;
use crate::{NodeId, NodeSet, Property, Witness};

pub(super) const PROPERTY: Property =
    Property { name: "election-quorum", claim: "A leader was sent the votes of a quorum, in the term that it leads." };

/// Who has sent each node a vote, in the newest term for which anybody has.
#[derive(Debug, Default)]
pub(super) struct Tallies([(Term, NodeSet); NodeId::LIMIT as usize]);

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

    pub fn check(&self, leader: &Shadow, witness: &mut Witness) {
        let (id, term) = (leader.id, leader.status.term);
        let (newest, others) = self.0[id.index()];
        let voters = NodeSet::of(id).union(if newest == term { others } else { NodeSet::default() });
        if !leader.membership.is_quorum(voters) {
            witness.violate(PROPERTY, format_args!("{id} leads term {term} with the votes of only {voters}"));
        }
    }
}
