//! What a plan can have the operator and the clients do.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::history::Call;
use super::system::System;
use crate::kernel::family::Family;
use crate::kernel::{ClientId, Kind, Moment, NodeId, NodeSet, Target};

pub(super) const ROLE: &str = "leader";

/// The node that leads the newest term, as the target of a fault.
pub const LEADER: Target = Target::Role(Cow::Borrowed(ROLE));

/// A node is deposed and does not know it. An observer announces this where it finds a [`Rivalry`](crate::kernel::Rivalry).
pub const SUPERSEDED: Moment = Moment::new("unnoticed-takeovers", "is deposed unawares");

/// A step of a plan that is no fault. Orders go to every node, so deposed leaders get them too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// While it lasts, all clients make only such calls, with no pause.
    Rush(Rush),
    /// The first client makes many calls at once at the subject, and waits for none.
    Flood {
        /// What they are.
        calls: Rush,
        /// How many.
        count: u16,
        /// Whether it restarts before each, and so stands for as many clients.
        restarts: bool,
    },
    /// The operator orders these members.
    Reconfigure {
        /// Never empty.
        voters: NodeSet,
        /// Any that are also voters are left out.
        learners: NodeSet,
    },
    /// The operator orders each node to make this one a voter if, as it sees it, it is none, and else to remove it.
    Toggle(NodeId),
    /// The operator orders a transfer of leadership to this node, or if that is the subject, to the next.
    Transfer(NodeId),
    /// The operator orders a transfer of leadership to the node that led before the latest leader.
    TransferBack,
    /// The operator orders each node to give the target this office, and to leave the others as it sees them.
    Appoint(Office),
    /// A client gives up any call in hand, and makes this one.
    Call {
        /// Who calls.
        client: ClientId,
        /// Where the call goes, until that node turns it away.
        node: NodeId,
        /// The workload's own keys are `l0`, `r0` and so on.
        key: SmolStr,
        /// What is asked.
        call: Call,
    },
}

/// What an operator can make of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Office {
    /// The one in charge.
    Leader,
    /// A member with a vote.
    Voter,
    /// A member without one.
    Learner,
    /// No member.
    Outsider,
}

/// The calls of a rush or a flood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rush {
    /// Only reads.
    Reads,
    /// Only changes.
    Writes,
}

/// The families of action that stories can have for one service. Those that it does not take draw nothing.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Actions {
    /// A [rush](Action::Rush).
    pub rush: Family,
    /// A [flood](Action::Flood). A leader that is cut off gets a long tail from it, and any other a backlog.
    pub flood: Family,
    /// The target is to lead.
    pub transfer: Family,
    /// The target is to join, to leave, or to have another say.
    pub appoint: Family,
    /// All members are named anew.
    pub reconfigure: Family,
}

impl Actions {
    /// Those of `S`. Members change only in runs with spare nodes.
    pub fn of<S: System>() -> Self {
        Self {
            rush: |_, random| Some(Action::Rush(random.pick(&[Rush::Reads, Rush::Writes, Rush::Writes])).into()),
            flood: |_, random| {
                let calls = random.pick(&[Rush::Writes, Rush::Writes, Rush::Writes, Rush::Reads]);
                Some(Action::Flood { calls, count: random.spread(12, 192) as u16, restarts: random.one_in(4) }.into())
            },
            transfer: |_, _| S::TRANSFERS.then(|| Action::Appoint(Office::Leader).into()),
            appoint: |run, random| {
                let (node, office) =
                    (run.any_node(random), random.pick(&[Office::Voter, Office::Learner, Office::Outsider]));
                let action =
                    random.pick(&[Action::Toggle(node), Action::Appoint(office), Action::Appoint(Office::Voter)]);
                run.has_spares().then(|| action.into())
            },
            reconfigure: |run, random| {
                let all = run.all_nodes().len();
                let voters = run.some_nodes(random.between(1, all.min(5) as u64) as usize, random);
                let learners = run.some_nodes(all / 2, random).without(voters);
                run.has_spares().then(|| Action::Reconfigure { voters, learners }.into())
            },
        }
    }
}

impl From<Action> for Kind {
    fn from(action: Action) -> Self {
        Self::action(action)
    }
}
