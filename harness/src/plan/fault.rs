//! One planned fault. It names its time and its victim by role, so it keeps its sense when other faults are removed.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Breakage, Micros, Moment, NodeId, NodeSet};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fault {
    pub start: Start,
    /// From its start, the fault waits for this moment.
    pub aim: Option<Cow<'static, str>>,
    /// It then waits this much longer.
    pub lag: Micros,
    pub target: Target,
    pub kind: Kind,
    pub lasts: Micros,
}

impl Fault {
    /// A fault that strikes with the one before it.
    pub fn new(target: Target, kind: Kind, lasts: Micros) -> Self {
        Self { start: Start::Chained, aim: None, lag: 0, target, kind, lasts }
    }

    /// One that has no victim and no length.
    pub fn order(kind: Kind) -> Self {
        Self::new(Target::All, kind, 0)
    }

    pub fn at(self, time: Micros) -> Self {
        Self { start: Start::At(time), ..self }
    }

    pub fn aimed(self, moment: Option<Moment>) -> Self {
        Self { aim: moment.map(|moment| moment.name.into()), ..self }
    }

    pub fn after(self, lag: Micros) -> Self {
        Self { lag, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Start {
    At(Micros),
    /// When the fault before it in the plan strikes.
    Chained,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Target {
    /// The node that had the moment; without an aim, the subject of the fault that it is chained to, or else the leader.
    Subject,
    /// Every node but that one.
    Others,
    /// The leader, or else the subject.
    Leader,
    Node(NodeId),
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// The machine loses power.
    Crash,
    /// The process dies. What it wrote stays in the page cache, readable and not durable.
    Kill,
    Pause,
    StallDisk,
    /// The links between the target and all other nodes suffer.
    Links(Trouble, Direction),
    /// The target and these nodes are cut off from the rest.
    Partition(NodeSet),
    /// The link between the target and one peer is cut.
    CutLink(NodeId, Direction),
    /// The target is isolated, and the nodes exiled before it come back.
    Exile,
    /// Clients begin no calls.
    Quiet,
    /// All clients make only such calls, with no pause.
    Rush(Calls),
    /// The operator orders these members, at every node: deposed leaders get orders too.
    Reconfigure {
        voters: NodeSet,
        learners: NodeSet,
    },
    /// The operator orders each node to make this one a voter if, as it sees it, it is none, and else to remove it.
    Toggle(NodeId),
    /// No fault, but a break from them: all end, and the system must make progress, if need be with this breakage.
    Checkup(Option<Breakage>),
    /// The operator orders a transfer to this node, likewise.
    Transfer(NodeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Trouble {
    /// Messages are lost.
    Cut,
    /// Messages take this much longer.
    Slow(Micros),
    /// Messages are kept, and arrive when the fault ends.
    Hold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Calls {
    Reads,
    Writes,
}

/// Seen from the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Direction {
    Both,
    Inbound,
    Outbound,
}
