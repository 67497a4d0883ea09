//! What a system implements to be simulated, and its only way to the outside.

use std::collections::VecDeque;
use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::address::{Address, NodeId};
use super::membership::Order;
use super::moment::Moment;
use super::plan::{Breakage, Links, Settings};
use super::property::{Findings, Property};
use super::random::Random;
use super::time::Micros;

/// A distributed system. A value of this type holds the system's own settings for one run; the default value is what
/// `--preset classic` and scenarios run.
pub trait Protocol: Default + Serialize + DeserializeOwned + 'static {
    /// Whatever nodes and clients send. Traces show it on one line.
    type Message: Clone + Hash + Display;
    /// Names a file on a node's disk.
    type File: Copy + Eq;
    /// A running node.
    type Node: Node<Self>;

    /// The cluster sizes that the system supports, within 1 to 7.
    const SIZES: RangeInclusive<u8> = 1..=7;
    /// What [`Self::inspect`] checks, and what its nodes [report](Io::violate) themselves.
    const PROPERTIES: &[Property] = &[];
    /// The names of properties that it does not claim, and that are not checked.
    const IGNORED: &[&str] = &[];
    /// Whether a node that reads a flipped bit at its start refuses its files, or loses nothing. If so, disks rot.
    const DETECTS_ROT: bool = false;
    /// Whether a node that stays up answers or passes on every request that has an [id](Self::request_id), even one
    /// whose client has moved on. If so, a request that gets no answer breaks `progress`.
    const ANSWERS_ALL: bool = false;

    /// The moments that its nodes [announce](Io::announce).
    fn moments() -> Vec<Moment> {
        Vec::new()
    }

    /// Draws the system's settings for one seed. Variety finds bugs: include tiny limits, and features switched off.
    fn draw(_settings: &Settings, _random: &mut Random) -> Self {
        Self::default()
    }

    /// What the system, with these settings, expects of the network.
    fn links(&self) -> Links {
        Links::Datagrams
    }

    /// The number that a client's request shares with its retries, its answers and any message that passes it on.
    fn request_id(_message: &Self::Message) -> Option<u64> {
        None
    }

    /// Starts a node from the files on its disk, none at first. An error is its refusal to run on them: it then stays
    /// down, which breaks `recoverability`. A panic, here as anywhere, is a crash and no violation.
    fn boot(&self, io: &mut Io<Self>, files: &[(Self::File, &[u8])]) -> Result<Self::Node, String>;

    /// Checks a node and its files against what these settings promise, once the run has come to rest for good.
    fn inspect(&self, _node: &Self::Node, _files: &[Self::File], _findings: &mut Findings) {}

    /// Whether, with these settings, a connected majority keeps working while the other nodes stay broken in this way.
    fn tolerates(&self, _breakage: Breakage) -> bool {
        false
    }
}

/// A state machine without I/O. All that it does goes through [`Io`]; all that it holds is lost in a crash.
pub trait Node<P: Protocol> {
    /// A message has arrived. A healthy node must answer a client's request, if only to turn it away.
    fn receive(&mut self, io: &mut Io<P>, from: Address, message: P::Message);

    /// The time given to [`Io::wake_at`] has come.
    fn wake(&mut self, _io: &mut Io<P>) {}

    /// The sync with this ticket has finished.
    fn synced(&mut self, _io: &mut Io<P>, _ticket: u64) {}

    /// The background work asked for with [`Io::defer`] may run now.
    fn work(&mut self, _io: &mut Io<P>) {}

    /// With [`Links::Connections`]: a new connection to `peer` is open. What was sent before it may have been lost.
    fn connected(&mut self, _io: &mut Io<P>, _peer: NodeId) {}

    /// With [`Links::Connections`]: the connection to `peer` broke. Messages to it are lost until the next one opens.
    fn disconnected(&mut self, _io: &mut Io<P>, _peer: NodeId) {}

    /// The workload's operator gives an order. It may be refused, but the node in charge must carry it out if it is at
    /// rest and is asked often enough, or [has accepted it](Io::accept).
    fn obey(&mut self, _io: &mut Io<P>, _order: Order) {}

    /// The node's state on one line, for traces. It begins with the role and any epoch, as in `primary t3 logged=7`.
    fn describe(&self) -> String;

