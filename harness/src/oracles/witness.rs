//! Where violations and moments are reported.

use std::collections::VecDeque;
use std::fmt::Display;

use serde::Serialize;

use super::Property;
use crate::{Micros, NodeId};

/// Something that happens on a node, and that is worth counting and aiming faults at.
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

/// The moments that every system has. They come first in a run's list, in this order.
#[derive(Clone, Copy)]
pub(crate) enum BuiltIn {
    Sync,
    Reply,
    Start,
    Late,
    LateSync,
    Superseded,
}

impl BuiltIn {
    pub const ALL: &[Moment] = &[
        Moment::new("syncs", "begins a sync").times(4).risks(Stake::Data),
        Moment::new("replies", "answers a client"),
        Moment::new("starts", "starts").risks(Stake::Data),
        Moment::new("late-deliveries", "gets a late message"),
        Moment::new("late-writes", "begins a sync for a late message").times(3).risks(Stake::Data),
        Moment::new("unnoticed-takeovers", "is deposed unawares"),
    ];
}

/// A broken claim.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    /// The name of the property.
    pub property: &'static str,
    /// What happened.
    pub detail: String,
    /// When.
    pub at: Micros,
    /// The node whose step showed it, if one did.
    #[serde(skip)]
    pub node: Option<NodeId>,
}

/// A moment, how often it came, and the faults that wait for it.
#[derive(Debug)]
struct Watch {
    moment: Moment,
    count: u64,
    waiting: VecDeque<usize>,
}

/// A fault whose moment has come.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trigger {
    /// Its place in the plan.
    pub fault: usize,
    pub subject: NodeId,
}

/// Two nodes that both believe that they are in charge.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rivalry {
    pub current: NodeId,
    pub deposed: NodeId,
}

/// Takes an oracle's findings about the node that is taking a step.
#[derive(Debug)]
pub struct Witness {
    pub(crate) now: Micros,
    pub(crate) node: Option<NodeId>,
    pub(crate) violations: Vec<Violation>,
    pub(crate) triggers: Vec<Trigger>,
    pub(crate) rivalry: Option<Rivalry>,
    /// Whether any of those three has been reported to since the simulator last looked.
    pub(crate) has_news: bool,
    watches: Vec<Watch>,
}

impl Witness {
    pub(crate) fn new(moments: &[Moment]) -> Self {
        let watches = moments.iter().map(|&moment| Watch { moment, count: 0, waiting: VecDeque::new() }).collect();
        Self {
            now: 0,
            node: None,
            violations: Vec::new(),
            triggers: Vec::new(),
            rivalry: None,
            has_news: false,
            watches,
        }
    }

    /// Reports that `property` is broken. Only the first report of each is kept.
    #[cold]
    pub fn violate(&mut self, property: Property, detail: impl Display) {
        self.has_news = true;
        if self.violations.iter().all(|violation| violation.property != property.name) {
            let detail = detail.to_string();
            self.violations.push(Violation { property: property.name, detail, at: self.now, node: self.node });
        }
    }

    /// Reports that this node has taken over from `deposed`, which does not know it. A client may then write here and
    /// read there.
    pub fn supersedes(&mut self, deposed: NodeId) {
        self.has_news = true;
        self.rivalry = self.node.map(|current| Rivalry { current, deposed });
        self.announce_at(BuiltIn::Superseded as usize, Some(deposed));
    }

    /// Counts `moment`, and sets off the fault that has waited longest for it.
    ///
    /// # Panics
    /// If neither the system nor its oracle lists the moment.
    #[inline]
    pub fn announce(&mut self, moment: Moment) {
        self.announce_named(moment.name);
    }

    #[cold]
    fn announce_named(&mut self, name: &str) {
        self.announce_at(self.place(name), self.node);
    }

    /// Spares the simulator's own, frequent moments the search by name.
    #[inline]
    pub(crate) fn announce_built_in(&mut self, moment: BuiltIn) {
        self.announce_at(moment as usize, self.node);
    }

    #[inline]
    fn announce_at(&mut self, place: usize, subject: Option<NodeId>) {
        let watch = &mut self.watches[place];
        watch.count += 1;
        if let Some(subject) = subject
            && let Some(fault) = watch.waiting.pop_front()
        {
            self.has_news = true;
            self.triggers.push(Trigger { fault, subject });
        }
    }

    pub(crate) fn await_moment(&mut self, name: &str, fault: usize) {
        let place = self.place(name);
        self.watches[place].waiting.push_back(fault);
    }

    pub(crate) fn moment(&self, name: &str) -> Moment {
        self.watches[self.place(name)].moment
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.watches.iter().map(|watch| (watch.moment.name, watch.count))
    }

    fn place(&self, name: &str) -> usize {
        let found = self.watches.iter().position(|watch| watch.moment.name == name);
        found.unwrap_or_else(|| panic!("the moment `{name}` is missing from MOMENTS"))
    }
}
