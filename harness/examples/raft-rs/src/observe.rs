//! What the Raft oracle sees of a node.

use harness::plain::Packet;
use harness::raft::{Entry, Index, Position, Promise, RaftNode, Status, TakesEffect};
use harness::{Membership, fingerprint};
use raft::prelude::MessageType;
use raft::{INVALID_ID, StateRole, Storage};

use crate::members;
use crate::replica::Replica;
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
}

impl Replica {
    fn logged(&self, index: Index) -> &raft::prelude::Entry {
        self.raw.store().entry(index).expect("the index is in the log")
    }
}
