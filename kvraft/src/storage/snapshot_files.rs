//! Snapshots on disk, one record a file.

use std::sync::Arc;

use super::disk::Replacement;
use super::{Corruption, DiskRequest, File, Ticket, record};
use crate::Index;
use crate::raft::Snapshot;

#[derive(Debug)]
struct Saving {
    snapshot: Arc<Snapshot>,
    replacement: Replacement,
}

impl Saving {
    fn begin(snapshot: Arc<Snapshot>, disk: &mut Vec<DiskRequest>) -> Self {
        let mut bytes = Vec::new();
        record::write(&mut bytes, &snapshot);
        let target = File::Snapshot(snapshot.last.index);
        Self { snapshot, replacement: Replacement::begin(File::SnapshotDraft, target, Ticket::Snapshot, bytes, disk) }
    }
}

#[derive(Debug)]
pub(crate) struct SnapshotFiles {
    /// The indexes of the snapshots on disk, oldest first.
    stored: Vec<Index>,
    saving: Option<Saving>,
    /// The one to save next.
    waiting: Option<Arc<Snapshot>>,
    /// The index of the newest snapshot that is stored or will be.
    newest: Index,
}

impl SnapshotFiles {
    /// Loads the newest snapshot. An older one is no fallback: the log that led on from it may be gone.
    pub(super) fn recover(files: &[(File, &[u8])]) -> Result<(Self, Option<Snapshot>), Corruption> {
        let mut found: Vec<(Index, &[u8])> = Vec::new();
        for &(file, bytes) in files {
            if let File::Snapshot(index) = file {
                found.push((index, bytes));
            }
        }
        found.sort_by_key(|&(index, _)| index);
        let snapshot = found.last().map(|&(index, bytes)| load(File::Snapshot(index), bytes)).transpose()?;
        let newest = snapshot.as_ref().map_or(0, |snapshot| snapshot.last.index);
        let stored = found.iter().map(|&(index, _)| index).collect();
        Ok((Self { stored, saving: None, waiting: None, newest }, snapshot))
    }

    pub fn newest(&self) -> Index {
        self.newest
    }

    /// Queues a snapshot that is newer than [`Self::newest`].
    pub fn save(&mut self, snapshot: Arc<Snapshot>) {
        self.newest = snapshot.last.index;
        self.waiting = Some(snapshot);
    }

    pub(super) fn flush(&mut self, disk: &mut Vec<DiskRequest>) {
        if let Some(snapshot) = self.waiting.take_if(|_| self.saving.is_none()) {
            self.saving = Some(Saving::begin(snapshot, disk));
        }
    }

    /// Returns the snapshot that this sync has made durable.
    pub(super) fn synced(&mut self, disk: &mut Vec<DiskRequest>) -> Option<Arc<Snapshot>> {
        let Saving { snapshot, .. } = self.saving.take_if(|saving| saving.replacement.advance(disk))?;
        self.stored.push(snapshot.last.index);
        Some(snapshot)
    }

    pub(super) fn prune(&mut self, backups: usize, disk: &mut Vec<DiskRequest>) {
        let surplus = self.stored.len().saturating_sub(backups.saturating_add(1));
        disk.extend(self.stored.drain(..surplus).map(|index| DiskRequest::Remove(File::Snapshot(index))));
    }
}

/// A snapshot is synced before it gets its name, so no crash can tear it.
fn load(file: File, bytes: &[u8]) -> Result<Snapshot, Corruption> {
    record::read(file, bytes, &mut 0)?.ok_or(Corruption::Record { file, offset: 0 })
}
