use super::shadow::Shadow;
use super::state_machine_safety::Committed;
use crate::{Membership, NodeId, NodeSet, Property, Witness};

pub(super) const PROPERTY: Property = Property {
    name: "commit-durability",
    claim: "A committed entry is on the disks of a quorum, and no node that could win an election lacks it.",
};

/// Checks the entry that the leader `id` has just committed. In the same step it may have `left` a configuration.
pub(super) fn check_copies(
    nodes: &[Shadow],
    id: NodeId,
    left: Option<Membership>,
    committed: &Committed,
    witness: &mut Witness,
) {
    let (leader, index) = (&nodes[id.index()], committed.len());
    let holders = nodes.iter().filter(|node| node.synced >= index && node.holds(committed, index));
    let holders: NodeSet = holders.map(|node| node.id).collect();
    if !leader.membership.is_quorum(holders) && !left.is_some_and(|left| left.is_quorum(holders)) {
        witness.violate(PROPERTY, format_args!("{id} committed entry {index}, which only {holders} can have on disk"));
    }
}

/// A node that is down counts with the log that it last had, since its crash might as well have kept all of it.
pub(super) fn check_rivals(nodes: &[Shadow], committed: &Committed, witness: &mut Witness) {
    for rival in nodes.iter().filter(|node| !node.holds(committed, committed.len())) {
        let would_grant = nodes.iter().filter(|voter| voter.status.last <= rival.status.last);
        let voters: NodeSet = would_grant.map(|voter| voter.id).collect();
        if rival.membership.is_quorum(voters) {
            let voters = voters.within(rival.membership.voters.union(rival.membership.outgoing));
            let (id, lacking) = (rival.id, committed.first_missing_from(rival));
            witness
                .violate(PROPERTY, format_args!("{id} lacks committed entry {lacking}, yet {voters} could elect it"));
        }
    }
}
