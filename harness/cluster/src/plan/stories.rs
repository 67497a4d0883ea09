//! Draws a trial's faults, in stories of a few that are chained. Nothing here knows a system or a defect.

use std::time::Duration;

use harness::kernel::{Direction, Target};
use harness::{NodeId, Random};

use super::fault::{Fault, Kind};
use crate::config::{Config, FaultKind};
use crate::disk::{Failure, Loss};
use crate::moments::Moment;
use crate::network::Cut;

/// Those at which a disk has something to lose. Repeats make one likelier.
const DISK_MOMENTS: [Moment; 4] = [Moment::Write, Moment::Sync, Moment::Sync, Moment::Rename];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Story {
    /// Whether it waits until the earlier faults are over and a write has succeeded since. If not, it may overlap them.
    pub awaits_recovery: bool,
    /// How long after that, or after the start of the story before it, it begins.
    pub delay: Duration,
    /// Its subject, if neither a moment nor a leader gives it one.
    pub anchor: NodeId,
    pub faults: Vec<Fault>,
}

impl Story {
    /// Whether it strikes a sound cluster, and its first fault lasts until the other nodes have taken a write.
    pub fn is_checkup(&self) -> bool {
        self.faults.first().is_some_and(|fault| fault.lasts == Duration::MAX)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Theme {
    /// Any fault on any nodes.
    Single,
    /// All nodes lose power in the midst of their work.
    Blackout,
    /// Two faults on the leader at once.
    Takeover,
    /// A fault on one new leader after another.
    Succession,
    /// A node falls behind, and the leader is struck as it returns.
    Relay,
    /// A node goes down again while it recovers.
    Relapse,
    /// A fault that waits for a rare moment, while other stories go on.
    Ambush,
    /// An order, which a fault may hinder.
    Order,
    /// The other nodes must get by without one, though they may at first not reach each other.
    Checkup,
}

pub(super) struct Author<'a> {
    config: &'a Config,
    random: Random,
    /// What this seed injects where a story can do with any fault.
    kinds: Vec<FaultKind>,
}

impl<'a> Author<'a> {
    pub fn new(config: &'a Config, random: Random) -> Self {
        let mut author = Self { config, random, kinds: config.faults.clone() };
        author.kinds.retain(|&kind| kind != FaultKind::Partition || config.nodes.0 > 1);
        // A seed that keeps to a few kinds of fault has more of each.
        let chosen: Vec<_> = author.kinds.iter().copied().filter(|_| !author.random.one_in(3)).collect();
        if !chosen.is_empty() {
            author.kinds = chosen;
        }
        author
    }

    /// Most are of one theme, so that a seed which has failed is likely to fail again. A budget is only a few dozen
    /// seeds, so the themes take turns, and none is left out by chance.
    pub fn stories(mut self, seed: u64) -> Vec<Story> {
        let themes = self.themes();
        let mut stories = Vec::new();
        let mut least_time = Duration::ZERO;
        while least_time < self.config.duration.0 && !themes.is_empty() {
            let main_theme = themes[(seed % themes.len() as u64) as usize];
            let mut theme = if self.random.one_in(3) { self.random.pick(&themes) } else { main_theme };
            // The first story is sure to strike.
            if stories.is_empty() && !self.kinds.is_empty() && matches!(theme, Theme::Ambush | Theme::Order) {
                theme = Theme::Single;
            }
            // Mostly the cluster gets time to do work that the next fault can undo.
            let awaits_recovery = stories.is_empty() || theme == Theme::Checkup || !self.random.one_in(3);
            let delay = self.time(10, 100);
            least_time += delay;
            stories.push(Story { awaits_recovery, delay, anchor: self.node(), faults: self.faults(theme) });
        }
        for (number, fault) in (1..).zip(stories.iter_mut().flat_map(|story| &mut story.faults)) {
            fault.number = number;
            fault.cut = self.random.pick(&[Cut::Hold, Cut::Drop, Cut::Reset]);
        }
        stories
    }

    /// Those that suit this cluster.
    fn themes(&self) -> Vec<Theme> {
        let config = self.config;
        let has_faults = !self.kinds.is_empty();
        let has_peers = has_faults && config.nodes.0 > 1;
        let all = [
            (Theme::Single, has_faults),
            (Theme::Blackout, self.may(FaultKind::Power)),
            (Theme::Takeover, has_peers),
            (Theme::Checkup, !self.tolerated().is_empty()),
            (Theme::Succession, has_peers && config.has_status()),
            (Theme::Relay, has_peers),
            (Theme::Relapse, !self.restarts().is_empty()),
            (Theme::Ambush, has_faults && !config.moments.is_empty()),
            (Theme::Order, !config.orders.is_empty()),
        ];
        all.into_iter().filter(|(_, suits)| *suits).map(|(theme, _)| theme).collect()
    }

