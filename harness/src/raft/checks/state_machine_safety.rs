use super::step::Step;
use crate::kernel::{Findings, NodeId, Property};
use crate::raft::node::{Index, Position, RaftNode};

pub(super) const PROPERTY: Property =
    Property { name: "state-machine-safety", claim: "No two nodes commit or apply different entries at one index." };

/// Up to where each node's commits have been compared since it started.
#[derive(Debug, Default)]
pub(super) struct Compared([Index; NodeId::LIMIT as usize]);

impl Compared {
    pub fn check<M>(&mut self, step: &Step, node: &impl RaftNode<M>, findings: &mut Findings) {
        let Step { shadow, change, committed, known, .. } = *step;
        let (id, status, compared) = (shadow.id, shadow.status, &mut self.0[shadow.id.index()]);
        if let Some(index) = if change.booted { Some(0) } else { change.dropped_after } {
            *compared = index.min(*compared);
        }
        check_snapshot(step, findings);
        let decided = status.commit.max(status.applied).min(shadow.log.len());
        let from = status.base.index.max(*compared);
        for (theirs, first) in committed.log.after(from).take(decided.min(known).saturating_sub(from) as usize) {
            // The node is asked again, since its shadow would miss a change in the middle of the log.
            let entry = node.entry(theirs.index);
            if entry != first.entry {
                let ours = Position { term: entry.term, ..theirs };
                let detail = format_args!("{id} committed {ours} in the place of another entry, {theirs}");
                committed.blame(theirs, PROPERTY, detail, findings);
            }
        }
        *compared = decided.max(*compared);
    }
}

/// A node's own snapshot may cover what it committed in the same step. One from elsewhere must be older than the step.
fn check_snapshot(&Step { shadow, change, committed, known, .. }: &Step, findings: &mut Findings) {
    let (id, base) = (shadow.id, shadow.status.base);
    let is_new = base != change.before.base && base.index > 0 && !change.is_first;
    if is_new && !(committed.log.has(base) && (change.replaced_after.is_none() || base.index <= known)) {
        findings.violate(PROPERTY, format_args!("{id} has a snapshot up to {base}, which was never committed"));
    }
}
