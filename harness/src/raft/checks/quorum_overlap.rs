use crate::kernel::{Findings, Membership, NodeId, NodeSet, Property};
use crate::raft::shadow::Reconfiguration;

pub(super) const PROPERTY: Property = Property {
    name: "quorum-overlap",
    claim: "Every quorum of a configuration has a node in common with every quorum of the one before it.",
};

pub(super) fn check(id: NodeId, Reconfiguration { from, to, .. }: Reconfiguration, findings: &mut Findings) {
    if can_disagree(from, to) {
        findings.violate(PROPERTY, format_args!("{id} logged {to}, which can decide apart from {from}"));
    }
}

fn can_disagree(one: Membership, other: Membership) -> bool {
    (0..=u8::MAX).any(|bits| {
        let side: NodeSet = (0..NodeId::LIMIT).filter(|bit| bits >> bit & 1 == 1).map(NodeId).collect();
        one.is_quorum(side) && other.is_quorum(other.electors().without(side))
    })
}
