//! The host of a [`Server`]: it feeds it one input at a time, and carries out its outbox.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use kvraft::raft::{Message, Refusal};
use kvraft::storage::{DiskRequest, Ticket};
use kvraft::{Answer, Caller, Micros, NodeId, NodeSet, Server};

use crate::error::{Error, Result};
use crate::peers::Peers;
use crate::wire::{Question, Reply, Status};

/// A client that has had no answer for so long is told to ask again.
pub const ANSWER_LIMIT: Duration = Duration::from_secs(1);

pub enum Input {
    Raft { from: NodeId, to: NodeId, message: Message },
    Ask(Question, Sender<Reply>),
    Synced(Result<Ticket>),
}

pub struct Node {
    id: NodeId,
    server: Server,
    peers: Peers,
    disk: Sender<DiskRequest>,
    /// The server's clock starts here.
    started: Instant,
    waiting: HashMap<Caller, (Sender<Reply>, Instant)>,
}

impl Node {
    /// `server` must have been started at the time 0.
    pub fn new(id: NodeId, server: Server, peers: Peers, disk: Sender<DiskRequest>) -> Self {
        Self { id, server, peers, disk, started: Instant::now(), waiting: HashMap::new() }
    }

    pub fn run(mut self, inbox: &Receiver<Input>) -> Result<Infallible> {
        let mut standing = None;
        loop {
            self.server.apply().map_err(|corruption| Error::Refused(corruption.to_string()))?;
            self.carry_out();
            let raft = self.server.raft();
            if standing.replace((raft.role(), raft.term())) != Some((raft.role(), raft.term())) {
                eprintln!("{} is {} in term {}", self.id, raft.role(), raft.term());
            }
            let wait = if self.server.has_backlog() { 0 } else { self.server.deadline().saturating_sub(self.now()) };
            if let Ok(input) = inbox.recv_timeout(Duration::from_micros(wait)) {
                self.take(input)?;
            }
            if self.now() >= self.server.deadline() {
                self.server.tick(self.now());
            }
        }
    }

    fn now(&self) -> Micros {
        self.started.elapsed().as_micros() as Micros
    }

    fn take(&mut self, input: Input) -> Result<()> {
        let now = self.now();
        match input {
            Input::Raft { from, to, message } if to == self.id && from != to && from.0 < NodeSet::CAPACITY => {
                self.server.receive(now, from, message);
            }
            Input::Raft { from, to, .. } => {
                eprintln!("{from} sent a message for {to} to {}; check its --peers", self.id)
            }
            Input::Synced(ticket) => self.server.synced(now, ticket?),
            Input::Ask(Question::Call(request), asker) => {
                self.waiting.retain(|_, (_, since)| since.elapsed() < ANSWER_LIMIT);
                self.waiting.insert(request.caller, (asker, Instant::now()));
                self.server.request(now, request);
            }
            Input::Ask(Question::Status, asker) => _ = asker.send(Reply::Status(self.status())),
            Input::Ask(Question::Reconfigure { voters, learners }, asker) => {
                _ = asker.send(self.reconfigure(voters, learners))
            }
        }
        Ok(())
    }

    /// The status comes back once these members are committed. Until then the client asks again.
    fn reconfigure(&mut self, voters: NodeSet, learners: NodeSet) -> Reply {
        let (status, leader) = (self.status(), self.server.raft().leader());
        let known = status.membership;
        if let Some(stranger) = voters.union(learners).iter().find(|&node| self.peers.address(node).is_none()) {
            return Reply::Refused(format!("{} has no address for {stranger} in its --peers", self.id));
        }
        if leader == Some(self.id) && known == *self.server.raft().log().membership() && !known.is_joint() {
            if (known.voters, known.learners) == (voters, learners) {
                return Reply::Status(status);
            }
            if let Err(refusal @ Refusal::BadMembership) = self.server.reconfigure(self.now(), voters, learners) {
                return Reply::Refused(refusal.to_string());
            }
        }
        self.retry_at(leader)
    }

    fn status(&self) -> Status {
        let raft = self.server.raft();
        Status {
            id: self.id,
            role: raft.role().to_owned(),
            term: raft.term(),
            leader: raft.leader(),
            commit: raft.commit(),
            applied: self.server.applied(),
            membership: *raft.log().membership_at(raft.commit()),
            addresses: self.peers.addresses.clone(),
        }
    }

    fn retry_at(&self, leader: Option<NodeId>) -> Reply {
        Reply::Retry(leader.and_then(|leader| self.peers.address(leader)).cloned())
    }

    fn carry_out(&mut self) {
        let outbox = self.server.outbox();
        // If the disk's thread has stopped, its error is in the inbox.
        outbox.disk.drain(..).for_each(|request| _ = self.disk.send(request));
        outbox.messages.drain(..).for_each(|(to, message)| self.peers.send(to, message));
        for response in std::mem::take(outbox.responses) {
            if let Some((asker, _)) = self.waiting.remove(&response.caller) {
                let _ = asker.send(match response.answer {
                    Answer::Retry(leader) => self.retry_at(leader),
                    _ => Reply::Response(response),
                });
            }
        }
    }
}
