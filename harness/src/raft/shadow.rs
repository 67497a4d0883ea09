//! A copy of one node. It stays as it was while the node is down.

use super::log::Log;
use super::node::{Entry, Index, Position, RaftNode, Status, TakesEffect};
use crate::kernel::{Membership, NodeId};

#[derive(Debug)]
pub(super) struct Shadow {
    pub id: NodeId,
    pub status: Status,
    /// The configuration in force: by its log if the system says how to read that, and else by its own word.
    pub membership: Membership,
    pub log: Log,
    pub disk: Durability,
    /// The next observation is of a node that has just started.
    pub booting: bool,
    /// So all that it then reads is durable.
    pub lost_power: bool,
    is_new: bool,
}

/// How much of a log can be on its disk, going by the writes and syncs that the simulator saw. Each is an upper bound.
#[derive(Debug, Default)]
pub(super) struct Durability {
    /// The node has not written since the entries after this index appeared.
    written: Index,
    /// What the latest sync to begin can cover.
    syncing: Index,
    /// What a sync that has finished can have covered.
    pub synced: Index,
    /// In the step in hand.
    pub writes: bool,
    pub begins_sync: bool,
}

impl Durability {
    pub fn finish_sync(&mut self) {
        self.synced = self.synced.max(self.syncing);
    }
}

/// What one step did to a node.
#[derive(Debug)]
pub(super) struct Change {
    pub before: Status,
    pub booted: bool,
    /// This was its first start, so any snapshot that it has was put there to found the cluster.
    pub is_first: bool,
    pub elected: bool,
    /// A snapshot from elsewhere took the place of the log, and agreed with it up to here.
    pub replaced_after: Option<Index>,
    /// The entries after this index were dropped, and not for a snapshot's.
    pub dropped_after: Option<Index>,
    /// The entries after this index are new.
    pub kept: Index,
    /// The configurations that were in force earlier in the step.
    pub left: Vec<Membership>,
}

/// An entry that changes the members.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reconfiguration {
    pub index: Index,
    pub from: Membership,
    pub to: Membership,
}

impl Shadow {
    pub fn new(id: NodeId, founding: Membership) -> Self {
        Self {
            id,
            status: Status::default(),
            membership: founding,
            log: Log::new(founding),
            disk: Durability::default(),
            booting: false,
            lost_power: false,
            is_new: true,
        }
    }

    /// Catches up with the node, which has this `status` now, and says what changed.
    #[inline(always)]
    pub fn follow<M, N: RaftNode<M>>(&mut self, node: &N, status: Status, committed: &Log) -> Change {
        let before = std::mem::replace(&mut self.status, status);
        let mut change = Change {
            before,
            booted: std::mem::take(&mut self.booting),
            is_first: std::mem::take(&mut self.is_new),
            elected: status.leads && !(before.leads && before.term == status.term),
            replaced_after: None,
            dropped_after: None,
            kept: self.log.len(),
            left: Vec::new(),
        };
        if change.booted || status.last != before.last || status.base != before.base {
            self.follow_log(node, committed, &mut change);
        }
        let membership = match N::CONFIGURATIONS {
            None => node.membership(),
            Some(TakesEffect::OnAppend) => self.log.membership_at(status.last.index),
            Some(TakesEffect::OnApply) => self.log.membership_at(status.applied.max(status.base.index)),
        };
        if membership != self.membership {
            change.left.push(std::mem::replace(&mut self.membership, membership));
            if N::CONFIGURATIONS == Some(TakesEffect::OnApply) {
                change.left.extend((before.applied..status.applied).map(|index| self.log.membership_at(index)));
            }
        }
        change
    }

    /// Those among the entries after `index`.
    pub fn reconfigurations(&self, index: Index) -> impl Iterator<Item = Reconfiguration> {
        self.log.after(index).filter_map(|(Position { index, .. }, link)| {
            let from = self.log.membership_at(index - 1);
            (link.membership != from).then_some(Reconfiguration { index, from, to: link.membership })
        })
    }

    /// Whatever a step wrote or began to sync may include the entries that it added.
    pub fn end_step(&mut self) {
        let disk = &mut self.disk;
        if std::mem::take(&mut disk.writes) {
            disk.written = self.log.len();
        }
        if std::mem::take(&mut disk.begins_sync) {
            disk.syncing = disk.written;
        }
    }

    fn follow_log<M>(&mut self, node: &impl RaftNode<M>, committed: &Log, change: &mut Change) {
        let Status { base, last, .. } = self.status;
        if base.index > 0 && !self.log.has(base) {
            change.replaced_after = Some(self.adopt_snapshot(base, committed));
        }
        let shared = self.log.len().min(last.index);
        let is_same = |&index: &Index| self.log.link(index).is_some_and(|link| link.entry == node.entry(index));
        let mut comparable = base.index + 1..=shared;
        // A running node changes only the end of its log. A recovered one may differ anywhere.
        change.kept = if change.booted {
            comparable.find(|index| !is_same(index)).map_or(shared, |index| index - 1)
        } else {
            comparable.rfind(is_same).unwrap_or(base.index.min(shared))
        };
        change.dropped_after = (change.kept < self.log.len()).then_some(change.kept);
        self.log.truncate(change.kept);
        for index in change.kept + 1..=last.index {
            let before = self.log.membership_at(index - 1);
            self.log.push(node.entry(index), node.configuration(index, before).unwrap_or(before));
        }
        let disk = &mut self.disk;
        disk.written = if change.booted { self.log.len() } else { disk.written.min(change.kept) };
        disk.syncing = disk.syncing.min(change.kept);
        disk.synced = if change.booted && std::mem::take(&mut self.lost_power) {
            self.log.len()
        } else {
            disk.synced.min(change.kept).max(base.index)
        };
    }

    /// Takes the snapshot to stand for the committed log, and returns up to where the old log agreed with that.
    fn adopt_snapshot(&mut self, base: Position, committed: &Log) -> Index {
        let known = base.index.min(committed.len());
        let agreed = (1..=known.min(self.log.len())).rfind(|&index| self.log.agrees(committed, index)).unwrap_or(0);
        self.log.truncate(agreed);
        for (_, link) in committed.after(agreed).take((known - agreed) as usize) {
            self.log.push(link.entry, link.membership);
        }
        // A snapshot of entries that nobody committed is reported elsewhere. Its length must still be mirrored.
        while self.log.len() < base.index {
            self.log.push(Entry { term: base.term, payload: 0 }, self.log.membership_at(known));
        }
        agreed
    }
}
