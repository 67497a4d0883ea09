//! One node: starting openraft, and serving peers and clients.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use harness::history::Call;
use harness::kernel::RECOVERABILITY;
use harness::plain::{Packet, Request};
use harness::{Address, NodeId};
use harness_tokio::{AsyncIo, AsyncJournal};
use openraft::ReadPolicy;
use openraft::errors::ForwardToLeader;

use crate::log::{Log, LogStore};
use crate::machine::{Machine, State};
use crate::network::{self, Network, Raft};
use crate::types::{File, Shared, Types};
use crate::wire::Wire;
use crate::{OpenRaft, members, operator};

#[derive(Clone)]
pub struct Replica {
    io: AsyncIo<OpenRaft>,
    settings: OpenRaft,
    pub log: Shared<Log>,
    pub state: Shared<State>,
    /// It is there once it has recovered.
    pub raft: Arc<OnceLock<Raft>>,
}

impl Replica {
    /// The oracle reads the recovered log at once, so all that has to wait is spawned.
    pub fn start(settings: OpenRaft, io: AsyncIo<OpenRaft>) -> serde_json::Result<Self> {
        let (records, journal) = AsyncJournal::open(&io, File::Log);
        let log = Shared::new(Log::default());
        records.into_iter().for_each(|record| log.lock().apply(record));
        let machine = Machine::open(io.clone())?;
        let replica = Self { io, settings, log: log.clone(), state: machine.state.clone(), raft: Arc::default() };
        let running = replica.clone();
        tokio::task::spawn_local(async move {
            let store = LogStore { log, journal: journal.await, saves_commit: settings.saves_commit };
            if let Err(cause) = running.run(store, machine).await {
                running.io.violate(RECOVERABILITY, format_args!("{} refuses to start: {cause}", running.io.id()));
            }
        });
        Ok(replica)
    }

    pub fn id(&self) -> NodeId {
        self.io.id()
    }

    async fn run(&self, store: LogStore, machine: Machine) -> Result<(), Box<dyn Error>> {
        let (io, founders) = (&self.io, self.io.settings().founders());
        let config = Arc::new(self.settings.config(io.settings()).validate()?);
        let raft = Raft::new(io.id().0, config, Network(io.clone()), store, machine).await?;
        self.raft.get_or_init(|| raft.clone());
        if founders.contains(io.id()) && !raft.is_initialized().await? {
            raft.initialize(members::ids(founders)).await?;
        }
        tokio::spawn(operator::obey(io.clone(), raft.clone(), self.log.clone()));
        tokio::spawn(operator::tidy(io.clone(), raft.clone()));
        loop {
            let (from, packet) = io.receive().await;
            tokio::spawn(self.clone().handle(raft.clone(), from, packet));
        }
    }

    async fn handle(self, raft: Raft, from: Address, packet: Packet<Wire>) {
        match packet {
            Packet::Peer(Wire::Ask(id, question)) => {
                if let Some(answer) = network::answer(&raft, question).await {
                    self.io.send(from, Packet::Peer(Wire::Answer(id, answer)));
                }
            }
            Packet::Request(request) => self.io.send(from, self.serve(&raft, request).await),
            _ => {}
        }
    }

    async fn serve(&self, raft: &Raft, request: Request) -> Packet<Wire> {
        let sequence = request.sequence;
        let redirect = |forward: Option<&ForwardToLeader<Types>>| {
            Packet::Redirect(sequence, forward.and_then(|forward| forward.leader_id).map(NodeId))
        };
        if request.call == Call::Read {
            let policy = if self.settings.lease_reads { ReadPolicy::LeaseRead } else { ReadPolicy::ReadIndex };
            match raft.ensure_linearizable(policy).await {
                Ok(_) => Packet::Reply(sequence, self.state.lock().table.read(&request.key)),
                Err(error) => redirect(error.forward_to_leader()),
            }
        } else {
            match raft.client_write(request).await {
                Ok(response) => response.data.map_or(redirect(None), |outcome| Packet::Reply(sequence, outcome)),
                Err(error) => redirect(error.forward_to_leader()),
            }
        }
    }
}
