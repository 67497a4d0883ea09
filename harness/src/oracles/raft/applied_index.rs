use super::shadow::{Change, Shadow};
use crate::{Property, Witness};

pub(super) const PROPERTY: Property =
    Property { name: "applied-index-monotonic", claim: "While a process stays up, its applied index never goes back." };

#[inline]
pub(super) fn check(node: &Shadow, change: &Change, witness: &mut Witness) {
    let (id, before, now) = (node.id, change.before.applied, node.status.applied);
    if now < before && !change.booted {
        witness.violate(PROPERTY, format_args!("{id}'s applied index went from {before} back to {now}"));
    }
}
