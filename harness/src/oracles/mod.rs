//! The checks. Each is named after the claim that it tries to falsify, and is fed plain observations: an oracle never
//! asks the code under test for the right answer, since that code is mutated.

pub(crate) mod ledger;
pub mod raft;
mod witness;

use serde::Serialize;

pub(crate) use self::witness::{BuiltIn, Rivalry};
pub use self::witness::{Moment, Stake, Violation, Witness};
use crate::{Address, Membership, NodeId, NodeSet, Settings, System};

/// A claim about the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Property {
    /// How reports name it.
    pub name: &'static str,
    /// The claim, in a sentence.
    pub claim: &'static str,
}

pub(crate) const LINEARIZABILITY: Property = Property {
    name: "linearizability",
    claim: "Every call takes effect at one instant between its start and its end.",
};

pub(crate) const RECOVERABILITY: Property =
    Property { name: "recoverability", claim: "A node accepts whatever a crash has left on its disk, and starts." };

pub(crate) const PROGRESS: Property = Property {
    name: "progress",
    claim: "With a connected majority, calls are answered, orders are carried out, and replicas catch up and come to rest.",
};

/// Watches the inside of the nodes. The unit type watches nothing.
pub trait Oracle<S: System> {
    /// What it checks.
    const PROPERTIES: &[Property] = &[];
    /// The moments that it announces.
    const MOMENTS: &[Moment] = &[];

    /// An oracle for one run.
    fn new(settings: &Settings) -> Self;

    /// The node is about to start from its disk.
    fn booting(&mut self, _id: NodeId) {}

    /// The node has gone down. If it did not lose power, it may read back data that is not durable.
    fn crashed(&mut self, _id: NodeId, _lost_power: bool) {}

    /// The node begins a sync, in the step that [`Self::observe`] sees next.
    fn syncing(&mut self, _id: NodeId, _ticket: u64) {}

    /// A sync has finished, and the node is about to hear of it.
    fn synced(&mut self, _id: NodeId, _ticket: u64) {}

    /// The node sends a message, in the step that [`Self::observe`] sees next.
    fn sent(&mut self, _from: NodeId, _to: Address, _message: &S::Message) {}

    /// The node has handled an input.
    fn observe(&mut self, _id: NodeId, _node: &S::Node, _witness: &mut Witness) {}

    /// The node that leads the newest term, for faults and orders that are meant for the leader.
    fn leader(&self) -> Option<NodeId> {
        None
    }

    /// The node's view of the members, if they can change.
    fn membership(&self, _id: NodeId) -> Option<Membership> {
        None
    }

    /// Whether the members among `connected` have caught up: if so a number that changes whenever that rest is
    /// disturbed, such as the term, and if not, what is missing.
    fn rest(&self, _connected: NodeSet) -> Result<u64, String> {
        Ok(0)
    }

    /// The run has come to rest for the last time. Called for each node that is up.
    fn finish(&mut self, _id: NodeId, _node: &S::Node, _witness: &mut Witness) {}
}

impl<S: System> Oracle<S> for () {
    fn new(_: &Settings) -> Self {}
}
