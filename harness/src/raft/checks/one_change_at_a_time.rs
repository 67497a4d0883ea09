use super::step::Step;
use crate::kernel::{Findings, Property};

pub(super) const PROPERTY: Property = Property {
    name: "one-change-at-a-time",
    claim: "A leader logs no configuration before the previous one is committed.",
};

/// Only the quorums of neighbouring configurations overlap.
pub(super) fn check(&Step { shadow, change, .. }: &Step, findings: &mut Findings) {
    if !shadow.status.leads || change.booted {
        return;
    }
    for (position, link) in shadow.log.after(change.kept) {
        let before = position.index - 1;
        let (previous, decided) =
            (shadow.log.membership_at(before), shadow.log.membership_at(before.min(shadow.status.commit)));
        if link.membership != previous && previous != decided {
            let (id, next) = (shadow.id, link.membership);
            findings.violate(PROPERTY, format_args!("{id} logged {next}, though {previous} is not committed"));
        }
    }
}
