//! The conditions of a run: its size, its network and disks, its clients and its ending.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::kernel::address::{NodeId, NodeSet};
use crate::kernel::random::{Between, PerMille, Random};
use crate::kernel::time::{Micros, TIMEOUT};

/// How long faults are injected, unless the run is classic or the user says otherwise.
pub const USUAL_DURATION: Micros = 50 * TIMEOUT;

/// The conditions of one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The founding members.
    pub(in crate::kernel) nodes: u8,
    /// Nodes that run from the start, and that the operator may add.
    pub(in crate::kernel) spares: u8,
    /// How long faults are injected.
    pub(in crate::kernel) duration: Micros,
    /// How long the run goes on after its first violation.
    pub(in crate::kernel) aftermath: Micros,
    pub(in crate::kernel) network: NetworkSettings,
    pub(in crate::kernel) hosts: HostSettings,
    pub(in crate::kernel) workload: Extended<ClientSettings>,
    /// Without one, the run stops after `duration` and only safety is checked.
    pub(in crate::kernel) ending: Option<Extended<EndingSettings>>,
    /// The names of properties that are not checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(in crate::kernel) ignore: Vec<String>,
}

/// A group of the simulator's settings, and beside them the workload's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extended<T> {
    #[serde(flatten)]
    pub common: T,
    #[serde(flatten)]
    pub own: Map<String, Value>,
}

impl<T> From<T> for Extended<T> {
    fn from(common: T) -> Self {
        Self { common, own: Map::new() }
    }
}

