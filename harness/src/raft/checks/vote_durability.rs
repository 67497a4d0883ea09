use rustc_hash::FxHashSet;

use crate::kernel::{Findings, Mark, NodeId, Property};
use crate::raft::node::Term;
use crate::raft::shadow::{Change, Shadow};

pub(super) const PROPERTY: Property = Property {
    name: "vote-durability",
    claim: "A node gives a rival no vote in the same term, and no crash makes it forget one that it sent, or invent one.",
};

#[derive(Clone, Copy, Debug)]
struct Vote {
    term: Term,
    candidate: NodeId,
    step: Mark,
}

#[derive(Debug, Default)]
pub(super) struct Votes {
    /// The newest that each node has sent.
    sent: [Option<Vote>; NodeId::LIMIT as usize],
    /// Each voter, term and candidate that a running node has held.
    cast: FxHashSet<(NodeId, Term, NodeId)>,
}

impl Votes {
    pub fn promise(&mut self, voter: NodeId, term: Term, candidate: NodeId, findings: &mut Findings) {
        match self.sent[voter.index()] {
            Some(Vote { term: then, candidate: other, step }) if then == term && other != candidate => {
                let detail = format_args!("{voter} voted for both {other} and {candidate} in term {term}");
                findings.violate_after(PROPERTY, detail, &[(step, &format_args!("votes for {other}"))]);
            }
            Some(earlier) if earlier.term >= term => {}
            _ => self.sent[voter.index()] = Some(Vote { term, candidate, step: findings.mark() }),
        }
    }

    pub fn check(&mut self, node: &Shadow, change: &Change, held: Option<NodeId>, findings: &mut Findings) {
        let Shadow { id: voter, status, .. } = *node;
        if let Some(candidate) =
            held.filter(|_| change.booted || status.term != change.before.term || !change.before.has_voted)
            && self.cast.insert((voter, status.term, candidate))
            && change.booted
        {
            let detail = format_args!(
                "{voter} restarted with a vote for {candidate} in term {}, which it never cast",
                status.term
            );
            findings.violate(PROPERTY, detail);
        }
        if let Some(Vote { term, candidate, step }) = self.sent[voter.index()]
            && (status.term < term || (status.term == term && !status.has_voted))
        {
            let detail = format_args!("{voter} forgot its vote for {candidate} in term {term}");
            findings.violate_after(PROPERTY, detail, &[(step, &format_args!("votes for {candidate}"))]);
        }
    }
}
