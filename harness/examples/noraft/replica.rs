//! One noraft node and its host. While a save is under way, nothing is sent, answered or handled.

use std::collections::BTreeMap;

use harness::plain::{Journal, Packet, Request, Table};
use harness::raft::{Entry, Promise, RaftNode, Status};
use harness::{Address, Io, Membership, Micros, NodeId, NodeSet, fingerprint};
use noraft::{Action, LogIndex, LogPosition, Message};

use crate::NoRaft;
use crate::storage::{self, Commands, Saved};
use crate::wire::{Envelope, position};

pub struct Replica {
    raft: noraft::Node,
    commands: Commands,
    journal: Journal,
    table: Table,
    applied: u64,
    founders: NodeSet,
    settings: NoRaft,
    deadline: Micros,
    /// When an append was last sent, by recipient and previous position.
    in_flight: BTreeMap<(noraft::NodeId, LogPosition), Micros>,
    inbox: Vec<Packet<Envelope>>,
    outbox: Vec<(NodeId, Envelope)>,
}

impl Replica {
    pub fn boot(settings: NoRaft, io: &mut Io<NoRaft>, files: &[((), &[u8])]) -> Self {
        let (journal, records) = Journal::open::<_, Vec<Saved>>(io, files);
        let (id, founders) = (noraft::NodeId::new(io.id().0.into()), io.settings().founders());
        let (raft, commands) = storage::restart(id, founders, records.into_iter().flatten());
        let (table, in_flight, inbox, outbox) = Default::default();
        let mut replica = Self {
            raft,
            commands,
            journal,
            table,
            applied: 0,
            founders,
            settings,
            deadline: 0,
            in_flight,
            inbox,
            outbox,
        };
        replica.take_actions(io, &mut Vec::new());
        replica
    }

    fn proceed(&mut self, io: &mut Io<NoRaft>) {
        while self.journal.is_durable() {
            self.outbox.drain(..).for_each(|(to, envelope)| io.send(to, Packet::Peer(envelope)));
            self.apply(io);
            let mut saves = Vec::new();
            if !self.inbox.is_empty() {
                for packet in std::mem::take(&mut self.inbox) {
                    self.handle(io, packet);
                    if !self.settings.merge_actions {
                        self.take_actions(io, &mut saves);
                    }
                }
            } else if io.now() >= self.deadline {
                self.deadline = Micros::MAX;
                self.raft.handle_election_timeout();
            } else {
                return;
            }
            self.take_actions(io, &mut saves);
            // One record, which a crash keeps or loses whole.
            if !saves.is_empty() {
                self.journal.append(io, &saves);
            }
        }
    }

    fn handle(&mut self, io: &mut Io<NoRaft>, packet: Packet<Envelope>) {
        match packet {
            Packet::Peer(Envelope { message, commands }) => {
                self.commands.extend(commands);
                self.raft.handle_message(&message).expect("there are no snapshots to conflict with");
            }
            Packet::Request(request) if self.raft.role().is_leader() => {
                self.commands.insert(self.raft.propose_command(), request);
            }
            Packet::Request(Request { client, sequence, .. }) => {
                io.send(client, Packet::Redirect(sequence, self.raft.voted_for().map(node)));
            }
            Packet::Reply(..) | Packet::Redirect(..) => {}
        }
    }

    fn take_actions(&mut self, io: &mut Io<NoRaft>, saves: &mut Vec<Saved>) {
        while let Some(action) = self.raft.actions_mut().next() {
            match action {
                Action::SetElectionTimeout => {
                    let timeout = io.settings().timeout();
                    let wait = if self.raft.role().is_leader() {
                        timeout / 3
                    } else {
                        io.random().between(timeout, 2 * timeout)
                    };
                    self.deadline = io.now() + wait;
                    io.wake_at(self.deadline);
                }
                Action::SaveCurrentTerm => saves.push(Saved::Term(self.raft.current_term().get())),
                Action::SaveVotedFor => saves.push(Saved::Vote(self.raft.voted_for().map(noraft::NodeId::get))),
                Action::AppendLogEntries(entries) => saves.push(Saved::entries(&entries, &self.commands)),
                Action::BroadcastMessage(message) => {
                    let envelope = self.seal(message);
                    self.outbox.extend(self.raft.peers().map(|peer| (node(peer), envelope.clone())));
                }
                Action::SendMessage(to, message) if self.is_in_flight(io, to, &message) => {}
                Action::SendMessage(to, message) => self.outbox.push((node(to), self.seal(message))),
                Action::InstallSnapshot(_) => unreachable!("the log is never compacted"),
            }
        }
    }

