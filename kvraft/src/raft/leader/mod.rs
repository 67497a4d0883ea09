//! Leading: replication and commitment (§5.3, §5.4.2).

mod handover;
mod peer;
mod reads;

use std::collections::VecDeque;
use std::sync::Arc;

use self::handover::Transfer;
use self::peer::Peer;
use self::reads::PendingRead;
use super::core::Core;
use super::{Beat, Entry, Payload, Receipt, Refusal, Rejection};
use crate::command::Command;
use crate::{Index, Micros, NodeId};

/// The leader of one term.
#[derive(Debug)]
pub(super) struct Leader {
    /// The other members of the configuration in force.
    peers: Vec<Peer>,
    /// How many rounds of heartbeats have begun.
    round: u64,
    /// The only timer, so rounds that are begun for reads must not put it off.
    pub next_heartbeat: Micros,
    next_quorum_check: Micros,
    /// Reads that wait for proof that this node still leads.
    reads: VecDeque<PendingRead>,
    transfer: Option<Transfer>,
    /// An order to campaign may arrive at any later time, and voters then disregard the lease.
    lease_forfeited: bool,
}

impl Leader {
    pub fn begin(core: &mut Core) -> Self {
        assert!(core.log.last().term <= core.term, "the log has entries of a term after {}", core.term);
        let mut leader = Self {
            peers: Vec::new(),
            round: 0,
            next_heartbeat: core.now + core.settings.heartbeat_interval,
            next_quorum_check: core.now + core.settings.election_timeout,
            reads: VecDeque::new(),
            transfer: None,
            lease_forfeited: false,
        };
        leader.track_members(core);
        leader.append(core, Payload::Noop);
        leader
    }

    pub fn propose(&mut self, core: &mut Core, command: Arc<Command>) -> Result<Index, Refusal> {
        let last = core.log.last().index;
        let is_full = last - core.commit >= core.limits.uncommitted_entries as u64
            || core.log.bytes_between(core.commit, last) >= core.limits.uncommitted_bytes;
        // A successor can only win with the whole log, so the log stands still for it.
        if self.transfer.is_some() || is_full {
            return Err(Refusal::Busy);
        }
        Ok(self.append(core, Payload::Command(command)))
    }

    /// Returns whether this node may go on leading.
    pub fn tick(&mut self, core: &mut Core) -> bool {
        if core.now >= self.next_quorum_check {
            if core.settings.check_quorum && !self.has_quorum(core, |peer| peer.active) {
                return false;
            }
            self.peers.iter_mut().for_each(|peer| peer.active = false);
            self.next_quorum_check = core.now + core.settings.election_timeout;
        }
        self.transfer.take_if(|transfer| core.now >= transfer.deadline);
        if core.now >= self.next_heartbeat {
            self.next_heartbeat = core.now + core.settings.heartbeat_interval;
            self.heartbeat(core);
        }
        true
    }

    pub fn on_appended(&mut self, core: &mut Core, from: NodeId, index: Index, echo: Beat) {
        assert!(index <= core.log.last().index, "{from} acknowledges entry {index}, which was never sent");
        let beat = self.beat(core);
        let Some(peer) = self.hear(from, echo) else { return };
        peer.on_appended(index);
        peer.replicate(core, beat);
        if index > core.commit {
            self.advance_commit(core);
        }
        self.urge_successor(core, from);
        self.release_reads(core);
    }

    pub fn on_rejected(&mut self, core: &mut Core, from: NodeId, rejection: Rejection) {
        let beat = self.beat(core);
        let Some(peer) = self.hear(from, rejection.beat) else { return };
        peer.on_rejected(core, rejection);
        peer.replicate(core, beat);
        self.release_reads(core);
    }

    pub fn on_receipt(&mut self, core: &mut Core, from: NodeId, receipt: Receipt) {
        let beat = self.beat(core);
        let Some(peer) = self.hear(from, receipt.beat) else { return };
        peer.on_receipt(core, receipt, beat);
        self.release_reads(core);
    }

    pub fn on_synced(&mut self, core: &mut Core) {
        self.advance_commit(core);
        self.release_reads(core);
    }

    /// Adds an entry and sends it, while the leader's own disk write runs (thesis 10.2.1).
    fn append(&mut self, core: &mut Core, payload: Payload) -> Index {
        core.log.push(Entry { term: core.term, payload });
        let index = core.log.last().index;
        if core.log.membership_index() == index {
            self.track_members(core);
        }
        let beat = self.beat(core);
        for peer in &mut self.peers {
            peer.replicate(core, beat);
        }
        index
    }

    /// Commits the highest index that a quorum holds on disk.
    fn advance_commit(&mut self, core: &mut Core) {
        let held = self.quorum_index(core);
        // Copies of an older term's entry prove nothing: a later leader may still replace it (§5.4.2).
        if held > core.commit && core.log.term_at(held) == Some(core.term) {
            core.commit = held;
            self.leave_joint(core);
        }
    }

    /// Until this holds, the commit index may be behind what an earlier leader acknowledged (§8).
    fn has_committed_in_term(&self, core: &Core) -> bool {
        core.log.term_at(core.commit) == Some(core.term)
    }

    fn heartbeat(&mut self, core: &mut Core) {
        self.round += 1;
        let beat = self.beat(core);
        for peer in &mut self.peers {
            peer.heartbeat(core, beat);
        }
    }

    /// Whether the leader and the peers that pass `test` are a quorum.
    fn has_quorum(&self, core: &Core, test: impl Fn(&Peer) -> bool) -> bool {
        let passed = self.peers.iter().filter(|peer| test(peer)).map(|peer| peer.id);
        core.log.membership().is_quorum(passed.chain([core.id]).collect())
    }

    /// The highest index that a quorum holds on disk.
    fn quorum_index(&self, core: &Core) -> Index {
        let own = core.storage.log.durable();
        let held = |node| if node == core.id { own } else { self.peer(node).map_or(0, |peer| peer.matched) };
        core.log.membership().quorum_index(held)
    }

    fn track_members(&mut self, core: &Core) {
        let members = core.log.membership().members();
        self.peers.retain(|peer| members.contains(peer.id));
        for node in members.iter() {
            if node != core.id && self.peer(node).is_none() {
                self.peers.push(Peer::new(node, core.log.last().index + 1));
            }
        }
    }

    fn peer(&self, id: NodeId) -> Option<&Peer> {
        self.peers.iter().find(|peer| peer.id == id)
    }

    fn hear(&mut self, from: NodeId, echo: Beat) -> Option<&mut Peer> {
        let peer = self.peers.iter_mut().find(|peer| peer.id == from)?;
        peer.hear(echo);
        Some(peer)
    }

    fn beat(&self, core: &Core) -> Beat {
        Beat { round: self.round, sent_at: core.now }
    }
}
