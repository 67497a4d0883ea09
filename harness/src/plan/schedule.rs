//! Drawing a run's faults. Nothing here knows a protocol or a defect: variety does the work.

use super::settings::USUAL_DURATION;
use super::{Direction, Fault, Kind, Preset, Settings, Start, TIMEOUT, Target, Technique, Trouble};
use crate::{Breakage, Micros, Moment, NodeId, NodeSet, Random, Simulator};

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

pub(super) fn draw(
    simulator: &Simulator,
    preset: Preset,
    without: &[Technique],
    settings: &Settings,
    random: Random,
) -> Vec<Fault> {
    let moments = if preset == Preset::Aimed { simulator.moments.clone() } else { Vec::new() };
    let mut schedule = Schedule { settings, without, moments, families: Vec::new(), random };
    if preset == Preset::Classic { schedule.uniform() } else { schedule.varied(simulator) }
}

struct Schedule<'a> {
    settings: &'a Settings,
    without: &'a [Technique],
    /// What faults may aim at.
    moments: Vec<Moment>,
    /// What this seed injects. Repeats make one likelier.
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

    fn varied(&mut self, simulator: &Simulator) -> Vec<Fault> {
        self.choose_families(simulator);
        let mut groups = Vec::new();
        let timed = if self.moments.is_empty() { self.random.spread(12, 48) } else { self.random.spread(4, 16) };
        for _ in 0..self.scaled(timed) {
            groups.push(self.group(None));
        }
        // Each moment is spared in some seeds and hit again and again in others. Faults that wait for a rare one pile
        // up, and then strike its next occurrences in a row.
        for moment in self.moments.clone() {
            let count = self.random.pick(&[0, 0, 0, 1, 2, 4]) * u64::from(moment.weight);
            for _ in 0..self.scaled(count) {
                groups.push(self.group(Some(moment)));
            }
        }
        let checkups = if self.uses(Technique::Checkups) { self.random.below(4) } else { 0 };
        for _ in 0..self.scaled(checkups) {
            let (start, kind) =
                (self.some_time(), Kind::Checkup(Breakage::draw(&mut self.random).filter(|_| self.random.one_in(2))));
            groups.push(vec![Fault { start, aim: None, lag: 0, target: Target::All, kind, lasts: 0 }]);
        }
        groups.sort_by_key(|group| group[0].start);
        groups.into_iter().flatten().collect()
    }

    /// A count for a run of the usual length, fitted to this one.
    fn scaled(&self, count: u64) -> u64 {
        (count * self.settings.duration).div_ceil(USUAL_DURATION)
    }

    fn some_time(&mut self) -> Start {
        Start::At(self.random.below(self.settings.duration))
    }

    /// A fault, and those chained to it.
    fn group(&mut self, aim: Option<Moment>) -> Vec<Fault> {
        let start = self.some_time();
        let mut group = vec![self.fault(start, aim)];
        // An operator who replaces nodes does so in a row.
        while matches!(group[0].kind, Kind::Toggle(_)) && self.random.one_in(2) {
            let (kind, lag) = (Kind::Toggle(self.node()), self.lag());
            group.push(Fault { start: Start::Chained, aim: None, lag, kind, ..group[0] });
        }
        while !self.moments.is_empty() && self.uses(Technique::Chains) && self.random.one_in(4) {
            let weighted = self.moments.iter().flat_map(|&moment| std::iter::repeat_n(moment, moment.weight.into()));
            let aim = self.random.among(weighted);
            group.push(self.fault(Start::Chained, aim));
        }
        group
    }

    /// Each seed leaves out about half of the families: with all at once, they get in each other's way.
    fn choose_families(&mut self, simulator: &Simulator) {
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
            (Transfer, if simulator.transfers { 3 } else { 0 }),
        ];
        while self.families.is_empty() {
            for (family, weight) in weighted {
                if self.random.one_in(2) {
                    self.families.extend(std::iter::repeat_n(family, weight));
                }
            }
        }
        if self.settings.spares > 0 {
            self.families.extend(std::iter::repeat_n(Reconfigure, self.families.len().div_ceil(3)));
        }
    }

    fn fault(&mut self, start: Start, aim: Option<Moment>) -> Fault {
        let family = self.random.pick(&self.families);
        let lag = if aim.is_some() { self.lag() } else { 0 };
        let aim = aim.map(|moment| moment.name.into());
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
            Family::Reconfigure if self.random.one_in(2) => Kind::Toggle(self.node()),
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
