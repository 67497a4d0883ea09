//! The updates of a run, who knows of them, and which the system owes.

use std::collections::BTreeMap;

use super::knowledge::Knowledge;
use super::record::{Record, UpdateId};
use super::system::{Contents, Key, Update, Value};
use crate::kernel::NodeId;

#[derive(Debug, Default)]
pub(super) struct Ledger {
    records: Vec<Record>,
    /// What each running node has shown or acknowledged.
    seen: BTreeMap<NodeId, Knowledge>,
    /// The updates that must not be lost.
    owed: Knowledge,
}

impl Ledger {
    pub fn next_id(&self) -> UpdateId {
        self.records.len() as UpdateId
    }

    pub fn begin(&mut self, node: NodeId, update: Update) {
        let replaces = self.seen.entry(node).or_default().latest(update.key()).to_vec();
        self.records.push(Record { id: self.next_id(), node, update, replaces, is_owed: false });
    }

    pub fn acknowledge(&mut self, id: UpdateId) {
        self.records[id as usize].is_owed = true;
        let record = &self.records[id as usize];
        self.owed.learn(record, &self.records);
        self.seen.entry(record.node).or_default().learn(record, &self.records);
    }

    /// Notes what a node shows.
    pub fn see(&mut self, node: NodeId, contents: &Contents) {
        for (&key, &value) in contents {
            if self.was_put(key, value) {
                self.seen.entry(node).or_default().learn(&self.records[value as usize], &self.records);
            }
        }
    }

    /// The node forgets what it has seen. If it is durable, it keeps what it has acknowledged.
    pub fn crash(&mut self, node: NodeId, is_durable: bool) {
        if !is_durable {
            self.records.iter_mut().filter(|record| record.node == node).for_each(|record| record.is_owed = false);
            self.owed = self.knowledge_of(|record| record.is_owed);
        }
        self.seen.insert(node, self.knowledge_of(|record| record.node == node && record.is_owed));
    }

    pub fn was_put(&self, key: Key, value: Value) -> bool {
        let record = usize::try_from(value).ok().and_then(|id| self.records.get(id));
        record.is_some_and(|record| record.update == Update::Put(key, value))
    }

    /// The updates that are owed, and that no other such update replaces.
    pub fn latest_owed(&self) -> impl Iterator<Item = &Record> {
        self.owed.all_latest().map(|id| &self.records[id as usize])
    }

    /// The deletions of `key`, acknowledged or not, the latest first.
    pub fn deletions(&self, key: Key) -> impl Iterator<Item = &Record> {
        self.records.iter().rev().filter(move |record| record.update == Update::Delete(key))
    }

    /// An update that is owed, and that takes the place of this one.
    pub fn owed_successor(&self, id: UpdateId) -> Option<&Record> {
        Some(&self.records[self.owed.successor(id)? as usize])
    }

    /// An update that the running node has seen take the place of this one.
    pub fn seen_successor(&self, node: NodeId, id: UpdateId) -> Option<&Record> {
        Some(&self.records[self.seen.get(&node)?.successor(id)? as usize])
    }

    fn knowledge_of(&self, is_known: impl Fn(&Record) -> bool) -> Knowledge {
        let mut knowledge = Knowledge::default();
        for record in self.records.iter().filter(|record| is_known(record)) {
            knowledge.learn(record, &self.records);
        }
        knowledge
    }
}
