//! Made-up nodes, and an oracle that is shown their steps.

use crate::kernel::{Findings, Membership, NodeId, NodeSet};
use crate::raft::activity::Activity;
use crate::raft::*;

/// A node whose entries have these terms. Its messages are the promises themselves.
#[derive(Clone, Default)]
pub(super) struct Fake {
    pub term: Term,
    pub forgot_vote: bool,
    pub vote: Option<NodeId>,
    pub leads: bool,
    pub log: Vec<Term>,
    pub base: Index,
    pub commit: Index,
    pub applied: Index,
    /// That of its last entry.
    pub payload: u64,
    pub state: u64,
    /// The voters that it says it has, if not the first three.
    pub voters: Option<NodeSet>,
    /// The entries that change the voters, by their index.
    pub changes: Vec<(Index, NodeSet)>,
    pub loyalty: Option<Loyalty>,
}

/// Configurations take effect when applied, where the oracle has the most to get wrong.
impl RaftNode<Promise> for Fake {
    const CONFIGURATIONS: Option<TakesEffect> = Some(TakesEffect::OnApply);

    fn configuration(&self, index: Index, _: Membership) -> Option<Membership> {
        self.changes.iter().find(|(at, _)| *at == index).map(|&(_, voters)| Membership::of(voters))
    }

    fn status(&self) -> Status {
        let at = |index: Index| Position { term: index.checked_sub(1).map_or(0, |at| self.log[at as usize]), index };
        let Self { term, leads, commit, applied, .. } = *self;
        let (base, last) = (at(self.base), at(self.log.len() as Index));
        Status { term, has_voted: !self.forgot_vote, leads, base, last, commit, applied }
    }

    fn vote(&self) -> Option<NodeId> {
        self.vote
    }

    fn entry(&self, index: Index) -> Entry {
        let is_last = index == self.log.len() as Index;
        Entry { term: self.log[index as usize - 1], payload: if is_last { self.payload } else { 0 } }
    }

    fn membership(&self) -> Membership {
        Membership::of(self.voters.unwrap_or(NodeSet::first(3)))
    }

    fn state(&self) -> u64 {
        self.state
    }

    fn promise(message: &Promise) -> Option<Promise> {
        Some(*message)
    }

    fn timing(&self) -> Option<Timing> {
        Some(Timing { election_timeout: 100, loyalty: self.loyalty, check_quorum: Some(50) })
    }
}

pub(super) fn follower(term: Term, log: &[Term]) -> Fake {
    Fake { term, log: log.into(), ..Fake::default() }
}

pub(super) fn leader(term: Term, log: &[Term]) -> Fake {
    Fake { leads: true, ..follower(term, log) }
}

pub(super) struct Scene(pub RaftOracle, pub Findings);

impl Scene {
    /// Three nodes in term 1, with this log.
    pub fn new(log: &[Term]) -> Self {
        let scene = Self(RaftOracle::with_nodes(NodeSet::first(3), NodeSet::first(3)), Findings::default());
        (0..3).fold(scene, |scene, id| scene.boots(id, follower(1, log)))
    }

    pub fn is(mut self, id: u8, node: Fake) -> Self {
        self.0.step(NodeId(id), &node, &mut self.1);
        self
    }

    /// The node leads, with the votes of both others.
    pub fn elects(mut self, id: u8, node: Fake) -> Self {
        // The made-up voters are in no term of their own, so they go straight into the tally.
        (0..3).for_each(|voter| self.0.checks.tallies.count(NodeId(voter), node.term, NodeId(id)));
        self.is(id, node)
    }

    pub fn syncs(self, ids: &[usize]) -> Self {
        ids.iter().fold(self, |scene, &id| scene.begins_sync(id).finishes_sync(id))
    }

    pub fn begins_sync(mut self, id: usize) -> Self {
        let disk = &mut self.0.mirror.shadows[id].disk;
        (disk.writes, disk.begins_sync) = (true, true);
        self.0.mirror.shadows[id].end_step();
        self
    }

    pub fn finishes_sync(mut self, id: usize) -> Self {
        self.0.mirror.shadows[id].disk.finish_sync();
        self
    }

    pub fn boots(mut self, id: u8, node: Fake) -> Self {
        self.0.mirror.shadows[usize::from(id)].booting = true;
        self.is(id, node)
    }

    pub fn promises(mut self, id: u8, node: Fake, to: u8, promise: Promise) -> Self {
        self.0.mirror.promises.push((NodeId(to), promise));
        self.is(id, node)
    }

    /// The next step sends this to node 1.
    pub fn sends(mut self, promise: Promise) -> Self {
        self.0.mirror.promises.push((NodeId(1), promise));
        self
    }

    pub fn does(mut self, id: u8, node: Fake, activity: Activity) -> Self {
        self.0.activity = activity;
        self.is(id, node)
    }

    pub fn broken(&self) -> Vec<&str> {
        self.1.violations().iter().map(|violation| violation.property).collect()
    }

    /// The made-up changes of members take short cuts, so the overlap of quorums has a test of its own.
    #[track_caller]
    pub fn breaks(self, expected: &[&str]) {
        assert_eq!(Vec::from_iter(self.broken().into_iter().filter(|&name| name != "quorum-overlap")), expected);
    }
}
