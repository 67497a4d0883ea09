use super::shadow::{Change, Shadow};
use crate::{Property, Witness};

pub(super) const PROPERTY: Property =
    Property { name: "commit-index-monotonic", claim: "While a process stays up, its commit index never goes back." };

#[inline]
pub(super) fn check(node: &Shadow, change: &Change, witness: &mut Witness) {
    let (id, before, now) = (node.id, change.before.commit, node.status.commit);
    if now < before && !change.booted {
        witness.violate(PROPERTY, format_args!("{id}'s commit index went from {before} back to {now}"));
    }
}
