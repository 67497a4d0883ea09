use crate::kernel::{Findings, Property};
use crate::raft::shadow::{Reconfiguration, Shadow};

pub(super) const PROPERTY: Property = Property {
    name: "one-change-at-a-time",
    claim: "A leader logs no configuration before the previous one is committed.",
};

/// Only the quorums of neighbouring configurations overlap.
pub(super) fn check(leader: &Shadow, Reconfiguration { index, from, to }: Reconfiguration, findings: &mut Findings) {
    if from != leader.log.membership_at(leader.status.commit.min(index - 1)) {
        findings.violate(PROPERTY, format_args!("{} logged {to}, though {from} is not committed", leader.id));
    }
}