    fn faults(&mut self, theme: Theme) -> Vec<Fault> {
        match theme {
            Theme::Single => vec![self.single()],
            Theme::Blackout => vec![self.blackout()],
            Theme::Takeover => self.takeover(),
            Theme::Succession => self.succession(),
            Theme::Relay => self.relay(),
            Theme::Relapse => self.relapse(),
            Theme::Ambush => vec![self.ambush()],
            Theme::Order => self.hindered_order(),
            Theme::Checkup => self.checkup(),
        }
    }

    fn single(&mut self) -> Fault {
        let kind = self.random.pick(&self.kinds);
        let target = self.target(kind);
        let is_aimed = match kind {
            FaultKind::Power => !self.random.one_in(3),
            FaultKind::Kill => self.config.has_disks() && self.random.one_in(3),
            _ => false,
        };
        let fault = self.fault(target, kind);
        if is_aimed { self.aimed_at_disk(fault) } else { fault }
    }

    fn blackout(&mut self) -> Fault {
        let fault = self.fault(Target::All, FaultKind::Power);
        self.aimed_at_disk(fault)
    }

    /// A power cut that keeps some sectors mostly waits for a write that it can tear.
    fn aimed_at_disk(&mut self, fault: Fault) -> Fault {
        let tears = fault.kind == Kind::Power(Loss::Some) && !self.random.one_in(3);
        fault.aimed(if tears { Moment::LongWrite } else { self.random.pick(&DISK_MOMENTS) })
    }

    /// A leader that is paused and cut off wakes up alone, and does not know that it is deposed.
    fn takeover(&mut self) -> Vec<Fault> {
        if self.may(FaultKind::Pause) && self.may(FaultKind::Partition) && self.random.one_in(2) {
            let pause = Fault::new(Target::Subject, Kind::Pause, self.time(100, 250));
            let cut = Fault::new(Target::Subject, Kind::Isolate(Direction::Both), pause.lasts + self.time(20, 80));
            return vec![cut, pause];
        }
        let first = self.any_fault(Target::Subject);
        let lag = self.part_of(first.lasts);
        let target = self.random.pick(&[Target::Subject, Target::Bystander(NodeId(0))]);
        vec![first, self.any_fault(target).after(lag)]
    }

    /// With exiles, each deposed leader returns with a log of its own just as its successor goes.
    fn succession(&mut self) -> Vec<Fault> {
        let exiles = self.may(FaultKind::Partition) && !self.random.one_in(3);
        let mut faults = Vec::new();
        for place in 0..self.random.between(2, 4) {
            let fault = if exiles {
                Fault::new(Target::Subject, Kind::Exile, self.time(150, 300))
            } else {
                self.any_fault(Target::Subject)
            };
            faults.push(if place == 0 { fault } else { fault.aimed(Moment::Election).after(self.lag()) });
        }
        faults
    }

    fn relay(&mut self) -> Vec<Fault> {
        let laggard = Target::Bystander(self.node());
        let first = Fault { lasts: self.time(60, 300), ..self.any_fault(laggard) };
        let lag = first.lasts - self.time(1, 20) + self.lag();
        vec![first, self.any_fault(Target::Role("leader".into())).after(lag)]
    }

    fn relapse(&mut self) -> Vec<Fault> {
        let restarts = self.restarts();
        let [first, second] = [(); 2].map(|()| self.random.pick(&restarts));
        let target = self.target(first);
        let first = self.fault(target.clone(), first);
        let lag = first.lasts + self.time(2, 80);
        vec![first, self.fault(target, second).after(lag)]
    }

    fn ambush(&mut self) -> Fault {
        let moment = self.random.among(self.config.moments.keys()).map(|name| Moment::Line(name.clone()));
        let kind = self.random.pick(&self.kinds);
        let target = if self.random.one_in(3) { self.target(kind) } else { Target::Subject };
        let lag = self.lag();
        self.fault(target, kind).aimed(moment).after(lag)
    }

