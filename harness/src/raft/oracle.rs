//! The oracle, as the `kv` kit calls it.

use super::checks::{self, Checks, Step};
use super::log::{Commitment, Committed};
use super::moments::{self, Moments};
use super::node::{Promise, RaftNode, TakesEffect};
use super::rest;
use super::shadow::Shadow;
use crate::kernel::{Address, NodeId, NodeSet, Property, Settings};
use crate::kv::{Disk, Membership, Moment, Oracle, System, Witness};

/// Checks Raft's safety properties and promises, and announces the protocol's moments.
#[derive(Debug)]
pub struct RaftOracle {
    pub(super) shadows: Vec<Shadow>,
    committed: Committed,
    /// Those of the step in hand, with their recipients.
    pub(super) promises: Vec<(NodeId, Promise)>,
    pub(super) checks: Checks,
    moments: Moments,
}

impl<S: System> Oracle<S> for RaftOracle
where
    S::Node: RaftNode<S::Message>,
{
    const PROPERTIES: &[Property] = checks::properties(<S::Node as RaftNode<S::Message>>::CONFIGURATIONS.is_some());
    const MOMENTS: &[Moment] = moments::ALL;

    fn new(settings: &Settings) -> Self {
        Self::with_nodes(settings.all_nodes(), settings.founders())
    }

    fn booting(&mut self, id: NodeId) {
        self.shadows[id.index()].booting = true;
    }

    fn crashed(&mut self, id: NodeId, lost_power: bool) {
        let shadow = &mut self.shadows[id.index()];
        shadow.status.leads = false;
        shadow.lost_power |= lost_power;
    }

    fn disk(&mut self, id: NodeId, event: Disk<S::File>) {
        let counts = |file: Option<S::File>, ticket| file.is_some_and(S::holds_log) && S::Node::syncs_log(ticket);
        let disk = &mut self.shadows[id.index()].disk;
        match event {
            Disk::Wrote(file) => disk.writes |= S::holds_log(file),
            Disk::Syncing(file, ticket) => disk.begins_sync |= counts(file, ticket),
            Disk::Synced(file, ticket) if counts(file, ticket) => disk.finish_sync(),
            Disk::Synced(..) => {}
        }
    }

    /// For an oracle that wraps this one and passes on no writes: each sync may then have followed one.
    fn syncing(&mut self, id: NodeId, ticket: u64) {
        if S::Node::syncs_log(ticket) {
            let disk = &mut self.shadows[id.index()].disk;
            (disk.writes, disk.begins_sync) = (true, true);
        }
    }

    fn synced(&mut self, id: NodeId, ticket: u64) {
        if S::Node::syncs_log(ticket) {
            self.shadows[id.index()].disk.finish_sync();
        }
    }

    fn sent(&mut self, _: NodeId, to: Address, message: &S::Message) {
        if let Address::Node(to) = to
            && let Some(promise) = S::Node::promise(message)
        {
            self.promises.push((to, promise));
        }
    }

    fn observe(&mut self, id: NodeId, node: &S::Node, witness: &mut Witness) {
        self.step(id, node, witness);
    }

    fn leader(&self) -> Option<NodeId> {
        rest::leader(&self.shadows).map(|leader| leader.id)
    }

    fn membership(&self, id: NodeId) -> Option<Membership> {
        Some(self.shadows[id.index()].membership)
    }

    fn decided_membership(&self) -> Option<Membership> {
        match <S::Node as RaftNode<S::Message>>::CONFIGURATIONS {
            Some(_) => Some(self.committed.membership()),
            None => self.shadows.iter().max_by_key(|node| node.status.applied).map(|node| node.membership),
        }
    }

    /// Where a configuration takes effect when applied, a change can strand a cluster that has a majority.
    fn can_do_without(&self, nodes: NodeSet) -> bool {
        <S::Node as RaftNode<S::Message>>::CONFIGURATIONS == Some(TakesEffect::OnAppend)
            && self.has_quorum_without(nodes)
    }

    fn rest(&self, connected: NodeSet) -> Result<u64, String> {
        rest::check(&self.shadows, connected)
    }

    fn finish(&mut self, id: NodeId, node: &S::Node, witness: &mut Witness) {
        self.checks.finish(id, node, &mut witness.findings);
    }
}

impl RaftOracle {
    pub(super) fn with_nodes(nodes: NodeSet, founders: NodeSet) -> Self {
        let founding = Membership::of(founders);
        Self {
            shadows: nodes.iter().map(|id| Shadow::new(id, founding)).collect(),
            committed: Committed::new(founding),
            promises: Vec::new(),
            checks: Checks::default(),
            moments: Moments::default(),
        }
    }

    /// Whether the other nodes are a quorum of every configuration that can still decide. Logs must not differ, since
    /// Raft can deadlock if the best of them is on a node that does not know itself to be a voter.
    pub(super) fn has_quorum_without(&self, nodes: NodeSet) -> bool {
        let Some(leader) = rest::leader(&self.shadows) else { return false };
        let others = || self.shadows.iter().filter(|node| !nodes.contains(node.id));
        let working = others().map(|node| node.id).collect();
        let decided = self.committed.membership();
        let members = decided.members().union(leader.membership.members());
        let follows =
            |node: &Shadow| node.status.term <= leader.status.term && node.log.agrees(&leader.log, node.log.len());
        decided.is_quorum(working)
            && leader.membership.is_quorum(working)
            && others().filter(|node| members.contains(node.id)).all(follows)
    }

    pub(super) fn step<M>(&mut self, id: NodeId, node: &impl RaftNode<M>, witness: &mut Witness) {
        let shadow = &mut self.shadows[id.index()];
        let change = shadow.follow(node, &self.committed.log);
        shadow.end_step();
        if let Some(change) = &change {
            let (known, status) = (self.committed.log.len(), shadow.status);
            let commitment = Commitment { by: id, during: status.term, step: witness.mark() };
            self.committed.extend(&shadow.log, status.commit.max(status.applied), commitment);
            let (shadows, shadow) = (&self.shadows[..], &self.shadows[id.index()]);
            let step = Step { shadows, shadow, change, committed: &self.committed, known };
            self.checks.change(&step, node, &mut witness.findings);
            self.moments.change(shadows, shadow, change, witness);
        }
        for (to, promise) in self.promises.drain(..) {
            self.checks.promise(&self.shadows[id.index()], to, promise, &mut witness.findings);
            self.moments.promise(id, to, promise, witness);
        }
    }
}
