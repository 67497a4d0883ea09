use crate::kernel::{Findings, NodeId, Property};
use crate::raft::node::{Position, Term};
use crate::raft::shadow::{Change, Shadow};

pub(super) const PROPERTY: Property = Property {
    name: "election-restriction",
    claim: "A node votes only for a candidate whose log is at least as up to date as its own.",
};

/// Where a node's log has ended during one term. A message may leave long after it was decided on, so the check gives
/// a voter its least and a candidate its most.
#[derive(Clone, Copy, Debug, Default)]
struct Extent {
    term: Term,
    least: Position,
    most: Position,
}

/// That of each node, in its current term.
#[derive(Debug, Default)]
pub(super) struct Extents([Extent; NodeId::LIMIT as usize]);

impl Extents {
    pub fn follow(&mut self, Shadow { id, status, .. }: &Shadow, change: &Change) {
        let extent = &mut self.0[id.index()];
        if extent.term != status.term {
            *extent = Extent { term: status.term, least: change.before.last, most: change.before.last };
        }
        (extent.least, extent.most) = (extent.least.min(status.last), extent.most.max(status.last));
    }

    pub fn check(&self, voter: NodeId, term: Term, candidate: NodeId, findings: &mut Findings) {
        let in_term = |id: NodeId| self.0.get(id.index()).filter(|extent| extent.term == term);
        if let (Some(Extent { least, .. }), Some(Extent { most, .. })) = (in_term(voter), in_term(candidate))
            && most < least
        {
            let detail =
                format_args!("{voter}, whose log ends at {least}, votes for {candidate}, whose log ends at {most}");
            findings.violate(PROPERTY, detail);
        }
    }
}
