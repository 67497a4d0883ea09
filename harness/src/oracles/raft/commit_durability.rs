use super::shadow::Shadow;
use super::state_machine_safety::Committed;
use crate::{NodeSet, Property, Witness};

pub(super) const PROPERTY: Property =
    Property { name: "commit-durability", claim: "No node that could win an election lacks a committed entry." };

/// A node that is down counts with the log that it last had, since its crash might as well have kept all of it.
pub(super) fn check(nodes: &[Shadow], committed: &Committed, witness: &mut Witness) {
    for rival in nodes.iter().filter(|node| !node.holds(committed, committed.len())) {
        let would_grant = nodes.iter().filter(|voter| voter.status.last <= rival.status.last);
        let voters: NodeSet = would_grant.map(|voter| voter.id).collect();
        if rival.membership.is_quorum(voters) {
            let (id, lacking) = (rival.id, committed.first_missing_from(rival));
            witness
                .violate(PROPERTY, format_args!("{id} lacks committed entry {lacking}, yet {voters} could elect it"));
        }
    }
}
