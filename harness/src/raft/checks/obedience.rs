use crate::kernel::{Findings, Membership, NodeId, Order, Property};
use crate::raft::shadow::Shadow;

/// An operator who repeats an order until it holds would repair a change that went astray.
pub const OBEDIENCE: Property = Property {
    name: "obedience",
    claim: "A node accepts only an order that it can carry out, and a change of members ends as it was ordered.",
};

/// The members of each accepted order.
#[derive(Debug, Default)]
pub(in crate::raft) struct Orders(Vec<Membership>);

impl Orders {
    /// `node` is as it was when it got the order.
    pub fn accept(&mut self, node: &Shadow, order: Order, findings: &mut Findings) {
        let flaw = match order {
            _ if !node.status.leads => "it does not lead",
            Order::Transfer(successor) if node.membership.electors().contains(successor) => return,
            Order::Transfer(_) => "the successor is no voter",
            Order::Reconfigure { voters, learners } if voters.is_empty() || !voters.within(learners).is_empty() => {
                "those members cannot work"
            }
            Order::Reconfigure { voters, learners } => {
                return self.0.push(Membership { learners, ..Membership::of(voters) });
            }
        };
        findings.violate(OBEDIENCE, format_args!("{} accepts an order, though {flaw}", node.id));
    }

    pub(super) fn check(&self, id: NodeId, logged: Membership, findings: &mut Findings) {
        if !self.0.is_empty() && logged.outgoing.is_empty() && !self.0.contains(&logged) {
            findings.violate(OBEDIENCE, format_args!("{id} logged {logged}, which nobody ordered"));
        }
    }
}
