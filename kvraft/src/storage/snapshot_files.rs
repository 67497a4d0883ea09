//! Snapshots on disk, one record a file.

use super::disk::Replacement;
use super::{Corruption, DiskRequest, File, Ticket, record};
use crate::Index;
use crate::raft::Snapshot;

#[derive(Debug)]
struct Saving {
    index: Index,
    replacement: Replacement,
}

#[derive(Debug)]
pub(super) struct SnapshotFiles {
    /// The indexes of the snapshots on disk, oldest first.
    stored: Vec<Index>,
    saving: Option<Saving>,
}

impl SnapshotFiles {
    /// Loads the newest snapshot. An older one is no fallback: the log that led on from it may be gone.
    pub fn recover(files: &[(File, &[u8])]) -> Result<(Self, Option<Snapshot>), Corruption> {
        let mut found: Vec<(Index, &[u8])> = Vec::new();
        for &(file, bytes) in files {
            if let File::Snapshot(index) = file {
                found.push((index, bytes));
            }
        }
        found.sort_by_key(|&(index, _)| index);
        let snapshot = found.last().map(|&(index, bytes)| load(File::Snapshot(index), bytes)).transpose()?;
        let stored = found.iter().map(|&(index, _)| index).collect();
        Ok((Self { stored, saving: None }, snapshot))
    }

    pub fn save(&mut self, snapshot: &Snapshot, disk: &mut Vec<DiskRequest>) {
        assert!(self.saving.is_none(), "two snapshots would share one draft");
        let (index, mut bytes) = (snapshot.last.index, Vec::with_capacity(snapshot.state.len() + 64));
        record::write(&mut bytes, snapshot);
        let replacement = Replacement::begin(File::SnapshotDraft, File::Snapshot(index), Ticket::Snapshot, bytes, disk);
        self.saving = Some(Saving { index, replacement });
    }

    /// Returns whether the snapshot is now durable.
    pub fn synced(&mut self, disk: &mut Vec<DiskRequest>) -> bool {
        let Some(saved) = self.saving.take_if(|saving| saving.replacement.advance(disk)) else { return false };
        self.stored.push(saved.index);
        true
    }

    pub fn prune(&mut self, backups: usize, disk: &mut Vec<DiskRequest>) {
        let surplus = self.stored.len().saturating_sub(backups.saturating_add(1));
        disk.extend(self.stored.drain(..surplus).map(|index| DiskRequest::Remove(File::Snapshot(index))));
    }
}

/// A snapshot is synced before it gets its name, so no crash can tear it.
fn load(file: File, bytes: &[u8]) -> Result<Snapshot, Corruption> {
    record::read(file, bytes, &mut 0)?.ok_or(Corruption::Record { file, offset: 0 })
}
