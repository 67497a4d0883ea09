//! One node: Raft, the store, and the clients that wait on them.

use std::borrow::Borrow;
use std::collections::VecDeque;
use std::sync::Arc;

use crate::kv::{Action, Change, Command, Output, Store};
use crate::raft::{Membership, Message, Payload, Raft, Read, Refusal};
use crate::storage::{self, Corruption, DiskRequest, File, Files, Ticket};
use crate::{Answer, Caller, Index, Limits, Micros, NodeId, NodeSet, Query, Request, Response, Settings, Term};

/// Why a node cannot start.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum StartError {
    /// A setting is out of range.
    #[error("bad settings: {0}")]
    Settings(&'static str),
    /// Its files hold something that no crash can leave.
    #[error(transparent)]
    Corruption(#[from] Corruption),
}

/// What the host must do after each call. Disk requests must be issued in order.
#[derive(Debug)]
pub struct Outbox<'a> {
    /// Messages to other nodes. They may be lost, repeated or reordered.
    pub messages: &'a mut Vec<(NodeId, Message)>,
    /// Messages to clients, likewise.
    pub responses: &'a mut Vec<Response>,
    /// Writes and syncs.
    pub disk: &'a mut Vec<DiskRequest>,
}

/// A client whose command this node logged as leader.
#[derive(Debug)]
struct Waiter {
    index: Index,
    caller: Caller,
}

/// A node of the store.
#[derive(Debug)]
pub struct Server {
    raft: Raft,
    files: Files,
    store: Store,
    /// The last entry that `store` reflects.
    applied: Index,
    /// The term in which this node leads, and in which all `waiters` were logged.
    leading: Option<Term>,
    waiters: VecDeque<Waiter>,
    /// When this node last logged a command, or began to lead.
    last_logged: Micros,
    responses: Vec<Response>,
}

impl Server {
    /// Starts node `id` from its `files`, none at first. `founders` are the voters with which the cluster began, the
    /// same for every node and every start. `seed` randomises election timeouts and must differ between nodes.
    pub fn start(
        id: NodeId,
        founders: NodeSet,
        settings: Settings,
        files: &[(File, &[u8])],
        now: Micros,
        seed: u64,
    ) -> Result<Self, StartError> {
        if id.0 >= NodeSet::CAPACITY {
            return Err(StartError::Settings("the node's id must be below 64"));
        }
        if let Some(flaw) = settings.flaw() {
            return Err(StartError::Settings(flaw));
        }
        let (files, recovered) = storage::recover(files, Membership::of(founders))?;
        let mut server = Self {
            raft: Raft::new(id, settings, recovered, now, seed),
            files,
            store: Store::default(),
            applied: 0,
            leading: None,
            waiters: VecDeque::new(),
            last_logged: now,
            responses: Vec::new(),
        };
        server.restore_snapshot()?;
        Ok(server)
    }

    /// This node, with other limits than the default ones.
    pub fn with_limits(mut self, limits: Limits) -> Result<Self, StartError> {
        if limits.has_zero() {
            return Err(StartError::Settings("every limit must be above 0"));
        }
        self.raft.set_limits(limits);
        Ok(self)
    }

    /// Takes a message from another node.
    pub fn receive(&mut self, now: Micros, from: NodeId, message: impl Borrow<Message>) {
        self.raft.receive(now, from, message.borrow());
        self.settle(now);
    }

    /// Takes a client's request. A node that stays up answers each, unless it is a read that it passes on.
    pub fn request(&mut self, now: Micros, Request { caller, query }: Request) {
        let accepted = match query {
            Query::Get(key) => self.raft.read(now, Read { caller, key }),
            Query::OpenSession => {
                self.propose(now, caller, Action::OpenSession { timeout: self.raft.settings().session_timeout })
            }
            Query::Change(_, change) if change.bytes() > Change::MAX_BYTES => {
                return self.respond(caller, Answer::TooLarge);
            }
            Query::Change(session, change) => {
                self.propose(now, caller, Action::Change { session, sequence: caller.sequence, change })
            }
        };
        if accepted.is_err() {
            self.turn_away(caller);
        }
        self.settle(now);
    }

    /// Acts on the passing of time. Call it once [`Self::deadline`] has come.
    pub fn tick(&mut self, now: Micros) {
        self.raft.tick(now);
        self.settle(now);
    }

    /// Takes the news that a sync has finished. If one fails, stop the node instead.
    pub fn synced(&mut self, now: Micros, ticket: Ticket) {
        if let Some(saved) = self.files.synced(ticket) {
            self.raft.saved(now, saved);
            self.settle(now);
        }
    }

