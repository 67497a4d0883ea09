use super::shadow::{Change, Shadow};
use crate::{Property, Witness};

pub(super) const PROPERTY: Property =
    Property { name: "leader-append-only", claim: "A leader never overwrites or deletes its own entries." };

#[inline]
pub(super) fn check(node: &Shadow, change: &Change, witness: &mut Witness) {
    let (id, term) = (node.id, node.status.term);
    if let Some(index) = change.dropped_after
        && node.status.leads
        && change.before.leads
        && change.before.term == term
    {
        witness.violate(PROPERTY, format_args!("{id}, the leader of term {term}, dropped its entries after {index}"));
    }
}
