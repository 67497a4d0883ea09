//! What a node asks of its disk.

use std::fmt;
use std::str::FromStr;

use crate::Index;

/// A file in the node's folder. `Display` and `FromStr` give its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum File {
    /// The term and vote.
    Ballot,
    /// The log.
    Log,
    /// A compacted log that is being written.
    LogDraft,
    /// The snapshot up to an index.
    Snapshot(Index),
    /// A snapshot that is being written.
    SnapshotDraft,
}

/// Names a sync, so that the node knows which one has finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ticket {
    /// One of the syncs after a start.
    Start,
    /// For the term and vote.
    Ballot,
    /// For the log.
    Log,
    /// For a snapshot.
    Snapshot,
}

/// One file system call. Only syncs are waited for; the others must merely take effect in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiskRequest {
    /// Writes bytes at an offset, and creates the file if need be.
    Write(File, usize, Vec<u8>),
    /// Sets the length, and creates the file if need be.
    SetLength(File, usize),
    /// Renames the first file over the second.
    Rename(File, File),
    /// Removes the file.
    Remove(File),
    /// Makes the file's content durable, then reports the ticket.
    Sync(File, Ticket),
    /// Makes the folder's names durable, then reports the ticket.
    SyncFolder(Ticket),
}

/// Replaces a file so that a crash leaves the old or the new one whole: write a draft, sync, rename, sync the folder.
#[derive(Debug)]
pub(super) struct Replacement {
    draft: File,
    target: File,
    ticket: Ticket,
    renamed: bool,
}

impl Replacement {
    pub fn begin(draft: File, target: File, ticket: Ticket, bytes: Vec<u8>, disk: &mut Vec<DiskRequest>) -> Self {
        disk.push(DiskRequest::SetLength(draft, 0));
        disk.push(DiskRequest::Write(draft, 0, bytes));
        disk.push(DiskRequest::Sync(draft, ticket));
        Self { draft, target, ticket, renamed: false }
    }

    /// Takes the next step after a sync. Returns whether the new file is now durable.
    pub fn advance(&mut self, disk: &mut Vec<DiskRequest>) -> bool {
        if self.renamed {
            return true;
        }
        self.renamed = true;
        disk.push(DiskRequest::Rename(self.draft, self.target));
        disk.push(DiskRequest::SyncFolder(self.ticket));
        false
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ballot => write!(f, "ballot"),
            Self::Log => write!(f, "log"),
            Self::LogDraft => write!(f, "log.draft"),
            Self::Snapshot(index) => write!(f, "snapshot.{index}"),
            Self::SnapshotDraft => write!(f, "snapshot.draft"),
        }
    }
}

/// A name that is not one of the store's.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a file of the store")]
pub struct ForeignFile(String);

impl FromStr for File {
    type Err = ForeignFile;

    fn from_str(name: &str) -> Result<Self, ForeignFile> {
        let snapshot = name.strip_prefix("snapshot.").and_then(|index| index.parse().ok()).map(Self::Snapshot);
        let mut known = [Self::Ballot, Self::Log, Self::LogDraft, Self::SnapshotDraft].into_iter().chain(snapshot);
        known.find(|file| file.to_string() == name).ok_or_else(|| ForeignFile(name.to_owned()))
    }
}
