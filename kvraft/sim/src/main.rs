//! kvraft wired into the simulator. This crate only translates between the two, and draws kvraft's settings.

mod client;
mod inspect;
mod logged_time;
mod node;
mod observe;

use std::fmt;
use std::process::ExitCode;

use harness::raft::RaftOracle;
use harness::{Breakage, ClientId, Io, Moment, Property, Random, System, Witness};
use kvraft::raft::Message;
use kvraft::storage::File;
use kvraft::{Lease, Request, Response, Settings, Snapshots};
use serde::{Deserialize, Serialize};

/// A run makes many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    harness::main::<KvRaft>()
}

/// Whatever crosses the network.
#[derive(Clone, Debug, Hash)]
pub enum Packet {
    /// Between nodes.
    Raft(Message),
    /// From a client.
    Request(Request),
    /// To a client.
    Response(Response),
}

/// kvraft, with its settings for one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KvRaft(Settings);

/// kvraft's defaults, with snapshots that come within a run.
impl Default for KvRaft {
    fn default() -> Self {
        Self(Settings {
            snapshots: Some(Snapshots { every: 100, trailing_entries: 20, backups: 1 }),
            ..Settings::default()
        })
    }
}

impl System for KvRaft {
    type Message = Packet;
    type File = File;
    type Node = node::Node;
    type Client = client::Client;
    type Oracle = RaftOracle;

    const PROPERTIES: &[Property] = &[inspect::BOUNDED_STORAGE, inspect::SESSION_EXPIRY, logged_time::PROPERTY];
    const MOMENTS: &[Moment] = node::MOMENTS;
    const RECONFIGURES: bool = true;
    const TRANSFERS: bool = true;

    fn draw(run: &harness::Settings, random: &mut Random) -> Self {
        let timeout = run.timeout();
        let snapshots = Snapshots {
            every: random.spread(2, 32),
            trailing_entries: random.pick(&[0, 0, 2, 8]),
            backups: random.pick(&[0, 1, 2]),
        };
        let session_timeout = random.spread(2 * timeout, 8 * timeout);
        // Deployments mostly have both of pre-vote and check-quorum, or neither.
        let pre_vote = random.one_in(2);
        Self(Settings {
            election_timeout: timeout,
            election_jitter: random.pick(&[timeout / 4, timeout / 2, timeout]),
            heartbeat_interval: random.pick(&[timeout / 4, timeout / 3]),
            max_batch: random.pick(&[1, 1, 1, 2, 4, 64]),
            max_in_flight: random.pick(&[1, 2, 8, 64]),
            max_apply: random.pick(&[1, 4, 64]),
            pre_vote,
            check_quorum: pre_vote != random.one_in(4),
            follower_reads: random.one_in(3),
            lease: random.one_in(2).then_some(Lease { max_drift_ppm: run.max_drift_ppm() }),
            snapshots: (!random.one_in(3)).then_some(snapshots),
            chunk_size: random.pick(&[48, 128, 4096]),
            session_timeout: random.one_in(3).then_some(session_timeout),
        })
    }

    fn holds_log(file: File) -> bool {
        matches!(file, File::Log | File::LogDraft)
    }

    fn boot(&self, io: &mut Io<Self>, files: &[(File, &[u8])]) -> Result<node::Node, String> {
        node::Node::boot(self.0.clone(), io, files)
    }

    fn client(&self, id: ClientId) -> client::Client {
        client::Client::new(id)
    }

    fn inspect(&self, node: &node::Node, files: &[File], witness: &mut Witness) {
        if let Some(snapshots) = self.0.snapshots {
            inspect::check_storage(node, files, snapshots, witness);
        }
        if let Some(timeout) = self.0.session_timeout {
            inspect::check_sessions(&node.server, timeout, witness);
        }
    }

    /// Without pre-vote and check-quorum, one cut link can keep correct Raft electing for ever.
    fn tolerates(&self, breakage: Breakage) -> bool {
        breakage != Breakage::PartialLinks || (self.0.pre_vote && self.0.check_quorum)
    }
}

impl fmt::Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raft(message) => message.fmt(f),
            Self::Request(request) => request.fmt(f),
            Self::Response(response) => response.fmt(f),
        }
    }
}
