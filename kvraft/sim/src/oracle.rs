//! Raft's oracle, together with the checks of what only kvraft has.

use harness::kernel::{Event, Observer};
use harness::raft::RaftOracle;
use harness::{Findings, Moment, NodeId, Property, Settings};

use crate::node::Node;
use crate::refusals::Refusals;
use crate::resignations::Resignations;
use crate::sessions::Sessions;
use crate::{KvRaft, queues};

pub struct Oracle {
    raft: RaftOracle,
    sessions: Sessions,
    refusals: Refusals,
    resignations: Resignations,
    queues: queues::Nodes,
}

impl harness::Oracle<KvRaft> for Oracle {
    const PROPERTIES: &[Property] = <RaftOracle as harness::Oracle<KvRaft>>::PROPERTIES;
    const MOMENTS: &[Moment] = <RaftOracle as harness::Oracle<KvRaft>>::MOMENTS;

    fn new(settings: &Settings) -> Self {
        Self {
            raft: harness::Oracle::<KvRaft>::new(settings),
            sessions: Sessions::default(),
            refusals: Refusals::default(),
            resignations: Resignations::default(),
            queues: queues::Nodes::default(),
        }
    }

    fn observer(settings: &Settings) -> Box<dyn Observer<KvRaft>> {
        RaftOracle::observer(settings)
    }

    #[inline(always)]
    fn notice(&mut self, id: NodeId, event: Event<KvRaft>) {
        self.refusals.notice(id, &event);
        self.queues.notice(id, &event);
        self.sessions.notice(&event);
        self.resignations.notice(id, &event);
        self.raft.notice(id, event);
    }

    fn observe(&mut self, id: NodeId, node: &Node, findings: &mut Findings) {
        harness::Oracle::<KvRaft>::observe(&mut self.raft, id, node, findings);
        self.queues.check(id, node, findings);
        self.sessions.check_answers(id, &node.server, findings);
        self.refusals.check(id, node, findings);
        self.resignations.check(id, node, findings);
    }

    fn finish(&mut self, id: NodeId, node: &Node, findings: &mut Findings) {
        harness::Oracle::<KvRaft>::finish(&mut self.raft, id, node, findings);
        self.sessions.check_store(&node.server, findings);
    }
}
