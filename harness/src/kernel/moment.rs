//! Things that happen on a node, and the faults that wait for them.

use std::collections::VecDeque;

use super::address::{NodeId, NodeSet};

/// Something that happens on a node, and that is worth counting and aiming faults at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moment {
    /// Its name among a run's counts.
    pub name: &'static str,
    /// What the node does, to follow its name in a sentence: "begins a sync".
    pub phrase: &'static str,
    /// How many faults are aimed at it, compared with an ordinary moment's 1.
    pub weight: u8,
    /// What a fault could upset there.
    pub stake: Option<Stake>,
}

/// What hangs in the balance at a moment. It decides which stories of faults are aimed there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stake {
    /// Data is on its way to the disk. Most faults are power cuts.
    Data,
    /// A node gives its vote. It restarts there, after the leader has been taken away.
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

/// A node begins a sync. Every system has this moment.
pub const SYNC: Moment = Moment::new("syncs", "begins a sync").times(4).risks(Stake::Data);
pub const REPLY: Moment = Moment::new("replies", "answers a client");
pub const START: Moment = Moment::new("starts", "starts").risks(Stake::Data);
pub const LATE: Moment = Moment::new("late-deliveries", "gets a late message");
pub const LATE_SYNC: Moment =
    Moment::new("late-writes", "begins a sync for a late message").times(3).risks(Stake::Data);

/// The moments that every system has.
pub const BUILT_IN: &[Moment] = &[SYNC, REPLY, START, LATE, LATE_SYNC];

/// A fault whose moment has come.
#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    /// Its place in the plan.
    pub fault: usize,
    pub subject: NodeId,
}

#[derive(Debug)]
struct Watch {
    moment: Moment,
    count: u64,
    /// The faults, each with the nodes whose moment it waits for.
    waiting: VecDeque<(usize, NodeSet)>,
}

/// Counts a run's moments, and sets off the faults that wait for them.
#[derive(Debug)]
pub struct Moments {
    watches: Vec<Watch>,
    pub(super) triggers: Vec<Trigger>,
}

impl Moments {
    pub(super) fn new(moments: &[Moment]) -> Self {
        let watches = moments.iter().map(|&moment| Watch { moment, count: 0, waiting: VecDeque::new() }).collect();
        Self { watches, triggers: Vec::new() }
    }

    /// Counts `moment`, and sets off the fault that has waited longest for it, with `subject` as its subject.
    ///
    /// # Panics
    /// If none of the protocol, the oracle and the workload lists the moment.
    pub fn announce(&mut self, moment: Moment, subject: NodeId) {
        let watch = self.watch(moment.name);
        watch.count += 1;
        let first = watch.waiting.iter().position(|(_, nodes)| nodes.contains(subject));
        if let Some((fault, _)) = first.and_then(|at| watch.waiting.remove(at)) {
            self.triggers.push(Trigger { fault, subject });
        }
    }

    pub(super) fn wait_for(&mut self, name: &str, nodes: NodeSet, fault: usize) {
        self.watch(name).waiting.push_back((fault, nodes));
    }

    pub(super) fn phrase(&mut self, name: &str) -> &'static str {
        self.watch(name).moment.phrase
    }

    pub(super) fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.watches.iter().map(|watch| (watch.moment.name, watch.count))
    }

    fn watch(&mut self, name: &str) -> &mut Watch {
        let found = self.watches.iter_mut().find(|watch| watch.moment.name == name);
        found.unwrap_or_else(|| panic!("the moment `{name}` is missing from MOMENTS"))
    }
}
