//! What a system implements to be simulated.

use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smol_str::SmolStr;

use crate::history::{Call, Outcome};
use crate::{Address, Breakage, ClientId, Io, Moment, NodeId, NodeSet, Oracle, Property, Random, Settings, Witness};

/// A replicated key-value service. A value of this type holds the service's own settings for one run; the default
/// value is what `--preset classic` runs.
pub trait System: Default + Serialize + DeserializeOwned + 'static {
    /// Whatever nodes and clients send. Traces show it on one line.
    type Message: Clone + Hash + Display;
    /// Names a file on a node's disk.
    type File: Copy + Eq;
    /// A running node.
    type Node: Node<Self>;
    /// Turns calls into messages. [`plain::Client`](crate::plain::Client) is a ready one.
    type Client: Client<Self::Message>;
    /// Checks the nodes' inner state: [`raft::RaftOracle`](crate::raft::RaftOracle), your own, or `()` for none.
    type Oracle: Oracle<Self>;

    /// The cluster sizes that the system supports, within 1 to 7.
    const SIZES: RangeInclusive<u8> = 1..=7;
    /// What [`Self::inspect`] checks.
    const PROPERTIES: &[Property] = &[];
    /// The moments that its nodes [announce](Io::announce).
    const MOMENTS: &[Moment] = &[];
    /// Whether it [obeys](Node::obey) [`Order::Reconfigure`].
    const RECONFIGURES: bool = false;
    /// Whether it [obeys](Node::obey) [`Order::Transfer`].
    const TRANSFERS: bool = false;

    /// Draws the system's settings for one seed. Variety finds bugs: include tiny limits, and features switched off.
    fn draw(_settings: &Settings, _random: &mut Random) -> Self {
        Self::default()
    }

    /// Starts a node from the files on its disk, none at first. An error is its refusal to run on them: it then stays
    /// down, which breaks `recoverability`. A panic, here as anywhere, is a crash and no violation.
    fn boot(&self, io: &mut Io<Self>, files: &[(Self::File, &[u8])]) -> Result<Self::Node, String>;

    /// Makes a client.
    fn client(&self, id: ClientId) -> Self::Client;

    /// Checks a node and its files against what these settings promise, once the run has come to rest for good.
    fn inspect(&self, _node: &Self::Node, _files: &[Self::File], _witness: &mut Witness) {}

    /// Whether, with these settings, a connected majority keeps working while the other nodes stay broken in this way.
    fn tolerates(&self, _breakage: Breakage) -> bool {
        false
    }
}

/// A state machine without I/O. All that it does goes through [`Io`]; all that it holds is lost in a crash.
pub trait Node<S: System> {
    /// A message has arrived. A healthy node must answer a client's request, if only to turn it away.
    fn receive(&mut self, io: &mut Io<S>, from: Address, message: S::Message);

    /// The time given to [`Io::wake_at`] has come.
    fn wake(&mut self, io: &mut Io<S>);

    /// The sync with this ticket has finished.
    fn synced(&mut self, io: &mut Io<S>, ticket: u64);

    /// The background work asked for with [`Io::defer`] may run now.
    fn work(&mut self, _io: &mut Io<S>) {}

    /// An operator gives an order. It may be refused, but a leader at rest must carry it out if asked often enough.
    fn obey(&mut self, _io: &mut Io<S>, _order: Order) {}

    /// The node's state on one line, for traces. It begins with the role and any term, as in `leader t3 commit=7`.
    fn describe(&self) -> String;
}

/// What an operator can ask of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Move the cluster to these members.
    Reconfigure {
        /// Never empty.
        voters: NodeSet,
        /// None of them is a voter.
        learners: NodeSet,
    },
    /// Hand leadership to this node.
    Transfer(NodeId),
}

/// Speaks the system's client protocol. The simulator chooses the calls and the nodes, retries, and gives up.
pub trait Client<M> {
    /// Begins a call. If an earlier one has not finished, it is abandoned.
    fn begin(&mut self, key: &SmolStr, call: &Call);

    /// Gives way to a new client at the same address, between two calls. A client with a session should drop it.
    fn restart(&mut self) {}

    /// The message to send, or to send again, for the call in hand.
    fn request(&self) -> M;

    /// Takes in a node's message, which may be about an earlier call.
    fn receive(&mut self, message: M) -> Reaction;
}

/// What a message means for the call in hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reaction {
    /// The call is over.
    Finish(Outcome),
    /// Send the next request to the same node.
    Continue,
    /// Try another node: this one, if named.
    Retry(Option<NodeId>),
    /// Nothing.
    Ignore,
}