    /// noraft answers every reply with an append, so duplicates would multiply. It lets the host drop those.
    fn is_in_flight(&mut self, io: &Io<NoRaft>, to: noraft::NodeId, message: &Message) -> bool {
        let Message::AppendEntriesCall { entries, .. } = message else { return false };
        self.in_flight.retain(|_, sent_at| io.now() < *sent_at + io.settings().timeout() / 4);
        let repeated = self.in_flight.contains_key(&(to, entries.prev_position()));
        self.in_flight.entry((to, entries.prev_position())).or_insert(io.now());
        repeated
    }

    fn seal(&self, mut message: Message) -> Envelope {
        let mut commands = Vec::new();
        if let Message::AppendEntriesCall { entries, .. } = &mut message {
            entries.truncate(self.settings.max_batch);
            let command = |(at, _)| Some((at, self.commands.get(&at)?.clone()));
            commands.extend(entries.iter_with_positions().filter_map(command));
        }
        Envelope { message, commands }
    }

    fn apply(&mut self, io: &mut Io<NoRaft>) {
        while self.applied < self.raft.commit_index().min(self.raft.log().last_position().index).get() {
            self.applied += 1;
            if let Some(request) = self.commands.get(&self.position(self.applied))
                && let Some(reply) = self.table.apply(request)
                && self.raft.role().is_leader()
            {
                io.send(request.client, reply);
            }
        }
    }

    fn position(&self, index: u64) -> LogPosition {
        let index = LogIndex::new(index);
        LogPosition { term: self.raft.log().entries().get_term(index).expect("the index is in the log"), index }
    }
}

impl harness::Node<NoRaft> for Replica {
    fn receive(&mut self, io: &mut Io<NoRaft>, _: Address, packet: Packet<Envelope>) {
        self.inbox.push(packet);
        self.proceed(io);
    }

    fn wake(&mut self, io: &mut Io<NoRaft>) {
        self.proceed(io);
    }

    fn synced(&mut self, io: &mut Io<NoRaft>, _: u64) {
        self.journal.synced();
        self.proceed(io);
    }

    fn describe(&self) -> String {
        let Status { term, last, commit, .. } = self.status();
        format!("{:?} t{term} last={last} commit={commit}", self.raft.role()).to_lowercase()
    }
}

impl RaftNode<Packet<Envelope>> for Replica {
    fn status(&self) -> Status {
        Status {
            term: self.raft.current_term().get(),
            has_voted: self.raft.voted_for().is_some(),
            leads: self.raft.role().is_leader(),
            base: position(self.raft.log().snapshot_position()),
            last: position(self.raft.log().last_position()),
            commit: self.raft.commit_index().get(),
            applied: self.applied,
        }
    }

    fn entry(&self, index: u64) -> Entry {
        let position = self.position(index);
        Entry { term: position.term.get(), payload: fingerprint(&self.commands.get(&position)) }
    }

    fn membership(&self) -> Membership {
        Membership { voters: self.founders, ..Membership::default() }
    }

    fn state(&self) -> u64 {
        fingerprint(&self.table)
    }

    fn promise(packet: &Packet<Envelope>) -> Option<Promise> {
        let Packet::Peer(envelope) = packet else { return None };
        envelope.promise()
    }
}

fn node(id: noraft::NodeId) -> NodeId {
    NodeId(id.get() as u8)
}
