use rustc_hash::FxHashMap;

use crate::kernel::{Address, Findings, Micros, NodeId, NodeSet, Property};
use crate::raft::activity::Activity;
use crate::raft::node::Index;
use crate::raft::shadow::{Change, Shadow};

/// A read on older evidence is stale only if another leader has written meanwhile, which few runs would show.
pub const READ_QUORUM: Property = Property {
    name: "read-quorum",
    claim: "A read is served only once a quorum has backed a leader since it began, or by a lease, and from a state \
            with all that had been answered by then.",
};

/// What one node can know of its right to lead. All times are true ones.
#[derive(Debug, Default)]
struct Evidence {
    /// When each peer sent the latest message that the node has got from it.
    heard: [Option<Micros>; NodeId::LIMIT as usize],
    led_at: Option<Micros>,
    reconfigured_at: Micros,
    /// When it first told a successor to campaign, in its latest term as leader. That may arrive at any later time.
    handed_over_at: Option<Micros>,
}

#[derive(Debug, Default)]
pub(super) struct Reads {
    nodes: [Evidence; NodeId::LIMIT as usize],
    /// The most that a node had applied as it served a client.
    served: Index,
    /// When each request first reached a node, and what had been served by then.
    arrivals: FxHashMap<(Address, u64), (Micros, Index)>,
}

impl Reads {
    pub fn follow(&mut self, node: &Shadow, change: Option<&Change>, activity: &Activity) {
        let (evidence, now) = (&mut self.nodes[node.id.index()], activity.now);
        if let Some(peer) = activity.peer {
            evidence.heard[peer.index()] = evidence.heard[peer.index()].max(Some(activity.sent_at));
        }
        if node.status.leads || change.is_some_and(|change| change.before.leads) {
            evidence.led_at = Some(now);
        }
        if change.is_some_and(|change| !change.left.is_empty()) {
            evidence.reconfigured_at = now;
        }
        if change.is_some_and(|change| change.elected) {
            evidence.handed_over_at = None;
        }
        if activity.hands_over {
            evidence.handed_over_at.get_or_insert(now);
        }
        if let Some(request) = activity.request {
            self.arrivals.entry(request).or_insert((now, self.served));
        }
        if activity.serves {
            self.served = self.served.max(node.status.applied);
        }
    }

    /// `id` serves this read. A follower's promise is sure to last for `lease`.
    pub fn check(&self, id: NodeId, read: (Address, u64), shadows: &[Shadow], lease: Micros, findings: &mut Findings) {
        let Some(&(began, served)) = self.arrivals.get(&read) else { return };
        let applied = shadows[id.index()].status.applied;
        if applied < served {
            findings.violate(
                READ_QUORUM,
                format_args!("{id} serves a read at {applied}, which began after {served} was served"),
            );
        }
        let vouches = |(leader, evidence): (&Shadow, &Evidence)| {
            let lease = if evidence.handed_over_at.is_some_and(|at| at < began) { 0 } else { lease };
            let is_fresh = |peer: &NodeId| evidence.heard[peer.index()].is_some_and(|sent| sent + lease >= began);
            let backers: NodeSet = shadows.iter().map(|peer| peer.id).filter(is_fresh).chain([leader.id]).collect();
            evidence.led_at >= Some(began)
                && (leader.membership.is_quorum(backers) || evidence.reconfigured_at >= began)
        };
        if !shadows.iter().zip(&self.nodes).any(vouches) {
            let detail = format_args!("{id} serves a read of {}, for which no quorum has backed a leader", read.0);
            findings.violate(READ_QUORUM, detail);
        }
    }
}
