//! What an operator asks of a leader: other members (§6), or another leader (thesis 3.10).

use std::sync::Arc;

use super::Leader;
use crate::raft::core::Core;
use crate::raft::{Body, Payload, Refusal};
use crate::{Micros, NodeId, NodeSet};

/// A transfer of leadership under way.
#[derive(Debug)]
pub(super) struct Transfer {
    successor: NodeId,
    /// When to give up and take writes again.
    pub deadline: Micros,
}

impl Leader {
    pub fn reconfigure(&mut self, core: &mut Core, voters: NodeSet, learners: NodeSet) -> Result<(), Refusal> {
        if voters.is_empty() || !voters.intersection(learners).is_empty() {
            return Err(Refusal::BadMembership);
        }
        let current = *core.log.membership();
        // Quorums overlap only between neighbouring configurations, so changes go one at a time.
        let changing = current.is_joint() || core.log.membership_index() > core.commit;
        if changing || self.transfer.is_some() || !self.has_committed_in_term(core) {
            return Err(Refusal::Busy);
        }
        self.append(core, Payload::Membership(Arc::new(current.towards(voters, learners))));
        Ok(())
    }

    /// Once the joint configuration is committed, the old voters can no longer decide alone.
    pub(super) fn leave_joint(&mut self, core: &mut Core) {
        let current = *core.log.membership();
        if current.is_joint() && core.log.membership_index() <= core.commit {
            self.append(core, Payload::Membership(Arc::new(current.completed())));
        }
    }

    /// A leader sees its own removal through, and then goes.
    pub fn is_removed(&self, core: &Core) -> bool {
        !core.log.membership().is_voter(core.id) && core.log.membership_index() <= core.commit
    }

    pub fn transfer(&mut self, core: &mut Core, successor: NodeId) -> Result<(), Refusal> {
        if successor == core.id || !core.log.membership().voters.contains(successor) {
            return Err(Refusal::BadSuccessor);
        }
        if self.transfer.is_some() {
            return Err(Refusal::Busy);
        }
        self.transfer = Some(Transfer { successor, deadline: core.now + core.settings.election_timeout });
        self.lease_forfeited = true;
        self.urge_successor(core, successor);
        Ok(())
    }

    /// Tells `node` to campaign, if it is the successor and has the whole log.
    pub(super) fn urge_successor(&self, core: &mut Core, node: NodeId) {
        if self.transfer.as_ref().is_some_and(|transfer| transfer.successor == node)
            && self.peer(node).is_some_and(|peer| peer.matched == core.log.last().index)
        {
            core.send(node, Body::TimeoutNow);
        }
    }
}
