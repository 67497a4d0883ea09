//! Shows each step to the checks.

use super::activity::Activity;
use super::checks::{self, Checks, Step, TimedStep};
use super::mirror::Mirror;
use super::moments;
use super::node::RaftNode;
use super::observer::RaftObserver;
use crate::kernel::{Event, Findings, Moment, NodeId, NodeSet, Observer, Oracle, Property, Settings};
use crate::kv::System;

/// Checks Raft's safety properties and promises. It comes with [`RaftObserver`].
#[derive(Debug)]
pub struct RaftOracle {
    pub(super) mirror: Mirror,
    /// That of the step in hand.
    pub(super) activity: Activity,
    pub(super) checks: Checks,
}

impl<S: System<Node: RaftNode<S::Message>>> Oracle<S> for RaftOracle {
    const PROPERTIES: &[Property] = checks::properties(S::Node::CONFIGURATIONS.is_some());
    const MOMENTS: &[Moment] = moments::ALL;

    fn new(settings: &Settings) -> Self {
        let mut oracle = Self::with_nodes(settings.all_nodes(), settings.founders());
        oracle.checks.time.max_drift_ppm = settings.max_drift_ppm();
        oracle
    }

    fn observer(settings: &Settings) -> Box<dyn Observer<S>> {
        Box::new(RaftObserver::new(settings))
    }

    #[inline(always)]
    fn notice(&mut self, id: NodeId, event: Event<S>) {
        self.mirror.notice(id, &event);
        self.activity.notice(&event);
    }

    fn observe(&mut self, id: NodeId, node: &S::Node, findings: &mut Findings) {
        self.step(id, node, findings);
    }

    fn finish(&mut self, id: NodeId, node: &S::Node, findings: &mut Findings) {
        self.checks.finish(id, node, findings);
    }
}

impl RaftOracle {
    pub(super) fn with_nodes(nodes: NodeSet, founders: NodeSet) -> Self {
        Self { mirror: Mirror::new(nodes, founders), activity: Activity::default(), checks: Checks::default() }
    }

    pub(super) fn step<M>(&mut self, id: NodeId, node: &impl RaftNode<M>, findings: &mut Findings) {
        if let Some(order) = self.activity.accepted {
            self.checks.orders.accept(&self.mirror.shadows[id.index()], order, findings);
        }
        let known = self.mirror.committed.log.len();
        let change = self.mirror.follow(id, node, findings.mark());
        let (mirror @ Mirror { shadows, committed, promises }, activity) = (&self.mirror, &self.activity);
        let shadow = &shadows[id.index()];
        if let Some(timing) = node.timing() {
            self.checks.time(&TimedStep { mirror, shadow, change: change.as_ref(), activity, timing }, findings);
        }
        if let Some(change) = &change {
            self.checks.change(&Step { shadows, shadow, change, committed, known }, node, findings);
        }
        promises.iter().for_each(|&(to, promise)| self.checks.promise(shadows, shadow, to, promise, findings));
        self.mirror.promises.clear();
        self.activity = Activity::default();
    }
}
