//! A store on openraft, with snapshots, changes of members, transfers and linearizable reads.
//!
//! openraft runs its own tasks on tokio. This crate gives it a log, a state machine and a network, and serves clients.

mod log;
mod machine;
mod members;
mod network;
mod observe;
mod operator;
mod replica;
mod types;
mod wire;

use std::process::ExitCode;

use harness::history::Outcome;
use harness::plain::{self, Packet};
use harness::raft::RaftOracle;
use harness::{Breakage, ClientId, Io, Links, Random, Settings, System};
use harness_tokio::AsyncNode;
use openraft::{Config, SnapshotPolicy};
use serde::{Deserialize, Serialize};

use self::replica::Replica;
use self::types::File;
use self::wire::Wire;

/// A run makes many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    harness::main::<OpenRaft>()
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct OpenRaft {
    links: Links,
    pre_vote: bool,
    /// Reads rest on the leader's lease, and not on a round of heartbeats.
    lease_reads: bool,
    /// The log keeps the commit index, which openraft leaves to its user.
    saves_commit: bool,
    /// A leader that restarts campaigns at once.
    leader_restore: bool,
    /// Take a snapshot after this many entries.
    snapshot_every: Option<u64>,
    /// Keep this many entries behind it.
    trailing_entries: u64,
    max_payload_entries: u64,
}

impl Default for OpenRaft {
    fn default() -> Self {
        Self {
            links: Links::Datagrams,
            pre_vote: true,
            lease_reads: false,
            saves_commit: true,
            leader_restore: true,
            snapshot_every: Some(100),
            trailing_entries: 20,
            max_payload_entries: 300,
        }
    }
}

impl OpenRaft {
    /// A follower waits for the longest timeout, which is its lease, and then for its own.
    fn config(&self, settings: &Settings) -> Config {
        let timeout = settings.timeout() / 1000;
        Config {
            heartbeat_interval: timeout / 3,
            election_timeout_min: timeout / 2,
            election_timeout_max: timeout,
            install_snapshot_timeout: timeout,
            backoff: Some(format!("{}ms", timeout / 8)),
            enable_pre_vote: Some(self.pre_vote),
            enable_leader_restore: Some(self.leader_restore),
            snapshot_policy: self.snapshot_every.map_or(SnapshotPolicy::Never, SnapshotPolicy::LogsSinceLast),
            max_in_snapshot_log_to_keep: self.trailing_entries,
            max_payload_entries: self.max_payload_entries,
            ..Config::default()
        }
    }
}

impl System for OpenRaft {
    type Message = Packet<Wire>;
    type File = File;
    type Node = AsyncNode<Self, Replica>;
    type Client = plain::Client;
    type Oracle = RaftOracle;

    const RECONFIGURES: bool = true;
    const TRANSFERS: bool = true;
    const ANSWERS_ALL: bool = true;

    fn draw(run: &Settings, random: &mut Random) -> Self {
        Self {
            links: random.pick(&[Links::Datagrams, Links::Datagrams, Links::Connections]),
            pre_vote: random.one_in(2),
            // openraft's lease has no margin for clocks that drift.
            lease_reads: run.max_drift_ppm() == 0 && random.one_in(2),
            saves_commit: random.one_in(2),
            leader_restore: random.one_in(2),
            snapshot_every: Some(random.spread(2, 32)).filter(|_| !random.one_in(3)),
            trailing_entries: random.pick(&[0, 0, 2, 8]),
            max_payload_entries: random.pick(&[1, 2, 8, 300, 300]),
        }
    }

    fn links(&self) -> Links {
        self.links
    }

    fn holds_log(file: File) -> bool {
        file == File::Log
    }

    fn request_id(packet: &Self::Message) -> Option<u64> {
        packet.request_id()
    }

    fn outcome(packet: &Self::Message) -> Option<Outcome> {
        packet.outcome()
    }

    fn boot(&self, io: &mut Io<Self>, files: &[(File, &[u8])]) -> Result<Self::Node, String> {
        let settings = *self;
        AsyncNode::boot(io, files, async move |io| Replica::start(settings, io))
    }

    fn client(&self, id: ClientId) -> plain::Client {
        plain::Client::new(id)
    }

    fn tolerates(&self, breakage: Breakage) -> bool {
        matches!(breakage, Breakage::Down | Breakage::Isolated)
    }
}
