//! Between the simulator's sets of nodes and those of openraft.

use std::collections::BTreeSet;

use harness::{Membership, NodeId, NodeSet};

use crate::types::Members;

pub fn ids(nodes: NodeSet) -> BTreeSet<u8> {
    nodes.iter().map(|node| node.0).collect()
}

/// openraft lists the sets of voters from the oldest to the newest.
pub fn membership(members: &Members) -> Membership {
    let mut sets = members.get_joint_config().iter().rev().map(|ids| ids.iter().copied().map(NodeId).collect());
    let voters: NodeSet = sets.next().unwrap_or_default();
    let outgoing = sets.next().unwrap_or_default();
    let all: NodeSet = members.nodes().map(|(&id, _)| NodeId(id)).collect();
    Membership { voters, outgoing, learners: all.without(voters).without(outgoing) }
}