/// What a system expects of the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Links {
    /// A message may be lost, repeated, delayed or overtaken.
    #[default]
    Datagrams,
    /// As with TCP, messages arrive once and in order while a connection lasts. A break loses the last ones sent, and
    /// each end hears of it, and of the next connection, in its own time.
    Connections,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkSettings {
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
pub struct HostSettings {
    pub fsync: Between,
    /// Syncs that take up to several timeouts, while later ones overtake them.
    #[serde(default)]
    pub slow_syncs: PerMille,
    /// Syncs that report success and flush nothing. No system survives these.
    pub lying_fsync: PerMille,
    /// Power cuts that keep a file's writes in order, up to one that is torn. The others keep any of them.
    #[serde(default)]
    pub ordered_writes: PerMille,
    /// A bit that rots lies up to so many bytes after one that is not 0.
    #[serde(default)]
    pub rot_reach: u8,
    pub max_drift_ppm: u32,
    /// The longest wait of background work.
    pub work_lag: Micros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientSettings {
    pub clients: u8,
    /// The longest pause between a client's calls.
    pub think: Micros,
    pub retry_after: Micros,
    /// How long a client tries before it records a call as unknown.
    pub patience: Micros,
    /// Calls that begin at a random node instead of the last one that answered.
    pub wander: PerMille,
    /// Retries after a silence that go to the same node again, of the calls that may.
    pub stubbornness: PerMille,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EndingSettings {
    /// Progress is first required with a minority left broken, if the system claims to tolerate that.
    pub breakage: Option<Breakage>,
    /// All nodes lose power before the final calls.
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
    pub(super) fn draw(random: &mut Random) -> Option<Self> {
        let kinds =
            [Self::Down, Self::Isolated, Self::StalledDisk, Self::PartialLinks, Self::PartialLinks, Self::PartialLinks];
        (!random.one_in(4)).then(|| random.pick(&kinds))
    }
}

impl Settings {
    /// The nodes with which the cluster begins.
    pub fn founders(&self) -> NodeSet {
        NodeSet::first(self.nodes)
    }

    /// The founders, and the spare nodes that an operator may add.
    pub fn all_nodes(&self) -> NodeSet {
        NodeSet::first(self.nodes + self.spares)
    }

    /// Whether there are any such spare nodes.
    pub fn has_spares(&self) -> bool {
        self.spares > 0
    }

    /// One of the nodes.
    pub fn any_node(&self, random: &mut Random) -> NodeId {
        NodeId(random.below(self.all_nodes().len() as u64) as u8)
    }

    /// Up to `count` nodes, and at least one unless that is 0.
    pub fn some_nodes(&self, count: usize, random: &mut Random) -> NodeSet {
        (0..count).map(|_| self.any_node(random)).collect()
    }

    /// Fits a planned node to this cluster, which shrinking may have made smaller than the one it was drawn for.
    pub fn existing(&self, node: NodeId) -> NodeId {
        NodeId(node.0 % (self.nodes + self.spares))
    }

    /// Like [`Self::existing`], for each of `nodes`.
    pub fn all_existing(&self, nodes: NodeSet) -> NodeSet {
        nodes.iter().map(|node| self.existing(node)).collect()
    }

    /// Like [`Self::existing`], but a node that would be `subject` gives way to the next.
    pub fn other_than(&self, subject: NodeId, node: NodeId) -> NodeId {
        let node = self.existing(node);
        self.existing(NodeId(node.0 + u8::from(node == subject)))
    }

    /// The number of clients.
    pub fn clients(&self) -> u8 {
        self.workload.common.clients
    }

    /// How long a node should wait before it suspects a peer. Without faults, a round trip and several syncs fit in it.
    pub fn timeout(&self) -> Micros {
        TIMEOUT
    }

    /// The longest that a message, a sync and an answer take without faults.
    pub fn round_trip(&self) -> Micros {
        self.hosts.fsync.max + 2 * self.network.latency.max
    }

    /// No clock runs faster or slower than real time by more than this many parts per million.
    pub fn max_drift_ppm(&self) -> u32 {
        self.hosts.max_drift_ppm
    }

    /// Adds a workload's own settings: two structs, whose fields join those of `workload` and `ending` in the plan.
    pub fn extend(&mut self, workload: impl Serialize, ending: impl Serialize) {
        fn fields(value: impl Serialize) -> Map<String, Value> {
            let Ok(Value::Object(fields)) = serde_json::to_value(value) else { panic!("settings must be a struct") };
            fields
        }
        self.workload.own = fields(workload);
        if let Some(group) = &mut self.ending {
            group.own = fields(ending);
        }
    }

    /// Reads back what [`Self::extend`] added. A run that has no ending has no settings for it.
    pub fn extensions<W: DeserializeOwned, E: DeserializeOwned>(&self) -> Result<(W, Option<E>), String> {
        let workload = W::deserialize(&self.workload.own).map_err(|cause| format!("`workload`: {cause}"))?;
        let ending = self.ending.as_ref().map(|ending| E::deserialize(&ending.own)).transpose();
        Ok((workload, ending.map_err(|cause| format!("`ending`: {cause}"))?))
    }

    /// These conditions with no fault left in them. Clocks keep their drift, and work its lag.
    pub(in crate::kernel) fn calm(&self) -> Self {
        let mut calm = self.clone();
        calm.network = NetworkSettings { loss: 0, duplication: 0, lateness: 0, stragglers: 0, ..self.network };
        (calm.hosts.slow_syncs, calm.hosts.lying_fsync, calm.workload.common.stubbornness) = (0, 0, 0);
        calm
    }

    pub(super) fn classic(sizes: &RangeInclusive<u8>) -> Self {
        Self {
            nodes: 5.clamp(*sizes.start(), *sizes.end()),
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
                slow_syncs: 0,
                lying_fsync: 0,
                ordered_writes: 0,
                rot_reach: 0,
                max_drift_ppm: 0,
                work_lag: 0,
            },
            workload: Extended::from(ClientSettings {
                clients: 3,
                think: 2_000,
                retry_after: TIMEOUT / 2,
                patience: 10 * TIMEOUT,
                wander: 50,
                stubbornness: 0,
            }),
            ending: Some(Extended::default()),
            ignore: Vec::new(),
        }
    }

    pub(super) fn draw(sizes: &RangeInclusive<u8>, has_spares: bool, random: &mut Random) -> Self {
        let nodes = random.pick(&[1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 5, 5, 5, 5, 5, 6, 7]);
        let nodes = nodes.clamp(*sizes.start(), *sizes.end());
        let spares = if has_spares { random.pick(&[0, 0, 0, 1, 2, 3]) } else { 0 };
        let latency = random.spread(TIMEOUT / 100, TIMEOUT / 10);
        let fsync = random.spread(TIMEOUT / 100, TIMEOUT / 10);
        let clients = random.pick(&[2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 8]);
        Self {
            nodes,
            spares: spares.min(NodeId::LIMIT - nodes),
            duration: USUAL_DURATION,
            aftermath: 30 * TIMEOUT,
            network: NetworkSettings {
                latency: Between { min: latency / random.pick(&[2, 10, 50]), max: latency },
                loss: random.pick(&[0, 0, 10, 50, 100]),
                duplication: random.pick(&[0, 10, 50, 200]),
                lateness: random.pick(&[0, 0, 10, 50]),
                stragglers: random.pick(&[0, 500, 1000]),
            },
            hosts: HostSettings {
                fsync: Between { min: fsync / random.pick(&[2, 10]), max: fsync },
                slow_syncs: random.pick(&[0, 0, 10, 20, 40]),
                lying_fsync: 0,
                ordered_writes: random.pick(&[200, 600, 900]),
                rot_reach: 3,
                max_drift_ppm: random.pick(&[0, 1_000, 100_000, 250_000, 250_000]),
                work_lag: random.pick(&[0, 0, latency, TIMEOUT / 4]),
            },
            workload: Extended::from(ClientSettings {
                clients,
                think: random.spread(TIMEOUT / 32, TIMEOUT / 2) * u64::from(clients - 1),
                retry_after: random.between(TIMEOUT / 3, TIMEOUT),
                patience: random.pick(&[3, 10, 10]) * TIMEOUT,
                wander: random.pick(&[0, 100, 300]),
                stubbornness: random.pick(&[0, 950, 950]),
            }),
            ending: Some(EndingSettings { breakage: Breakage::draw(random), power_loss: random.one_in(2) }.into()),
            ignore: Vec::new(),
        }
    }
}
