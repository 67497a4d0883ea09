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
}

impl Moment {
    pub(crate) const SYNC: Self = Self { name: "syncs", phrase: "begins a sync" };
    pub(crate) const REPLY: Self = Self { name: "replies", phrase: "answers a client" };
    pub(crate) const START: Self = Self { name: "starts", phrase: "starts" };
    pub(crate) const BUILT_IN: &[Self] = &[Self::SYNC, Self::REPLY, Self::START];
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

/// Takes an oracle's findings about the node that is taking a step.
#[derive(Debug)]
pub struct Witness {
    pub(crate) now: Micros,
    pub(crate) node: Option<NodeId>,
    pub(crate) violations: Vec<Violation>,
    pub(crate) triggers: Vec<Trigger>,
    watches: Vec<Watch>,
}

impl Witness {
    pub(crate) fn new(moments: impl Iterator<Item = Moment>) -> Self {
        let watches = moments.map(|moment| Watch { moment, count: 0, waiting: VecDeque::new() }).collect();
        Self { now: 0, node: None, violations: Vec::new(), triggers: Vec::new(), watches }
    }

    /// Reports that `property` is broken. Only the first report of each is kept.
    #[cold]
    pub fn violate(&mut self, property: Property, detail: impl Display) {
        if self.violations.iter().all(|violation| violation.property != property.name) {
            let detail = detail.to_string();
            self.violations.push(Violation { property: property.name, detail, at: self.now, node: self.node });
        }
    }

    /// Counts `moment`, and sets off the fault that has waited longest for it.
    ///
    /// # Panics
    /// If neither the system nor its oracle lists the moment.
    pub fn announce(&mut self, moment: Moment) {
        let subject = self.node;
        let watch = self.watch(moment.name);
        watch.count += 1;
        if let Some(subject) = subject
            && let Some(fault) = watch.waiting.pop_front()
        {
            self.triggers.push(Trigger { fault, subject });
        }
    }

    pub(crate) fn await_moment(&mut self, name: &str, fault: usize) {
        self.watch(name).waiting.push_back(fault);
    }

    pub(crate) fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.watches.iter().map(|watch| (watch.moment.name, watch.count))
    }

    fn watch(&mut self, name: &str) -> &mut Watch {
        let found = self.watches.iter_mut().find(|watch| watch.moment.name == name);
        found.unwrap_or_else(|| panic!("the moment `{name}` is missing from MOMENTS"))
    }
}
