//! One planned fault. It names its time and its victim by role, so it keeps its sense when other faults are removed.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::settings::Breakage;
use crate::kernel::address::{ClientId, NodeId, NodeSet};
use crate::kernel::time::Micros;

/// One step of a plan: what strikes whom, when, and for how long.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub(in crate::kernel) start: Start,
    /// From its start, the fault waits for this moment.
    pub(in crate::kernel) aim: Option<Cow<'static, str>>,
    /// Whether only a moment of its target counts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(in crate::kernel) own: bool,
    /// It then waits this much longer.
    pub(in crate::kernel) lag: Micros,
    pub(in crate::kernel) target: Target,
    pub(in crate::kernel) kind: Kind,
    pub(in crate::kernel) lasts: Micros,
}

impl Fault {
    /// A fault that strikes with the one before it.
    pub fn new(target: Target, kind: Kind, lasts: Micros) -> Self {
        Self { start: Start::Chained, aim: None, own: false, lag: 0, target, kind, lasts }
    }

    /// One that has no victim and no length, such as a checkup or an operator's order.
    pub fn instant(kind: impl Into<Kind>) -> Self {
        Self::new(Target::All, kind.into(), 0)
    }

    /// This fault, starting at `time` and not with the one before it.
    pub fn at(self, time: Micros) -> Self {
        Self { start: Start::At(time), ..self }
    }

    /// This fault, waiting from its start for the moment of this name, if one is given.
    pub fn aimed(self, moment: impl Into<Option<&'static str>>) -> Self {
        Self { aim: moment.into().map(Cow::from), ..self }
    }

    /// This fault, striking `lag` after its start or its moment.
    pub fn after(self, lag: Micros) -> Self {
        Self { lag, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    At(Micros),
    /// When the fault before it in the plan strikes.
    Chained,
}

/// Whom a fault strikes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Target {
    /// The node that had the moment. Without one, the subject of the fault that this one is chained to, or else the
    /// node in charge, or else any node.
    Subject,
    /// Every node but the subject.
    Others,
    /// Every node but the subject and the node in charge: those whose promises they rely on.
    Bystanders,
    /// This node if it is a bystander, and else the next that is.
    Bystander(NodeId),
    /// The node that the subject last heard from.
    Peer,
    /// The node that was in charge before the latest one.
    Former,
    /// This node.
    Node(NodeId),
    /// Every node.
    All,
    /// The node in charge, by the workload's name for its role. While there is none, the subject.
    #[serde(untagged)]
    Role(Cow<'static, str>),
}

/// What a fault does to its target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// The machine loses power.
    Crash,
    /// The process dies. What it wrote stays in the page cache, readable and not durable.
    Kill,
    /// A node that is idle shuts down cleanly, and reads one bit of its files wrong at its next start. It may refuse
    /// them, and then starts again with the bit mended.
    Rot,
    /// The process stands still, while its clock runs on.
    Pause,
    /// No sync finishes.
    StallDisk,
    /// The syncs that are under way do not finish, while later ones do.
    StallSyncs,
    /// No background work runs, while messages and timers are handled as usual.
    StallWork,
    /// The links between the target and all other nodes suffer.
    Links(Trouble, Direction),
    /// The target and these nodes are cut off from the rest.
    Partition(NodeSet),
    /// The link between the target and one peer is cut.
    CutLink(NodeId, Direction),
    /// The links between the target and one client suffer.
    Client(ClientId, Trouble, Direction),
    /// The target is isolated, and the nodes exiled before it come back.
    Exile,
    /// Clients begin no calls.
    Quiet,
    /// No fault, but the end of the target's: it runs again, its disk works, and no link of it is cut.
    Mend,
    /// No fault, but a break from them: all end, and the system must make progress, if need be with this breakage.
    Checkup(Option<Breakage>),
    /// Something that the workload carries out: its [`Action`](crate::kernel::Workload::Action), as JSON.
    #[serde(untagged)]
    Action(serde_json::Value),
}

impl Kind {
    /// Cuts all links between the target and the other nodes.
    pub const ISOLATE: Self = Self::Links(Trouble::Cut, Direction::Both);

    /// A workload's action.
    pub fn action(action: impl Serialize) -> Self {
        Self::Action(serde_json::to_value(action).expect("an action can be written as JSON"))
    }
}

/// What goes wrong on a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Trouble {
    /// Messages are lost.
    Cut,
    /// Messages take this much longer.
    Slow(Micros),
    /// Messages are kept, and arrive when the fault ends.
    Hold,
}

/// Which messages of a link suffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// All.
    Both,
    /// Those to the target.
    Inbound,
    /// Those from the target.
    Outbound,
}
