//! Starting from whatever a crash left.

use std::sync::Arc;

use super::{Ballot, BallotFile, DiskRequest, File, LogFile, SnapshotFiles, Storage, Ticket};
use crate::Index;
use crate::raft::{Log, Membership, Snapshot};

/// Something on disk, or in a snapshot, that no crash can leave. The node must not run on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Corruption {
    /// A record cannot be decoded.
    #[error("`{file}` has an unreadable record at byte {offset}")]
    Record {
        /// The file.
        file: File,
        /// Where the record begins.
        offset: usize,
    },
    /// A record is in a format that this release does not know.
    #[error("`{file}` is in format {version}, which this release cannot read")]
    Version {
        /// The file.
        file: File,
        /// The record's format.
        version: u8,
    },
    /// Entries are missing.
    #[error("the log goes from entry {after} to entry {next}")]
    Gap {
        /// The last index before the gap.
        after: Index,
        /// The first index after it.
        next: Index,
    },
    /// A snapshot does not hold a store.
    #[error("a snapshot's state is unreadable")]
    State,
}

#[derive(Debug)]
pub(crate) struct Recovered {
    pub ballot: Ballot,
    /// It begins at the snapshot.
    pub log: Log,
    pub snapshot: Option<Arc<Snapshot>>,
    pub storage: Storage,
}

pub(crate) fn recover(files: &[(File, &[u8])], founding: Membership) -> Result<Recovered, Corruption> {
    let content = |wanted| files.iter().find(|(file, _)| *file == wanted).map_or(&[][..], |&(_, bytes)| bytes);
    let ballot = BallotFile::recover(content(File::Ballot))?;
    let (snapshots, snapshot) = SnapshotFiles::recover(files)?;
    let (mut log_file, stored) = LogFile::recover(content(File::Log), founding)?;

    let covered = snapshot.as_ref().map_or(0, |snapshot| snapshot.last.index);
    if stored.base().index > covered {
        return Err(Corruption::Gap { after: covered, next: stored.base().index + 1 });
    }
    let log = match &snapshot {
        Some(snapshot) => continue_from(snapshot, &stored, &mut log_file),
        None => stored,
    };

    // What follows a torn record must go for good, or new records could line up with it and bring it back.
    // What was read may come from the page cache of a process that died, so it is synced before it is relied on.
    let requests = vec![
        DiskRequest::SetLength(File::Log, log_file.length()),
        DiskRequest::SetLength(File::Ballot, content(File::Ballot).len()),
        DiskRequest::Sync(File::Log, Ticket::Start),
        DiskRequest::Sync(File::Ballot, Ticket::Start),
        DiskRequest::SyncFolder(Ticket::Start),
    ];
    let starting = requests.iter().filter(|request| !matches!(request, DiskRequest::SetLength(..))).count();
    Ok(Recovered {
        ballot: ballot.ballot(),
        log,
        snapshot: snapshot.map(Arc::new),
        storage: Storage { ballot, log: log_file, snapshots, starting, requests },
    })
}

/// The log after `snapshot`. A crash during an install leaves one that ends before it, or contradicts it.
fn continue_from(snapshot: &Snapshot, stored: &Log, log_file: &mut LogFile) -> Log {
    let mut log = Log::new(snapshot.last, snapshot.membership);
    if stored.contains(snapshot.last) {
        stored.after(snapshot.last.index).iter().for_each(|entry| log.push(entry.clone()));
    } else {
        log_file.replaced(snapshot.last.index);
    }
    log
}
