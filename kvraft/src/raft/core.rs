//! The state that a node has in every role.

use std::collections::VecDeque;
use std::sync::Arc;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::storage::Storage;
use super::{Ballot, Body, Entry, Log, Message, Read, Recovered, Snapshot};
use crate::{Index, Limits, Micros, NodeId, Settings, Term};

/// A read that may be served once the store has reached `index`.
#[derive(Debug)]
pub(super) struct ConfirmedRead {
    pub read: Read,
    pub index: Index,
}

#[derive(Debug)]
pub(super) struct Core {
    pub id: NodeId,
    pub settings: Settings,
    pub limits: Limits,
    /// The time of the input in hand.
    pub now: Micros,
    pub term: Term,
    /// Whom this node voted for in `term`.
    pub vote: Option<NodeId>,
    pub log: Log,
    /// The last index known to be committed.
    pub commit: Index,
    /// The newest snapshot on disk.
    pub snapshot: Option<Arc<Snapshot>>,
    /// The same, until the store has seen it.
    pub saved_snapshot: Option<Arc<Snapshot>>,
    pub storage: Storage,
    /// When this node campaigns, unless it leads.
    pub election_deadline: Micros,
    /// Until when a leader may count on this node not to elect another. It outlasts changes of term, as leases do.
    pub loyal_until: Micros,
    pub confirmed_reads: VecDeque<ConfirmedRead>,
    pub refused_reads: Vec<Read>,
    pub outbox: Vec<(NodeId, Message)>,
    /// Messages that wait for the term and vote to reach the disk.
    held: Vec<(NodeId, Message)>,
    random: Xoshiro256PlusPlus,
}

impl Core {
    pub fn new(id: NodeId, settings: Settings, recovered: Recovered, now: Micros, seed: u64) -> Self {
        let storage = Storage::new(&recovered);
        let Recovered { ballot, log, snapshot, .. } = recovered;
        // A lease may still rest on what this node said before it restarted.
        let loyal_until = if settings.lease.is_some() { now + settings.election_timeout } else { 0 };
        let mut core = Self {
            id,
            settings,
            limits: Limits::default(),
            now,
            term: ballot.term,
            vote: ballot.vote,
            commit: log.base().index,
            log,
            saved_snapshot: snapshot.clone(),
            snapshot,
            storage,
            election_deadline: 0,
            loyal_until,
            confirmed_reads: VecDeque::new(),
            refused_reads: Vec::new(),
            outbox: Vec::new(),
            held: Vec::new(),
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
        };
        core.reset_election_timer();
        core
    }

    pub fn set_ballot(&mut self, term: Term, vote: Option<NodeId>) {
        (self.term, self.vote) = (term, vote);
        self.storage.ballot.save(Ballot { term, vote });
    }

    pub fn reset_election_timer(&mut self) {
        self.election_deadline = self.now + self.settings.election_timeout + self.jitter(self.settings.election_jitter);
    }

    /// Campaigns again soon, in the term just learned. After a whole timeout that one may be outdated as well, for
    /// ever, if a removed node with a faster clock keeps raising the voters' terms.
    pub fn hurry_election(&mut self) {
        self.election_deadline = self.loyal_until.max(self.now + self.jitter(self.settings.heartbeat_interval));
    }

    fn jitter(&mut self, most: Micros) -> Micros {
        ((u128::from(self.random.next_u64()) * u128::from(most)) >> 64) as Micros
    }

    pub fn send(&mut self, to: NodeId, body: Body) {
        self.post(to, Message { term: self.term, body });
    }

    /// Every message implies the sender's term and vote, so none leaves before a crash would keep them.
    pub fn post(&mut self, to: NodeId, message: Message) {
        let queue = if self.storage.is_ballot_durable() { &mut self.outbox } else { &mut self.held };
        queue.push((to, message));
    }

    pub fn release_held(&mut self) {
        if self.storage.is_ballot_durable() {
            self.outbox.append(&mut self.held);
        }
    }

    /// Puts a leader's `entries` after `prev`. What is already there stays: the append may be an old, shorter one.
    pub fn merge(&mut self, prev: Index, entries: &[Entry]) {
        for (index, entry) in (prev + 1..).zip(entries) {
            if index <= self.log.base().index {
                continue;
            }
            match self.log.term_at(index) {
                Some(term) if term == entry.term => {}
                Some(_) => {
                    assert!(index > self.commit, "a leader contradicts committed entry {index}");
                    self.truncate(index - 1);
                    self.log.push(entry.clone());
                }
                None => self.log.push(entry.clone()),
            }
        }
    }

    fn truncate(&mut self, index: Index) {
        self.log.truncate(index);
        self.storage.log.truncated(index);
    }

    /// Builds on a snapshot that has reached the disk. Only now may the entries that it covers go.
    pub fn adopt_snapshot(&mut self, snapshot: Arc<Snapshot>) {
        if self.log.contains(snapshot.last) {
            let trailing = self.settings.snapshots.map_or(0, |snapshots| snapshots.trailing_entries);
            if self.log.compact(snapshot.last.index.saturating_sub(trailing)) {
                self.storage.log.compacted();
            }
        } else {
            self.log = Log::new(snapshot.last, snapshot.membership);
            self.storage.log.replaced(snapshot.last.index);
        }
        self.commit = self.commit.max(snapshot.last.index);
        self.prune_snapshots();
        self.saved_snapshot = Some(snapshot.clone());
        self.snapshot = Some(snapshot);
    }

    pub fn prune_snapshots(&mut self) {
        self.storage.prune_snapshots(self.settings.snapshots.map_or(0, |snapshots| snapshots.backups));
    }

    pub fn confirm_read(&mut self, read: Read, index: Index) {
        if self.limits.has_room(self.confirmed_reads.iter().map(|confirmed| &confirmed.read)) {
            self.confirmed_reads.push_back(ConfirmedRead { read, index });
        } else {
            self.refused_reads.push(read);
        }
    }
}
