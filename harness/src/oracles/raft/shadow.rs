//! The oracle's copy of one node. It keeps the whole log, compacted or not, and stays as it was while the node is down.

use super::state_machine_safety::Committed;
use super::{Entry, Index, Position, RaftNode, Status, USUAL_ENTRIES};
use crate::{Membership, NodeId, fingerprint};

/// An entry, with a fingerprint of the log up to it, so that whole prefixes compare in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Link {
    pub entry: Entry,
    pub prefix: u64,
}

#[derive(Debug)]
pub(super) struct Shadow {
    pub id: NodeId,
    pub status: Status,
    pub membership: Membership,
    pub log: Vec<Link>,
    /// No sync of the log has begun and finished since the entries after this index appeared, so they cannot be durable.
    pub synced: Index,
    /// What the latest such sync to begin can cover.
    syncing: Index,
    /// One begins in the step in hand.
    pub begins_sync: bool,
    /// The next observation is of a node that has just started.
    pub booting: bool,
    /// So all that it then reads is durable.
    pub lost_power: bool,
    pub awaits_first_commit: bool,
    /// Where the log ended when it took on a membership that it has yet to commit.
    pub changed_members_at: Option<Index>,
}

/// What one step did to a node.
#[derive(Debug)]
pub(super) struct Change {
    pub before: Status,
    pub booted: bool,
    /// A snapshot from elsewhere took the place of the log, and agreed with it up to here.
    pub replaced_after: Option<Index>,
    /// The entries after this index were dropped, and not for a snapshot's.
    pub dropped_after: Option<Index>,
    /// The entries after this index are new.
    pub kept: Index,
    /// The configuration that was in force before, if that changed.
    pub left: Option<Membership>,
}

impl Shadow {
    pub fn new(id: NodeId) -> Self {
        Self {
            id,
            status: Status::default(),
            membership: Membership::default(),
            log: Vec::with_capacity(USUAL_ENTRIES),
            synced: 0,
            syncing: 0,
            begins_sync: false,
            booting: false,
            lost_power: false,
            awaits_first_commit: false,
            changed_members_at: None,
        }
    }

    #[inline]
    pub fn len(&self) -> Index {
        self.log.len() as Index
    }

    #[inline]
    pub fn link(&self, index: Index) -> Option<&Link> {
        self.log.get((index as usize).wrapping_sub(1))
    }

    #[inline]
    pub fn end_step(&mut self) {
        if std::mem::take(&mut self.begins_sync) {
            self.syncing = self.len();
        }
    }

    #[inline]
    pub fn finish_sync(&mut self) {
        self.synced = self.synced.max(self.syncing);
    }

    /// Whether this log equals the committed one up to `index`.
    #[inline]
    pub fn holds(&self, committed: &Committed, index: Index) -> bool {
        self.link(index) == committed.link(index)
    }

    /// Whether the node has changed in nothing but its last, commit and applied indexes, if at all.
    #[inline]
    pub fn is_steady(&self, status: &Status) -> bool {
        let Status { last, commit, applied, .. } = self.status;
        let last = Position { index: last.index, ..status.last };
        !self.booting && Status { last, commit, applied, ..*status } == self.status
    }

    /// Whether the log of a steady node is this one with entries added, none of them a membership.
    #[inline]
    pub fn is_continued_by<M>(&self, node: &impl RaftNode<M>) -> bool {
        let base = self.status.base;
        (base.index == 0 || self.has(base))
            && (self.len() == base.index || self.log.last().is_some_and(|link| link.entry == node.entry(self.len())))
            && node.membership() == self.membership
    }

    /// Copies the node's entries after this log's.
    #[inline]
    pub fn extend<M>(&mut self, node: &impl RaftNode<M>) {
        while self.len() < self.status.last.index {
            self.push(node.entry(self.len() + 1));
        }
    }

    pub fn follow<M>(&mut self, status: Status, node: &impl RaftNode<M>, committed: &Committed) -> Change {
        let before = std::mem::replace(&mut self.status, status);
        let booted = std::mem::take(&mut self.booting);
        let mut change =
            Change { before, booted, replaced_after: None, dropped_after: None, kept: self.len(), left: None };
        if !booted && status.last == before.last && status.base == before.base {
            return change;
        }
        if status.base.index > 0 && !self.has(status.base) {
            change.replaced_after = Some(self.adopt_snapshot(status.base, committed));
        }
        let shared = self.len().min(status.last.index);
        let is_same = |index: &Index| self.log[*index as usize - 1].entry == node.entry(*index);
        let mut comparable = status.base.index + 1..=shared;
        // A running node changes only the end of its log. A recovered one may differ anywhere.
        change.kept = if booted {
            comparable.find(|index| !is_same(index)).map_or(shared, |index| index - 1)
        } else {
            comparable.rfind(is_same).unwrap_or(status.base.index.min(shared))
        };
        change.dropped_after = (change.kept < self.len()).then_some(change.kept);
        self.log.truncate(change.kept as usize);
        self.extend(node);
        let membership = node.membership();
        change.left = Some(std::mem::replace(&mut self.membership, membership)).filter(|&left| left != membership);
        self.syncing = self.syncing.min(change.kept);
        self.synced = if booted && std::mem::take(&mut self.lost_power) {
            self.len()
        } else {
            self.synced.min(change.kept).max(status.base.index)
        };
        change
    }

    #[inline]
    fn has(&self, position: Position) -> bool {
        self.link(position.index).is_some_and(|link| link.entry.term == position.term)
    }

    /// Takes the snapshot to stand for the committed log, and returns up to where the old log agreed with that.
    fn adopt_snapshot(&mut self, base: Position, committed: &Committed) -> Index {
        let known = base.index.min(committed.len());
        let agreed = (1..=known.min(self.len())).rfind(|&index| self.holds(committed, index)).unwrap_or(0);
        self.log.truncate(agreed as usize);
        self.log.extend((agreed + 1..=known).filter_map(|index| committed.link(index)));
        // A snapshot of entries that nobody committed is reported elsewhere. Its length must still be mirrored.
        while self.len() < base.index {
            self.push(Entry { term: base.term, payload: 0 });
        }
        agreed
    }

    #[inline]
    fn push(&mut self, entry: Entry) {
        let before = self.log.last().map_or(0, |link| link.prefix);
        self.log.push(Link { entry, prefix: fingerprint(&(before, entry)) });
    }
}
