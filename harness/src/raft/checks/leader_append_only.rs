use crate::kernel::{Findings, Property};
use crate::raft::shadow::{Change, Shadow};

pub(super) const PROPERTY: Property =
    Property { name: "leader-append-only", claim: "A leader never overwrites or deletes its own entries." };

pub(super) fn check(node: &Shadow, change: &Change, findings: &mut Findings) {
    let (id, term) = (node.id, node.status.term);
    if let Some(index) = change.dropped_after
        && node.status.leads
        && change.before.leads
        && change.before.term == term
    {
        findings.violate(PROPERTY, format_args!("{id}, the leader of term {term}, dropped its entries after {index}"));
    }
}