    fn hindered_order(&mut self) -> Vec<Fault> {
        let name = self.random.among(self.config.orders.keys()).cloned().unwrap_or_default();
        let target = if self.random.one_in(2) { Target::Subject } else { Target::Node(self.node()) };
        let mut moments: Vec<_> = self.config.moments.keys().cloned().map(Moment::Line).collect();
        moments.extend(self.config.has_status().then_some(Moment::Election));
        let aim = self.random.among(moments.into_iter()).filter(|_| self.random.one_in(3));
        let mut faults = vec![Fault::new(target.clone(), Kind::Order(name), Duration::ZERO).aimed(aim)];
        if !self.kinds.is_empty() && self.random.one_in(2) {
            let lag = self.time(2, 60);
            faults.push(self.any_fault(target).after(lag));
        }
        faults
    }

    fn checkup(&mut self) -> Vec<Fault> {
        let kind = match self.random.pick(&self.tolerated()) {
            FaultKind::Kill => Kind::Kill,
            FaultKind::Pause => Kind::Pause,
            _ => Kind::Isolate(Direction::Both),
        };
        let mut faults = vec![Fault::new(Target::Subject, kind, Duration::MAX)];
        if self.may(FaultKind::Partition) && !self.random.one_in(3) {
            faults.push(Fault::new(Target::All, Kind::Scatter, self.time(40, 300)));
        }
        faults
    }

    fn may(&self, kind: FaultKind) -> bool {
        self.config.faults.contains(&kind)
    }

    fn restarts(&self) -> Vec<FaultKind> {
        [FaultKind::Kill, FaultKind::Power].into_iter().filter(|&kind| self.may(kind)).collect()
    }

    fn tolerated(&self) -> Vec<FaultKind> {
        self.config.tolerates.iter().copied().filter(|&kind| self.may(kind)).collect()
    }

    /// What a node has not synced matters most when no other node has it either, so power cuts are the widest.
    fn target(&mut self, kind: FaultKind) -> Target {
        let one = if self.random.one_in(2) { Target::Subject } else { Target::Node(self.node()) };
        let odds_of_many = match kind {
            _ if self.config.nodes.0 == 1 => 0,
            FaultKind::Power => 650,
            FaultKind::Kill | FaultKind::Stop => 350,
            FaultKind::Pause | FaultKind::Disk => 200,
            FaultKind::Partition | FaultKind::Slow => 0,
        };
        if self.random.chance(odds_of_many) {
            self.random.pick(&[Target::All, Target::All, Target::Others])
        } else {
            one
        }
    }

    fn any_fault(&mut self, target: Target) -> Fault {
        let kind = self.random.pick(&self.kinds);
        self.fault(target, kind)
    }

    fn fault(&mut self, target: Target, kind: FaultKind) -> Fault {
        let is_restart = matches!(kind, FaultKind::Kill | FaultKind::Stop | FaultKind::Power);
        let lasts = if is_restart { self.time(5, 120) } else { self.time(40, 300) };
        let direction = self.random.pick(&[Direction::Both, Direction::Both, Direction::Inbound, Direction::Outbound]);
        let kind = match kind {
            FaultKind::Kill => Kind::Kill,
            FaultKind::Stop => Kind::Stop,
            FaultKind::Pause => Kind::Pause,
            FaultKind::Power => Kind::Power(self.random.pick(&[Loss::All, Loss::Some])),
            FaultKind::Disk => Kind::Disk(self.random.pick(&[Failure::Full, Failure::Writes, Failure::Syncs])),
            FaultKind::Slow => Kind::Slow(self.time(4, 60), direction),
            FaultKind::Partition => match self.random.below(7) {
                0 => Kind::CutLink(self.node()),
                1 => Kind::Partition((0..self.config.nodes.0 / 2).map(|_| self.node()).collect()),
                2 => return Fault::new(Target::All, Kind::Scatter, lasts),
                _ => Kind::Isolate(direction),
            },
        };
        Fault::new(target, kind, lasts)
    }

    fn node(&mut self) -> NodeId {
        NodeId(self.random.below(self.config.nodes.0.into()) as u8)
    }

    /// A delay after a moment: none, or about that of the work which it began.
    fn lag(&mut self) -> Duration {
        if self.random.one_in(2) { Duration::ZERO } else { self.time(1, 30) }
    }

    fn part_of(&mut self, time: Duration) -> Duration {
        time * self.random.below(1000) as u32 / 1000
    }

    /// The limits are in thousandths of the duration, up to that of a trial of 10 s.
    fn time(&mut self, least: u64, most: u64) -> Duration {
        self.config.duration.0.min(Duration::from_secs(10)) / 1000 * self.random.spread(least, most) as u32
    }
}
