//! What follows from knowing of some updates: which are the latest, and which have been replaced.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::record::{Record, UpdateId};
use super::system::Key;

#[derive(Debug, Default)]
pub(super) struct Knowledge {
    /// For each key, the updates that nothing known replaces. Several are concurrent.
    latest: BTreeMap<Key, Vec<UpdateId>>,
    /// For each other update, the first that was learned to take its place.
    successors: BTreeMap<UpdateId, UpdateId>,
}

impl Knowledge {
    /// `records` has all updates of the run, in the order of their ids.
    pub fn learn(&mut self, record: &Record, records: &[Record]) {
        let latest = self.latest.entry(record.update.key()).or_default();
        if latest.contains(&record.id) || self.successors.contains_key(&record.id) {
            return;
        }
        let mut replaced = record.replaces.clone();
        while let Some(id) = replaced.pop() {
            if let Entry::Vacant(successor) = self.successors.entry(id) {
                successor.insert(record.id);
                replaced.extend(&records[id as usize].replaces);
            }
        }
        latest.retain(|id| !self.successors.contains_key(id));
        latest.push(record.id);
    }

    pub fn latest(&self, key: Key) -> &[UpdateId] {
        self.latest.get(&key).map_or(&[], Vec::as_slice)
    }

    pub fn all_latest(&self) -> impl Iterator<Item = UpdateId> {
        self.latest.values().flatten().copied()
    }

    pub fn successor(&self, id: UpdateId) -> Option<UpdateId> {
        self.successors.get(&id).copied()
    }
}
