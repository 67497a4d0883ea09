//! Shows each step to the checks.

use super::activity::Activity;
use super::checks::{self, Checks, Step};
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
        Self::with_nodes(settings.all_nodes(), settings.founders())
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
        let known = self.mirror.committed.log.len();
        let change = self.mirror.follow(id, node, findings.mark());
        let Mirror { shadows, committed, promises } = &mut self.mirror;
        let shadow = &shadows[id.index()];
        self.checks.time(node, shadow, change.as_ref(), &self.activity, findings);
        self.activity = Activity::default();
        if let Some(change) = &change {
            self.checks.change(&Step { shadows, shadow, change, committed, known }, node, findings);
        }
        promises.iter().for_each(|&(to, promise)| self.checks.promise(shadow, to, promise, findings));
        promises.clear();
    }
}
