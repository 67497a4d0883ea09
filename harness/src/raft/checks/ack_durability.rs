use std::fmt::Arguments;

use crate::kernel::{Findings, Mark, NodeId, Property};
use crate::raft::node::{Index, Term};
use crate::raft::shadow::{Change, Shadow};

pub(super) const PROPERTY: Property = Property {
    name: "ack-durability",
    claim: "Entries that a node acknowledges are its leader's, are on its disk, and stay until a later leader replaces them.",
};

#[derive(Clone, Copy, Debug, Default)]
struct Acknowledged {
    /// Up to here in any term, less what later leaders have replaced.
    ever: Index,
    term: Term,
    /// Up to here in `term`, whose leader never contradicts itself.
    in_term: Index,
    /// The latest acknowledgement.
    step: Mark,
}

#[derive(Debug, Default)]
pub(super) struct Acks([Acknowledged; NodeId::LIMIT as usize]);

impl Acks {
    pub fn promise(&mut self, node: &Shadow, to: Option<&Shadow>, term: Term, index: Index, findings: &mut Findings) {
        let id = node.id;
        // A message that waited for a sync may be from a term that is over, and about a log that has changed since.
        if term != node.status.term {
            return;
        }
        if index > node.disk.synced {
            findings.violate(PROPERTY, format_args!("{id} acknowledged entry {index}, which it cannot have on disk"));
        }
        if let Some(leader) = to.filter(|to| to.status.leads && to.status.term == term)
            && !node.log.agrees(&leader.log, index.min(leader.log.len()))
        {
            findings.violate(PROPERTY, format_args!("{id} acknowledged entry {index}, and its leader has another log"));
        }
        let acked = &mut self.0[id.index()];
        let in_term = if acked.term == term { acked.in_term.max(index) } else { index };
        *acked = Acknowledged { ever: acked.ever.max(index), term, in_term, step: findings.mark() };
    }

    pub fn check(&mut self, node: &Shadow, change: &Change, findings: &mut Findings) {
        let id = node.id;
        let acked = &mut self.0[id.index()];
        let step = acked.step;
        let mut violate =
            |detail: Arguments| findings.violate_after(PROPERTY, detail, &[(step, &"acknowledges entries")]);
        // In an older term, the node would let an older leader replace them.
        if node.status.term < acked.term {
            violate(format_args!("{id} forgot term {}, in which it acknowledged entries", acked.term));
        }
        if let Some(agreed) = change.replaced_after {
            acked.ever = acked.ever.min(agreed);
        }
        let Some(kept) = change.dropped_after else { return };
        if change.booted && kept < acked.ever {
            let lost = kept + 1;
            violate(format_args!("{id} restarted without entry {lost}, which it had acknowledged"));
        } else if node.status.term == acked.term && kept < acked.in_term {
            let (lost, term) = (kept + 1, acked.term);
            violate(format_args!("{id} dropped entry {lost} in term {term}, after acknowledging it"));
        }
        // A crash may take the node back to the old term, but the promise has been released.
        (acked.ever, acked.in_term) = (acked.ever.min(kept), acked.in_term.min(kept));
    }
}
