use crate::kernel::{Findings, Mark, NodeId, Property};
use crate::raft::node::{Status, Term};

pub(super) const PROPERTY: Property = Property {
    name: "vote-durability",
    claim: "A node stands by a vote that it has sent: it gives a rival none in that term, and no crash makes it forget.",
};

#[derive(Clone, Copy, Debug)]
struct Vote {
    term: Term,
    candidate: NodeId,
    step: Mark,
}

/// The newest vote that each node has sent.
#[derive(Debug, Default)]
pub(super) struct Votes([Option<Vote>; NodeId::LIMIT as usize]);

impl Votes {
    pub fn promise(&mut self, voter: NodeId, term: Term, candidate: NodeId, findings: &mut Findings) {
        match self.0[voter.index()] {
            Some(Vote { term: then, candidate: other, step }) if then == term && other != candidate => {
                let detail = format_args!("{voter} voted for both {other} and {candidate} in term {term}");
                findings.violate_after(PROPERTY, detail, &[(step, &format_args!("votes for {other}"))]);
            }
            Some(earlier) if earlier.term >= term => {}
            _ => self.0[voter.index()] = Some(Vote { term, candidate, step: findings.mark() }),
        }
    }

    pub fn check(&self, voter: NodeId, status: &Status, findings: &mut Findings) {
        if let Some(Vote { term, candidate, step }) = self.0[voter.index()]
            && (status.term < term || (status.term == term && !status.has_voted))
        {
            let detail = format_args!("{voter} forgot its vote for {candidate} in term {term}");
            findings.violate_after(PROPERTY, detail, &[(step, &format_args!("votes for {candidate}"))]);
        }
    }
}
