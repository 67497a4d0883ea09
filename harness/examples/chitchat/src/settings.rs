//! The settings that a seed draws for chitchat.

use std::net::SocketAddr;
use std::time::{Duration, UNIX_EPOCH};

use chitchat::{ChitchatConfig, ChitchatId, FailureDetectorConfig, NodeState};
use harness::converge::Key;
use harness::kernel::{Micros, NEVER, NodeId, Random, Settings, TIMEOUT};
use harness_tokio::AsyncIo;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Gossip {
    interval: Micros,
    /// Each node knows at first only so many of the lowest nodes.
    seeds: usize,
    keep_tombstones: Micros,
    /// How long a dead node is remembered.
    pub forget_after: Option<Micros>,
    /// Whether a node writes another key after each deletion. That avoids a bug in BUGS.md, which takes three nodes.
    marks_deletions: bool,
}

impl Default for Gossip {
    fn default() -> Self {
        Self { interval: TIMEOUT, seeds: 1, keep_tombstones: 10 * TIMEOUT, forget_after: None, marks_deletions: true }
    }
}

impl Gossip {
    pub fn drawn(run: &Settings, random: &mut Random) -> Self {
        Self {
            interval: random.between(TIMEOUT / 2, 2 * TIMEOUT),
            seeds: random.pick(&[1, 1, 2, 4]),
            keep_tombstones: random.spread(TIMEOUT / 8, 64 * TIMEOUT),
            forget_after: random.one_in(2).then(|| random.spread(8 * TIMEOUT, 64 * TIMEOUT)),
            marks_deletions: run.all_nodes().len() > 2,
        }
    }

    pub fn delete(&self, own: &mut NodeState, key: Key) {
        own.delete(&key.to_string());
        if self.marks_deletions {
            own.set("mark", own.max_version());
        }
    }

    /// Nodes find each other only through a seed, and a minority has up to three nodes.
    pub fn has_spare_seeds(&self) -> bool {
        self.seeds > 3
    }

    pub fn config(&self, io: &AsyncIo<Self>) -> ChitchatConfig {
        let node = io.id();
        let seeds = io.settings().all_nodes().iter().take(self.seeds);
        let interval = Duration::from_micros(self.interval.max(1));
        // As in Quickwit, the time of a start tells it from earlier ones.
        let generation = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        ChitchatConfig {
            chitchat_id: ChitchatId::new(node.to_string(), generation, address(node)),
            cluster_id: "sim".to_owned(),
            gossip_interval: interval,
            listen_addr: address(node),
            seed_nodes: seeds.map(|seed| address(seed).to_string()).collect(),
            failure_detector_config: FailureDetectorConfig {
                max_interval: 10 * interval,
                initial_interval: interval,
                dead_node_grace_period: Duration::from_micros(self.forget_after.unwrap_or(NEVER)),
                ..FailureDetectorConfig::default()
            },
            marked_for_deletion_grace_period: Duration::from_micros(self.keep_tombstones),
            catchup_callback: None,
            extra_liveness_predicate: None,
        }
    }
}

pub fn address(node: NodeId) -> SocketAddr {
    SocketAddr::from(([127, 0, 0, 1], node.0.into()))
}
