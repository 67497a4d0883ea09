use super::shadow::{Change, Shadow};
use super::state_machine_safety::Committed;
use crate::{NodeSet, Property, Witness};

pub(super) const PROPERTY: Property = Property {
    name: "commit-durability",
    claim: "A committed entry is on the disks of a quorum, and no node that could win an election lacks it.",
};

/// Checks the entry that `leader` has just committed. The same step may have brought in another configuration.
pub(super) fn check_copies(
    nodes: &[Shadow],
    leader: &Shadow,
    change: &Change,
    committed: &Committed,
    witness: &mut Witness,
) {
    let (id, index) = (leader.id, committed.len());
    let holders = nodes.iter().filter(|node| node.synced >= index && node.holds(committed, index));
    let holders: NodeSet = holders.map(|node| node.id).collect();
    if !leader.membership.is_quorum(holders) && !change.left.is_some_and(|left| left.is_quorum(holders)) {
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
