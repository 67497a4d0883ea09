//! Oracles for any implementation of Raft. Implement [`RaftNode`], and name [`RaftOracle`] as the system's oracle.
//!
//! After each step the oracle compares the node with a shadow of it, and checks only what changed. Besides the five
//! properties of the Raft paper it checks promises, which break long before the harm that they guard against shows.

mod ack_durability;
mod applied_index;
mod commit_durability;
mod commit_index;
mod election_quorum;
mod election_safety;
mod leader_append_only;
mod leader_completeness;
mod log_matching;
mod moments;
mod replica_convergence;
mod rest;
mod shadow;
mod state_machine_safety;
#[cfg(test)]
mod tests;
mod vote_durability;

use self::ack_durability::Acks;
use self::election_quorum::Tallies;
use self::election_safety::Leaders;
use self::log_matching::Prefixes;
use self::replica_convergence::States;
use self::shadow::Shadow;
use self::state_machine_safety::Committed;
use self::vote_durability::Votes;
use crate::{Address, Membership, Moment, NodeId, NodeSet, Oracle, Property, Settings, System, Witness};

/// Room for a run of the usual length, so that logs are seldom moved.
const USUAL_ENTRIES: usize = 320;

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

/// What the oracle reads from a node whose messages are `M`.
pub trait RaftNode<M> {
    /// Its variables.
    fn status(&self) -> Status;

    /// The entry at `index`, which is after the base and not after the last.
    fn entry(&self, index: Index) -> Entry;

    /// The configuration under which it would campaign.
    fn membership(&self) -> Membership;

    /// A [`fingerprint`](crate::fingerprint) of its state machine, and of the configuration at its applied index.
    fn state(&self) -> u64;

    /// What `message` promises, if anything.
    fn promise(message: &M) -> Option<Promise>;

    /// Whether a sync with this ticket can make log entries durable. Ruling some out sharpens the checks of durability.
    fn syncs_log(_ticket: u64) -> bool {
        true
    }
}

/// Checks Raft's safety properties and promises, and announces the protocol's moments.
#[derive(Debug)]
pub struct RaftOracle {
    shadows: Vec<Shadow>,
    leaders: Leaders,
    tallies: Tallies,
    prefixes: Prefixes,
    committed: Committed,
    votes: Votes,
    acks: Acks,
    states: States,
    /// Those of the step in hand, with their recipients.
    promises: Vec<(NodeId, Promise)>,
}

impl<S: System> Oracle<S> for RaftOracle
where
    S::Node: RaftNode<S::Message>,
{
    const PROPERTIES: &[Property] = &[
        election_safety::PROPERTY,
        leader_append_only::PROPERTY,
        log_matching::PROPERTY,
        leader_completeness::PROPERTY,
        state_machine_safety::PROPERTY,
        election_quorum::PROPERTY,
        vote_durability::PROPERTY,
        ack_durability::PROPERTY,
        commit_durability::PROPERTY,
        commit_index::PROPERTY,
        applied_index::PROPERTY,
        replica_convergence::PROPERTY,
    ];
    const MOMENTS: &[Moment] = moments::ALL;

    fn new(settings: &Settings) -> Self {
        Self::with_nodes(settings.all_nodes())
    }

    fn booting(&mut self, id: NodeId) {
        self.shadows[id.index()].booting = true;
    }

    fn crashed(&mut self, id: NodeId, lost_power: bool) {
        let shadow = &mut self.shadows[id.index()];
        shadow.status.leads = false;
        shadow.lost_power |= lost_power;
    }

    #[inline]
    fn syncing(&mut self, id: NodeId, ticket: u64) {
        self.shadows[id.index()].begins_sync |= S::Node::syncs_log(ticket);
    }

    #[inline]
    fn synced(&mut self, id: NodeId, ticket: u64) {
        if S::Node::syncs_log(ticket) {
            self.shadows[id.index()].finish_sync();
        }
    }

    #[inline]
    fn sent(&mut self, _: NodeId, to: Address, message: &S::Message) {
        if let Address::Node(to) = to
            && let Some(promise) = S::Node::promise(message)
        {
            self.promises.push((to, promise));
        }
    }

    #[inline]
    fn observe(&mut self, id: NodeId, node: &S::Node, witness: &mut Witness) {
        self.step(id, node, witness);
    }

    fn leader(&self) -> Option<NodeId> {
        rest::leader(&self.shadows).map(|leader| leader.id)
    }

    fn membership(&self, id: NodeId) -> Option<Membership> {
        Some(self.shadows[id.index()].membership)
    }

    fn rest(&self, connected: NodeSet) -> Result<u64, String> {
        rest::check(&self.shadows, connected)
    }

    fn finish(&mut self, id: NodeId, node: &S::Node, witness: &mut Witness) {
        self.states.compare(id, node.status().applied, node.state(), witness);
    }
}