    /// Calls `play`, which is a whole run with this seed. A host of code that keeps state outside its nodes, such as a
    /// thread's random numbers, gives each run a fresh start here.
    fn enclose<T: Send>(_seed: u64, play: impl FnOnce() -> T + Send) -> T
    where
        Self: Sized,
    {
        play()
    }
}

/// Something that a node asked for. The simulator carries these out in order, when the node's step is over.
pub enum Effect<M, F> {
    /// A message changes hands many times on its way, so it is boxed.
    Send(Address, Box<M>),
    Defer,
    Announce(Moment),
    Accept(Order),
    Write {
        file: F,
        offset: usize,
        bytes: Vec<u8>,
    },
    SetLength(F, usize),
    Rename {
        from: F,
        to: F,
    },
    Remove(F),
    /// Without a file, of the folder.
    Sync {
        file: Option<F>,
        ticket: u64,
    },
}

/// The clock, the network and the disk, as one node sees them. No call blocks.
pub struct Io<'a, P: Protocol> {
    pub(super) id: NodeId,
    pub(super) now: Micros,
    pub(super) settings: &'a Settings,
    pub(super) alarm: &'a mut Micros,
    pub(super) random: &'a mut Random,
    pub(super) findings: &'a mut Findings,
    pub(super) effects: &'a mut VecDeque<Effect<P::Message, P::File>>,
}

impl<P: Protocol> Io<'_, P> {
    /// This node.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// The conditions of the run.
    pub fn settings(&self) -> &Settings {
        self.settings
    }

    /// This node's monotonic clock. It may drift, and runs on while the process is paused.
    pub fn now(&self) -> Micros {
        self.now
    }

    /// This node's source of randomness.
    pub fn random(&mut self) -> &mut Random {
        self.random
    }

    /// Sends a message. [`Links`] says what may become of it. One to an unknown address is lost.
    pub fn send(&mut self, to: impl Into<Address>, message: P::Message) {
        self.effects.push_back(Effect::Send(to.into(), Box::new(message)));
    }

    /// Asks for one call of [`Node::wake`], at `time` by this node's clock or later. It takes the place of any earlier
    /// request.
    pub fn wake_at(&mut self, time: Micros) {
        *self.alarm = time;
    }

    /// Asks for one call of [`Node::work`], at once or after a while.
    pub fn defer(&mut self) {
        self.effects.push_back(Effect::Defer);
    }

    /// Counts one of the system's moments, at which a fault may now strike.
    pub fn announce(&mut self, moment: Moment) {
        self.effects.push_back(Effect::Announce(moment));
    }

    /// Promises to carry out an order, in one change. The operator does not repeat it while this node stays in charge.
    pub fn accept(&mut self, order: Order) {
        self.effects.push_back(Effect::Accept(order));
    }

    /// Reports that one of the system's properties is broken. The node runs on.
    pub fn violate(&mut self, property: Property, detail: impl Display) {
        self.findings.violate(property, detail);
    }

    /// Writes into a file, which is created if need be.
    pub fn write(&mut self, file: P::File, offset: usize, bytes: Vec<u8>) {
        self.effects.push_back(Effect::Write { file, offset, bytes });
    }

    /// Sets the length of a file, which is created if need be.
    pub fn set_length(&mut self, file: P::File, length: usize) {
        self.effects.push_back(Effect::SetLength(file, length));
    }

    /// Renames a file, over any other of that name.
    pub fn rename(&mut self, from: P::File, to: P::File) {
        self.effects.push_back(Effect::Rename { from, to });
    }

    /// Removes a file, if it is there.
    pub fn remove(&mut self, file: P::File) {
        self.effects.push_back(Effect::Remove(file));
    }

    /// Begins to make the bytes written to a file so far durable, but not its name. [`Node::synced`] gets the ticket
    /// when that is done. Syncs may finish in any order.
    pub fn sync(&mut self, file: P::File, ticket: u64) {
        self.effects.push_back(Effect::Sync { file: Some(file), ticket });
    }

    /// Like [`Self::sync`], for the files created, renamed and removed so far.
    pub fn sync_folder(&mut self, ticket: u64) {
        self.effects.push_back(Effect::Sync { file: None, ticket });
    }
}