    /// Begins to move the cluster to these voters and learners. Only the leader can.
    pub fn reconfigure(&mut self, now: Micros, voters: NodeSet, learners: NodeSet) -> Result<(), Refusal> {
        self.raft.reconfigure(now, voters, learners)
    }

    /// Begins to hand leadership to `successor`. Only the leader can.
    pub fn transfer(&mut self, now: Micros, successor: NodeId) -> Result<(), Refusal> {
        self.raft.transfer(now, successor)
    }

    /// Whether [`Self::apply`] has work to do.
    #[inline]
    pub fn has_backlog(&self) -> bool {
        self.applied < self.raft.commit().min(self.raft.log().last().index)
    }

    /// Applies some committed entries and answers their clients. The host chooses when.
    pub fn apply(&mut self) -> Result<(), Corruption> {
        self.restore_snapshot()?;
        let page = self.raft.committed_after(self.applied, self.raft.settings().max_apply);
        for entry in page {
            self.applied += 1;
            let waiter = self.waiters.pop_front_if(|waiter| waiter.index == self.applied);
            if let Payload::Command(command) = &entry.payload
                && let answer = self.store.apply(self.applied, command)
                && let Some(Waiter { caller, .. }) = waiter
            {
                self.responses.push(Response { caller, answer: answer.unwrap_or(Answer::Retry(None)) });
            }
        }
        self.serve_reads();
        if self.raft.wants_snapshot(self.applied) {
            self.raft.save_snapshot(self.applied, self.store.save());
        }
        Ok(())
    }

    /// When [`Self::tick`] is next due.
    #[inline]
    pub fn deadline(&self) -> Micros {
        self.raft.deadline()
    }

    /// What the host must now do. It drains each list.
    #[inline]
    pub fn outbox(&mut self) -> Outbox<'_> {
        let messages = self.raft.flush(&mut self.files);
        Outbox { messages, responses: &mut self.responses, disk: &mut self.files.requests }
    }

    /// The consensus state, for monitoring.
    #[inline]
    pub fn raft(&self) -> &Raft {
        &self.raft
    }

    /// This replica's state.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The last entry that [`Self::store`] reflects.
    #[inline]
    pub fn applied(&self) -> Index {
        self.applied
    }

    fn propose(&mut self, now: Micros, caller: Caller, action: Action) -> Result<(), Refusal> {
        // Logging each retry would deepen the very backlog that makes clients retry.
        if self.waiters.iter().any(|waiter| waiter.caller == caller) {
            return Ok(());
        }
        let command = Command { elapsed: now.saturating_sub(self.last_logged), action };
        let index = self.raft.propose(now, Arc::new(command))?;
        self.last_logged = now;
        self.waiters.push_back(Waiter { index, caller });
        Ok(())
    }

    /// Follows up whatever the last input did to Raft.
    fn settle(&mut self, now: Micros) {
        if self.leading != self.raft.leading() {
            self.leading = self.raft.leading();
            self.last_logged = now;
            self.dismiss_waiters();
        }
        self.serve_reads();
    }

    /// Another leader may commit these commands or put others at their indexes, so only a retry can tell.
    fn dismiss_waiters(&mut self) {
        while let Some(waiter) = self.waiters.pop_front() {
            self.respond(waiter.caller, Answer::Retry(self.raft.leader()));
        }
    }

    fn serve_reads(&mut self) {
        while let Some(read) = self.raft.next_read(self.applied) {
            self.respond(read.caller, Answer::Done(Output::Value(self.store.get(&read.key))));
        }
        while let Some(read) = self.raft.next_refused_read() {
            self.turn_away(read.caller);
        }
    }

    fn restore_snapshot(&mut self) -> Result<(), Corruption> {
        // Saving takes time, in which the log may have carried this replica further.
        if let Some(snapshot) = self.raft.take_saved_snapshot()
            && snapshot.last.index > self.applied
        {
            self.store = Store::restore(&snapshot.state).ok_or(Corruption::State)?;
            self.applied = snapshot.last.index;
        }
        Ok(())
    }

    /// Names the leader, unless that is this node.
    fn turn_away(&mut self, caller: Caller) {
        self.respond(caller, Answer::Retry(self.raft.leader().filter(|_| self.leading.is_none())));
    }

    fn respond(&mut self, caller: Caller, answer: Answer) {
        self.responses.push(Response { caller, answer });
    }
}
