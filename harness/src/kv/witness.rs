//! Where violations and moments are reported.

use std::fmt::Display;

use crate::kernel::{self, Findings, Mark, NodeId, Property};

/// Something that happens on a node, and that is worth counting and aiming faults at. It is the
/// [kernel's](kernel::Moment), with more that can be at stake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Its name among a run's counts.
    pub name: &'static str,
    /// What the node does, to follow its name in a sentence: "is elected".
    pub phrase: &'static str,
    /// How many faults are aimed at it, compared with an ordinary moment's 1.
    pub weight: u8,
    /// What a fault could upset there.
    pub stake: Option<Stake>,
}

/// What hangs in the balance at a moment. It decides which faults are aimed there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stake {
    /// Data is on its way to the disk. Most faults are power cuts.
    Data,
    /// A node gives its vote. Elections are forced, and the voter restarts in the middle of them.
    Vote,
    /// A node is taking charge. One leader after another is cut off there.
    Leadership,
    /// The members are changing. The leader is taken away there, after an order to change them.
    Membership,
}

impl Moment {
    /// An ordinary moment.
    pub const fn new(name: &'static str, phrase: &'static str) -> Self {
        Self { name, phrase, weight: 1, stake: None }
    }

    /// This moment, with something at stake.
    pub const fn risks(self, stake: Stake) -> Self {
        Self { stake: Some(stake), ..self }
    }

    /// This moment, with `weight` times the faults aimed at it.
    pub const fn times(self, weight: u8) -> Self {
        Self { weight, ..self }
    }
}

impl From<Moment> for kernel::Moment {
    fn from(Moment { name, phrase, weight, stake }: Moment) -> Self {
        let moment = Self::new(name, phrase).times(weight);
        if stake == Some(Stake::Data) { moment.risking_data() } else { moment }
    }
}

pub(crate) const SUPERSEDED: Moment = Moment::new("unnoticed-takeovers", "is deposed unawares");

/// Takes what an [`Oracle`](super::Oracle) has to say about the node that is taking a step.
#[derive(Debug, Default)]
pub struct Witness {
    pub(crate) findings: Findings,
    pub(super) moments: Vec<Moment>,
    pub(super) deposed: Option<NodeId>,
}

impl Witness {
    /// Reports that `property` is broken. Only the first report of each is kept.
    pub fn violate(&mut self, property: Property, detail: impl Display) {
        self.findings.violate(property, detail);
    }

    /// The step that is being taken.
    pub fn mark(&self) -> Mark {
        self.findings.mark()
    }

    /// Like [`Self::violate`], and points to earlier steps, as [`Findings::violate_after`] does.
    pub fn violate_after(&mut self, property: Property, detail: impl Display, steps: &[(Mark, &dyn Display)]) {
        self.findings.violate_after(property, detail, steps);
    }

    /// Reports that this node has taken over from `deposed`, which does not know it. A client may then write here and
    /// read there.
    pub fn supersedes(&mut self, deposed: NodeId) {
        self.deposed = Some(deposed);
    }

    /// Counts `moment`, and sets off the fault that has waited longest for it. If neither the system nor its oracle
    /// lists the moment, the run crashes.
    pub fn announce(&mut self, moment: Moment) {
        self.moments.push(moment);
    }
}
