//! The person who runs the cluster.

use crate::kernel::{Kind, Membership, NEVER, Node, NodeId, NodeSet, Order};
use crate::kv::action::Office;
use crate::kv::system::{Cluster, System};

pub(super) const RECONFIGURATIONS: &str = "fault.reconfigure";
pub(super) const TRANSFERS: &str = "fault.transfer";

#[derive(Default)]
pub(super) struct Operator {
    /// Whether the plan has ordered a change of members.
    pub has_reconfigured: bool,
    /// The nodes that were shut down for being no members.
    stopped: NodeSet,
}

impl Operator {
    /// Gives a new order.
    pub fn begin<S: System>(&mut self, cluster: &mut Cluster<S>, order: Order) {
        let reconfigures = matches!(order, Order::Reconfigure { .. });
        self.has_reconfigured |= reconfigures;
        cluster.count(if reconfigures { RECONFIGURATIONS } else { TRANSFERS });
        tell_all(cluster, order);
    }

    /// Orders the office for `node` that `choose` picks by the members. Each node gets the order that its own view calls for.
    pub fn appoint<S: System>(
        &mut self,
        cluster: &mut Cluster<S>,
        node: NodeId,
        choose: impl Fn(Membership) -> Office,
    ) {
        self.has_reconfigured = true;
        cluster.count(RECONFIGURATIONS);
        let node = NodeSet::of(node);
        for id in cluster.settings().all_nodes().iter() {
            let Some(view) = cluster.observer().membership(id) else { continue };
            let fill =
                |nodes: NodeSet, office| if choose(view) == office { nodes.union(node) } else { nodes.without(node) };
            let (voters, learners) = (fill(view.voters, Office::Voter), fill(view.learners, Office::Learner));
            if !voters.is_empty() {
                tell(cluster, id, Order::Reconfigure { voters, learners });
            }
        }
    }

    /// If the system asks for it, shuts down the nodes that are no members, and starts any that become members again or
    /// are `wanted` as such. A member that has yet to hear of a removal may still need that node's vote, so it stays
    /// until then.
    pub fn stop_removed<S: System>(&mut self, cluster: &mut Cluster<S>, wanted: NodeSet) {
        if !S::STOPS_REMOVED {
            return;
        }
        let (observer, working) = (cluster.observer(), cluster.settings().all_nodes().without(cluster.broken()));
        let Some(members) = observer.decided_membership().map(Membership::members) else { return };
        let views = members.within(working).iter().filter_map(|id| observer.membership(id));
        let needed = views.fold(members.union(wanted), |nodes, view| nodes.union(view.members()));
        let removed: NodeSet = working.without(needed).iter().filter(|&id| cluster.node(id).is_some()).collect();
        self.stopped.within(needed).within(working).iter().for_each(|id| cluster.start(id));
        self.stopped = self.stopped.without(needed).union(removed);
        if !removed.is_empty() {
            cluster.tell_stage(format_args!("the operator stops {removed}, which the cluster does not include"));
            cluster.inflict(&Kind::Kill, removed, NEVER);
        }
    }

    pub fn restart_removed<S: System>(&mut self, cluster: &mut Cluster<S>) {
        std::mem::take(&mut self.stopped).iter().for_each(|id| cluster.start(id));
    }
}

/// Gives the order to each node that can act on it now.
pub(super) fn tell_all<S: System>(cluster: &mut Cluster<S>, order: Order) {
    cluster.settings().all_nodes().iter().for_each(|id| tell(cluster, id, order));
}

fn tell<S: System>(cluster: &mut Cluster<S>, id: NodeId, order: Order) {
    cluster.prompt(id, "gets the order", |node, io| node.obey(io, order));
}
