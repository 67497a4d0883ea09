//! Raft: a log on which a majority agrees.
//!
//! Time is cut into terms. A follower that hears no leader becomes a candidate for the next term, and leads it once a
//! quorum has voted for it. A node votes once a term, and only for a log at least as up to date as its own.
//!
//! The leader appends commands and sends them on. A follower takes entries only after one that it shares with the
//! leader, so logs that agree at one position agree up to it. An entry of the leader's own term that a quorum holds on
//! disk is committed, with all before it: any later leader needs a vote from that quorum, and so has the entry.
//!
//! Each role is a type that holds what only that role may know; what they share is in `Core`. [`Raft`] applies the
//! rules for terms, hands each message to the current role, and changes roles. Commands and reads pass through
//! unopened, and what must be remembered goes to a `Writer`.

mod core;
mod election;
mod follower;
mod leader;
mod log;
mod membership;
mod message;
mod storage;

use std::fmt;
use std::sync::Arc;

use self::core::Core;
use self::election::Candidate;
use self::follower::Follower;
use self::leader::Leader;
pub(crate) use self::log::Snapshot;
pub use self::log::{Entry, Log, Payload};
pub use self::membership::Membership;
pub use self::message::{Append, Batch, Beat, Body, Chunk, Message, Poll, Receipt, Rejection, Vote, VoteRequest};
pub(crate) use self::storage::{Ballot, Recovered, Saved, Writer};
use crate::command::Command;
pub use crate::protocol::Read;
use crate::{Index, Limits, Micros, NodeId, NodeSet, Position, Settings, Term};

/// Why a node does not take a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// Only the leader can do this.
    #[error("this node is not the leader")]
    NotLeader,
    /// A change, a transfer or a backlog must clear first.
    #[error("the leader is busy; try again")]
    Busy,
    /// The membership cannot work.
    #[error("a membership needs a voter, and no node can be both voter and learner")]
    BadMembership,
    /// The successor cannot lead.
    #[error("the successor must be another voter")]
    BadSuccessor,
}

#[derive(Debug)]
enum Role {
    Follower(Follower),
    Candidate(Candidate),
    Leader(Leader),
}

/// One node's part in the protocol.
#[derive(Debug)]
pub struct Raft {
    core: Core,
    role: Role,
}

impl Raft {
    /// The current term.
    #[inline]
    pub fn term(&self) -> Term {
        self.core.term
    }

    /// Whom this node voted for in the current term.
    #[inline]
    pub fn vote(&self) -> Option<NodeId> {
        self.core.vote
    }

    /// The current term, if this node leads it.
    #[inline]
    pub fn leading(&self) -> Option<Term> {
        matches!(self.role, Role::Leader(_)).then_some(self.core.term)
    }

    /// The leader of the current term, if this node knows it.
    pub fn leader(&self) -> Option<NodeId> {
        match &self.role {
            Role::Follower(follower) => follower.leader,
            Role::Candidate(_) => None,
            Role::Leader(_) => Some(self.core.id),
        }
    }

