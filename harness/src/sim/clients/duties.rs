//! The calls that checkups and probes ask of the clients.

use smol_str::SmolStr;

use super::Clients;
use crate::history::Outcome;
use crate::oracles::Rivalry;
use crate::sim::world::World;
use crate::{ClientId, NodeId, NodeSet, System};

/// A call that a client does not choose for itself.
#[derive(Clone, Debug)]
pub(super) enum Duty {
    /// These four are for checkups, and are repeated until they succeed.
    Write,
    Read,
    /// A read that stays with this node until it is answered or turned away.
    Visit(NodeId),
    Audit(SmolStr),
    ProbeWrite(Rivalry),
    ProbeRead(SmolStr, NodeId),
}

impl Duty {
    /// Where the call must begin, if that matters.
    pub fn node(&self) -> Option<NodeId> {
        match *self {
            Self::ProbeWrite(Rivalry { current: node, .. }) | Self::ProbeRead(_, node) | Self::Visit(node) => {
                Some(node)
            }
            Self::Write | Self::Read | Self::Audit(_) => None,
        }
    }

    /// What the client owes once this call, on `key`, has ended.
    pub fn sequel(self, key: &SmolStr, took_effect: bool) -> Option<Self> {
        match self {
            Self::ProbeWrite(Rivalry { deposed, .. }) if took_effect => Some(Self::ProbeRead(key.clone(), deposed)),
            Self::ProbeRead(..) => None,
            duty => (!took_effect).then_some(duty),
        }
    }
}

impl<S: System> Clients<S> {
    /// Has up to two clients write and then read.
    pub fn require_service(&mut self, world: &mut World<S>) {
        for id in (0..self.callers.len().min(2) as u8).map(ClientId) {
            self.assign(world, id, Duty::Read);
            self.assign(world, id, Duty::Write);
        }
    }

    pub fn require_responses(&mut self, world: &mut World<S>, nodes: NodeSet) {
        for (id, node) in (0..self.callers.len() as u8).cycle().zip(nodes.iter()) {
            self.assign(world, ClientId(id), Duty::Visit(node));
        }
    }

    /// Has every ledger read.
    pub fn require_audit(&mut self, world: &mut World<S>) {
        for (id, ledger) in (0..self.callers.len() as u8).cycle().zip(self.workload.ledgers.clone()) {
            self.assign(world, ClientId(id), Duty::Audit(ledger));
        }
    }

    /// Has the prober drop what it is doing, and look for a stale read.
    pub fn probe(&mut self, world: &mut World<S>, rivalry: Rivalry) {
        if let Some(id) = self.prober.filter(|_| !self.in_checkup) {
            self.finish(world, id, Outcome::Unknown);
            self.callers[id.index()].duties.clear();
            self.assign(world, id, Duty::ProbeWrite(rivalry));
        }
    }

    fn assign(&mut self, world: &mut World<S>, id: ClientId, duty: Duty) {
        let caller = &mut self.callers[id.index()];
        caller.duties.push(duty);
        if caller.attempt.is_none() {
            caller.wake_at(world, id, world.now + 1);
        }
    }
}
