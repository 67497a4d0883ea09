use rustc_hash::FxHashMap;

use crate::kernel::{Findings, NodeId, Property};
use crate::raft::node::{Index, RaftNode, Status};
use crate::raft::shadow::{Change, Shadow};

pub(super) const PROPERTY: Property = Property {
    name: "replica-convergence",
    claim: "Replicas that have applied the same index have the same state and membership.",
};

#[derive(Debug)]
struct Sample {
    state: u64,
    of: NodeId,
}

/// The first state seen at each sampled index.
#[derive(Debug, Default)]
pub(super) struct States(FxHashMap<Index, Sample>);

impl States {
    pub fn check<M>(&mut self, shadow: &Shadow, change: &Change, node: &impl RaftNode<M>, findings: &mut Findings) {
        let Status { applied, base, .. } = shadow.status;
        if applied != change.before.applied || change.booted || (base != change.before.base && applied == base.index) {
            self.sample(shadow, node, findings);
        }
    }

    /// Samples a state that came from a snapshot or went into one, and every few indexes. A sample reads the whole
    /// state, which grows with the log, so the stride grows too.
    fn sample<M>(&mut self, shadow: &Shadow, node: &impl RaftNode<M>, findings: &mut Findings) {
        let applied = shadow.status.applied;
        let stride = (applied / 32).next_power_of_two().max(4);
        if applied == shadow.status.base.index || applied.is_multiple_of(stride) {
            self.compare(shadow.id, applied, node.state(), findings);
        }
    }

    pub fn compare(&mut self, id: NodeId, index: Index, state: u64, findings: &mut Findings) {
        let Sample { state: first, of } = *self.0.entry(index).or_insert(Sample { state, of: id });
        if first != state {
            findings.violate(PROPERTY, format_args!("{id}'s state at index {index} differs from what {of} had there"));
        }
    }
}
