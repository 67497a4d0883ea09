//! Watching the inside of the nodes: to judge them, or to know where to aim.

use super::address::{Address, NodeId};
use super::moment::Moments;
use super::plan::Settings;
use super::property::{Findings, Property};
use super::protocol::Protocol;

/// Something that the simulator saw a node do, or did to it.
#[non_exhaustive]
pub enum Event<'a, P: Protocol> {
    /// It is about to start from its disk.
    Booting,
    /// It has gone down.
    Crashed {
        /// If not, it may read back data that is not durable.
        lost_power: bool,
    },
    /// It gets a message, in the step that is observed next.
    Received {
        /// The sender.
        from: Address,
        /// The message.
        message: &'a P::Message,
    },
    /// It sends a message, in the step that is observed next.
    Sent {
        /// The recipient.
        to: Address,
        /// The message.
        message: &'a P::Message,
    },
    /// It writes to this file, in the step that is observed next.
    Wrote(P::File),
    /// It begins a sync, in the step that is observed next.
    Syncing {
        /// `None` is the folder.
        file: Option<P::File>,
        /// The node's own name for the sync.
        ticket: u64,
    },
    /// A sync has finished, and the node is about to hear of it.
    Synced {
        /// `None` is the folder.
        file: Option<P::File>,
        /// The node's own name for the sync.
        ticket: u64,
    },
}

/// Checks claims about the inside of the nodes. It only watches: a run is the same with it and without it. The unit
/// type checks nothing.
///
/// Read fields, and work out the right answer yourself. A helper of the system's own may be the thing that is broken.
pub trait Oracle<P: Protocol> {
    /// What it checks.
    const PROPERTIES: &[Property] = &[];

    /// An oracle for one run.
    fn new(settings: &Settings) -> Self;

    /// Something has happened on a node.
    fn notice(&mut self, _id: NodeId, _event: Event<P>) {}

    /// The node has handled an input.
    fn observe(&mut self, _id: NodeId, _node: &P::Node, _findings: &mut Findings) {}

    /// The run has come to rest for the last time. Called for each node that is up.
    fn finish(&mut self, _id: NodeId, _node: &P::Node, _findings: &mut Findings) {}
}

impl<P: Protocol> Oracle<P> for () {
    fn new(_: &Settings) -> Self {}
}

/// What a [`Workload`](super::Workload) sees of the nodes. Unlike an oracle it shapes the run: it announces moments and
/// names the node in charge.
pub trait Observer<P: Protocol> {
    /// Something has happened on a node.
    fn notice(&mut self, id: NodeId, event: Event<P>);

    /// The node has handled an input.
    fn observe(&mut self, id: NodeId, node: &P::Node, findings: &mut Findings, moments: &mut Moments);

    /// The node in charge. Faults aim at it, and clients turn to it.
    fn chief(&self) -> Option<NodeId>;
}

/// Shows the nodes to an oracle, and steers nothing.
pub struct Passive<O>(pub O);

impl<P: Protocol, O: Oracle<P>> Observer<P> for Passive<O> {
    fn notice(&mut self, id: NodeId, event: Event<P>) {
        self.0.notice(id, event);
    }

    fn observe(&mut self, id: NodeId, node: &P::Node, findings: &mut Findings, _: &mut Moments) {
        self.0.observe(id, node, findings);
    }

    fn chief(&self) -> Option<NodeId> {
        None
    }
}
