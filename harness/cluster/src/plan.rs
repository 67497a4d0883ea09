//! The faults that a seed stands for.

use std::fmt;
use std::time::Duration;

use harness::{NodeId, NodeSet, Random};

use crate::config::{Config, FaultKind};
use crate::disk::{Aim, Loss};

/// The streams of a seed. Nodes and clients add their numbers to theirs.
const PLAN_STREAM: u8 = 0;
pub const DISK_STREAMS: u8 = 16;
pub const CLIENT_STREAMS: u8 = 32;

#[derive(Debug, PartialEq, Eq)]
pub struct Plan {
    /// How long a sync takes. Slow ones leave more time in which a reply can overtake them.
    pub sync_time: Duration,
    /// In the order of their starts. There are enough for a cluster that recovers at once, and a trial plays those that fit.
    pub faults: Vec<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Whether it waits until the earlier faults are over and a write has succeeded since. If not, it may overlap them.
    pub awaits_recovery: bool,
    /// How long after that, or after the start of the fault before it, it strikes.
    pub delay: Duration,
    pub lasts: Duration,
    pub victims: NodeSet,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Kill,
    Pause,
    /// Packets from the victims to these nodes are dropped, and unless it `is_one_way`, those that come back too.
    Partition {
        others: NodeSet,
        is_one_way: bool,
    },
    /// With an aim, it waits for a victim to do that to its disk.
    Power {
        aim: Option<Aim>,
        loss: Loss,
    },
}

impl Plan {
    pub fn draw(config: &Config, seed: u64) -> Self {
        let (random, all) = (&mut Random::stream(seed, PLAN_STREAM), config.all_nodes());
        let sync_time = Duration::from_millis(random.pick(&[0, 1, 4, 10]));
        let mut kinds = config.faults.clone();
        kinds.retain(|&kind| kind != FaultKind::Partition || all.len() > 1);
        // A seed that keeps to a few kinds of fault has more of each.
        let chosen: Vec<_> = kinds.iter().copied().filter(|_| !random.one_in(3)).collect();
        let kinds = if chosen.is_empty() { kinds } else { chosen };
        // Times are in thousandths of the duration, up to that of a trial of 10 s.
        let unit = config.duration.0.min(Duration::from_secs(10)) / 1000;
        let time = |random: &mut Random, least, most| unit * random.spread(least, most) as u32;
        let (mut least_time, mut faults) = (Duration::ZERO, Vec::new());
        while least_time < config.duration.0 && !kinds.is_empty() {
            let (victims, kind) = strike(random.pick(&kinds), all, random);
            let is_restart = matches!(kind, Kind::Kill | Kind::Power { .. });
            let lasts = if is_restart { time(random, 5, 120) } else { time(random, 40, 300) };
            // Mostly the cluster gets time to do work that the next fault can undo.
            let (awaits_recovery, delay) = (faults.is_empty() || !random.one_in(3), time(random, 10, 100));
            faults.push(Fault { awaits_recovery, delay, lasts, victims, kind });
            least_time += delay;
        }
        Self { sync_time, faults }
    }
}

fn strike(kind: FaultKind, all: NodeSet, random: &mut Random) -> (NodeSet, Kind) {
    let one_of = |nodes: NodeSet, random: &mut Random| NodeSet::of(random.among(nodes.iter()).unwrap_or(NodeId(0)));
    let one = one_of(all, random);
    let some = one.union(all.iter().filter(|_| random.one_in(2)).collect());
    match kind {
        FaultKind::Kill => (random.pick(&[one, one, one, some, all]), Kind::Kill),
        FaultKind::Pause => (random.pick(&[one, one, one, some]), Kind::Pause),
        FaultKind::Power => {
            let aim = random.pick(&[None, None, Some(Aim::Write), Some(Aim::Sync), Some(Aim::Sync), Some(Aim::Rename)]);
            (
                random.pick(&[one, one, some, all, all, all]),
                Kind::Power { aim, loss: random.pick(&[Loss::All, Loss::Some]) },
            )
        }
        FaultKind::Partition => {
            let side = if some == all { one } else { random.pick(&[one, some]) };
            let rest = all.without(side);
            let (victims, others, is_one_way) = match random.below(6) {
                0 => (side, rest, true),
                1 => (rest, side, true),
                2 => (side, one_of(rest, random), false),
                _ => (side, rest, false),
            };
            (victims, Kind::Partition { others, is_one_way })
        }
    }
}

impl Kind {
    /// Its name among the counts of a trial.
    pub fn counter(self) -> &'static str {
        match self {
            Self::Kill => "fault.kill",
            Self::Pause => "fault.pause",
            Self::Partition { .. } => "fault.partition",
            Self::Power { .. } => "fault.power",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let victims = self.victims;
        match self.kind {
            Kind::Kill => write!(f, "kill {victims}"),
            Kind::Pause => write!(f, "pause {victims}"),
            Kind::Partition { others, is_one_way: true } => write!(f, "drop packets from {victims} to {others}"),
            Kind::Partition { others, .. } => write!(f, "cut {victims} off from {others}"),
            Kind::Power { aim: None, .. } => write!(f, "cut the power of {victims}"),
            Kind::Power { aim: Some(Aim::Write), .. } => write!(f, "just after a write, cut the power of {victims}"),
            Kind::Power { aim: Some(Aim::Sync), .. } => write!(f, "during a sync, cut the power of {victims}"),
            Kind::Power { aim: Some(Aim::Rename), .. } => write!(f, "just after a rename, cut the power of {victims}"),
        }?;
        write!(f, " for {} ms", self.lasts.as_millis())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_fixes_its_plan_and_draws_only_the_faults_that_are_allowed() {
        let config = |keys| toml::from_str::<Config>(&format!("start = 'a'\nclient = 'b'\n{keys}")).unwrap();
        let counters = |config: &Config| {
            let faults = (1..50).flat_map(|seed| Plan::draw(config, seed).faults);
            Vec::from_iter(std::collections::BTreeSet::from_iter(faults.map(|fault| fault.kind.counter())))
        };
        let three = config("nodes = 3");
        assert_eq!(Plan::draw(&three, 7), Plan::draw(&three, 7));
        assert_ne!(Plan::draw(&three, 7), Plan::draw(&three, 8));
        assert_eq!(counters(&three), ["fault.kill", "fault.partition", "fault.pause", "fault.power"]);
        assert_eq!(counters(&config("nodes = 1\nfaults = ['partition', 'kill']")), ["fault.kill"]);
        assert!(counters(&config("nodes = 3\nfaults = []")).is_empty());
    }
}
