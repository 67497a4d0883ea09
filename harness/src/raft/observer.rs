//! What the search needs to know of a Raft cluster.

use super::mirror::Mirror;
use super::moments::Turns;
use super::node::{RaftNode, TakesEffect};
use super::rest;
use crate::kernel::{Event, Mark, Membership, Moments, NodeId, NodeSet, Observer, Rivalry, Settings};
use crate::kv::{SUPERSEDED, System};

/// Announces Raft's moments, and tells who leads, who the members are and when they are at rest. It checks nothing.
#[derive(Debug)]
pub struct RaftObserver {
    mirror: Mirror,
    turns: Turns,
    rivalry: Option<Rivalry>,
    latest_leader: Option<NodeId>,
    former_leader: Option<NodeId>,
}

impl RaftObserver {
    /// An observer for one run.
    pub fn new(settings: &Settings) -> Self {
        Self {
            mirror: Mirror::new(settings.all_nodes(), settings.founders()),
            turns: Turns::default(),
            rivalry: None,
            latest_leader: None,
            former_leader: None,
        }
    }

    fn leader(&self) -> Option<NodeId> {
        self.mirror.leader().map(|leader| leader.id)
    }
}

impl<S: System<Node: RaftNode<S::Message>>> Observer<S> for RaftObserver {
    fn notice(&mut self, id: NodeId, event: &Event<S>) {
        self.mirror.notice(id, event);
    }

    fn observe(&mut self, id: NodeId, node: &S::Node, moments: &mut Moments) {
        let change = self.mirror.follow(id, node, Mark::default());
        if let Some(change) = &change {
            self.turns.change(&self.mirror.shadows[id.index()], change);
        }
        self.mirror.promises.iter().for_each(|&(to, promise)| self.turns.promise(id, to, promise));
        self.mirror.promises.clear();
        if !self.turns.reached.is_empty() && self.leader() == Some(id) && self.latest_leader != Some(id) {
            self.former_leader = self.latest_leader.replace(id);
        }
        self.turns.reached.iter().for_each(|&moment| moments.announce(moment, id));
        self.turns.reached.clear();
        if change.is_some_and(|change| change.elected)
            && let Some(deposed) = self.mirror.shadows.iter().find(|other| other.status.leads && other.id != id)
        {
            moments.announce(SUPERSEDED, deposed.id);
            self.rivalry = Some(Rivalry { current: id, deposed: deposed.id });
        }
    }

    fn chief(&self) -> Option<NodeId> {
        self.leader()
    }

    fn former_chief(&self) -> Option<NodeId> {
        self.former_leader
    }

    fn take_rivalry(&mut self) -> Option<Rivalry> {
        self.rivalry.take()
    }

    fn membership(&self, id: NodeId) -> Option<Membership> {
        Some(self.mirror.shadows[id.index()].membership)
    }

    fn decided_membership(&self) -> Option<Membership> {
        match S::Node::CONFIGURATIONS {
            Some(_) => Some(self.mirror.committed.membership()),
            None => self.mirror.shadows.iter().max_by_key(|node| node.status.applied).map(|node| node.membership),
        }
    }

    /// Where a configuration takes effect when applied, a change can strand a cluster that has a majority.
    fn can_do_without(&self, nodes: NodeSet) -> bool {
        S::Node::CONFIGURATIONS == Some(TakesEffect::OnAppend) && rest::has_quorum_without(&self.mirror, nodes)
    }

    fn rest(&self, connected: NodeSet) -> Result<u64, String> {
        rest::check(&self.mirror, connected)
    }
}
