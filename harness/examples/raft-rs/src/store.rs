//! What raft-rs asks to have saved. It is kept in memory, and rebuilt from the journal after a crash.

use base64::prelude::{BASE64_STANDARD, Engine};
use harness::NodeSet;
use raft::prelude::{Entry, HardState, Snapshot};
use raft::{GetEntriesContext, RaftState, Storage, StorageError};
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::members;

/// One change to the store.
#[derive(Serialize, Deserialize)]
pub enum Record {
    HardState(Proto<HardState>),
    /// It takes the place of any entry at its index, and of all after that.
    Entry(Proto<Entry>),
    /// A leader's snapshot, which takes the place of the log.
    Install(Proto<Snapshot>),
    /// The node's own snapshot, with the number of entries to keep behind it.
    Compact(Proto<Snapshot>, u64),
}

pub struct Store {
    hard_state: HardState,
    /// The newest. At first it is empty, and names the founders.
    pub snapshot: Snapshot,
    /// The first only stands for the position before the log.
    entries: Vec<Entry>,
}

impl Store {
    pub fn new(founders: NodeSet) -> Self {
        let mut snapshot = Snapshot::default();
        snapshot.mut_metadata().mut_conf_state().voters = founders.iter().map(members::id).collect();
        Self { hard_state: HardState::default(), snapshot, entries: vec![Entry::default()] }
    }

    pub fn update(&mut self, record: &Record) {
        match record {
            Record::HardState(Proto(state)) => self.hard_state = state.clone(),
            Record::Entry(Proto(entry)) => {
                self.entries.truncate((entry.index - self.base()) as usize);
                self.entries.push(entry.clone());
            }
            Record::Install(Proto(snapshot)) => {
                let (index, term) = (snapshot.get_metadata().index, snapshot.get_metadata().term);
                self.entries = vec![Entry { index, term, ..Entry::default() }];
                self.snapshot = snapshot.clone();
            }
            Record::Compact(Proto(snapshot), trailing) => {
                self.entries.drain(..snapshot.get_metadata().index.saturating_sub(self.base() + trailing) as usize);
                self.snapshot = snapshot.clone();
            }
        }
    }

    pub fn entry(&self, index: u64) -> raft::Result<&Entry> {
        let offset = index.checked_sub(self.base()).ok_or(StorageError::Compacted)?;
        Ok(self.entries.get(offset as usize).ok_or(StorageError::Unavailable)?)
    }

    fn base(&self) -> u64 {
        self.entries[0].index
    }
}

impl Storage for Store {
    fn initial_state(&self) -> raft::Result<RaftState> {
        let metadata = self.snapshot.get_metadata();
        let hard_state = HardState { commit: self.hard_state.commit.max(metadata.index), ..self.hard_state.clone() };
        Ok(RaftState::new(hard_state, metadata.get_conf_state().clone()))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        max_size: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<Entry>> {
        if low <= self.base() {
            return Err(StorageError::Compacted.into());
        }
        let (limit, mut size) = (max_size.into().unwrap_or(u64::MAX), 0);
        let fits = |&(place, entry): &(usize, &Entry)| {
            size += entry.data.len() as u64 + 1;
            place == 0 || size <= limit
        };
        let wanted = &self.entries[(low - self.base()) as usize..(high - self.base()) as usize];
        Ok(wanted.iter().enumerate().take_while(fits).map(|(_, entry)| entry.clone()).collect())
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        Ok(self.entry(index)?.term)
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.base() + 1)
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.base() + self.entries.len() as u64 - 1)
    }

    fn snapshot(&self, _: u64, _: u64) -> raft::Result<Snapshot> {
        Ok(self.snapshot.clone())
    }
}

/// A protobuf message inside the journal's JSON.
pub struct Proto<M>(pub M);

impl<M: protobuf::Message> Serialize for Proto<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        BASE64_STANDARD.encode(self.0.write_to_bytes().map_err(S::Error::custom)?).serialize(serializer)
    }
}

impl<'de, M: protobuf::Message> Deserialize<'de> for Proto<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)?;
        M::parse_from_bytes(&bytes).map(Self).map_err(D::Error::custom)
    }
}