impl RaftOracle {
    fn with_nodes(nodes: NodeSet) -> Self {
        Self {
            shadows: nodes.iter().map(Shadow::new).collect(),
            leaders: Leaders::default(),
            tallies: Tallies::default(),
            prefixes: Prefixes::new(),
            committed: Committed::new(),
            votes: Votes::default(),
            acks: Acks::default(),
            states: States::default(),
            promises: Vec::new(),
        }
    }

    #[inline]
    fn step<M>(&mut self, id: NodeId, node: &impl RaftNode<M>, witness: &mut Witness) {
        let (shadow, status) = (&self.shadows[id.index()], node.status());
        if !shadow.is_steady(&status) {
            self.check_change(id, node, witness);
        } else if status != shadow.status {
            self.check_advance(id, node, witness);
        }
        self.shadows[id.index()].end_step();
        if !self.promises.is_empty() {
            self.check_promises(id, witness);
        }
    }

    /// Most changes only add entries, commit or apply. This runs the checks of [`Self::check_change`] that can then fail.
    #[inline(never)]
    fn check_advance<M>(&mut self, id: NodeId, node: &impl RaftNode<M>, witness: &mut Witness) {
        let (shadow, Status { last, commit, applied, .. }) = (&mut self.shadows[id.index()], node.status());
        let (kept, applies) = (shadow.len(), applied > shadow.status.applied);
        let goes_back = last.index < kept || commit < shadow.status.commit || applied < shadow.status.applied;
        if goes_back || moments::awaits_commit(shadow) || (last.index > kept && !shadow.is_continued_by(node)) {
            return self.check_change(id, node, witness);
        }
        (shadow.status.last.index, shadow.status.commit, shadow.status.applied) = (last.index, commit, applied);
        if last.index > kept {
            shadow.extend(node);
            self.prefixes.check(shadow, kept, witness);
        }
        let advanced = self.committed.check(shadow, node, witness);
        self.votes.check(id, &shadow.status, witness);
        if applies {
            self.states.sample(shadow, node, witness);
        }
        if advanced {
            commit_durability::check_copies(&self.shadows, id, None, &self.committed, witness);
            commit_durability::check_rivals(&self.shadows, &self.committed, witness);
        }
    }

    #[inline(never)]
    fn check_promises(&mut self, id: NodeId, witness: &mut Witness) {
        for &(to, promise) in &self.promises {
            match promise {
                Promise::Candidacy(term) => self.votes.promise(id, term, id, witness),
                // A vote for the term's winner elects nobody, and some implementations give it to whomever they follow.
                Promise::Vote(term) if self.leaders.has_won(to, term) => {}
                Promise::Vote(term) => {
                    self.tallies.count(id, term, to);
                    self.votes.promise(id, term, to, witness);
                }
                Promise::Entries(term, index) => self.acks.promise(&self.shadows[id.index()], term, index, witness),
            }
        }
        self.promises.clear();
    }

    #[cold]
    fn check_change<M>(&mut self, id: NodeId, node: &impl RaftNode<M>, witness: &mut Witness) {
        let (shadow, status) = (&mut self.shadows[id.index()], node.status());
        let change = shadow.follow(status, node, &self.committed);
        let elected = status.leads && !(change.before.leads && change.before.term == status.term);
        if elected {
            self.leaders.check(id, status.term, witness);
            leader_completeness::check(shadow, &self.committed, witness);
            self.tallies.check(shadow, witness);
        }
        leader_append_only::check(shadow, &change, witness);
        self.prefixes.check(shadow, change.kept, witness);
        self.committed.review(shadow, &change, witness);
        let advanced = self.committed.check(shadow, node, witness);
        self.votes.check(id, &status, witness);
        self.acks.check(shadow, &change, witness);
        commit_index::check(shadow, &change, witness);
        applied_index::check(shadow, &change, witness);
        self.states.check(shadow, &change, node, witness);
        moments::announce(shadow, &change, elected, witness);
        if elected && let Some(deposed) = self.shadows.iter().find(|other| other.status.leads && other.id != id) {
            witness.supersedes(deposed.id);
        }
        if advanced {
            commit_durability::check_copies(&self.shadows, id, change.left, &self.committed, witness);
        }
        if advanced || change.dropped_after.is_some() || status.last.term != change.before.last.term {
            commit_durability::check_rivals(&self.shadows, &self.committed, witness);
        }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}@{}", self.index, self.term)
    }
}
