//! Drawing a run's faults. Nothing here knows a protocol or a defect: variety does the work.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::settings::USUAL_DURATION;
use super::{Direction, Fault, Kind, Preset, Settings, Start, TIMEOUT, Target, Technique, Trouble};
use crate::{Breakage, Micros, Moment, NodeId, NodeSet, Random, Simulator, Stake};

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
    Rush,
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

fn order(start: Start, kind: Kind) -> Fault {
    Fault { start, aim: None, lag: 0, target: Target::All, kind, lasts: 0 }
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
        self.choose_families();
        let mut groups = Vec::new();
        let follow_ups = if self.uses(Technique::FollowUps) { self.random.pick(&[0, 100, 300]) } else { 0 };
        let mut add = |schedule: &mut Self, count: u64, draw: &dyn Fn(&mut Self, Start) -> Vec<Fault>| {
            // One in each slice of the run, so that few fall on top of each other.
            let slices = (count * schedule.settings.duration).div_ceil(USUAL_DURATION);
            for slice in 0..slices {
                let start = Start::At(
                    (slice * schedule.settings.duration + schedule.random.below(schedule.settings.duration)) / slices,
                );
                let mut group = draw(schedule, start);
                if schedule.random.chance(follow_ups) {
                    let lag = group[group.len() - 1].lasts;
                    group.push(Fault { lag, ..order(Start::Chained, Kind::Checkup(None)) });
                }
                groups.push(group);
            }
        };
        let count = if self.moments.is_empty() { self.random.spread(12, 48) } else { self.random.below(6) };
        add(self, count, &|schedule, start| schedule.chain(start, None));
        let count = if self.uses(Technique::Takeovers) { self.random.between(5, 12) } else { 0 };
        add(self, count, &Self::takeover);
        let has_steps = self.moments.iter().any(|moment| moment.stake == Some(Stake::Leadership));
        let count = if has_steps && self.uses(Technique::Successions) { self.random.pick(&[0, 2, 4]) } else { 0 };
        add(self, count, &Self::succession);
        // Each moment is spared in some seeds and hit again and again in others. Faults that wait for a rare one pile
        // up, and then strike its next occurrences in a row.
        // Some seeds are gentle throughout, since a long story needs time without a new fault.
        let intensity = self.random.pick(&[1, 5, 5]);
        for moment in self.moments.clone() {
            let eighths = self.random.pick(&[0, 0, 0, 1, 2, 5]) * u64::from(moment.weight) * intensity;
            let count = (eighths + self.random.below(8)) / 8;
            add(self, count, &|schedule, start| schedule.chain(start, Some(moment)));
        }
        let count = if self.settings.spares > 0 { self.random.between(4, 12) } else { 0 };
        add(self, count, &Self::reconfiguration);
        let count = if simulator.transfers { self.random.pick(&[0, 0, 2, 8]) } else { 0 };
        add(self, count, &|schedule, start| vec![order(start, Kind::Transfer(schedule.node()))]);
        let count = if self.uses(Technique::Checkups) { self.random.below(4) } else { 0 };
        add(self, count, &|schedule, start| {
            let breakage = Breakage::draw(&mut schedule.random).filter(|_| schedule.random.one_in(2));
            vec![order(start, Kind::Checkup(breakage))]
        });
        groups.sort_by_key(|group| group[0].start);
        groups.into_iter().flatten().collect()
    }

    /// A fault, and those chained to it.
    fn chain(&mut self, start: Start, aim: Option<Moment>) -> Vec<Fault> {
        let mut chain = vec![self.fault(start, aim)];
        if aim.is_some_and(|moment| moment.stake == Some(Stake::Data))
            && self.uses(Technique::Stalls)
            && self.random.one_in(3)
        {
            let lasts = self.random.spread(TIMEOUT / 2, 2 * TIMEOUT);
            let stall = Fault { lag: 0, target: Target::Subject, kind: Kind::StallDisk, lasts, ..chain[0].clone() };
            let (lag, kind) = (self.random.below(lasts), self.random.pick(&[Kind::Crash, Kind::Kill]));
            let lasts = self.lasts(Family::Crash, true);
            return vec![stall, Fault { start: Start::Chained, aim: None, lag, target: Target::Subject, kind, lasts }];
        }
        while aim.is_some() && self.uses(Technique::Chains) && self.random.one_in(2) {
            let next = match self.random.below(4) {
                0 => self.second_blow(),
                1 => {
                    let weighted = self.moments.iter().flat_map(|&moment| repeat_n(moment, moment.weight.into()));
                    let aim = self.random.among(weighted);
                    self.fault(Start::Chained, aim)
                }
                // The same again, at the next such moment.
                _ => Fault { start: Start::Chained, ..chain[0].clone() },
            };
            chain.push(next);
        }
        chain
    }

    /// Strikes the same node while the fault before still tells.
    fn second_blow(&mut self) -> Fault {
        Fault { lag: self.random.below(TIMEOUT), target: Target::Subject, ..self.fault(Start::Chained, None) }
    }

    /// Takes the leader away for long enough that another takes over. Most of a protocol runs only then.
    fn takeover(&mut self, start: Start) -> Vec<Fault> {
        let lasts = self.random.between(5 * TIMEOUT / 2, 6 * TIMEOUT);
        let first = |kind| Fault { start, aim: None, lag: 0, target: Target::Leader, kind, lasts };
        let isolate = Kind::Links(Trouble::Cut, Direction::Both);
        match self.random.below(9) {
            0 => vec![Fault { lasts: self.lasts(Family::Crash, false), ..first(Kind::Crash) }],
            1 | 2 => vec![first(Kind::Pause)],
            3 => vec![first(self.kind(Family::Partition))],
            // It stops hearing before it falls silent, and hears the old news in the end.
            4 | 5 if self.uses(Technique::LateMessages) => {
                let (lag, hold) = (self.random.below(TIMEOUT), Kind::Links(Trouble::Hold, Direction::Inbound));
                vec![first(hold), Fault { start: Start::Chained, lag, target: Target::Subject, ..first(isolate) }]
            }
            // Only one node loses it. With no writes to fall behind on, that node can win.
            6 => {
                let cut = Kind::CutLink(self.node(), self.direction(&[Direction::Both, Direction::Outbound]));
                vec![first(Kind::Quiet), Fault { start: Start::Chained, ..first(cut) }]
            }
            _ => vec![first(isolate)],
        }
    }

    /// Exiles the leader, and then each next one as it takes charge. The logs that this leaves differ in every way.
    fn succession(&mut self, start: Start) -> Vec<Fault> {
        let first = Fault { start, aim: None, lag: 0, target: Target::Leader, kind: Kind::Exile, lasts: 6 * TIMEOUT };
        let mut chain = vec![first.clone()];
        for _ in 0..self.random.between(2, 5) {
            let (aim, lag) = (self.aim_at(Stake::Leadership), self.lag());
            chain.push(Fault { start: Start::Chained, aim, lag, target: Target::Subject, ..first.clone() });
        }
        chain
    }

    /// All new members at once, or one node after another. Often the leader goes while the change is under way.
    fn reconfiguration(&mut self, start: Start) -> Vec<Fault> {
        let mut chain = Vec::new();
        let mut start = start;
        if self.uses(Technique::Rushes) && self.random.one_in(2) {
            chain.push(Fault { lasts: 2 * self.round_trip(), ..order(start, Kind::Rush) });
            start = Start::Chained;
        }
        if self.random.one_in(2) {
            let all = self.settings.all_nodes().len();
            let size = self.random.between(1, all.min(5) as u64) as usize;
            let voters = self.some_nodes(size);
            chain.push(order(start, Kind::Reconfigure { voters, learners: self.some_nodes(all / 2).without(voters) }));
        } else {
            chain.push(order(start, Kind::Toggle(self.node())));
            while self.random.one_in(2) {
                chain.push(Fault { lag: self.lag(), ..order(Start::Chained, Kind::Toggle(self.node())) });
            }
        }
        if self.uses(Technique::Takeovers) && self.random.one_in(2) {
            let aim = self.aim_at(Stake::Membership).filter(|_| self.random.one_in(2));
            let lag = self.random.below(if aim.is_some() { self.round_trip() } else { 2 * self.round_trip() });
            let mut takeover = self.takeover(Start::Chained);
            (takeover[0].aim, takeover[0].lag) = (aim, lag);
            chain.append(&mut takeover);
        }
        chain
    }

    /// Each seed leaves out about half of the families: with all at once, they get in each other's way.
    fn choose_families(&mut self) {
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

    fn fault(&mut self, start: Start, aim: Option<Moment>) -> Fault {
        let at_risk = aim.is_some_and(|moment| moment.stake == Some(Stake::Data)) && !self.random.one_in(3);
        let family = if at_risk {
            self.random.pick(&[Family::Crash, Family::Crash, Family::Crash, Family::Crash, Family::Kill])
        } else {
            self.random.pick(&self.families)
        };
        let lag = if aim.is_some() { self.lag() } else { 0 };
        let aim = aim.map(|moment| moment.name.into());
        let target = match self.random.below(10) {
            _ if family == Family::PowerLoss => Target::All,
            0..=6 => Target::Subject,
            7 => Target::Leader,
            8 if !at_risk && matches!(family, Family::Crash | Family::Pause | Family::StallDisk) => Target::Others,
            8 => Target::Subject,
            _ => Target::Node(self.node()),
        };
        Fault { start, aim, lag, target, kind: self.kind(family), lasts: self.lasts(family, at_risk) }
    }

    fn aim_at(&mut self, stake: Stake) -> Option<Cow<'static, str>> {
        self.random
            .among(self.moments.iter().filter(|moment| moment.stake == Some(stake)))
            .map(|moment| moment.name.into())
    }

    /// At once, within the sync that the moment began, or within the round trip that it began.
    fn lag(&mut self) -> Micros {
        let window = self.random.pick(&[0, 0, self.settings.hosts.fsync.max, self.round_trip()]);
        self.random.below(window)
    }

    fn round_trip(&self) -> Micros {
        self.settings.hosts.fsync.max + 2 * self.settings.network.latency.max
    }

    fn lasts(&mut self, family: Family, at_risk: bool) -> Micros {
        let restarts = matches!(family, Family::Crash | Family::Kill | Family::PowerLoss);
        if restarts && self.uses(Technique::FastRestarts) && self.random.chance(if at_risk { 850 } else { 400 }) {
            self.random.spread(100, self.settings.network.latency.max)
        } else {
            self.random.spread(TIMEOUT, 4 * TIMEOUT)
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
            Family::Rush => Kind::Rush,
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
