//! What a system implements to be simulated.

use std::fmt::Display;
use std::hash::Hash;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smol_str::SmolStr;

use super::history::{Call, Outcome};
use crate::kernel::{
    self, Breakage, ClientId, Findings, Io, Links, Meaning, Micros, Moment, Node, Oracle, Property, Random, Settings,
};

/// A replicated key-value service: a [`Protocol`](kernel::Protocol) with a client and an oracle. A value of this type
/// holds the service's own settings for one run; the default value is what `--preset classic` runs.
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
    /// The sizes of the values that clients may write. The end counts the key too, and is tried up to 1 MiB.
    const VALUE_BYTES: RangeInclusive<u32> = 1..=200;
    /// What [`Self::inspect`] checks, and what its nodes [report](Io::violate).
    const PROPERTIES: &[Property] = &[];
    /// The moments that its nodes [announce](Io::announce).
    const MOMENTS: &[Moment] = &[];
    /// Whether it [obeys](Node::obey) an order to reconfigure.
    const RECONFIGURES: bool = false;
    /// Whether it [obeys](Node::obey) an order to transfer leadership.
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
    /// this many requests, of which a large one counts once for each 16 bytes. Without it, the limit is one that any system meets.
    fn catch_up_time(&self, _settings: &Settings, _requests: u64) -> Option<Micros> {
        None
    }

    /// Starts a node from the files on its disk, none at first. An error is its refusal to run on them: it then stays
    /// down, which breaks `recoverability`. A panic, here as anywhere, is a crash and no violation.
    fn boot(&self, io: &mut Io<Self>, files: &[(Self::File, &[u8])]) -> Result<Self::Node, String>;

    /// Makes a client.
    fn client(&self, id: ClientId) -> Self::Client;

    /// Checks a node and its files against what these settings promise, once the run has come to rest for good.
    fn inspect(&self, _node: &Self::Node, _files: &[Self::File], _findings: &mut Findings) {}

    /// Whether, with these settings, a connected majority keeps working while the other nodes stay broken in this way.
    fn tolerates(&self, _breakage: Breakage) -> bool {
        false
    }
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
pub type Reaction = Meaning<Outcome>;

impl<S: System> kernel::Protocol for S {
    type Message = S::Message;
    type File = S::File;
    type Node = S::Node;

    const SIZES: RangeInclusive<u8> = <S as System>::SIZES;
    const PROPERTIES: &[Property] = <S as System>::PROPERTIES;
    const IGNORED: &[&str] = <S as System>::IGNORED;
    const DETECTS_ROT: bool = <S as System>::DETECTS_ROT;
    const ANSWERS_ALL: bool = <S as System>::ANSWERS_ALL;

    fn moments() -> Vec<Moment> {
        S::MOMENTS.to_vec()
    }

    fn draw(settings: &Settings, random: &mut Random) -> Self {
        System::draw(settings, random)
    }

    fn links(&self) -> Links {
        System::links(self)
    }

    fn request_id(message: &S::Message) -> Option<u64> {
        <S as System>::request_id(message)
    }

    fn boot(&self, io: &mut Io<Self>, files: &[(S::File, &[u8])]) -> Result<S::Node, String> {
        System::boot(self, io, files)
    }

    fn inspect(&self, node: &S::Node, files: &[S::File], findings: &mut Findings) {
        System::inspect(self, node, files, findings);
    }

    fn tolerates(&self, breakage: Breakage) -> bool {
        System::tolerates(self, breakage)
    }
}

/// The cluster of the service `S`.
pub(super) type Cluster<'a, S> = kernel::Cluster<'a, S, <S as System>::Oracle>;
