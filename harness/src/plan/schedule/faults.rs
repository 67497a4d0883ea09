//! Drawing one fault.

use std::iter::repeat_n;

use super::Schedule;
use crate::plan::{Calls, Direction, Fault, Kind, TIMEOUT, Target, Technique, Trouble};
use crate::{Micros, Moment, NodeId, NodeSet, Stake};

/// A kind of fault, before its details are drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Crash,
    Kill,
    PowerLoss,
    Pause,
    StallDisk,
    Isolate,
    OneWayCut,
    Partition,
    CutLink,
    Slow,
    Hold,
    Quiet,
    Rush,
}

impl Schedule<'_> {
    /// Each seed leaves out about half of the families: with all at once, they get in each other's way.
    pub(super) fn choose_families(&mut self) {
        use Family::*;
        let weighted = [
            (Crash, 5),
            (Kill, 2),
            (PowerLoss, 1),
            (Pause, 1),
            (StallDisk, 2),
            (Isolate, 6),
            (OneWayCut, 3),
            (Partition, 3),
            (CutLink, 1),
            (Slow, 1),
            (Hold, if self.uses(Technique::LateMessages) { 2 } else { 0 }),
            (Quiet, 1),
            (Rush, if self.uses(Technique::Rushes) { 1 } else { 0 }),
        ];
        while self.families.is_empty() {
            for (family, weight) in weighted {
                if self.random.one_in(2) {
                    self.families.extend(repeat_n(family, weight));
                }
            }
        }
    }

    pub(super) fn fault(&mut self, aim: Option<Moment>) -> Fault {
        let at_risk = aim.is_some_and(|moment| moment.stake == Some(Stake::Data)) && !self.random.one_in(3);
        let family = if at_risk {
            self.random.pick(&[Family::Crash, Family::Crash, Family::Crash, Family::Crash, Family::Kill])
        } else {
            self.random.pick(&self.families)
        };
        let lag = if aim.is_some() { self.lag() } else { 0 };
        let target = match self.random.below(10) {
            _ if family == Family::PowerLoss => Target::All,
            0..=6 => Target::Subject,
            7 => Target::Leader,
            8 if !at_risk && matches!(family, Family::Crash | Family::Pause | Family::StallDisk) => Target::Others,
            8 => Target::Subject,
            _ => Target::Node(self.node()),
        };
        Fault::new(target, self.kind(family), self.lasts(family, at_risk)).aimed(aim).after(lag)
    }

    /// At once, within the sync that the moment began, or within the round trip that it began.
    pub(super) fn lag(&mut self) -> Micros {
        let window = self.random.pick(&[0, 0, self.settings.hosts.fsync.max, self.round_trip()]);
        self.random.below(window)
    }

    pub(super) fn round_trip(&self) -> Micros {
        self.settings.hosts.fsync.max + 2 * self.settings.network.latency.max
    }

    pub(super) fn lasts(&mut self, family: Family, at_risk: bool) -> Micros {
        let restarts = matches!(family, Family::Crash | Family::Kill | Family::PowerLoss);
        if restarts && self.uses(Technique::FastRestarts) && self.random.chance(if at_risk { 850 } else { 400 }) {
            self.random.spread(100, self.settings.network.latency.max)
        } else {
            self.random.spread(TIMEOUT, 4 * TIMEOUT)
        }
    }

    pub(super) fn kind(&mut self, family: Family) -> Kind {
        match family {
            Family::Crash | Family::PowerLoss => Kind::Crash,
            Family::Kill => Kind::Kill,
            Family::Pause => Kind::Pause,
            Family::StallDisk => Kind::StallDisk,
            Family::Isolate => Kind::Links(Trouble::Cut, Direction::Both),
            Family::OneWayCut => {
                Kind::Links(Trouble::Cut, self.random.pick(&[Direction::Inbound, Direction::Outbound]))
            }
            Family::Partition => Kind::Partition(self.some_nodes(self.settings.all_nodes().len() / 2)),
            Family::CutLink => Kind::CutLink(self.node(), self.direction()),
            Family::Slow => Kind::Links(Trouble::Slow(self.random.spread(TIMEOUT / 8, TIMEOUT)), self.direction()),
            Family::Hold => Kind::Links(Trouble::Hold, self.direction()),
            Family::Quiet => Kind::Quiet,
            Family::Rush => Kind::Rush(self.random.pick(&[Calls::Reads, Calls::Writes])),
        }
    }

    fn direction(&mut self) -> Direction {
        self.random.pick(&[Direction::Both, Direction::Inbound, Direction::Outbound])
    }

    pub(super) fn node(&mut self) -> NodeId {
        NodeId(self.random.below(self.settings.all_nodes().len() as u64) as u8)
    }

    /// Up to `count` nodes, and at least one unless that is 0.
    pub(super) fn some_nodes(&mut self, count: usize) -> NodeSet {
        (0..count).map(|_| self.node()).collect()
    }
}
