//! What the Raft oracle sees of a node.

use harness::plain::Packet;
use harness::raft::{Entry, Index, Loyalty, Position, Promise, RaftNode, Status, TakesEffect, Term, Timing};
use harness::{Membership, Micros, NodeId, fingerprint};
use raft::prelude::MessageType;
use raft::{INVALID_ID, StateRole, Storage};

use crate::members;
use crate::replica::{ELECTION_TICKS, Replica};
use crate::wire::Wire;

/// After each step the host has put all that raft-rs handed it into the store, so the log is read from there.
impl RaftNode<Packet<Wire>> for Replica {
    const CONFIGURATIONS: Option<TakesEffect> = Some(TakesEffect::OnApply);

    fn status(&self) -> Status {
        let (raft, store) = (&self.raw.raft, self.raw.store());
        let at = |index| Position { term: self.logged(index).term, index };
        Status {
            term: raft.term,
            has_voted: raft.vote != INVALID_ID,
            leads: raft.state == StateRole::Leader,
            base: at(store.first_index().unwrap_or(1) - 1),
            last: at(store.last_index().unwrap_or(0)),
            commit: raft.raft_log.committed,
            applied: self.applied,
        }
    }

    fn vote(&self) -> Option<NodeId> {
        (self.raw.raft.vote != INVALID_ID).then(|| members::node(self.raw.raft.vote))
    }

    fn entry(&self, index: Index) -> Entry {
        let entry = self.logged(index);
        Entry { term: entry.term, payload: fingerprint(&(entry.entry_type as u8, &entry.data)) }
    }

    fn configuration(&self, index: Index, before: Membership) -> Option<Membership> {
        members::change_in(self.logged(index)).map(|change| members::after(&change, before))
    }

    fn membership(&self) -> Membership {
        members::membership(&self.raw.raft.prs().conf().to_conf_state())
    }

    fn state(&self) -> u64 {
        fingerprint(&(&self.table, members::membership(&self.members)))
    }

    fn promise(packet: &Packet<Wire>) -> Option<Promise> {
        let Packet::Peer(Wire(message)) = packet else { return None };
        match message.msg_type {
            MessageType::MsgRequestVote => Some(Promise::Candidacy(message.term)),
            MessageType::MsgRequestVoteResponse if !message.reject => Some(Promise::Vote(message.term)),
            MessageType::MsgAppendResponse if !message.reject => Some(Promise::Entries(message.term, message.index)),
            _ => None,
        }
    }

    fn timing(&self) -> Option<Timing> {
        let check_quorum = self.settings.check_quorum;
        // raft-rs times a transfer with the counter of its check of the quorum, so each order puts that check off.
        let is_transferring = self.raw.raft.lead_transferee.is_some();
        Some(Timing {
            // The first tick may come at once.
            election_timeout: (ELECTION_TICKS as Micros - 1) * self.tick,
            loyalty: check_quorum.then_some(Loyalty::Term),
            check_quorum: (check_quorum && !is_transferring).then_some(self.tick),
        })
    }

    fn leader_term(packet: &Packet<Wire>) -> Option<Term> {
        let Packet::Peer(Wire(message)) = packet else { return None };
        let from_leaders = [MessageType::MsgAppend, MessageType::MsgHeartbeat, MessageType::MsgSnapshot];
        from_leaders.contains(&message.msg_type).then_some(message.term)
    }

    fn handover_term(packet: &Packet<Wire>) -> Option<Term> {
        let Packet::Peer(Wire(message)) = packet else { return None };
        (message.msg_type == MessageType::MsgTimeoutNow).then_some(message.term)
    }
}

impl Replica {
    fn logged(&self, index: Index) -> &raft::prelude::Entry {
        self.raw.store().entry(index).expect("the index is in the log")
    }
}
