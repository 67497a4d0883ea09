//! A kvraft server's host: it feeds the server, and carries out its outbox.

use harness::kernel::{RECOVERABILITY, Traffic};
use harness::{Address, ClientId, Io, Moment, Order, Stake};
use kvraft::raft::{Body, Message};
use kvraft::storage::{DiskRequest, File, Ticket};
use kvraft::{Index, NodeId, NodeSet, Server};

use crate::logged_time::LoggedTime;
use crate::{KvRaft, Packet, traffic};

const BALLOT: Moment = Moment::new("kvraft.ballot-writes", "writes its term and vote").times(2).risks(Stake::Data);
const RENAME: Moment = Moment::new("kvraft.renames", "renames a file").times(3).risks(Stake::Data);
const CHUNK: Moment = Moment::new("kvraft.chunks-received", "receives part of a snapshot").risks(Stake::Data);
const HANDOVER: Moment = Moment::new("kvraft.handovers", "tells its successor to campaign");
const REJECTION: Moment = Moment::new("kvraft.rejections", "rejects an append");
pub const MOMENTS: &[Moment] = &[BALLOT, RENAME, CHUNK, HANDOVER, REJECTION];

/// The simulator's tickets are places in this list.
const TICKETS: [Ticket; 4] = [Ticket::Start, Ticket::Ballot, Ticket::Log, Ticket::Snapshot];

pub struct Node {
    pub(crate) server: Server,
    /// Where the log began when this process started, or last replaced the log's file.
    pub(crate) file_base: Index,
    /// With this node's own settings.
    pub(crate) system: KvRaft,
    logged_time: LoggedTime,
    traffic: Traffic,
}

impl Node {
    pub(crate) fn boot(system: &KvRaft, io: &mut Io<KvRaft>, files: &[(File, &[u8])]) -> Result<Self, String> {
        let (id, founders) = (NodeId(io.id().0), nodes(io.settings().founders()));
        let mut system = system.clone();
        system.settings.snapshots.take_if(|_| system.uncompacted.contains(io.id()));
        system.settings.session_timeout.take_if(|_| system.patient.contains(io.id()));
        let started = Server::start(id, founders, system.settings.clone(), files, io.now(), io.random().bits());
        let server = started.and_then(|server| server.with_limits(system.limits)).map_err(|error| error.to_string())?;
        let mut node = Self {
            file_base: server.raft().log().base().index,
            server,
            system,
            logged_time: LoggedTime::default(),
            traffic: Traffic::default(),
        };
        node.carry_out(io);
        Ok(node)
    }

    fn carry_out(&mut self, io: &mut Io<KvRaft>) {
        self.logged_time.check(self.server.raft(), io);
        let (base, outbox) = (self.server.raft().log().base().index, self.server.outbox());
        drain(outbox.messages, |(to, message)| {
            announce(io, &message);
            traffic::check(&mut self.traffic, &self.system, io, harness::NodeId(to.0), &message);
            io.send(harness::NodeId(to.0), Packet::Raft(message));
        });
        drain(outbox.responses, |response| {
            io.send(ClientId(response.caller.client.0 as u8), Packet::Response(response));
        });
        drain(outbox.disk, |request| {
            if matches!(request, DiskRequest::Rename(_, File::Log)) {
                self.file_base = base;
            }
            issue(io, request);
        });
        io.wake_at(self.server.deadline());
        if self.server.has_backlog() {
            io.defer();
        }
    }
}

impl harness::Node<KvRaft> for Node {
    fn receive(&mut self, io: &mut Io<KvRaft>, from: Address, packet: Packet) {
        match packet {
            Packet::Raft(message) if let Address::Node(from) = from => {
                self.server.receive(io.now(), NodeId(from.0), message);
            }
            Packet::Request(request) => self.server.request(io.now(), request),
            _ => {}
        }
        self.carry_out(io);
    }

    fn wake(&mut self, io: &mut Io<KvRaft>) {
        self.server.tick(io.now());
        self.carry_out(io);
    }

    fn synced(&mut self, io: &mut Io<KvRaft>, ticket: u64) {
        self.server.synced(io.now(), TICKETS[ticket as usize]);
        self.carry_out(io);
    }

    fn work(&mut self, io: &mut Io<KvRaft>) {
        if let Err(error) = self.server.apply() {
            let id = io.id();
            return io.violate(RECOVERABILITY, format_args!("{id} refuses the snapshot that it has saved: {error}"));
        }
        self.carry_out(io);
    }

    fn obey(&mut self, io: &mut Io<KvRaft>, order: Order) {
        // Refusals are normal: every node gets the order, and only a leader can obey.
        let answer = match order {
            Order::Reconfigure { voters, learners } => {
                self.server.reconfigure(io.now(), nodes(voters), nodes(learners))
            }
            Order::Transfer(successor) => self.server.transfer(io.now(), NodeId(successor.0)),
        };
        if answer.is_ok() {
            io.accept(order);
        }
        self.carry_out(io);
    }

    fn describe(&self) -> String {
        let raft = self.server.raft();
        format!("{raft} applied={} members={}", self.server.applied(), raft.log().membership())
    }
}

/// Most steps leave most lists empty, and even an empty `Drain` takes work to drop.
#[inline(always)]
fn drain<T>(list: &mut Vec<T>, take: impl FnMut(T)) {
    if !list.is_empty() {
        list.drain(..).for_each(take);
    }
}

fn announce(io: &mut Io<KvRaft>, message: &Message) {
    match message.body {
        Body::ChunkReceived(_) => io.announce(CHUNK),
        Body::TimeoutNow => io.announce(HANDOVER),
        Body::Rejected(_) => io.announce(REJECTION),
        _ => {}
    }
}

fn issue(io: &mut Io<KvRaft>, request: DiskRequest) {
    let number = |ticket| TICKETS.iter().take_while(|&&known| known != ticket).count() as u64;
    match request {
        DiskRequest::Write(file, offset, bytes) => io.write(file, offset, bytes),
        DiskRequest::SetLength(file, length) => io.set_length(file, length),
        DiskRequest::Rename(from, to) => {
            io.announce(RENAME);
            io.rename(from, to);
        }
        DiskRequest::Remove(file) => io.remove(file),
        DiskRequest::Sync(file, ticket) => {
            if ticket == Ticket::Ballot {
                io.announce(BALLOT);
            }
            io.sync(file, number(ticket));
        }
        DiskRequest::SyncFolder(ticket) => io.sync_folder(number(ticket)),
    }
}

fn nodes(nodes: harness::NodeSet) -> NodeSet {
    nodes.iter().map(|node| NodeId(node.0)).collect()
}
