//! Drawing a run's faults. Nothing here knows a protocol or a defect: variety does the work.

use super::{Direction, Fault, Kind, Preset, Settings, Start, TIMEOUT, Target, Technique, Trouble};
use crate::{Micros, Moment, NodeId, NodeSet, Random, System, oracles};

/// A kind of fault, before its details are drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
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
    Reconfigure,
    Transfer,
}

pub(super) fn draw<S: System>(
    preset: Preset,
    without: &[Technique],
    settings: &Settings,
    random: Random,
) -> Vec<Fault> {
    let moments = if preset == Preset::Aimed { oracles::moments::<S>().collect() } else { Vec::new() };
    let mut schedule = Schedule { settings, without, moments, families: Vec::new(), random };
    if preset == Preset::Classic { schedule.uniform() } else { schedule.varied::<S>() }
}

struct Schedule<'a> {
    settings: &'a Settings,
    without: &'a [Technique],
    /// What this seed aims at. Repeats make one likelier.
    moments: Vec<Moment>,
    /// What this seed injects, likewise.
    families: Vec<Family>,
    random: Random,
}

impl Schedule<'_> {
    fn uniform(&mut self) -> Vec<Fault> {
        use Family::*;
        let mut faults = Vec::new();
        let mut at = self.random.between(80_000, 400_000);
        while at < self.settings.duration {
            let family = self.random.pick(&[Crash, Crash, Isolate, Partition, OneWayCut, Slow]);
            let (target, kind) = (Target::Node(self.node()), self.kind(family));
            let lasts = self.random.between(20_000, 600_000);
            faults.push(Fault { start: Start::At(at), aim: None, lag: 0, target, kind, lasts });
            at += self.random.between(80_000, 400_000);
        }
        faults
    }

    fn varied<S: System>(&mut self) -> Vec<Fault> {
        self.choose_families::<S>();
        self.choose_moments();
        let gap = self.random.spread(TIMEOUT, 4 * TIMEOUT);
        let mut faults = Vec::new();
        let mut at = self.random.below(2 * gap);
        while at < self.settings.duration {
            faults.push(self.fault(Start::At(at)));
            while !self.moments.is_empty() && self.uses(Technique::Chains) && self.random.one_in(3) {
                faults.push(self.fault(Start::Chained));
            }
            at += self.random.below(2 * gap);
        }
        faults
    }

    /// Each seed leaves out about half of the families: with all at once, they get in each other's way.
    fn choose_families<S: System>(&mut self) {
        use Family::*;
        let weighted = [
            (Crash, 6),
            (Kill, 2),
            (PowerLoss, 2),
            (Pause, 2),
            (StallDisk, 2),
            (Isolate, 5),
            (OneWayCut, 2),
            (Partition, 3),
            (CutLink, 2),
            (Slow, 2),
            (Hold, if self.uses(Technique::LateMessages) { 3 } else { 0 }),
            (Quiet, 1),
            (Transfer, if S::TRANSFERS { 3 } else { 0 }),
        ];
        while self.families.is_empty() {
            for (family, weight) in weighted {
                if self.random.one_in(2) {
                    self.families.extend(std::iter::repeat_n(family, weight));
                }
            }
        }
        if self.settings.spares > 0 {
            self.families.extend(std::iter::repeat_n(Reconfigure, self.families.len().div_ceil(2)));
        }
    }

    fn choose_moments(&mut self) {
        if !self.moments.is_empty() {
            let count = self.random.between(2, 6);
            self.moments = (0..count).map(|_| self.random.pick(&self.moments)).collect();
        }
    }

    fn fault(&mut self, start: Start) -> Fault {
        let family = self.random.pick(&self.families);
        let aimed = !self.moments.is_empty() && (start == Start::Chained || !self.random.one_in(3));
        let aim = aimed.then(|| self.random.pick(&self.moments).name.into());
        let lag = if aimed { self.lag() } else { 0 };
        let target = match self.random.below(10) {
            _ if family == Family::PowerLoss => Target::All,
            0..=5 => Target::Subject,
            6 => Target::Leader,
            7 if matches!(family, Family::Crash | Family::Pause | Family::StallDisk) => Target::Others,
            _ => Target::Node(self.node()),
        };
        Fault { start, aim, lag, target, kind: self.kind(family), lasts: self.lasts(family) }
    }

    /// At once, within the sync that the moment began, or within the round trip that it began.
    fn lag(&mut self) -> Micros {
        let (fsync, latency) = (self.settings.hosts.fsync.max, self.settings.network.latency.max);
        let window = self.random.pick(&[0, 0, fsync, fsync + 2 * latency]);
        self.random.below(window)
    }

    fn lasts(&mut self, family: Family) -> Micros {
        let restarts = matches!(family, Family::Crash | Family::Kill | Family::PowerLoss);
        if restarts && self.uses(Technique::FastRestarts) && self.random.one_in(2) {
            self.random.spread(100, self.settings.network.latency.max)
        } else {
            self.random.spread(TIMEOUT / 2, 5 * TIMEOUT)
        }
    }

    fn kind(&mut self, family: Family) -> Kind {
        match family {
            Family::Crash | Family::PowerLoss => Kind::Crash,
            Family::Kill => Kind::Kill,
            Family::Pause => Kind::Pause,
            Family::StallDisk => Kind::StallDisk,
            Family::Isolate => Kind::Links(Trouble::Cut, Direction::Both),
            Family::OneWayCut => Kind::Links(Trouble::Cut, self.direction(&[Direction::Inbound, Direction::Outbound])),
            Family::Partition => Kind::Partition(self.some_nodes(self.settings.all_nodes().len() / 2)),
            Family::CutLink => Kind::CutLink(self.node(), self.any_direction()),
            Family::Slow => Kind::Links(Trouble::Slow(self.random.spread(TIMEOUT / 8, TIMEOUT)), self.any_direction()),
            Family::Hold => Kind::Links(Trouble::Hold, self.any_direction()),
            Family::Quiet => Kind::Quiet,
            Family::Reconfigure => {
                let all = self.settings.all_nodes().len();
                let size = self.random.between(1, all.min(5) as u64) as usize;
                let voters = self.some_nodes(size);
                Kind::Reconfigure { voters, learners: self.some_nodes(all / 2).without(voters) }
            }
            Family::Transfer => Kind::Transfer(self.node()),
        }
    }

    fn any_direction(&mut self) -> Direction {
        self.direction(&[Direction::Both, Direction::Inbound, Direction::Outbound])
    }

    fn direction(&mut self, choices: &[Direction]) -> Direction {
        let drawn = self.random.pick(choices);
        if self.uses(Technique::OneSided) { drawn } else { Direction::Both }
    }

    fn node(&mut self) -> NodeId {
        NodeId(self.random.below(self.settings.all_nodes().len() as u64) as u8)
    }

    /// Up to `count` nodes, and at least one unless that is 0.
    fn some_nodes(&mut self, count: usize) -> NodeSet {
        (0..count).map(|_| self.node()).collect()
    }

    fn uses(&self, technique: Technique) -> bool {
        !self.without.contains(&technique)
    }
}
