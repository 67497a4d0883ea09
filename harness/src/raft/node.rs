//! What the oracle reads from a node.

use crate::kernel::{Membership, Micros, NodeId};

/// A Raft term.
pub type Term = u64;

/// A place in the log, from 1.
pub type Index = u64;

/// Identifies an entry. The greater position is the more up to date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The entry's term.
    pub term: Term,
    /// The entry's index.
    pub index: Index,
}

/// A node's variables, as it holds them in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The current term.
    pub term: Term,
    /// Whether it has a vote recorded for that term.
    pub has_voted: bool,
    /// Whether it leads that term.
    pub leads: bool,
    /// The position just before its first entry: zero, or covered by a snapshot.
    pub base: Position,
    /// The position of its last entry.
    pub last: Position,
    /// Its commit index.
    pub commit: Index,
    /// The last entry that its state machine reflects.
    pub applied: Index,
}

/// A log entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    /// Its term.
    pub term: Term,
    /// A [`fingerprint`](crate::fingerprint) of what it holds.
    pub payload: u64,
}

/// What a message commits its sender to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    /// It asks for a real vote in this term, having given itself its own.
    Candidacy(Term),
    /// It grants the recipient its real vote in this term.
    Vote(Term),
    /// It tells the leader of this term that it holds that leader's log up to this index.
    Entries(Term, Index),
}

/// When a configuration in a node's log comes into force there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TakesEffect {
    /// As soon as it is in the log, as in the Raft paper.
    OnAppend,
    /// When it is applied, as in etcd and raft-rs.
    OnApply,
}

/// What a node, with its settings, claims about time. All times are by its own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The least that it waits after it has heard its leader, before it campaigns.
    pub election_timeout: Micros,
    /// Whether it also refuses to vote for so long.
    pub loyalty: Option<Loyalty>,
    /// If as a leader it steps down without a quorum: the time between two calls of its `wake`.
    pub check_quorum: Option<Micros>,
}

/// How firmly a node that has heard its leader refuses to elect another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loyalty {
    /// Until it restarts, or learns of a later term in another way than from a candidate (thesis 4.2.3).
    Term,
    /// Whatever happens, as a leader's lease needs (thesis 6.4.1).
    Lease,
}

/// What the oracle reads from a node whose messages are `M`.
pub trait RaftNode<M> {
    /// Set this, and implement [`Self::configuration`], if the members can change. The oracle then works out each
    /// node's configuration from its log. Otherwise it has to take the node's word, [`Self::membership`].
    const CONFIGURATIONS: Option<TakesEffect> = None;

    /// Its variables.
    fn status(&self) -> Status;

    /// Whom it has voted for in its term. With this, a restart that makes up a vote is noticed.
    fn vote(&self) -> Option<NodeId> {
        None
    }

    /// The entry at `index`, which is after the base and not after the last.
    fn entry(&self, index: Index) -> Entry;

    /// The configuration that the entry at `index` makes of the one `before` it, if it is a change of members.
    fn configuration(&self, _index: Index, _before: Membership) -> Option<Membership> {
        None
    }

    /// The configuration under which it would campaign.
    fn membership(&self) -> Membership;

    /// A [`fingerprint`](crate::fingerprint) of its state machine, and of the configuration at its applied index.
    fn state(&self) -> u64;

    /// What `message` promises, if anything.
    fn promise(message: &M) -> Option<Promise>;

    /// What it claims about time. A system that gives this implements the next two as well, and lists
    /// [`LEASE_PROMISE`](super::LEASE_PROMISE), [`LEASE_EXCLUSION`](super::LEASE_EXCLUSION), [`READ_QUORUM`](super::READ_QUORUM),
    /// [`ELECTION_TIMER`](super::ELECTION_TIMER) and [`CHECK_QUORUM`](super::CHECK_QUORUM) among its properties.
    fn timing(&self) -> Option<Timing> {
        None
    }

    /// The sender's term, if `message` is an append, a heartbeat or a snapshot.
    fn leader_term(_message: &M) -> Option<Term> {
        None
    }

    /// The sender's term, if `message` is a leader's order to campaign at once.
    fn handover_term(_message: &M) -> Option<Term> {
        None
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}@{}", self.index, self.term)
    }
}
