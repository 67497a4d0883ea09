//! Following a leader (§5.3, §7).

use std::sync::Arc;

use super::core::Core;
use super::{Append, Beat, Body, Chunk, Receipt, Rejection, Snapshot};
use crate::{Index, NodeId};

/// A follower or a learner, for one term.
#[derive(Debug, Default)]
pub(super) struct Follower {
    pub leader: Option<NodeId>,
    /// Up to where this log is known to be the leader's. Later entries may be a deposed leader's.
    verified: Index,
    /// What the leader was last told.
    acknowledged: Index,
    /// The latest stamp seen.
    beat: Beat,
    /// The part of a snapshot that has arrived.
    pub incoming: Option<Snapshot>,
}

impl Follower {
    pub fn on_append(&mut self, core: &mut Core, leader: NodeId, append: &Append) {
        let &Append { prev, ref entries, commit, beat } = append;
        self.hear(core, leader, beat);
        if !core.log.contains(prev) {
            let hint = core.log.last_possible_match(prev);
            return core.send(leader, Body::Rejected(Rejection { prev: prev.index, hint, beat }));
        }
        let count = entries.len() as u64;
        core.merge(prev.index, entries);
        self.verified = self.verified.max(prev.index + count);
        core.commit = core.commit.max(commit.min(prev.index + count));
        // New entries are acknowledged when their sync ends. Heartbeats must not wait for it.
        if count == 0 || prev.index + count <= core.storage.log.durable() {
            self.acknowledge(core);
        }
    }

    pub fn on_chunk(&mut self, core: &mut Core, leader: NodeId, chunk: &Chunk) {
        self.hear(core, leader, chunk.beat);
        if core.log.contains(chunk.last) {
            self.verified = self.verified.max(chunk.last.index);
            return self.acknowledge(core);
        }
        self.incoming.take_if(|incoming| incoming.last != chunk.last);
        let incoming =
            self.incoming.get_or_insert(Snapshot { last: chunk.last, membership: chunk.membership, state: Vec::new() });
        if chunk.offset == incoming.state.len() {
            incoming.state.extend(&chunk.bytes);
            if chunk.done && chunk.last.index > core.storage.snapshots.newest() {
                core.storage.snapshots.save(Arc::new(incoming.clone()));
            }
        }
        let receipt = Receipt { snapshot: chunk.last.index, offset: incoming.state.len(), beat: self.beat };
        core.send(leader, Body::ChunkReceived(receipt));
    }

    /// A snapshot holds only committed entries, and every leader has those.
    pub fn on_snapshot_saved(&mut self, index: Index) {
        self.incoming.take_if(|incoming| incoming.last.index <= index);
        self.verified = self.verified.max(index);
    }

    pub fn on_synced(&mut self, core: &mut Core) {
        if self.held(core) > self.acknowledged {
            self.acknowledge(core);
        }
    }

    fn hear(&mut self, core: &mut Core, leader: NodeId, beat: Beat) {
        assert!(self.leader.is_none_or(|known| known == leader), "term {} has two leaders", core.term);
        self.leader = Some(leader);
        self.beat = self.beat.max(beat);
        core.loyal_until = core.now + core.settings.election_timeout;
        core.reset_election_timer();
    }

    /// How much of the leader's log a crash would leave here.
    fn held(&self, core: &Core) -> Index {
        self.verified.min(core.storage.log.durable())
    }

    fn acknowledge(&mut self, core: &mut Core) {
        if let Some(leader) = self.leader {
            self.acknowledged = self.held(core);
            core.send(leader, Body::Appended(self.acknowledged, self.beat));
        }
    }
}
