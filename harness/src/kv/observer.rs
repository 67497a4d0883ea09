//! Shows the nodes to the system's oracle, and passes on what that says.

use std::mem;

use super::system::{Disk, Hosted, Oracle, System};
use super::unanswered::Unanswered;
use super::witness::{SUPERSEDED, Witness};
use crate::kernel::{self, Address, Event, Findings, Moments, NodeId, Settings};

/// The cluster of the service `S`.
pub(super) type Cluster<'a, S> = kernel::Cluster<'a, S, Observer<S>>;

/// Two nodes that both believe that they lead.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rivalry {
    pub current: NodeId,
    pub deposed: NodeId,
}

pub struct Observer<S: System> {
    pub(super) oracle: S::Oracle,
    /// The latest, until the workload takes it.
    pub(super) rivalry: Option<Rivalry>,
    pub(super) unanswered: Unanswered,
    /// The node that led before the latest leader.
    pub(super) former_leader: Option<NodeId>,
    latest_leader: Option<NodeId>,
    witness: Witness,
}

impl<S: System> Observer<S> {
    pub(super) fn new(settings: &Settings) -> Self {
        let (rivalry, unanswered, former_leader, latest_leader, witness) = Default::default();
        Self { oracle: S::Oracle::new(settings), rivalry, unanswered, former_leader, latest_leader, witness }
    }
}

impl<S: System> kernel::Observer<S> for Observer<S> {
    fn notice(&mut self, id: NodeId, event: Event<S>) {
        match event {
            Event::Booting => self.oracle.booting(id),
            Event::Crashed { lost_power } => {
                self.unanswered.crash(id);
                self.oracle.crashed(id, lost_power);
            }
            Event::Received { from: Address::Client(client), message } if S::ANSWERS_ALL => {
                S::request_id(message).into_iter().for_each(|request| self.unanswered.receive(id, client, request));
            }
            Event::Received { .. } => {}
            Event::Sent { to, message } => {
                S::request_id(message).into_iter().for_each(|request| self.unanswered.send(id, to, request));
                self.oracle.sent(id, to, message);
            }
            Event::Wrote(file) => self.oracle.disk(id, Disk::Wrote(file)),
            Event::Syncing { file, ticket } => self.oracle.disk(id, Disk::Syncing(file, ticket)),
            Event::Synced { file, ticket } => self.oracle.disk(id, Disk::Synced(file, ticket)),
        }
    }

    fn observe(&mut self, id: NodeId, node: &Hosted<S::Node>, findings: &mut Findings, moments: &mut Moments) {
        // The witness borrows the findings, which know the step that is being taken.
        mem::swap(findings, &mut self.witness.findings);
        self.oracle.observe(id, &node.0, &mut self.witness);
        mem::swap(findings, &mut self.witness.findings);
        if !self.witness.moments.is_empty() && self.oracle.leader() == Some(id) && self.latest_leader != Some(id) {
            self.former_leader = self.latest_leader.replace(id);
        }
        for moment in self.witness.moments.drain(..) {
            moments.announce(moment.into(), id);
        }
        if let Some(deposed) = self.witness.deposed.take() {
            moments.announce(SUPERSEDED.into(), deposed);
            self.rivalry = Some(Rivalry { current: id, deposed });
        }
    }

    fn chief(&self) -> Option<NodeId> {
        self.oracle.leader()
    }
}