    /// The name of the current role.
    pub fn role(&self) -> &'static str {
        match &self.role {
            Role::Follower(_) if self.core.log.membership().learners.contains(self.core.id) => "learner",
            Role::Follower(_) => "follower",
            Role::Candidate(Candidate { poll: Poll::Pre, .. }) => "pre-candidate",
            Role::Candidate(_) => "candidate",
            Role::Leader(_) => "leader",
        }
    }

    /// The log.
    #[inline]
    pub fn log(&self) -> &Log {
        &self.core.log
    }

    /// The last index known to be committed.
    #[inline]
    pub fn commit(&self) -> Index {
        self.core.commit
    }

    pub(crate) fn new(id: NodeId, settings: Settings, recovered: Recovered, now: Micros, seed: u64) -> Self {
        Self { core: Core::new(id, settings, recovered, now, seed), role: Role::Follower(Follower::default()) }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.core.settings
    }

    pub(crate) fn set_limits(&mut self, limits: Limits) {
        self.core.limits = limits;
    }

    #[inline]
    pub(crate) fn deadline(&self) -> Micros {
        match &self.role {
            Role::Leader(leader) => leader.next_heartbeat,
            Role::Follower(_) | Role::Candidate(_) => self.core.election_deadline,
        }
    }

    pub(crate) fn tick(&mut self, now: Micros) {
        self.core.now = now;
        if let Role::Leader(leader) = &mut self.role {
            if !leader.tick(&mut self.core) {
                self.become_follower();
            }
        } else if now >= self.core.election_deadline {
            self.campaign(if self.core.settings.pre_vote { Poll::Pre } else { Poll::Real });
        }
    }

    pub(crate) fn receive(&mut self, now: Micros, from: NodeId, &Message { term, ref body }: &Message) {
        self.core.now = now;
        if let Body::RequestVote(request) = body
            && self.knows_live_leader()
            && (self.core.shields_leader_from(from, request.poll) || self.is_installing() && request.poll == Poll::Real)
        {
            return;
        }
        if term < self.core.term {
            if matches!(body, Body::RequestVote(_) | Body::Append(_) | Body::Chunk(_)) {
                self.core.send(from, Body::Outdated);
            }
            return;
        }
        if matches!(body, Body::Outdated) && term > self.core.term && matches!(self.role, Role::Candidate(_)) {
            self.core.hurry_election();
        }
        if term > self.core.term && !body.is_prospective() {
            self.core.set_ballot(term, None);
            self.become_follower();
        }
        if matches!((&self.role, body), (Role::Candidate(_), Body::Append(_) | Body::Chunk(_))) {
            self.become_follower();
        }
        self.dispatch(from, term, body);
        self.review_role();
    }

    fn dispatch(&mut self, from: NodeId, term: Term, body: &Body) {
        let core = &mut self.core;
        match (&mut self.role, body) {
            (_, &Body::RequestVote(request)) if request.poll == Poll::Pre => {
                core.on_pre_vote_request(from, term, request);
            }
            (_, &Body::RequestVote(request)) => core.on_vote_request(from, request),
            (_, Body::ReadAt(read, index)) => core.confirm_read(read.clone(), *index),
            (Role::Follower(follower), Body::Append(append)) => follower.on_append(core, from, append),
            (Role::Follower(follower), Body::Chunk(chunk)) => follower.on_chunk(core, from, chunk),
            (Role::Follower(_), Body::TimeoutNow) => self.campaign(Poll::Transfer),
            (Role::Candidate(candidate), &Body::Vote(vote)) => candidate.on_vote(from, term, vote),
            (Role::Leader(leader), &Body::Appended(index, beat)) => leader.on_appended(core, from, index, beat),
            (Role::Leader(leader), &Body::Rejected(rejection)) => leader.on_rejected(core, from, rejection),
            (Role::Leader(leader), &Body::ChunkReceived(receipt)) => leader.on_receipt(core, from, receipt),
            (Role::Leader(_), Body::Append(_) | Body::Chunk(_)) => panic!("{from} leads term {term} too"),
            // If the leader is too busy, the client's retry asks again.
            (Role::Leader(leader), Body::ReadIndex(read)) => _ = leader.read(core, read.clone(), from),
            _ => {}
        }
    }

    pub(crate) fn saved(&mut self, now: Micros, saved: Saved) {
        self.core.now = now;
        if let Some(snapshot) = self.core.storage.saved(saved) {
            if let Role::Follower(follower) = &mut self.role {
                follower.on_snapshot_saved(snapshot.last.index);
            }
            self.core.adopt_snapshot(snapshot);
        }
        // A crash may have undone removals. Repeating them is safe only now that the newest snapshot's name is durable.
        if saved == Saved::Start {
            self.core.prune_snapshots();
        }
        self.core.release_held();
        match &mut self.role {
            Role::Follower(follower) => follower.on_synced(&mut self.core),
            Role::Leader(leader) => leader.on_synced(&mut self.core),
            Role::Candidate(_) => {}
        }
        self.review_role();
    }

    pub(crate) fn propose(&mut self, now: Micros, command: Arc<Command>) -> Result<Index, Refusal> {
        let (leader, core) = self.as_leader(now)?;
        leader.propose(core, command)
    }

    pub(crate) fn reconfigure(&mut self, now: Micros, voters: NodeSet, learners: NodeSet) -> Result<(), Refusal> {
        let (leader, core) = self.as_leader(now)?;
        leader.reconfigure(core, voters, learners)
    }

    pub(crate) fn transfer(&mut self, now: Micros, successor: NodeId) -> Result<(), Refusal> {
        let (leader, core) = self.as_leader(now)?;
        leader.transfer(core, successor)
    }

    /// Begins a read, which [`Self::next_read`] hands back when it is safe to serve.
    pub(crate) fn read(&mut self, now: Micros, read: Read) -> Result<(), Refusal> {
        if let Role::Follower(Follower { leader: Some(leader), .. }) = self.role
            && self.core.settings.follower_reads
        {
            self.core.send(leader, Body::ReadIndex(read));
            return Ok(());
        }
        let (leader, core) = self.as_leader(now)?;
        leader.read(core, read, core.id)
    }

    pub(crate) fn next_read(&mut self, applied: Index) -> Option<Read> {
        self.core.confirmed_reads.pop_front_if(|confirmed| confirmed.index <= applied).map(|confirmed| confirmed.read)
    }

    /// A read that was begun, and that this node will never serve.
    pub(crate) fn next_refused_read(&mut self) -> Option<Read> {
        self.core.refused_reads.pop()
    }

    /// Up to `limit` committed entries after `applied`.
    pub(crate) fn committed_after(&self, applied: Index, limit: usize) -> &[Entry] {
        let entries = self.core.log.after(applied);
        let committed = self.core.commit.saturating_sub(applied) as usize;
        &entries[..entries.len().min(committed).min(limit)]
    }

    pub(crate) fn wants_snapshot(&self, applied: Index) -> bool {
        let since = applied.saturating_sub(self.core.storage.snapshots.newest());
        self.core.settings.snapshots.is_some_and(|snapshots| since >= snapshots.every)
    }

    /// Begins to save `state`, which reflects the log up to `index`.
    pub(crate) fn save_snapshot(&mut self, index: Index, state: Vec<u8>) {
        assert!(index <= self.core.commit, "a snapshot would cover entry {index}, which is not committed");
        let log = &self.core.log;
        let term = log.term_at(index).expect("an applied entry stays in the log until a snapshot covers it");
        let snapshot = Snapshot { last: Position { term, index }, membership: *log.membership_at(index), state };
        self.core.storage.snapshots.save(Arc::new(snapshot));
    }

    /// The newest snapshot, once after it has been saved or recovered.
    pub(crate) fn take_saved_snapshot(&mut self) -> Option<Arc<Snapshot>> {
        self.core.saved_snapshot.take()
    }

    /// Begins the writes that are due, and returns the messages to send.
    pub(crate) fn flush(&mut self, writer: &mut impl Writer) -> &mut Vec<(NodeId, Message)> {
        self.core.storage.flush(&self.core.log, writer);
        &mut self.core.outbox
    }

    fn as_leader(&mut self, now: Micros) -> Result<(&mut Leader, &mut Core), Refusal> {
        self.core.now = now;
        match &mut self.role {
            Role::Leader(leader) => Ok((leader, &mut self.core)),
            Role::Follower(_) | Role::Candidate(_) => Err(Refusal::NotLeader),
        }
    }

    fn knows_live_leader(&self) -> bool {
        self.leading().is_some() || self.core.now < self.core.loyal_until
    }

    /// Such a node cannot tell who has been removed, and each new term would have its snapshot begin again.
    fn is_installing(&self) -> bool {
        matches!(&self.role, Role::Follower(follower) if follower.incoming.is_some())
    }

    fn campaign(&mut self, poll: Poll) {
        if self.core.may_campaign() {
            self.role = Role::Candidate(Candidate::begin(&mut self.core, poll));
            self.review_role();
        } else {
            self.become_follower();
            self.core.reset_election_timer();
        }
    }

    /// Moves on if a poll is won, or if the leader's removal is committed.
    fn review_role(&mut self) {
        match &self.role {
            Role::Candidate(candidate) if candidate.has_won(&self.core) => match candidate.poll {
                Poll::Pre => self.campaign(Poll::Real),
                Poll::Real | Poll::Transfer => self.role = Role::Leader(Leader::begin(&mut self.core)),
            },
            Role::Leader(leader) if leader.is_removed(&self.core) => self.become_follower(),
            _ => {}
        }
    }

    /// A running election timer runs on: a new term is no sign of a leader, and must not hold back a node that can win.
    fn become_follower(&mut self) {
        if let Role::Leader(leader) = &mut self.role {
            leader.refuse_reads(&mut self.core);
            self.core.reset_election_timer();
        }
        self.role = Role::Follower(Follower::default());
    }
}

impl fmt::Display for Raft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} t{} last={} commit={}", self.role(), self.term(), self.log().last(), self.commit())
    }
}
