//! What a system implements to be simulated.

use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smol_str::SmolStr;

use super::history::{Call, Outcome};
use super::membership::Membership;
use super::witness::{Moment, Witness};
use crate::kernel::{
    self, Address, Breakage, ClientId, Io, Links, Micros, NodeId, NodeSet, Property, Random, Settings,
};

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
    /// What [`Self::inspect`] checks, and what its nodes [report](Io::violate).
    const PROPERTIES: &[Property] = &[];
    /// The moments that its nodes [announce](Io::announce).
    const MOMENTS: &[Moment] = &[];
    /// Whether it [obeys](Node::obey) [`Order::Reconfigure`].
    const RECONFIGURES: bool = false;
    /// Whether it [obeys](Node::obey) [`Order::Transfer`].
    const TRANSFERS: bool = false;
    /// Whether the operator must shut down the nodes that are no longer members, before the rest can be expected to
    /// make progress. They still run during the faults.
    const STOPS_REMOVED: bool = false;
    /// The names of properties that it does not claim, and that are not checked.
    const IGNORED: &[&str] = &[];
    /// Whether a node that reads a flipped bit at its start refuses its files, or loses nothing. If so, disks rot.
    const DETECTS_ROT: bool = false;
    /// Whether a node that stays up answers or passes on every request that has an [id](Self::request_id), even one
    /// whose client has moved on. If so, a request that gets no answer breaks `progress`.
    const ANSWERS_ALL: bool = false;

    /// Whether a node refuses members that cannot work. The operator then orders some: no voter at all, or a voter
    /// that is also a learner.
    const VETS_MEMBERS: bool = false;

    /// Draws the system's settings for one seed. Variety finds bugs: include tiny limits, and features switched off.
    fn draw(_settings: &Settings, _random: &mut Random) -> Self {
        Self::default()
    }

    /// What the system, with these settings, expects of the network.
    fn links(&self) -> Links {
        Links::Datagrams
    }

    /// Whether log entries can be in this file. Ruling some out sharpens the checks of durability.
    fn holds_log(_file: Self::File) -> bool {
        true
    }

    /// The number that a client's request shares with its retries, its answers and any message that passes it on.
    /// With this and [`Self::outcome`], answers that come late or twice are checked too.
    fn request_id(_message: &Self::Message) -> Option<u64> {
        None
    }

    /// What an answer says of its call: `None` if it turns the request away, and [`Outcome::Unknown`] if the request
    /// was served and the call takes another.
    fn outcome(_message: &Self::Message) -> Option<Outcome> {
        None
    }

    /// The longest that a leader, with these settings and no fault, may take to bring a node up to date that has missed
    /// this many requests. Without it, the limit is one that any system meets.
    fn catch_up_time(&self, _settings: &Settings, _requests: u64) -> Option<Micros> {
        None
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

    /// With [`Links::Connections`]: a new connection to `peer` is open. What was sent before it may have been lost.
    fn connected(&mut self, _io: &mut Io<S>, _peer: NodeId) {}

    /// With [`Links::Connections`]: the connection to `peer` broke. Messages to it are lost until the next one opens.
    fn disconnected(&mut self, _io: &mut Io<S>, _peer: NodeId) {}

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
        /// Never empty, unless the system has [`System::VETS_MEMBERS`].
        voters: NodeSet,
        /// None of them is a voter, with the same exception.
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

/// Watches the inside of the nodes. The unit type watches nothing.
///
/// It has two separate jobs. It checks claims, which never changes a run. And it tells the workload what the nodes are
/// doing, so that faults, clients and checkups can aim: that is [`Self::leader`], the two memberships,
/// [`Self::rest`] and the moments.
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

    /// The node uses its disk. Unless this is overridden, it calls the next two.
    fn disk(&mut self, id: NodeId, event: Disk<S::File>) {
        match event {
            Disk::Wrote(_) => {}
            Disk::Syncing(_, ticket) => self.syncing(id, ticket),
            Disk::Synced(_, ticket) => self.synced(id, ticket),
        }
    }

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

    /// The newest members that the cluster has decided on, for [`System::STOPS_REMOVED`].
    fn decided_membership(&self) -> Option<Membership> {
        self.membership(self.leader()?)
    }

    /// Whether the system must go on if `nodes` stop now, though a change of members may be under way. All other nodes
    /// are up. Unless it says so, a checkup lets the change end before it stops any node.
    fn can_do_without(&self, _nodes: NodeSet) -> bool {
        false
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

/// What a node's disk saw. A sync has its file, or `None` for the folder, and the node's ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Disk<F> {
    /// The node writes to this file.
    Wrote(F),
    /// It begins a sync.
    Syncing(Option<F>, u64),
    /// The sync has finished.
    Synced(Option<F>, u64),
}

/// A node of the service, as the kernel runs it.
pub struct Hosted<N>(pub N);

impl<S: System> kernel::Protocol for S {
    type Message = S::Message;
    type File = S::File;
    type Node = Hosted<S::Node>;

    const SIZES: RangeInclusive<u8> = <S as System>::SIZES;
    const PROPERTIES: &[Property] = <S as System>::PROPERTIES;
    const IGNORED: &[&str] = <S as System>::IGNORED;
    const DETECTS_ROT: bool = <S as System>::DETECTS_ROT;

    fn moments() -> Vec<kernel::Moment> {
        S::MOMENTS.iter().map(|&moment| moment.into()).collect()
    }

    fn draw(settings: &Settings, random: &mut Random) -> Self {
        System::draw(settings, random)
    }

    fn links(&self) -> Links {
        System::links(self)
    }

    fn boot(&self, io: &mut Io<Self>, files: &[(S::File, &[u8])]) -> Result<Hosted<S::Node>, String> {
        System::boot(self, io, files).map(Hosted)
    }

    fn tolerates(&self, breakage: Breakage) -> bool {
        System::tolerates(self, breakage)
    }
}

impl<S: System> kernel::Node<S> for Hosted<S::Node> {
    fn receive(&mut self, io: &mut Io<S>, from: Address, message: S::Message) {
        self.0.receive(io, from, message);
    }

    fn wake(&mut self, io: &mut Io<S>) {
        self.0.wake(io);
    }

    fn synced(&mut self, io: &mut Io<S>, ticket: u64) {
        self.0.synced(io, ticket);
    }

    fn work(&mut self, io: &mut Io<S>) {
        self.0.work(io);
    }

    fn connected(&mut self, io: &mut Io<S>, peer: NodeId) {
        self.0.connected(io, peer);
    }

    fn disconnected(&mut self, io: &mut Io<S>, peer: NodeId) {
        self.0.disconnected(io, peer);
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}
