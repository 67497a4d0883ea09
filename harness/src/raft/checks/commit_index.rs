use crate::kernel::{Findings, Property};
use crate::raft::shadow::{Change, Shadow};

pub(super) const PROPERTY: Property =
    Property { name: "commit-index-monotonic", claim: "While a process stays up, its commit index never goes back." };

pub(super) fn check(node: &Shadow, change: &Change, findings: &mut Findings) {
    let (id, before, now) = (node.id, change.before.commit, node.status.commit);
    if now < before && !change.booted {
        findings.violate(PROPERTY, format_args!("{id}'s commit index went from {before} back to {now}"));
    }
}
