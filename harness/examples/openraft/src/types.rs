//! The types that openraft is given, and short names for those that it makes of them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use harness::history::Outcome;
use harness::plain::Request;
use harness::raft::Position;
use openraft::type_config::alias::{EntryOf, LogIdOf, StoredMembershipOf, VoteOf};

openraft::declare_raft_types!(
    pub Types:
        D = Request,
        // There is none if the client has moved on, or the entry is no request.
        R = Option<Outcome>,
        NodeId = u8,
        Node = openraft::EmptyNode,
        // At most one leader a term, as in the Raft paper.
        LeaderId = openraft::impls::leader_id_std::LeaderId<u64, u8>,
);

pub type Entry = EntryOf<Types>;
pub type LogId = LogIdOf<Types>;
pub type Vote = VoteOf<Types>;
pub type Members = openraft::Membership<u8, openraft::EmptyNode>;
pub type StoredMembers = StoredMembershipOf<Types>;

/// The oracle counts entries from 1, and openraft from 0.
pub fn position(id: Option<LogId>) -> Position {
    id.map_or_else(Position::default, |id| Position { term: id.leader_id.term, index: id.index + 1 })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum File {
    Log,
    Snapshot,
    /// A snapshot, until it is whole.
    NewSnapshot,
}

/// State that openraft's tasks change, and that the oracle reads between their steps.
pub struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(Mutex::new(value)))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
