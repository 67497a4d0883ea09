//! A copy of the whole cluster. The oracle and the observer each keep their own, so that no check can steer a run.

use super::log::{Commitment, Committed};
use super::node::{Promise, RaftNode};
use super::shadow::{Change, Shadow};
use crate::kernel::{Address, Event, Mark, Membership, NodeId, NodeSet};
use crate::kv::System;

#[derive(Debug)]
pub(super) struct Mirror {
    pub shadows: Vec<Shadow>,
    pub committed: Committed,
    /// Those of the step in hand, with their recipients.
    pub promises: Vec<(NodeId, Promise)>,
}

impl Mirror {
    pub fn new(nodes: NodeSet, founders: NodeSet) -> Self {
        let founding = Membership::of(founders);
        Self {
            shadows: nodes.iter().map(|id| Shadow::new(id, founding)).collect(),
            committed: Committed::new(founding),
            promises: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn notice<S: System<Node: RaftNode<S::Message>>>(&mut self, id: NodeId, event: &Event<S>) {
        let shadow = &mut self.shadows[id.index()];
        match *event {
            Event::Booting => shadow.booting = true,
            Event::Crashed { lost_power } => {
                shadow.status.leads = false;
                shadow.lost_power |= lost_power;
            }
            Event::Sent { to: Address::Node(to), message } => {
                if let Some(promise) = S::Node::promise(message) {
                    self.promises.push((to, promise));
                }
            }
            Event::Wrote(file) if S::holds_log(file) => shadow.disk.writes = true,
            Event::Syncing { file: Some(file), .. } if S::holds_log(file) => shadow.disk.begins_sync = true,
            Event::Synced { file: Some(file), .. } if S::holds_log(file) => shadow.disk.finish_sync(),
            _ => {}
        }
    }

    /// Catches up with the node's `step`, and says what changed, if anything did.
    #[inline(always)]
    pub fn follow<M>(&mut self, id: NodeId, node: &impl RaftNode<M>, step: Mark) -> Option<Change> {
        let shadow = &mut self.shadows[id.index()];
        let status = node.status();
        if status == shadow.status && !shadow.booting {
            shadow.end_step();
            return None;
        }
        let change = shadow.follow(node, status, &self.committed.log);
        shadow.end_step();
        let commitment = Commitment { by: id, during: status.term, step };
        self.committed.extend(&shadow.log, status.commit.max(status.applied), commitment);
        Some(change)
    }

    /// The node that leads the newest term.
    pub fn leader(&self) -> Option<&Shadow> {
        self.shadows.iter().filter(|node| node.status.leads).max_by_key(|node| node.status.term)
    }
}
