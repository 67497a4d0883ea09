//! One planned fault. As in the simulator, it names its time and its victim by role.

use std::time::Duration;

use harness::kernel::{Direction, Target};
use harness::{NodeId, NodeSet};

use crate::disk::{Failure, Loss};
use crate::moments::Moment;
use crate::network::Cut;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Its place among all faults of the plan, from 1.
    pub number: usize,
    /// Once the fault before it in its story has struck, it waits for this moment.
    pub aim: Option<Moment>,
    /// It then waits this much longer.
    pub lag: Duration,
    pub target: Target,
    pub kind: Kind,
    pub lasts: Duration,
    /// How it cuts links, if it does.
    pub cut: Cut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Kill,
    Stop,
    Pause,
    Power(Loss),
    Disk(Failure),
    /// The links between the target and all other nodes are cut.
    Isolate(Direction),
    /// The target is isolated, and the node that was exiled before it comes back.
    Exile,
    /// The target and these nodes are cut off from the rest.
    Partition(NodeSet),
    /// Each node of the target is cut off from every other.
    Scatter,
    /// The link between the target and one peer is cut.
    CutLink(NodeId),
    /// The target's packets are delayed by up to so long, each by its own time.
    Slow(Duration, Direction),
    /// No fault, but the command of this name in `[orders]`.
    Order(String),
}

impl Fault {
    /// A fault that strikes with the one before it.
    pub fn new(target: Target, kind: Kind, lasts: Duration) -> Self {
        Self { number: 0, aim: None, lag: Duration::ZERO, target, kind, lasts, cut: Cut::Drop }
    }

    pub fn aimed(self, moment: impl Into<Option<Moment>>) -> Self {
        Self { aim: moment.into(), ..self }
    }

    pub fn after(self, lag: Duration) -> Self {
        Self { lag, ..self }
    }
}

impl Kind {
    /// Its name among the counts of a trial.
    pub fn counter(&self) -> String {
        let fault = match self {
            Self::Kill => "kill",
            Self::Stop => "stop",
            Self::Pause => "pause",
            Self::Power(_) => "power",
            Self::Disk(_) => "disk",
            Self::Isolate(_) | Self::Exile | Self::Partition(_) | Self::Scatter | Self::CutLink(_) => "partition",
            Self::Slow(..) => "slow",
            Self::Order(name) => return format!("order.{name}"),
        };
        format!("fault.{fault}")
    }

    /// Whether a victim that is down stays so while the fault lasts.
    pub fn keeps_down(&self) -> bool {
        matches!(self, Self::Kill | Self::Stop | Self::Power(_) | Self::Disk(_))
    }
}
