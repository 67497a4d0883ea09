//! The conditions of a run: its size, its network and disks, its clients and its ending.

use serde::{Deserialize, Serialize};

use crate::random::{Between, PerMille};
use crate::{Micros, NodeId, NodeSet, Random, Simulator};

/// Only ratios between times matter, so this one is the same in all runs.
pub(crate) const TIMEOUT: Micros = 150_000;

/// How long faults are injected, unless the run is classic or the user says otherwise.
pub(super) const USUAL_DURATION: Micros = 50 * TIMEOUT;

/// The conditions of one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The founding members.
    pub(crate) nodes: u8,
    /// Nodes that run from the start, and that the operator may add.
    pub(crate) spares: u8,
    /// How long faults are injected.
    pub(crate) duration: Micros,
    /// How long the run goes on after its first violation.
    pub(crate) aftermath: Micros,
    pub(crate) network: NetworkSettings,
    pub(crate) hosts: HostSettings,
    pub(crate) workload: WorkloadSettings,
    /// Without one, the run stops after `duration` and only safety is checked.
    pub(crate) ending: Option<EndingSettings>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NetworkSettings {
    pub latency: Between,
    pub loss: PerMille,
    pub duplication: PerMille,
    /// Messages that arrive up to many timeouts late.
    pub lateness: PerMille,
    /// Messages caught on their way by a cut that arrive late instead of never. Half as many duplicates lag.
    pub stragglers: PerMille,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HostSettings {
    pub fsync: Between,
    /// Syncs that report success and flush nothing. No system survives these.
    pub lying_fsync: PerMille,
    pub max_drift_ppm: u32,
    /// The longest wait of background work.
    pub work_lag: Micros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct WorkloadSettings {
    pub clients: u8,
    /// How many of the clients only read. They stay with a deposed leader when a writer would have moved on.
    pub readers: u8,
    /// Keys in use at one time. Every second one is append-only.
    pub keys: u8,
    pub reads: PerMille,
    /// The longest pause between a client's calls.
    pub think: Micros,
    pub retry_after: Micros,
    /// How long a client tries before it records a call as unknown.
    pub patience: Micros,
    /// Calls that begin at a random node instead of the last one that answered.
    pub wander: PerMille,
    /// Calls before which the client restarts.
    pub turnover: PerMille,
    /// Retries of a read after a silence that go to the same node again.
    pub stubbornness: PerMille,
    /// The last client makes no calls of its own. When a leader is deposed unawares, it writes at the new leader and
    /// reads at the old one.
    pub prober: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EndingSettings {
    /// Progress is first required with a minority left broken, if the system claims to tolerate that.
    pub breakage: Option<Breakage>,
    /// The operator requires a change of members to succeed.
    pub reconfigure: bool,
    /// The operator requires a transfer of leadership to succeed.
    pub transfer: bool,
    /// All nodes lose power before the final reads.
    pub power_loss: bool,
}

/// A fault that stays in place on a minority of nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Breakage {
    /// They are down.
    Down,
    /// They reach no other node.
    Isolated,
    /// Their syncs never finish.
    StalledDisk,
    /// Some of their links are cut, in one direction or both.
    PartialLinks,
}

impl Breakage {
    /// Partial links come up most, as they have the most shapes and only some settings tolerate them.
    pub(crate) fn draw(random: &mut Random) -> Option<Self> {
        let kinds =
            [Self::Down, Self::Isolated, Self::StalledDisk, Self::PartialLinks, Self::PartialLinks, Self::PartialLinks];
        (!random.one_in(4)).then(|| random.pick(&kinds))
    }
}

impl Settings {
    /// These conditions with no fault left in them. Clocks keep their drift, and work its lag.
    pub(crate) fn calm(&self) -> Self {
        Self {
            network: NetworkSettings { loss: 0, duplication: 0, lateness: 0, stragglers: 0, ..self.network },
            hosts: HostSettings { lying_fsync: 0, ..self.hosts },
            workload: WorkloadSettings { stubbornness: 0, ..self.workload },
            ..*self
        }
    }

    /// The nodes with which the cluster begins.
    pub fn founders(&self) -> NodeSet {
        NodeSet::first(self.nodes)
    }

    /// How long a node should wait before it suspects a peer. Without faults, a round trip and several syncs fit in it.
    pub fn timeout(&self) -> Micros {
        TIMEOUT
    }

    /// No clock runs faster or slower than real time by more than this many parts per million.
    pub fn max_drift_ppm(&self) -> u32 {
        self.hosts.max_drift_ppm
    }

    pub(crate) fn all_nodes(&self) -> NodeSet {
        NodeSet::first(self.nodes + self.spares)
    }

    pub(crate) fn classic(simulator: &Simulator) -> Self {
        Self {
            nodes: 5.clamp(*simulator.sizes.start(), *simulator.sizes.end()),
            spares: 0,
            duration: 6_000_000,
            aftermath: 100 * TIMEOUT,
            network: NetworkSettings {
                latency: Between { min: 1_000, max: 10_000 },
                loss: 10,
                duplication: 10,
                lateness: 0,
                stragglers: 0,
            },
            hosts: HostSettings {
                fsync: Between { min: 4_000, max: 4_000 },
                lying_fsync: 0,
                max_drift_ppm: 0,
                work_lag: 0,
            },
            workload: WorkloadSettings {
                clients: 3,
                readers: 0,
                keys: 2,
                reads: 400,
                think: 2_000,
                retry_after: TIMEOUT / 2,
                patience: 10 * TIMEOUT,
                wander: 50,
                turnover: 0,
                stubbornness: 0,
                prober: false,
            },
            ending: Some(EndingSettings::default()),
        }
    }

    pub(crate) fn draw(simulator: &Simulator, random: &mut Random) -> Self {
        let nodes = random.pick(&[1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 5, 5, 5, 5, 6, 7]);
        let nodes = nodes.clamp(*simulator.sizes.start(), *simulator.sizes.end());
        let spares = if simulator.reconfigures { random.pick(&[0, 0, 0, 1, 2, 3]) } else { 0 };
        let latency = random.spread(TIMEOUT / 100, TIMEOUT / 10);
        let fsync = random.spread(TIMEOUT / 100, TIMEOUT / 10);
        let clients = random.pick(&[1, 2, 2, 3, 3, 4]);
        Self {
            nodes,
            spares: spares.min(NodeId::LIMIT - nodes),
            duration: USUAL_DURATION,
            aftermath: 100 * TIMEOUT,
            network: NetworkSettings {
                latency: Between { min: latency / random.pick(&[2, 10, 50]), max: latency },
                loss: random.pick(&[0, 0, 10, 50, 100]),
                duplication: random.pick(&[0, 10, 50, 200]),
                lateness: random.pick(&[0, 0, 10, 50]),
                stragglers: random.pick(&[0, 500, 1000]),
            },
            hosts: HostSettings {
                fsync: Between { min: fsync / random.pick(&[2, 10]), max: fsync },
                lying_fsync: 0,
                max_drift_ppm: random.pick(&[0, 1_000, 100_000, 250_000, 250_000]),
                work_lag: random.pick(&[0, 0, latency, TIMEOUT / 4]),
            },
            workload: WorkloadSettings {
                clients: clients + 1,
                readers: random.below(u64::from(clients / 2) + 1) as u8,
                keys: random.pick(&[1, 2, 2, 2, 4]),
                reads: random.pick(&[100, 300, 500]),
                think: random.spread(TIMEOUT / 32, TIMEOUT / 2) * u64::from(clients),
                retry_after: random.between(TIMEOUT / 3, TIMEOUT),
                patience: random.pick(&[3, 10, 10]) * TIMEOUT,
                wander: random.pick(&[0, 100, 300]),
                turnover: random.pick(&[0, 0, 100, 500]),
                stubbornness: random.pick(&[0, 950, 950]),
                prober: true,
            },
            ending: Some(EndingSettings {
                breakage: Breakage::draw(random),
                reconfigure: spares > 0 && random.one_in(2),
                transfer: simulator.transfers && random.one_in(3),
                power_loss: random.one_in(2),
            }),
        }
    }
}
