//! Shows the nodes to the system's oracle, and passes on what that says.

use super::system::{Disk, Hosted, Oracle, System};
use super::witness::{SUPERSEDED, Witness};
use crate::kernel::{self, Event, Findings, Moments, NodeId, Settings};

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
    witness: Witness,
}

impl<S: System> Observer<S> {
    pub(super) fn new(settings: &Settings) -> Self {
        Self { oracle: S::Oracle::new(settings), rivalry: None, witness: Witness::default() }
    }
}

impl<S: System> kernel::Observer<S> for Observer<S> {
    fn notice(&mut self, id: NodeId, event: Event<S>) {
        match event {
            Event::Booting => self.oracle.booting(id),
            Event::Crashed { lost_power } => self.oracle.crashed(id, lost_power),
            Event::Sent { to, message } => self.oracle.sent(id, to, message),
            Event::Wrote(file) => self.oracle.disk(id, Disk::Wrote(file)),
            Event::Syncing { file, ticket } => self.oracle.disk(id, Disk::Syncing(file, ticket)),
            Event::Synced { file, ticket } => self.oracle.disk(id, Disk::Synced(file, ticket)),
        }
    }

    fn observe(&mut self, id: NodeId, node: &Hosted<S::Node>, findings: &mut Findings, moments: &mut Moments) {
        self.oracle.observe(id, &node.0, &mut self.witness);
        findings.append(&mut self.witness.findings);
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
