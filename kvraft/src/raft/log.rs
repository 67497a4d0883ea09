//! The log in memory.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Membership;
use crate::command::Command;
use crate::{Index, Position, Term};

/// One entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// The term of the leader that created it.
    pub term: Term,
    /// What it holds.
    pub payload: Payload,
}

impl Entry {
    /// What it counts for against a limit.
    pub(super) fn bytes(&self) -> usize {
        if let Payload::Command(command) = &self.payload { command.bytes() } else { 0 }
    }
}

/// What an entry holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Payload {
    /// A new leader's first entry. Committing it commits all that came before (§8).
    Noop,
    /// A command for the store.
    Command(Arc<Command>),
    /// A configuration. It is in force as soon as it is in the log, committed or not (§6).
    Membership(Arc<Membership>),
}

/// The state at one position, which stands in for all entries up to it (§7).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub last: Position,
    pub membership: Membership,
    #[serde(with = "serde_bytes")]
    pub state: Vec<u8>,
}

/// A configuration, and the index from which it is in force.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Epoch {
    since: Index,
    membership: Membership,
}

/// The entries that have not been compacted away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    base: Position,
    entries: Vec<Entry>,
    /// The configuration at the base, then one for each membership entry. Never empty.
    epochs: Vec<Epoch>,
}

impl Log {
    /// An empty log that continues from `base`.
    pub(crate) fn new(base: Position, membership: Membership) -> Self {
        Self { base, entries: Vec::with_capacity(64), epochs: vec![Epoch { since: base.index, membership }] }
    }

    /// The position just before the first entry. Everything up to it is committed.
    #[inline]
    pub fn base(&self) -> Position {
        self.base
    }

    /// The position of the last entry.
    #[inline]
    pub fn last(&self) -> Position {
        let term = self.entries.last().map_or(self.base.term, |entry| entry.term);
        Position { term, index: self.base.index + self.entries.len() as u64 }
    }

    /// The entries after `index`, which must not be below the base.
    #[inline]
    pub fn after(&self, index: Index) -> &[Entry] {
        assert!(index >= self.base.index, "the entries after {index} are compacted");
        self.entries.get((index - self.base.index) as usize..).unwrap_or_default()
    }

    /// The bytes of the entries from `after` to `last`, less any that are compacted.
    pub(super) fn bytes_between(&self, after: Index, last: Index) -> usize {
        let after = after.max(self.base.index);
        self.after(after).iter().take(last.saturating_sub(after) as usize).map(Entry::bytes).sum()
    }

    /// The term of the entry at `index`, if it is known.
    pub fn term_at(&self, index: Index) -> Option<Term> {
        if index <= self.base.index {
            return (index == self.base.index).then_some(self.base.term);
        }
        self.entries.get((index - self.base.index - 1) as usize).map(|entry| entry.term)
    }

    /// Whether this log agrees with a leader's up to `position` (§5.3). What is compacted is committed, so it does.
    pub(crate) fn contains(&self, position: Position) -> bool {
        position.index < self.base.index || self.term_at(position.index) == Some(position.term)
    }

    /// The last position that could agree with a log that has `theirs`. This skips a whole term of conflicts at once.
    pub(super) fn last_possible_match(&self, theirs: Position) -> Position {
        let within = self.entries.len().min(theirs.index.saturating_sub(self.base.index) as usize);
        match self.entries[..within].partition_point(|entry| entry.term <= theirs.term) {
            0 => self.base,
            count => Position { term: self.entries[count - 1].term, index: self.base.index + count as u64 },
        }
    }

    /// The configuration in force.
    #[inline]
    pub fn membership(&self) -> &Membership {
        &self.latest_epoch().membership
    }

    /// The index from which [`Self::membership`] is in force.
    pub(super) fn membership_index(&self) -> Index {
        self.latest_epoch().since
    }

    /// The configuration that was in force at `index`, or at the base if that is later.
    pub fn membership_at(&self, index: Index) -> &Membership {
        &self.epochs[self.epoch_at(index)].membership
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        assert!(entry.term >= self.last().term, "an entry of term {} follows {}", entry.term, self.last());
        if let Payload::Membership(membership) = &entry.payload {
            self.epochs.push(Epoch { since: self.last().index + 1, membership: **membership });
        }
        self.entries.push(entry);
    }

    /// Drops the entries after `index`, and the configurations that they brought.
    pub(crate) fn truncate(&mut self, index: Index) {
        assert!(index >= self.base.index, "entry {index} is compacted, so the next one is committed");
        self.entries.truncate((index - self.base.index) as usize);
        self.epochs.truncate(self.epoch_at(index) + 1);
    }

    /// Drops the entries up to `index`, if there are any. Returns whether there were.
    pub(crate) fn compact(&mut self, index: Index) -> bool {
        let Some(term) = self.term_at(index).filter(|_| index > self.base.index) else {
            return false;
        };
        self.epochs.drain(..self.epoch_at(index));
        self.entries.drain(..(index - self.base.index) as usize);
        self.base = Position { term, index };
        true
    }

    #[inline]
    fn latest_epoch(&self) -> &Epoch {
        &self.epochs[self.epochs.len() - 1]
    }

    fn epoch_at(&self, index: Index) -> usize {
        self.epochs.partition_point(|epoch| epoch.since <= index).saturating_sub(1)
    }
}
