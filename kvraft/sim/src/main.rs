//! kvraft wired into the simulator. This crate only translates between the two, and draws kvraft's settings.

mod client;
mod inspect;
mod logged_time;
mod node;
mod observe;
mod oracle;
mod queues;
mod refusals;
mod resignations;
mod sessions;
mod settings;
mod traffic;

use std::fmt;
use std::ops::RangeInclusive;
use std::process::ExitCode;

use harness::history::Outcome;
use harness::kernel::BOUNDED_TRAFFIC;
use harness::raft::{CHECK_QUORUM, ELECTION_TIMER, LEASE_EXCLUSION, LEASE_PROMISE, OBEDIENCE, READ_QUORUM};
use harness::{Breakage, ClientId, Findings, Io, Micros, Moment, NodeSet, Property, Random, System, fingerprint};
use kvraft::kv::Change;
use kvraft::raft::{Body, Message};
use kvraft::storage::File;
use kvraft::{Limits, Request, Response, Settings, Snapshots};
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
pub struct KvRaft {
    #[serde(flatten)]
    settings: Settings,
    #[serde(default)]
    limits: Limits,
    /// These nodes take no snapshots of their own. Otherwise a leader has always compacted about as far as the others.
    #[serde(default)]
    uncompacted: NodeSet,
    /// As leaders, these nodes open sessions that never expire. Replicas must agree though their settings do not.
    #[serde(default)]
    patient: NodeSet,
}

/// kvraft's defaults, with snapshots that come within a run.
impl Default for KvRaft {
    fn default() -> Self {
        let snapshots = Some(Snapshots { every: 100, trailing_entries: 20, backups: 1 });
        Self {
            settings: Settings { snapshots, ..Settings::default() },
            limits: Limits::default(),
            uncompacted: NodeSet::default(),
            patient: NodeSet::default(),
        }
    }
}

impl System for KvRaft {
    type Message = Packet;
    type File = File;
    type Node = node::Node;
    type Client = client::Client;
    type Oracle = oracle::Oracle;

    const PROPERTIES: &[Property] = &[
        inspect::BOUNDED_STORAGE,
        sessions::SESSION_EXPIRY,
        sessions::LOGGED_CHANGES,
        refusals::PROPERTY,
        resignations::PROPERTY,
        queues::PROPERTY,
        logged_time::PROPERTY,
        LEASE_PROMISE,
        LEASE_EXCLUSION,
        READ_QUORUM,
        OBEDIENCE,
        ELECTION_TIMER,
        CHECK_QUORUM,
        BOUNDED_TRAFFIC,
    ];
    const MOMENTS: &[Moment] = node::MOMENTS;
    const VALUE_BYTES: RangeInclusive<u32> = 0..=Change::MAX_BYTES as u32;
    const RECONFIGURES: bool = true;
    const TRANSFERS: bool = true;
    const DETECTS_ROT: bool = true;
    const ANSWERS_ALL: bool = true;
    const VETS_MEMBERS: bool = true;

    fn draw(run: &harness::Settings, random: &mut Random) -> Self {
        let (settings, limits) = (settings::draw(run, random), settings::draw_limits(random));
        let mut some = || {
            let share = random.pick(&[0, 0, 500]);
            run.all_nodes().iter().filter(|_| random.chance(share)).collect()
        };
        Self { settings, limits, uncompacted: some(), patient: some() }
    }

    fn request_id(packet: &Packet) -> Option<u64> {
        match packet {
            Packet::Request(Request { caller, .. }) | Packet::Response(Response { caller, .. }) => {
                Some(fingerprint(caller))
            }
            Packet::Raft(Message { body: Body::ReadIndex(read), .. }) => Some(fingerprint(&read.caller)),
            Packet::Raft(_) => None,
        }
    }

    fn outcome(packet: &Packet) -> Option<Outcome> {
        let Packet::Response(response) = packet else { return None };
        client::outcome(&response.answer)
    }

    fn catch_up_time(&self, run: &harness::Settings, requests: u64) -> Option<Micros> {
        Some(settings::catch_up_time(&self.settings, &self.limits, run, requests))
    }

    fn holds_log(file: File) -> bool {
        matches!(file, File::Log | File::LogDraft)
    }

    fn boot(&self, io: &mut Io<Self>, files: &[(File, &[u8])]) -> Result<node::Node, String> {
        node::Node::boot(self, io, files)
    }

    fn client(&self, id: ClientId) -> client::Client {
        client::Client::new(id)
    }

    fn inspect(&self, node: &node::Node, files: &[File], findings: &mut Findings) {
        if let Some(snapshots) = node.system.settings.snapshots {
            inspect::check_storage(node, files, snapshots, findings);
        }
    }

    /// Without pre-vote and check-quorum, one cut link can keep correct Raft electing for ever.
    fn tolerates(&self, breakage: Breakage) -> bool {
        breakage != Breakage::PartialLinks || (self.settings.pre_vote && self.settings.check_quorum)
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
